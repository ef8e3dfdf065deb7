package recorder

import (
	"runtime"
	"sync"
	"time"
)

// Go's monitor thread takes the processor from a goroutine in C if no other processor is idle, or if
// the goroutine has not yielded for 10 ms. After each time it polls every 20 µs, which costs a batch 4%.
// So a batch keeps one processor idle, and its workers yield.

var spareProcessor struct {
	sync.Mutex
	borrowers, cores int
}

// borrowProcessor lets Go schedule on one processor more than there are cores, until release.
func borrowProcessor() (cores int, release func()) {
	spare := &spareProcessor
	spare.Lock()
	defer spare.Unlock()
	spare.borrowers++
	if spare.borrowers == 1 {
		spare.cores = runtime.GOMAXPROCS(0)
		runtime.GOMAXPROCS(spare.cores + 1)
	}
	return spare.cores, func() {
		spare.Lock()
		defer spare.Unlock()
		spare.borrowers--
		if spare.borrowers == 0 {
			runtime.GOMAXPROCS(spare.cores)
		}
	}
}

// yielder belongs to one goroutine.
type yielder struct{ last time.Time }

func (y *yielder) yieldIfDue() {
	const period = 5 * time.Millisecond
	if time.Since(y.last) >= period {
		runtime.Gosched()
		y.last = time.Now()
	}
}
