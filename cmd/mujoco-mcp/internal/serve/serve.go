// Package serve is the command with no subcommand: the server, in this process or in the one that a folder's clients share.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport/streamable"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const httpTransport = "streamable-http"

type serveFlags struct {
	transport, host string
	port            uint16
	allowedHosts    []string
	store, sync     string
	hostedStore     string
	startup         tools.Startup
	isaac           isaac.Settings
	python          *string
	version         bool
}

// Command returns the command.
func Command() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   cli.ProgramName,
		Short: "Serve MuJoCo over MCP, with every call recorded",
		Long: "With no subcommand, serves MuJoCo over MCP and records every call.\n" +
			"The subcommands read, prove and export that record.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.version {
				return printVersion(cmd)
			}
			return f.serve(cmd.Context())
		},
	}
	flags := cmd.Flags()
	cli.ChoiceFlag(cmd, &f.transport, "transport", "stdio", "how clients connect", "stdio", httpTransport)
	flags.StringVar(&f.host, "host", "127.0.0.1", "address to listen on; any but loopback needs "+settings.TokenVariable)
	flags.Uint16Var(&f.port, "port", 8000, "port to listen on; 0 takes a free one")
	flags.StringArrayVar(&f.allowedHosts, "allowed-host", nil,
		"another `NAME` to accept in the Host header, as a reverse proxy's")
	cli.ChoiceFlag(cmd, &f.startup.Sample, "sample", "", `start the session "main" with a sample`, samples.Names...)
	flags.StringVar(&f.startup.Path, "model", "", "start the session \"main\" with the model at `PATH`")
	flags.BoolVar(&f.startup.Viewer, "viewer", false, `show "main" in a window`)
	flags.BoolVar(&f.startup.Play, "play", false, `show "main" in a window and play it`)
	flags.StringVar(&f.store, "store", "",
		"`DIR` for the log (default "+settings.StoreVariable+", else one for the working directory)")
	cli.ChoiceFlag(cmd, &f.sync, "sync", string(eventlog.SyncAlways), "sync before each reply, or within 50 ms",
		string(eventlog.SyncAlways), string(eventlog.SyncInterval))
	flags.StringVar(&f.isaac.Address, "isaac", "", "add the tools that run Python in the Isaac Sim at `HOST:PORT`")
	flags.Lookup("isaac").NoOptDefVal = isaac.DefaultAddress
	flags.StringVar(&f.isaac.LogPath, "isaac-log", "", "Isaac's log `PATH`, or its folder (default: ask Isaac)")
	f.python = cli.PythonFlag(cmd, "let clients run any code as you, as programs under the Python at `PATH`")
	flags.BoolVar(&f.version, "version", false, "print the versions and the code hash")
	flags.StringVar(&f.hostedStore, HostFlag, "", "")
	flags.Lookup(HostFlag).Hidden = true
	cmd.MarkFlagsMutuallyExclusive("sample", "model")
	return cmd
}

func printVersion(cmd *cobra.Command) error {
	build, err := record.CurrentBuild()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s\ncode sha256 %s\nMuJoCo %s (%s)\n",
		cli.ProgramName, build.Version, build.Code, build.Engine.MuJoCoVersion, build.Engine.Platform)
	return err
}

func (f *serveFlags) serve(ctx context.Context) error {
	// A client that goes away is a write error, and the shutdown is clean.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if f.hostedStore != "" {
		return runHost(ctx, f.hostedStore)
	}
	own, err := f.settings()
	if err != nil {
		return err
	}
	named := cmp.Or(f.store, os.Getenv(settings.StoreVariable))
	if named == "" && f.transport != httpTransport {
		return joinHost(ctx, own)
	}
	return f.serveAlone(ctx, own, named)
}

func (f *serveFlags) settings() (*settings.Settings, error) {
	own, err := settings.Read()
	if err != nil {
		return nil, err
	}
	if f.isaac.Address == "" && f.isaac.LogPath != "" {
		return nil, errors.New("--isaac-log needs --isaac")
	}
	if err := own.AllowPython(*f.python); err != nil {
		return nil, err
	}
	own.Recorder.Sync = eventlog.SyncMode(f.sync)
	own.Startup, own.Isaac = f.startup, f.isaac
	own.Isaac.Token = os.Getenv(settings.IsaacTokenVariable)
	if f.startup != (tools.Startup{}) && f.startup.Path == "" {
		own.Startup.Sample = cmp.Or(f.startup.Sample, "pendulum")
	}
	own.Compiler.Dir, err = os.Getwd()
	return &own, err
}

// serveAlone serves in this process: a store that was named, or HTTP.
func (f *serveFlags) serveAlone(ctx context.Context, own *settings.Settings, named string) (err error) {
	listener, err := f.listen()
	if err != nil {
		return err
	}
	var dir string
	if named == "" {
		dir, err = stores.ForHTTP(listener.Addr().(*net.TCPAddr).Port)
	} else {
		dir, err = compiler.AbsolutePath(named)
	}
	if err != nil {
		return err
	}
	s, err := openService(ctx, dir, named == "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()
	return s.serve(ctx, own, log.Default(), func(server *transport.Endpoint) error {
		if listener == nil {
			return serveStdio(ctx, server)
		}
		log.Printf("serving http://%s/mcp", listener.Addr())
		access := streamable.Options{Token: os.Getenv(settings.TokenVariable), Host: f.host, AllowedHosts: f.allowedHosts}
		return streamable.Serve(ctx, server, listener, access)
	})
}

// listen returns nil for stdio.
func (f *serveFlags) listen() (net.Listener, error) {
	if f.transport != httpTransport {
		return nil, nil
	}
	if !streamable.IsLoopback(f.host) && os.Getenv(settings.TokenVariable) == "" {
		return nil, fmt.Errorf("--host %q can be reached from other machines, "+
			"so set %s to a secret that clients must send", f.host, settings.TokenVariable)
	}
	return net.Listen("tcp", net.JoinHostPort(f.host, strconv.Itoa(int(f.port))))
}
