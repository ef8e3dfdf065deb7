// Package doctor is the command doctor.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/ownserver"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

const (
	doctorSession = "doctor"

	pluginModel = `<mujoco>
  <extension><plugin plugin="mujoco.pid"/></extension>
  <worldbody><body><joint name="j"/><geom size="1"/></body></worldbody>
  <actuator><plugin plugin="mujoco.pid" joint="j"><config key="kp" value="1"/></plugin></actuator>
</mujoco>`
)

// Command returns the command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and print configuration for MCP clients",
		Long: "Tries each part through a real server, on a scratch store. Where there is a display, " +
			"a window opens for a moment.",
		Args: cobra.NoArgs,
	}
	store := cmd.Flags().String("store", "",
		"check the disk of the store `DIR` (default "+settings.StoreVariable+", else the default stores')")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d := &doctor{out: cmd.OutOrStdout()}
		if err := d.examine(cmd.Context(), cmp.Or(*store, os.Getenv(settings.StoreVariable), stores.Root())); err != nil {
			return err
		}
		if d.broken {
			return cli.Reported{Status: cli.ExitDamaged}
		}
		return printClientSetup(d.out)
	}
	return cmd
}

type doctor struct {
	out    io.Writer
	server *ownserver.Server
	broken bool
}

// need reports on a part without which the server cannot do its job.
func (d *doctor) need(part, finding string, problem error) (works bool) {
	d.report(part, finding, "FAIL", problem)
	d.broken = d.broken || problem != nil
	return problem == nil
}

// want reports on a part that the server can do without.
func (d *doctor) want(part, finding string, problem error) { d.report(part, finding, "warn", problem) }

func (d *doctor) report(part, finding, severity string, problem error) {
	status := "ok"
	if problem != nil {
		status, finding = severity, cli.OneLine(problem.Error())
	}
	cli.Printf(d.out, "%-4s  %-9s  %s\n", status, part, finding)
}

func (d *doctor) examine(ctx context.Context, store string) error {
	if _, err := settings.Read(); !d.need("settings", "the MUJOCO_MCP_ variables are valid", err) {
		return nil
	}
	scratch, err := scratchBeside(store)
	onStoreDisk := d.need("store", store+" can be written", err)
	if !onStoreDisk {
		if scratch, err = os.MkdirTemp("", cli.ProgramName+"-doctor-"); err != nil {
			return err
		}
	}
	defer os.RemoveAll(scratch)
	if d.server, err = ownserver.Start(ctx, cli.ProgramName+" doctor", scratch); err != nil {
		d.need("server", "", err)
		return nil
	}
	if finding, err := d.engine(ctx); d.need("engine", finding, err) {
		d.want("version", "this is the MuJoCo that the tests run on", untestedVersion())
		finding, err = d.physics(ctx)
		d.need("physics", finding, err)
		finding, err = d.plugins(ctx)
		d.want("plugins", finding, err)
		if onStoreDisk {
			finding, err = d.sync(ctx, scratch)
			d.want("sync", finding, err)
		}
		d.want("rendering", "a picture was drawn with no display", d.onSession(ctx, "mujoco_render"))
		d.want("video", "ffmpeg wrote an MP4", d.video(ctx))
		d.want("display", "a window opened", d.onSession(ctx, calls.OpenViewer.Name, calls.CloseViewer.Name))
	}
	return errors.Join(ctx.Err(), d.server.Close())
}

// scratchBeside makes a folder in the nearest one that exists at or above store: on its disk, and with its permissions.
func scratchBeside(store string) (string, error) {
	for parent := filepath.Clean(store); ; parent = filepath.Dir(parent) {
		scratch, err := os.MkdirTemp(parent, ".doctor-")
		if err == nil {
			return scratch, nil
		}
		if !errors.Is(err, os.ErrNotExist) || parent == filepath.Dir(parent) {
			return "", fmt.Errorf("cannot write %s: %w. Choose another folder with --store or %s",
				store, errors.Unwrap(err), settings.StoreVariable)
		}
	}
}

func (d *doctor) onSession(ctx context.Context, tools ...string) error {
	for _, tool := range tools {
		if _, err := d.server.Call(ctx, tool, ownserver.Object{"session_id": doctorSession}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *doctor) engine(ctx context.Context) (string, error) {
	_, err := d.server.Call(ctx, calls.LoadName, ownserver.Object{"sample": "pendulum", "session_id": doctorSession}, nil)
	if err == nil {
		err = d.onSession(ctx, calls.Step.Name)
	}
	if err != nil {
		return "", fmt.Errorf("%w. If no setting is the cause, install %s %s again", err, cli.ProgramName, record.Version)
	}
	return fmt.Sprintf("MuJoCo %s compiles and steps, from %s", mujoco.Version(), filepath.Clean(mujoco.LibraryPath())), nil
}

func untestedVersion() error {
	if mujoco.Version() == mujoco.TestedVersion {
		return nil
	}
	return fmt.Errorf("MuJoCo %s is untested; the tests run on %s", mujoco.Version(), mujoco.TestedVersion)
}

func (d *doctor) video(ctx context.Context) error {
	if err := d.onSession(ctx, calls.Step.Name); err != nil {
		return err
	}
	_, err := d.server.Call(ctx, "mujoco_export", ownserver.Object{"format": "mp4", "session_id": doctorSession}, nil)
	return err
}

func (d *doctor) plugins(ctx context.Context) (string, error) {
	paths, err := mujoco.Plugins()
	if err == nil {
		_, err = d.server.Call(ctx, calls.LoadName, ownserver.Object{"xml_string": pluginModel}, nil)
	}
	if err != nil {
		return "", fmt.Errorf("a model with a plugin does not load: %w. Copy MuJoCo's plugins to %s, or install again",
			err, mujoco.PluginDir())
	}
	var names []string
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return "a model with a plugin loads; found " + strings.Join(names, ", "), nil
}
