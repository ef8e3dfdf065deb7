// Package listing has the commands that show what a record holds: log and diff.
package listing

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// LogCommand returns the command log.
func LogCommand() *cobra.Command {
	var l lister
	var runs, batches, listStores bool
	cmd := &cobra.Command{Use: "log [PATH]", Short: "List events, runs, batches or the default stores", Args: cobra.MaximumNArgs(1)}
	asJSON := cli.JSONFlag(cmd)
	cmd.Flags().StringVar(&l.query.Session, "session", "", "only the session with this `ID`")
	cmd.Flags().Var((*cli.RunFlag)(&l.query.Run), "run", "only this run")
	cmd.Flags().Var((*cli.RunFlag)(&l.query.Batch), "batch", "list the runs that are trials of this batch")
	cmd.Flags().StringVar(&l.query.Outcome, "outcome", "", "list the runs whose program returned this `OUTCOME`")
	cli.ChoiceFlag(cmd, &l.query.Status, "status", "", "only runs or events with this status",
		eventlog.StatusOK, eventlog.StatusTripped, eventlog.StatusError)
	empty := cmd.Flags().Bool("empty", false, "list runs, also those that ended without a step")
	cmd.Flags().BoolVar(&runs, "runs", false, "list runs, not events")
	cmd.Flags().BoolVar(&listStores, "stores", false, "list the default stores")
	cmd.Flags().BoolVar(&batches, "batches", false, "list batches, with their programs and results")
	cmd.MarkFlagsMutuallyExclusive("runs", "stores")
	for _, other := range []string{"runs", "stores", "run", "outcome", "status", "empty"} {
		cmd.MarkFlagsMutuallyExclusive("batches", other)
	}
	cmd.RunE = func(cmd *cobra.Command, arguments []string) (err error) {
		l.ctx, l.asJSON, l.out = cmd.Context(), *asJSON, bufio.NewWriter(cmd.OutOrStdout())
		l.table = tabwriter.NewWriter(l.out, 0, 0, 2, ' ', 0)
		defer func() { err = errors.Join(err, l.table.Flush(), l.out.Flush()) }()
		if listStores {
			return l.stores()
		}
		return stores.WithLog(arguments, func(r *replay.Replayer) error {
			_, isSearch, err := r.Log.RoundsOf(l.query.Batch)
			if isSearch {
				return l.batches(r)
			}
			if err = cmp.Or(err, l.checkFilters(r.Log)); err != nil {
				return err
			}
			if batches {
				return l.batches(r)
			}
			if err := l.preface(r.Log); err != nil {
				return err
			}
			l.query.SkipEmpty = !*empty
			if runs || *empty || l.query.Batch != 0 || l.query.Outcome != "" {
				return l.runs(r)
			}
			return l.events(r.Log)
		})
	}
	return cmd
}

type lister struct {
	query eventlog.RunQuery
	// annotations is by run or batch.
	annotations map[uint64][]study.Annotation

	ctx    context.Context
	asJSON bool
	out    *bufio.Writer
	table  *tabwriter.Writer
	rows   int
}

func (l *lister) checkFilters(log *eventlog.Log) error {
	if err := log.CheckNumbers(l.query); err != nil || l.query.Session == "" {
		return err
	}
	seq, err := eventlog.First(log.Seqs(eventlog.EventQuery{Session: l.query.Session}))
	if seq == nil {
		return cmp.Or(err, fmt.Errorf("session %q is %w; %s log --runs lists the sessions' runs",
			l.query.Session, eventlog.ErrNotFound, cli.ProgramName))
	}
	return nil
}

// row prints value as JSON, or its cells under a header. Columns are aligned a page at a time, so memory stays flat.
func (l *lister) row(value any, header string, cells ...string) error {
	const pageRows = 500
	if l.asJSON {
		return errors.Join(cli.PrintJSON(l.out, value), l.ctx.Err())
	}
	if l.rows == 0 {
		cli.Printf(l.table, "%s\n", header)
	}
	for i, cell := range cells {
		cells[i] = cmp.Or(cli.OneLine(cell), "-")
	}
	cli.Printf(l.table, "%s\n", strings.Join(cells, "\t"))
	l.rows++
	if l.rows%pageRows == 0 {
		return errors.Join(l.table.Flush(), l.ctx.Err())
	}
	return nil
}

func number[N ~int64 | ~uint64](n N) string { return strconv.FormatInt(int64(n), 10) }

func peak(guard *eventlog.Guard) string {
	if guard == nil {
		return ""
	}
	return strconv.FormatFloat(guard.PeakN, 'f', 3, 64)
}

func (l *lister) events(log *eventlog.Log) error {
	const header = "SEQ\tTIME (UTC)\tSESSION\tRUN\tSTEP\tTOOL\tSTATUS\tPEAK N\tDETAIL"
	query := eventlog.EventQuery{Session: l.query.Session, Run: l.query.Run, Status: l.query.Status}
	for e, err := range log.Events(query) {
		var d *eventlog.Description
		if err == nil {
			d, err = log.Describe(e)
		}
		if err != nil {
			return err
		}
		run, step, detail := "", "", string(d.Arguments)
		if e.Run != 0 {
			run, step = number(e.Run), number(e.Step)
		}
		switch {
		case e.Repeats != 0:
			detail = "repeats event " + number(e.Repeats)
		case e.Pruning != nil:
			detail = "removed " + wording.Count(len(e.Pruning.Runs), "run")
			if e.Pruning.Reason != "" {
				detail += ": " + e.Pruning.Reason
			}
		case e.Tally != nil:
			detail = fmt.Sprintf("batch %d has %d of its %d trials", e.About, e.Tally.Finished(), max(e.Tally.Study.Share(), e.Tally.Finished()))
		case e.IsError:
			detail = e.Reply
		}
		err = l.row(d, header, number(e.Seq), e.Time().Format(time.DateTime),
			e.Session, run, step, e.Tool, cli.WithOutcome(e.Status(), e.Outcome()), peak(e.Loads()), args.Clip(detail))
		if err != nil {
			return err
		}
	}
	return nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func (l *lister) stores() error {
	for _, store := range stores.Defaults() {
		d := struct {
			Store       string    `json:"store"`
			WorkingDir  string    `json:"working_directory"`
			LastWritten time.Time `json:"last_written"`
			Held        bool      `json:"held"`
		}{store.Dir, store.WorkingDir, store.Written.UTC(), eventlog.IsHeld(store.Dir)}
		const header = "STORE\tWORKING DIRECTORY\tLAST WRITTEN (UTC)\tHELD"
		written := d.LastWritten.Format(time.DateTime)
		if err := l.row(d, header, d.Store, d.WorkingDir, written, yesOrNo(d.Held)); err != nil {
			return err
		}
	}
	if l.rows == 0 && !l.asJSON {
		_, _ = io.WriteString(os.Stderr, "there are no default stores in "+stores.Root()+"\n")
	}
	return nil
}
