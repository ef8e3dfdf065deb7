package harness

import (
	"bytes"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// Patience is how long a test waits for what should be prompt.
const Patience = testkit.Patience

// Process is a running server.
type Process struct {
	Cmd *exec.Cmd
	// Stdin and Stdout are the other ends of the server's.
	Stdin, Stdout *os.File

	home   *Home
	stderr lockedBuffer
	exited chan struct{}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// Spawn starts a server on the home's store, with no client. It is killed when the test ends.
func (h *Home) Spawn(flags ...string) *Process {
	h.T.Helper()
	if h.Store != "" && !h.isDefault {
		flags = append([]string{"--store", h.Store}, flags...)
	}
	p := &Process{Cmd: h.Command(flags...), home: h, exited: make(chan struct{})}
	childIn, stdin, err := os.Pipe()
	require.NoError(h.T, err)
	stdout, childOut, err := os.Pipe()
	require.NoError(h.T, err)
	p.Stdin, p.Stdout, p.Cmd.Stdin, p.Cmd.Stdout, p.Cmd.Stderr, p.Cmd.WaitDelay = stdin, stdout, childIn, childOut, &p.stderr, time.Second
	require.NoError(h.T, p.Cmd.Start())
	_, _ = childIn.Close(), childOut.Close()
	go func() {
		_ = p.Cmd.Wait() // the status is in ProcessState
		close(p.exited)
	}()
	h.T.Cleanup(func() {
		p.Kill()
		_, _ = stdin.Close(), stdout.Close()
		require.NotRegexp(h.T, `DATA RACE|panic:|internal error`, p.Stderr())
	})
	return p
}

// Stderr is what the server has said so far.
func (p *Process) Stderr() string {
	p.stderr.mu.Lock()
	defer p.stderr.mu.Unlock()
	return p.stderr.text.String()
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// Wait returns the exit status of a server that is about to end.
func (p *Process) Wait() int {
	p.home.T.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		require.Fail(p.home.T, "the server did not exit", p.Stderr())
	}
	return p.Cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM and requires a clean exit.
func (p *Process) Stop() {
	p.home.T.Helper()
	require.NoError(p.home.T, p.Cmd.Process.Signal(syscall.SIGTERM))
	require.Zero(p.home.T, p.Wait(), p.Stderr())
}

// URL waits for an HTTP server to say where it listens.
func (p *Process) URL() string { return p.Said(`serving (http://\S+)\n`) }

// Server is a running server with the official Go client connected to it.
type Server struct {
	*Process
	*Client
}

// Start runs a server over stdio.
func (h *Home) Start(flags ...string) *Server {
	h.T.Helper()
	return h.Spawn(flags...).Connect()
}

// Connect starts a client on the server's stdin and stdout.
func (p *Process) Connect() *Server {
	p.home.T.Helper()
	return &Server{p, Connect(p.home.T, &sdk.IOTransport{Reader: p.Stdout, Writer: p.Stdin, MaxLineLength: -1})}
}

// StartHTTP runs a server over HTTP, on a free loopback port unless flags give one.
func (h *Home) StartHTTP(flags ...string) *Server {
	h.T.Helper()
	p := h.Spawn(append([]string{"--transport", "streamable-http", "--port", "0"}, flags...)...)
	return &Server{p, Connect(h.T, &sdk.StreamableClientTransport{Endpoint: p.URL()})}
}
