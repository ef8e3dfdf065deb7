package serve

import (
	"context"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/shared"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport/stdio"
)

// serveStdio keeps the real stdout for the protocol, and sends whatever else writes to it, C code included, to stderr.
func serveStdio(ctx context.Context, server *transport.Endpoint) error {
	// When a pipe is read through Go's poller, the thread that reads a call also runs it.
	// A blocking read would cost each call the wake-up of another thread.
	if shared.IsPipe(os.Stdin) && unix.SetNonblock(syscall.Stdin, true) == nil {
		defer func() { _ = unix.SetNonblock(syscall.Stdin, false) }()
	}
	in, err := duplicate(syscall.Stdin, "stdin")
	if err != nil {
		return err
	}
	out, err := duplicate(syscall.Stdout, "stdout")
	if err == nil {
		err = unix.Dup2(syscall.Stderr, syscall.Stdout)
	}
	if err == nil {
		err = stdio.Serve(ctx, server, in, out)
	}
	return ignoreBrokenPipe(err)
}

// ignoreBrokenPipe counts a client that has stopped reading as one that has left.
func ignoreBrokenPipe(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

func duplicate(descriptor int, name string) (*os.File, error) {
	copied, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0)
	return os.NewFile(uintptr(copied), name), err
}
