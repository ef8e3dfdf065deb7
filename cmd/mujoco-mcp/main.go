// Command mujoco-mcp serves MuJoCo over MCP and records every call. Its subcommands read and prove the record.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// The exit statuses.
const (
	exitDamaged         = 1
	exitChanged         = 1 // a rerun changed a trial
	exitUsage           = 2
	exitDifferentEngine = 3
)

// reported is an error that the command has already printed, in its own form.
type reported struct{ status int }

func (r reported) Error() string { return fmt.Sprintf("exit status %d", r.status) }

func main() {
	compiler.RunIfChild()
	viewer.RunIfChild()
	log.SetFlags(0)
	log.SetPrefix(programName + ": ")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	go manageMemory(ctx)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if _, printed := errors.AsType[reported](err); !printed {
			log.Print(wording.Printable(err.Error()))
		}
		os.Exit(exitStatus(err))
	}
}

func rootCommand() *cobra.Command {
	root := serveCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(demoCommand(), runCommand(), rerunCommand(), doctorCommand(),
		logCommand(), verifyCommand(), replayCommand(), sealCommand(), diffCommand(),
		exportCommand(), reportCommand(), viewCommand(), pruneCommand(), backupCommand())
	return root
}

func exitStatus(err error) int {
	if done, ok := errors.AsType[reported](err); ok {
		return done.status
	}
	if d, ok := errors.AsType[*replay.Divergence](err); ok {
		return divergenceStatus(d)
	}
	if errors.As(err, new(*eventlog.Damage)) || errors.As(err, new(falseClaim)) {
		return exitDamaged
	}
	return exitUsage
}

func divergenceStatus(d *replay.Divergence) int {
	if d.EngineChange != "" {
		return exitDifferentEngine
	}
	return exitDamaged
}
