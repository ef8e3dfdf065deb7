package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

func logCommand() *cobra.Command {
	var l lister
	var runs, stores bool
	cmd := &cobra.Command{Use: "log [PATH]", Short: "List events, runs or the default stores", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.Flags().StringVar(&l.session, "session", "", "only the session with this `ID`")
	cmd.Flags().Var(&l.run, "run", "only this run")
	cmd.Flags().BoolVar(&runs, "runs", false, "list runs, not events")
	cmd.Flags().BoolVar(&stores, "stores", false, "list the default stores")
	cmd.MarkFlagsMutuallyExclusive("runs", "stores")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) (err error) {
		l.ctx, l.asJSON, l.out = cmd.Context(), *asJSON, bufio.NewWriter(cmd.OutOrStdout())
		l.table = tabwriter.NewWriter(l.out, 0, 0, 2, ' ', 0)
		defer func() { err = errors.Join(err, l.table.Flush(), l.out.Flush()) }()
		if stores {
			return l.stores()
		}
		return withLog(arguments, func(r *replay.Replayer) error {
			if err := l.checkFilters(r.Log); err != nil {
				return err
			}
			if runs {
				return l.runs(r.Log)
			}
			return l.events(r.Log)
		})
	}
	return cmd
}

type lister struct {
	session string
	run     runFlag

	ctx    context.Context
	asJSON bool
	out    *bufio.Writer
	table  *tabwriter.Writer
	rows   int
}

func (l *lister) checkFilters(log *eventlog.Log) error {
	if l.run != 0 {
		_, err := log.Run(uint64(l.run))
		return err
	}
	if l.session == "" {
		return nil
	}
	seq, err := eventlog.First(log.Seqs(eventlog.EventQuery{Session: l.session}))
	if seq == nil {
		return cmp.Or(err, fmt.Errorf("session %q is %w; %s log --runs lists the sessions' runs", l.session, eventlog.ErrNotFound, programName))
	}
	return nil
}

// row prints value as JSON, or its cells under a header. Columns are aligned a page at a time, so memory stays flat.
func (l *lister) row(value any, header string, cells ...string) error {
	const pageRows = 500
	if l.asJSON {
		return errors.Join(printJSON(l.out, value), l.ctx.Err())
	}
	if l.rows == 0 {
		printf(l.table, "%s\n", header)
	}
	for i, cell := range cells {
		printf(l.table, "%s%c", cmp.Or(oneLine(cell), "-"), map[bool]rune{false: '\t', true: '\n'}[i == len(cells)-1])
	}
	if l.rows++; l.rows%pageRows == 0 {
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
	for e, err := range log.Events(eventlog.EventQuery{Session: l.session, Run: uint64(l.run)}) {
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
			detail = "removed " + count(len(e.Pruning.Runs), "run")
		case e.IsError:
			detail = e.Reply
		}
		if err := l.row(d, "SEQ\tTIME (UTC)\tSESSION\tRUN\tSTEP\tTOOL\tSTATUS\tPEAK N\tDETAIL", number(e.Seq), e.Time().Format(time.DateTime),
			e.Session, run, step, e.Tool, e.Status(), peak(e.Guard), args.Clip(detail)); err != nil {
			return err
		}
	}
	return nil
}

type runDescription struct {
	Run        uint64         `json:"run"`
	SessionID  string         `json:"session_id"`
	Status     string         `json:"status"`
	Steps      int64          `json:"steps"`
	PeakForceN *float64       `json:"peak_force_N"`
	Metadata   jsontext.Value `json:"metadata"`
	Open       bool           `json:"open"`
	Events     uint64         `json:"events"`
	Started    time.Time      `json:"started"`
	Tool       string         `json:"tool"`
	Source     string         `json:"source"`
	Batch      uint64         `json:"batch,omitzero"`
}

func (l *lister) runs(log *eventlog.Log) error {
	for run, err := range log.Runs(eventlog.RunQuery{Session: l.session, Range: eventlog.Range{From: uint64(l.run), To: uint64(l.run)}}) {
		if err != nil {
			return err
		}
		d := runDescription{run.Number, run.Session, run.Status(), run.Steps, nil, jsontext.Value(cmp.Or(run.Metadata, "{}")),
			!run.Ended, run.Events, run.Started(), run.Tool, run.Source, run.Batch}
		if run.Guard != nil {
			d.PeakForceN = &run.Guard.PeakN
		}
		if err := l.row(d, "RUN\tSTARTED (UTC)\tSESSION\tSTATUS\tSTEPS\tPEAK N\tEVENTS\tOPEN\tMODEL\tMETADATA", number(run.Number),
			run.Started().Format(time.DateTime), run.Session, d.Status, number(run.Steps), peak(run.Guard), number(run.Events),
			yesOrNo(d.Open), filepath.Base(run.Source), args.Clip(run.Metadata)); err != nil {
			return err
		}
	}
	return nil
}

func yesOrNo(yes bool) string { return map[bool]string{false: "no", true: "yes"}[yes] }

func (l *lister) stores() error {
	groups, _ := os.ReadDir(storesRoot()) // before any server has run there are none
	for _, entry := range groups {
		group := filepath.Join(storesRoot(), entry.Name())
		workingDir, _ := os.ReadFile(filepath.Join(group, directoryNote)) // it only labels the row
		for _, dir := range storesIn(group, "") {
			d := struct {
				Store       string    `json:"store"`
				WorkingDir  string    `json:"working_directory"`
				LastWritten time.Time `json:"last_written"`
				Held        bool      `json:"held"`
			}{dir, string(workingDir), eventlog.LastWritten(dir).UTC(), eventlog.IsHeld(dir)}
			if err := l.row(d, "STORE\tWORKING DIRECTORY\tLAST WRITTEN (UTC)\tHELD", dir, d.WorkingDir, d.LastWritten.Format(time.DateTime), yesOrNo(d.Held)); err != nil {
				return err
			}
		}
	}
	if l.rows == 0 && !l.asJSON {
		_, _ = io.WriteString(os.Stderr, "there are no default stores in "+storesRoot()+"\n")
	}
	return nil
}
