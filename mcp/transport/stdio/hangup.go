package stdio

import (
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// watchReader returns a channel that is closed if calls are under way and nobody is left to read their replies.
// The end of input does not show that, since a client may close its end and still read.
func (c *connection) watchReader() <-chan struct{} {
	// A client that has died may be back at once for its sessions, so after its input has ended the watch is closer.
	const period, periodAfterInput = 500 * time.Millisecond, 20 * time.Millisecond
	gone := make(chan struct{})
	go func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for inputEnded := c.inputEnded; !c.hasCalls() || !hasHungUp(c.out); {
			select {
			case <-ticker.C:
			case <-inputEnded:
				inputEnded = nil
				ticker.Reset(periodAfterInput)
			case <-c.open.Done():
				return
			}
		}
		close(gone)
	}()
	return gone
}

func (c *connection) hasCalls() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.inFlight) > 0
}

// hasHungUp reports whether out is a pipe, a socket or a terminal whose other end is closed.
func hasHungUp(out io.Writer) (hungUp bool) {
	file, isFile := out.(syscall.Conn)
	if !isFile {
		return false
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(descriptor uintptr) { // it fails only once this end is closed
		// macOS reports a hang-up only to a poll that asks for some event, so this one cannot wait for it.
		polled := []unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLOUT}}
		_, err := unix.Poll(polled, 0)
		hungUp = err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	})
	return hungUp
}
