package serve

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/adrg/xdg"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/shared"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport/stdio"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// This file has both ends of the process that a working directory's stdio clients share.

// HostFlag makes the program that process, for the store that the flag names.
const HostFlag = "host-default-store"

// joinHost has the shared process serve this one's client.
func joinHost(ctx context.Context, own *settings.Settings) error {
	group, err := stores.MakeWorkingGroup()
	if err != nil {
		return err
	}
	own.Recorder.Shared = true
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(own); err != nil {
		return err
	}
	meeting := shared.Meeting{
		Dir: group, WorkingDir: own.Compiler.Dir,
		HostArguments:   []string{"--" + HostFlag, filepath.Join(group, stores.Stdio)},
		HostEnvironment: []string{"XDG_DATA_HOME=" + xdg.DataHome}, // for the other default stores
	}
	exit, err := meeting.Join(ctx, encoded.Bytes())
	if err != nil || exit.Status == 0 {
		return err
	}
	log.Print(wording.Printable(exit.Problem))
	return cli.Reported{Status: exit.Status}
}

func runHost(ctx context.Context, dir string) error {
	go func() { _, _ = compiler.CodeHash() }() // the first call waits for it
	host, err := shared.NewHost()
	if err != nil {
		return err
	}
	log.SetOutput(host)
	host.Run(ctx, &hostedStore{dir: dir})
	return nil
}

// hostedStore is the shared.Service. It opens its store only once a client has come, so that a failure reaches that client's stderr.
type hostedStore struct {
	dir string

	mu     sync.Mutex
	opened *service
}

func (h *hostedStore) open(ctx context.Context) (_ *service, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.opened == nil {
		h.opened, err = openService(ctx, h.dir, true)
	}
	if held, isHeld := errors.AsType[*eventlog.HeldError](err); isHeld {
		err = fmt.Errorf("this folder's log, %s, is held by process %d (%s), which does not share it: an earlier release, "+
			"or a command that was given this store. Close that and start again, "+
			"or give this client a log of its own with --store DIR",
			h.dir, held.PID, held.Command)
	}
	if err == nil && h.opened.store.Stopped() != nil {
		return nil, fmt.Errorf("%w. Close all of this folder's clients, or end process %d, and start them again",
			h.opened.store.Stopped(), os.Getpid())
	}
	return h.opened, err
}

func (h *hostedStore) Serve(ctx context.Context, client shared.Client) error {
	var own settings.Settings
	if err := gob.NewDecoder(bytes.NewReader(client.Settings)).Decode(&own); err != nil {
		return err
	}
	// All clients have the same working directory, but it may have been made anew since the last one came.
	if err := os.Chdir(own.Compiler.Dir); err != nil {
		return err
	}
	stderr := log.New(client.Stderr, log.Prefix(), log.Flags())
	stderr.Printf("served by process %d, which this folder's clients share", os.Getpid())
	s, err := h.open(ctx)
	if err != nil {
		return err
	}
	return s.serve(ctx, &own, stderr, func(server *transport.Endpoint) error {
		return ignoreBrokenPipe(stdio.Serve(ctx, server, client.Stdin, client.Stdout))
	})
}

func (h *hostedStore) Close() error {
	if h.opened == nil {
		return nil
	}
	return h.opened.store.Close()
}

func (*hostedStore) Explain(err error) shared.Exit {
	if err == nil {
		return shared.Exit{}
	}
	return shared.Exit{Status: cli.ExitStatus(err), Problem: err.Error()}
}
