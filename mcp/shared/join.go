package shared

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

const (
	// patience is how long a host may take to greet a client, to answer its ping, or to stop serving it.
	patience    = 10 * time.Second
	retryPeriod = 2 * time.Millisecond

	ownStoreAdvice = "or give this client a log of its own with --store DIR"
)

// Meeting says where a host is found, and how one is started.
type Meeting struct {
	// Dir is an absolute path that only this user can enter.
	Dir string
	// HostArguments make this program call NewHost, in WorkingDir.
	HostArguments []string
	WorkingDir    string
	// HostEnvironment has variables that the host needs. It inherits almost none.
	HostEnvironment []string
}

// Join has the host serve this process's stdin and stdout, and returns when that is over.
// The end of ctx asks for a clean stop. If this was the last client, the host has exited by then.
//
// It moves this process into Dir, since a socket's path may have only about a hundred bytes.
func (m Meeting) Join(ctx context.Context, settings []byte) (Exit, error) {
	if err := os.Chdir(m.Dir); err != nil {
		return Exit{}, err
	}
	host, greeted, err := m.reachHost(ctx)
	if err != nil && ctx.Err() != nil {
		return Exit{}, nil
	}
	if err != nil {
		return Exit{}, err
	}
	defer host.Close()
	if err := checkHost(greeted); err != nil {
		return Exit{}, err
	}
	streams, err := lendStreams()
	if err != nil {
		return Exit{}, err
	}
	defer streams.takeBack()
	// A failure to send means that the host has gone or is stopped, which shows in the wait.
	_ = host.SetWriteDeadline(time.Now().Add(patience))
	_, _ = host.sendStreams(streams.in, streams.out), host.send(request{settings})
	streams.handedOver()
	exit, err := awaitExit(ctx, host)
	if errors.Is(err, errSilent) {
		streams.abandon()
		return exit, fmt.Errorf("process %d, which serves this folder's clients, has been silent for %v, and %s. "+
			"Every call that was answered is in the log; start this server again", greeted.PID, patience, endSilentHost())
	}
	if errors.Is(err, errSlowStop) {
		streams.abandon()
		return exit, fmt.Errorf("process %d, which serves this folder's clients, "+
			"has not finished with this one after %v", greeted.PID, patience)
	}
	if err != nil {
		return exit, fmt.Errorf("process %d, which served this folder's clients, has ended. "+
			"Every call that was answered is in the log; start this server again%s", greeted.PID, m.lastWords())
	}
	return exit, nil
}

// reachHost returns a host that has greeted this client, and so will not exit before it.
func (m Meeting) reachHost(ctx context.Context) (*wire, greeting, error) {
	const mostStarts = 5
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var err error
	for starts := 0; err == nil && ctx.Err() == nil; time.Sleep(retryPeriod) {
		connection, absent := dial()
		if absent != nil {
			if starts == mostStarts {
				return nil, greeting{}, fmt.Errorf("the process that serves this folder's clients does not start%s",
					m.lastWords())
			}
			if connection, err = m.startHost(); connection == nil {
				continue
			}
			starts++
		}
		host := newWire(connection)
		stamp, err := ownStamp() // while a new host starts
		if err != nil {
			return nil, greeting{}, errors.Join(err, host.Close())
		}
		if greeted, err := greet(ctx, host, stamp); err == nil {
			return host, greeted, nil
		}
		_ = host.Close() // it was leaving
	}
	if err != nil {
		return nil, greeting{}, fmt.Errorf("starting the process that serves this folder's clients: %w; "+
			"put that right, %s", err, ownStoreAdvice)
	}
	return nil, greeting{}, fmt.Errorf("the process that serves this folder's clients has not answered for %v. "+
		"It has %s open, and may be suspended, or on another machine. Let it go on or end it, %s",
		patience, filepath.Join(m.Dir, LockName), ownStoreAdvice)
}

func dial() (*net.UnixConn, error) { return net.DialUnix("unix", nil, &net.UnixAddr{Name: socketName}) }

func greet(ctx context.Context, host *wire, stamp string) (greeted greeting, err error) {
	spare := context.AfterFunc(ctx, func() { _ = host.Close() })
	if err = host.send(hello{stamp}); err == nil {
		err = host.receive(&greeted)
	}
	if !spare() {
		return greeted, ctx.Err()
	}
	return greeted, err
}

// checkHost refuses a host that would not do what this program does.
func checkHost(greeted greeting) error {
	if greeted.UID != os.Geteuid() {
		return fmt.Errorf("this folder's clients are served by process %d of another user (%d); run as that user, %s",
			greeted.PID, greeted.UID, ownStoreAdvice)
	}
	if greeted.Code.IsZero() {
		return nil
	}
	own, err := record.CurrentBuild()
	if err != nil {
		return err
	}
	if own.Code != greeted.Code {
		return fmt.Errorf("this folder's clients are served by process %d, "+
			"another build of mujoco-mcp (%s, code %s; this is %s, code %s). "+
			"Close its clients and start them again, %s",
			greeted.PID, greeted.Version, greeted.Code.Short(), own.Version, own.Code.Short(), ownStoreAdvice)
	}
	if own.Engine != greeted.Engine {
		return fmt.Errorf("this folder's clients are served by process %d, which has another engine than this client (%s). "+
			"Close its clients and start them again in one environment, %s", greeted.PID,
			greeted.Engine.Differences(own.Engine, engine.Reach{Plugins: true, GoMaths: true}), ownStoreAdvice)
	}
	return nil
}

// lastWords is the start of what the last host wrote to its own stderr, to end a message with.
func (m Meeting) lastWords() string {
	const mostBytes = 400
	path := filepath.Join(m.Dir, stderrName)
	said, _ := os.ReadFile(path) // then it said nothing
	if len(said) == 0 {
		return ""
	}
	return fmt.Sprintf(". It said, in %s: %s", path, args.ClipTo(strings.TrimSpace(string(said)), mostBytes))
}
