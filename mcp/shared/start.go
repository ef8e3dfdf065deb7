package shared

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
)

// startHost starts a host and returns the first connection to it. It returns nil if another is starting or leaving.
func (m Meeting) startHost() (*net.UnixConn, error) {
	lock, err := os.OpenFile(LockName, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	socket, err := listen()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	// With a connection waiting, the host has a client from its first moment, and exits even if this process dies now.
	connection, err := dial()
	if err != nil {
		return nil, err
	}
	if err := m.detach(socket, lock); err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	return connection, nil
}

// listen replaces the last host's socket with one that only this user may connect to.
func listen() (*os.File, error) {
	if err := os.Remove(socketName); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	defer syscall.Umask(syscall.Umask(0o177))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socketName})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	return listener.File()
}

// detach runs the host in a session of its own, and through a shell that exits at once: editors
// end a server by killing its process group or its descendants, and the host must be in neither.
func (m Meeting) detach(socket, lock *os.File) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	stderr, err := os.OpenFile(stderrName, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer stderr.Close()
	keepInheritedFiles()
	// The inherited variables go as arguments, since macOS takes the loader's out of a shell's environment.
	const script = `while [ "$1" != -- ]; do export "$1"; shift; done; shift; "$@" &`
	shell := exec.Command("/bin/sh",
		slices.Concat([]string{"-c", script, "sh"}, inheritedVariables(), []string{"--", program}, m.HostArguments)...)
	shell.Env = append([]string{"TMPDIR=" + m.Dir}, m.HostEnvironment...)
	shell.Dir = m.WorkingDir
	shell.Stdout, shell.Stderr = stderr, stderr
	shell.ExtraFiles = []*os.File{socket, lock}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return shell.Run()
}

// processVariable matches the settings of the loader, the C library and Go's runtime, which a whole process has.
var processVariable = regexp.MustCompile(
	`^((DY)?LD_\w+|GLIBC_TUNABLES|GO(MAXPROCS|GC|MEMLIMIT|DEBUG|TRACEBACK|RACE|COVERDIR))=`)

// inheritedVariables are all that the host gets of its first client's environment. Each client sends it the rest.
func inheritedVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return !processVariable.MatchString(variable) })
}

// keepInheritedFiles keeps what the client left open in this process from the host, which may outlive it.
func keepInheritedFiles() {
	// Glob reads names alone. ReadDir also asks what each file is, which macOS refuses for some descriptors.
	paths, _ := filepath.Glob("/dev/fd/*") // the pattern is valid
	for _, path := range paths {
		if descriptor, err := strconv.Atoi(filepath.Base(path)); err == nil && descriptor > syscall.Stderr {
			syscall.CloseOnExec(descriptor)
		}
	}
}
