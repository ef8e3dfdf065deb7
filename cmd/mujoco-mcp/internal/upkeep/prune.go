// Package upkeep has the commands that look after a store: prune and backup.
package upkeep

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/serve"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// PruneCommand returns the command prune.
func PruneCommand() *cobra.Command {
	var runs cli.RunsFlag
	var age string
	var request eventlog.PruneRequest
	cmd := &cobra.Command{
		Use:   "prune [STORE] (--run N... | --older-than AGE)",
		Short: "Remove closed runs and free their disk space",
		Long:  "Removes runs that have ended. No server may hold the store. Earlier seals still verify.",
	}
	asJSON := cli.JSONFlag(cmd)
	cmd.Flags().Var(&runs, "run", "runs to remove")
	cmd.Flags().StringVar(&age, "older-than", "",
		"remove the ended runs, and the events of no run, last used more than `AGE` ago, as 30d or 12h")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "say what would go, and remove nothing")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, as `TEXT` that the log keeps")
	cmd.MarkFlagsOneRequired("run", "older-than")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		arguments, err := runs.Take(arguments)
		request.Runs = runs
		if err == nil && cmd.Flags().Changed("older-than") {
			request.Before, err = ago(age)
		}
		if err != nil {
			return err
		}
		own, err := settings.Read()
		if err != nil {
			return err
		}
		dir, err := stores.OwnLogPath(arguments)
		if err != nil {
			return err
		}
		pruned, err := eventlog.Prune(cmd.Context(), dir, request)
		if held, isHeld := errors.AsType[*eventlog.HeldError](err); isHeld {
			return fmt.Errorf("prune needs the store to itself, and %s", howToFree(held))
		}
		if err != nil {
			return err
		}
		// The cache's entries do not say which model they are of, and it only saves time.
		if pruned.Models > 0 {
			if err := os.RemoveAll(own.Compiler.CacheDir); err != nil {
				return fmt.Errorf("the runs were removed, but the cache of compiled models may still have theirs: %w", err)
			}
		}
		exports := filepath.Join(dir, tools.ExportsFolder)
		files, _ := os.ReadDir(exports) // most stores have no such folder
		if *asJSON {
			return cli.PrintJSON(cmd.OutOrStdout(), struct {
				*eventlog.Pruned
				KeptExports int `json:"kept_exports"`
			}{pruned, len(files)})
		}
		printPruned(cmd.OutOrStdout(), pruned, request)
		if len(files) > 0 {
			cli.Printf(cmd.OutOrStdout(), "  kept: %s in %s, which mujoco_export wrote and which may show removed runs; "+
				"delete what you do not need\n", wording.Count(len(files), "file"), exports)
		}
		return nil
	}
	return cmd
}

func howToFree(held *eventlog.HeldError) string {
	if strings.Contains(held.Command, " --"+serve.HostFlag+" ") {
		return fmt.Sprintf("%s is held by process %d, which a folder's clients share. Close those clients, and it exits",
			held.Dir, held.PID)
	}
	return fmt.Sprintf("%s is held by process %d (%s); stop that first", held.Dir, held.PID, held.Command)
}

func printPruned(w io.Writer, pruned *eventlog.Pruned, request eventlog.PruneRequest) {
	removed := wording.Count(len(pruned.Runs), "run") + " and " + wording.Count(pruned.Events, "event")
	if request.DryRun {
		cli.Printf(w, "would remove %s: %s of %s, and the models and checkpoints that no other run needs\n",
			removed, wording.Size(pruned.BytesBefore-pruned.BytesAfter), wording.Size(pruned.BytesBefore))
	} else {
		cli.Printf(w, "removed %s: %s -> %s\n", removed, wording.Size(pruned.BytesBefore), wording.Size(pruned.BytesAfter))
	}
	printSome(w, pruned.BatchCalls, func(batch uint64) string {
		return fmt.Sprintf("also the calls of batch %d, which hold every trial's config and row; "+
			"a trial that is kept stays whole", batch)
	})
	if pruned.Models > 0 {
		cli.Printf(w, "  also %s that no other run needs, and the cache of compiled models\n",
			wording.Count(pruned.Models, "model"))
	}
	printSome(w, pruned.Open, func(run eventlog.OpenRun) string {
		return fmt.Sprintf("kept: run %d, last used %s, since its session %q is open; mujoco_close_session ends it",
			run.Run, run.LastUsed.Format(time.DateOnly), run.Session)
	})
	printSome(w, pruned.KeptModels, func(model eventlog.KeptModel) string {
		return fmt.Sprintf("kept: the model %s, which run %d needs", cli.OneLine(model.Source), model.NeededBy)
	})
	printSome(w, pruned.Forks, func(run uint64) string {
		return fmt.Sprintf("kept: run %d, a fork, which has the state and the config that it took from a removed run", run)
	})
	printSome(w, pruned.Reruns, func(run uint64) string {
		return fmt.Sprintf("kept: run %d, a rerun, which has the conditions and the calls of a removed run", run)
	})
	if request.Before.IsZero() {
		cli.Printf(w, "  kept: calls outside every run, such as closings and refusals, which --older-than removes\n")
	}
}

// printSome prints a line for each of the first items.
func printSome[T any](w io.Writer, items []T, line func(T) string) {
	const most = 10
	for _, item := range items[:min(len(items), most)] {
		cli.Printf(w, "  %s\n", line(item))
	}
	if len(items) > most {
		cli.Printf(w, "  and %d more like that, which --json lists\n", len(items)-most)
	}
}

// ago reads a Go duration, or a number of days.
func ago(age string) (time.Time, error) {
	duration, err := time.ParseDuration(age)
	if days, inDays := strings.CutSuffix(age, "d"); inDays {
		var number uint64
		number, err = strconv.ParseUint(days, 10, 16)
		duration = time.Duration(number) * 24 * time.Hour
	}
	if err != nil || duration < 0 {
		return time.Time{}, fmt.Errorf("--older-than %q is not an age such as 30d, 12h or 0s", age)
	}
	return time.Now().Add(-duration), nil
}
