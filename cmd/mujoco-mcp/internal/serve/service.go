package serve

import (
	"context"
	"errors"
	"log"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// service is an open store, on which any number of clients are served.
type service struct {
	store    *eventlog.Store
	recorder *recorder.Recorder
	// isDefault says that nobody named the store. A session that it lacks may then be in another folder's default store.
	isDefault bool
}

func openService(ctx context.Context, dir string, isDefault bool) (*service, error) {
	store, err := stores.OpenForWriting(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &service{store, recorder.New(store), isDefault}, nil
}

// serve gives one client, or one HTTP listener, a server of its own until carry returns.
func (s *service) serve(
	ctx context.Context, own *settings.Settings, stderr *log.Logger, carry func(*transport.Endpoint) error,
) (err error) {
	stderr.Printf("recording to %s", s.store.Dir())
	bridge, err := s.isaacBridge(own.Isaac)
	if err != nil {
		return err
	}
	options := own.Recorder
	options.Environment = own.Environment
	options.Note = stderr.Printf
	if s.isDefault {
		options.Elsewhere = func(id string) string { return stores.FindSession(id, s.store.Dir()) }
	}
	models := compiler.NewLibrary(own.Compiler)
	defer models.Close()
	client := s.recorder.Connect(models, options)
	set := tools.NewSet(tools.Options{
		Recorder: client, StoreDir: s.store.Dir(), Isaac: bridge, Environment: own.Environment,
		SigningKey:      func() (*eventlog.Key, error) { return eventlog.LoadKey(own.KeyPath) },
		MaxRequestBytes: own.MaxRequestBytes,
	})
	defer set.Close()
	defer func() { err = errors.Join(err, client.Close()) }()
	if own.Startup != (tools.Startup{}) {
		err := set.StartMain(ctx, own.Startup)
		if errors.As(err, new(*recorder.UncertainError)) {
			stderr.Print(wording.Printable("serving without \"main\": " + err.Error()))
		} else if err != nil {
			return err
		}
	}
	return carry(mcp.NewEndpoint(set))
}

// isaacBridge returns nil for a client without Isaac.
func (s *service) isaacBridge(own isaac.Settings) (*isaac.Bridge, error) {
	if own.Address == "" {
		return nil, nil
	}
	bridge, err := isaac.New(own)
	if err != nil {
		return nil, err
	}
	return bridge, tools.ResumeIsaac(bridge, s.store.Committed())
}
