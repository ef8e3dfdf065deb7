package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

func pruneCommand() *cobra.Command {
	var runs runsFlag
	var age string
	var request eventlog.PruneRequest
	cmd := &cobra.Command{
		Use:   "prune [STORE] (--run N... | --older-than AGE)",
		Short: "Remove closed runs and free their disk space",
		Long:  "Removes runs that have ended. No server may hold the store. Earlier seals still verify.",
	}
	asJSON := jsonFlag(cmd)
	cmd.Flags().Var(&runs, "run", "runs to remove")
	cmd.Flags().StringVar(&age, "older-than", "", "remove the ended runs, and the events of no run, last used more than `AGE` ago, as 30d or 12h")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "say what would go, and remove nothing")
	cmd.MarkFlagsOneRequired("run", "older-than")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		arguments, err := runs.take(arguments)
		if request.Runs = runs; err == nil && cmd.Flags().Changed("older-than") {
			request.Before, err = ago(age)
		}
		if err != nil {
			return err
		}
		dir, err := logPath(arguments)
		if err != nil {
			return err
		}
		pruned, err := eventlog.Prune(cmd.Context(), dir, request)
		if _, held := errors.AsType[*eventlog.HeldError](err); held {
			return fmt.Errorf("prune needs the store to itself: %w", err)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), pruned)
		}
		printf(cmd.OutOrStdout(), "%s %s and %s: %s -> %s\n", map[bool]string{false: "removed", true: "would remove"}[request.DryRun],
			count(len(pruned.Runs), "run"), count(pruned.Events, "event"), megabytes(pruned.BytesBefore), megabytes(pruned.BytesAfter))
		return nil
	}
	return cmd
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
