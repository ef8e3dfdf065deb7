package cpython

import (
	"syscall"
	"unsafe"
)

// These do not tell Go's scheduler that they block. It would take the processor away for each wait of over 20 µs, which
// costs as many context switches as the frames do. The core is not free anyway, since the worker is using it.
// When the scheduler does need the processor, its signal ends the wait: a socket with a timeout is never restarted.

func readBriefly(socket int, data []byte) (int, error) {
	return rawCall(syscall.SYS_READ, socket, data)
}

func writeBriefly(socket int, data []byte) (int, error) {
	return rawCall(syscall.SYS_WRITE, socket, data)
}

func rawCall(trap uintptr, socket int, data []byte) (int, error) {
	count, _, errno := syscall.RawSyscall(trap, uintptr(socket), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
	if errno != 0 {
		return 0, errno
	}
	return int(count), nil
}
