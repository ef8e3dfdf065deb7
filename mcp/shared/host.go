package shared

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// Client is what a client has handed over.
type Client struct {
	Settings      []byte
	Stdin, Stdout *os.File
	// Stderr never waits. What a suspended client has no room for is dropped.
	Stderr io.Writer
}

// Service is what a host does for its clients.
type Service interface {
	// Serve serves one client until its input or ctx ends. If the client is killed, its files are closed too.
	Serve(ctx context.Context, client Client) error
	// Close is called after the last client's Serve, and that client is told of an error.
	Close() error
	// Explain says how a client exits after an error, or after none.
	Explain(err error) Exit
}

// Host is the process that Join has started.
type Host struct {
	listener *net.UnixListener
	stamp    string

	mu     sync.Mutex
	guests map[*guest]bool
	// leaving is set once the last client has gone, after which no other is let in.
	leaving bool
}

// NewHost takes over what this process has inherited from Join.
func NewHost() (*Host, error) {
	socket := os.NewFile(listenerDescriptor, socketName)
	listener, err := net.FileListener(socket)
	unixListener, isUnix := listener.(*net.UnixListener)
	if !isUnix {
		return nil, errors.Join(errors.New("only mujoco-mcp itself starts the process that its clients share"), err)
	}
	syscall.CloseOnExec(lockDescriptor)
	showPID()
	stamp, err := ownStamp()
	return &Host{listener: unixListener, stamp: stamp, guests: map[*guest]bool{}}, errors.Join(err, socket.Close())
}

// Write sends text to every client's stderr.
func (h *Host) Write(text []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for g := range h.guests {
		_, _ = g.Write(text) // it cannot fail
	}
	return len(text), nil
}

// Run serves clients until the last has gone. The end of ctx stops them all. The process must then exit,
// which is what the last client waits for.
func (h *Host) Run(ctx context.Context, service Service) {
	var visits sync.WaitGroup
	defer visits.Wait()
	for {
		connection, err := h.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(retryPeriod) // out of descriptors, perhaps
			continue
		}
		g := newGuest(connection)
		if !h.admit(g) {
			_ = connection.Close()
			continue
		}
		visits.Go(func() {
			err := g.visit(ctx, h.stamp, service)
			if wasLast := h.dismiss(g); wasLast {
				g.sayGoodbye(service.Explain(errors.Join(err, service.Close())))
				return // its connection stays open until the exit
			}
			g.sayGoodbye(service.Explain(err))
			_ = connection.Close()
		})
	}
}

func (h *Host) admit(g *guest) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.leaving {
		h.guests[g] = true
	}
	return !h.leaving
}

func (h *Host) dismiss(g *guest) (wasLast bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.guests, g)
	if len(h.guests) == 0 {
		h.leaving = true
		_ = h.listener.Close()
	}
	return h.leaving
}
