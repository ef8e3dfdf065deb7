package shared

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// guest is the host's end of one client's connection.
type guest struct {
	wire     *wire
	stderr   chan string
	relaying sync.WaitGroup
}

func newGuest(connection *net.UnixConn) *guest {
	const mostWaiting = 64
	return &guest{wire: newWire(connection), stderr: make(chan string, mostWaiting)}
}

// Write queues text for the client's stderr.
func (g *guest) Write(text []byte) (int, error) {
	select {
	case g.stderr <- string(text):
	default:
	}
	return len(text), nil
}

// visit takes a client from its hello to the end of its service.
func (g *guest) visit(ctx context.Context, stamp string, service Service) error {
	abandon := context.AfterFunc(ctx, func() { _ = g.wire.CloseRead() })
	client, err := g.welcome(stamp)
	abandon()
	if err != nil {
		return fmt.Errorf("joining the shared process: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	closeStreams := func() { _, _ = client.Stdin.Close(), client.Stdout.Close() }
	defer closeStreams()
	go func() {
		for asked := (ping{}); g.wire.receive(&asked) == nil; {
			if asked.Stop {
				cancel()
			}
			_ = g.wire.send(report{}) // a client that has gone needs none
		}
		closeStreams() // it was killed, so nothing more is read from it or written to it
		cancel()
	}()
	g.relaying.Go(func() { g.relayStderr(ctx) })
	return service.Serve(ctx, client)
}

func (g *guest) welcome(stamp string) (Client, error) {
	var said hello
	if err := g.wire.receive(&said); err != nil {
		return Client{}, err
	}
	answer := greeting{PID: os.Getpid(), UID: os.Geteuid(), Version: record.Version}
	if said.Stamp != stamp {
		build, err := record.CurrentBuild()
		if err != nil {
			return Client{}, err
		}
		answer.Code, answer.Engine = build.Code, build.Engine
	}
	if err := g.wire.send(answer); err != nil {
		return Client{}, err
	}
	in, out, err := g.wire.receiveStreams()
	if err != nil {
		return Client{}, err
	}
	var asked request
	if err := g.wire.receive(&asked); err != nil {
		return Client{}, errors.Join(err, in.Close(), out.Close())
	}
	return Client{Settings: asked.Settings, Stdin: in, Stdout: out, Stderr: g}, nil
}

func (g *guest) relayStderr(ctx context.Context) {
	for {
		select {
		case text := <-g.stderr:
			_ = g.wire.send(report{Stderr: text}) // a client that has gone needs none
		case <-ctx.Done():
			return
		}
	}
}

// sayGoodbye sends the last report. A suspended client finds it when it wakes, unless its socket is full.
func (g *guest) sayGoodbye(exit Exit) {
	_ = g.wire.SetWriteDeadline(time.Now().Add(time.Second))
	g.relaying.Wait()
	last := report{Exit: &exit}
	for len(g.stderr) > 0 {
		last.Stderr += <-g.stderr
	}
	_ = g.wire.send(last) // a client that has gone needs none
}
