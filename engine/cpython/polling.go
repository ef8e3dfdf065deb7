package cpython

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
)

// Waking an idle core takes longer than a small step does. So while each end of a wire can have a core of its own,
// both poll for a moment before they sleep.

const (
	longestPoll = 50 * time.Microsecond
	// framesOfRest follow a poll that was in vain, since the program is slow or the machine is busy.
	framesOfRest = 200
)

// runningPrograms counts those of all pools.
var runningPrograms atomic.Int64

// poller decides for both ends of a wire. Its zero value is ready.
type poller struct {
	isOn bool
	rest int
}

// decide is called for each answer to the worker, and reports whether both ends poll until the next.
func (p *poller) decide() bool {
	p.rest = max(p.rest-1, 0)
	p.isOn = p.rest == 0 && 2*runningPrograms.Load() <= int64(cores.Count())
	return p.isOn
}

// poll reports whether the pipe became ready while it was polled.
func (p *poller) poll(pipe unix.PollFd) bool {
	if !p.isOn {
		return false
	}
	for began := time.Now(); time.Since(began) < longestPoll; {
		if isReadyWithin(0, pipe) {
			return true
		}
	}
	p.isOn, p.rest = false, framesOfRest
	return false
}
