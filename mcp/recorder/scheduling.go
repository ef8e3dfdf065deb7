package recorder

import (
	"runtime"
	"time"
)

// Go's monitor thread takes the processor from a goroutine that has been in C without yielding for 10 ms, and
// then polls every 20 µs. So the workers of a batch yield.

// yielder belongs to one goroutine.
type yielder struct{ last time.Time }

func (y *yielder) yieldIfDue() {
	const period = 5 * time.Millisecond
	if time.Since(y.last) >= period {
		runtime.Gosched()
		y.last = time.Now()
	}
}
