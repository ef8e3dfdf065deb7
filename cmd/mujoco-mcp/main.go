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

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/demo"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/doctor"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/files"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/listing"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/prove"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/serve"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/trials"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/upkeep"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix(cli.ProgramName + ": ")
	if err := mujoco.CheckVersion(); err != nil {
		log.Print(err)
		os.Exit(cli.ExitStatus(err))
	}
	compiler.RunIfChild()
	viewer.RunIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if os.Getenv("GOGC") == "" {
		keepLeastGrowth(0)
	}
	go releaseWhenQuiet(ctx)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if _, printed := errors.AsType[cli.Reported](err); !printed {
			log.Print(wording.Printable(err.Error()))
		}
		os.Exit(cli.ExitStatus(err))
	}
}

func rootCommand() *cobra.Command {
	root := serve.Command()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(demo.Command(), trials.RunCommand(), trials.RerunCommand(), trials.RecordCommand(), doctor.Command(),
		listing.LogCommand(), prove.VerifyCommand(), prove.ReplayCommand(), prove.SealCommand(), listing.DiffCommand(),
		files.ExportCommand(), files.ReportCommand(), files.ViewCommand(), upkeep.PruneCommand(), upkeep.BackupCommand())
	return root
}
