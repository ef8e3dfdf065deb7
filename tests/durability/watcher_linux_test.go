package durability

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// A watcher starts the unchanged binary under a seccomp filter, which holds each call that
// changes the store until the test lets it go on, makes it fail, or has the process killed.

// writePoint is a system call that is about to change the store's folder or one of its files.
type writePoint struct {
	call, path string
	thread     int
	// offset is a write's.
	offset uint64
}

func (p writePoint) String() string { return p.call + " " + filepath.Base(p.path) }

func (p writePoint) isSync() bool { return strings.HasSuffix(p.call, "sync") }

// kill ends the process that is making the call, which then never happens.
func (p writePoint) kill() syscall.Errno {
	_ = unix.Kill(p.thread, unix.SIGKILL) // it may be dying already
	return unix.EINTR
}

var watchedCalls = map[int32]string{
	unix.SYS_PWRITE64: "write", unix.SYS_FTRUNCATE: "truncate", unix.SYS_FDATASYNC: "fdatasync", unix.SYS_FSYNC: "fsync",
	unix.SYS_RENAMEAT: "rename", unix.SYS_UNLINKAT: "unlink",
}

// The kernel's seccomp_notif and seccomp_notif_resp.
type (
	notification struct {
		id            uint64
		thread, flags uint32
		call          int32
		arch          uint32
		address       uint64
		arguments     [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// watch returns a function that runs its argument on the thread whose children are watched.
// store may be a pattern. decide is called for one point at a time, and returns the call's error or 0.
func watch(t *testing.T, store string, decide func(writePoint) syscall.Errno) (watched func(start func())) {
	starts, done, listeners := make(chan func()), make(chan struct{}), make(chan int)
	go func() {
		runtime.LockOSThread() // for good: the filter ends with the thread
		defer close(done)
		listeners <- installFilter()
		for start := range starts {
			start()
			done <- struct{}{}
		}
	}()
	listener := <-listeners
	t.Cleanup(func() { close(starts) })
	if listener < 0 {
		testkit.Missing(t, "seccomp notifications", "Linux 5.19 has them")
	}
	var over atomic.Bool
	stopped := make(chan struct{})
	t.Cleanup(func() {
		over.Store(true)
		<-stopped
	})
	go func() {
		defer close(stopped)
		defer unix.Close(listener)
		for !over.Load() {
			ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
			if _, err := unix.Poll(ready, 20); err == nil && ready[0].Revents&unix.POLLIN != 0 {
				answer(listener, store, decide)
			}
		}
	}()
	return func(start func()) {
		starts <- start
		if _, alive := <-done; !alive {
			t.FailNow()
		}
	}
}

func installFilter() (listener int) {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for call := range watchedCalls {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(call), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return -1
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return -1
	}
	return int(fd)
}

func answer(listener int, store string, decide func(writePoint) syscall.Errno) {
	var n notification
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
		return // the caller is gone
	}
	r := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	isStore := func(path string) bool { return path == store || testkit.Must(filepath.Match(store, path)) }
	if path := n.path(); isStore(path) || isStore(filepath.Dir(path)) {
		if errno := decide(writePoint{watchedCalls[n.call], path, int(n.thread), n.arguments[3]}); errno != 0 {
			r = response{id: n.id, errno: -int32(errno)}
		}
	}
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r))) // likewise
}

// path is empty if the caller is gone, or is removing what is not there.
func (n *notification) path() string {
	if n.call != unix.SYS_RENAMEAT && n.call != unix.SYS_UNLINKAT {
		path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.thread, n.arguments[0]))
		return path
	}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.thread))
	if err != nil {
		return ""
	}
	defer memory.Close()
	text := make([]byte, 1024)
	_, _ = memory.ReadAt(text, int64(n.arguments[1])) // the text may lie near the end of its mapping
	path, _, _ := bytes.Cut(text, []byte{0})
	if _, err := os.Lstat(string(path)); err != nil {
		return ""
	}
	return string(path)
}
