// Package cores keeps every core busy with MuJoCo.
//
// Go's monitor thread takes the processor from a goroutine in C if no other processor is idle, or if the goroutine has
// not yielded for 10 ms. Each time it goes back to polling every 20 µs, which costs a batch of a small model a tenth.
package cores

import (
	"runtime"
	"sync"
	"time"
)

var count = runtime.GOMAXPROCS(0)

// Count is the number of cores that the process was given when it started.
func Count() int { return count }

// Parts is into how many parts to cut work for the cores to finish it together.
func Parts() int64 { return 32 * int64(count) }

var spare struct {
	sync.Mutex
	borrowers int
}

// BorrowSpare lets Go schedule on one processor more than there are cores, so that one is idle, until release is called.
// It is only for a time, since work that is all in Go is a quarter slower with it.
func BorrowSpare() (release func()) {
	lend := func(change int) {
		spare.Lock()
		defer spare.Unlock()
		spare.borrowers += change
		runtime.GOMAXPROCS(count + min(spare.borrowers, 1))
	}
	lend(1)
	return func() { lend(-1) }
}

// Yielder belongs to one goroutine that spends its time in C.
type Yielder struct{ last time.Time }

// IfDue yields every few milliseconds.
func (y *Yielder) IfDue() {
	const period = 5 * time.Millisecond
	if time.Since(y.last) >= period {
		runtime.Gosched()
		y.last = time.Now()
	}
}
