package cpython

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// waitBriefly is waitFor, but does not tell Go's scheduler that it blocks. That would take the processor away for each
// wait of over 20 µs, which costs as many context switches as the frames do. The core is not free anyway, since the
// worker is using it. When the scheduler does need the processor, its signal ends the wait.
func waitBriefly(pipe unix.PollFd) bool {
	timeout := unix.NsecToTimespec(int64(tick))
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&pipe)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return errno == 0 && ready > 0
}
