package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A cursor only ever plays the tape of a program that ran under real Python. This file alone runs such a program again.

// CheckPrograms adds to a replay that found the scope identical or consistent: each program that ran under real Python must give its tape,
// outcome and metrics again. So it runs code from the log. progress, if not nil, is told how many programs are done.
func (r *Replayer) CheckPrograms(
	ctx context.Context, scope record.Scope, python *programs.Python, result *Result, progress func(done, total int64),
) error {
	runs, err := r.RunsIn(scope)
	if err != nil || result.FirstDivergence != nil {
		return err
	}
	j := &job{Replayer: r, result: *result}
	total := int64(result.ReportedPrograms)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Workers(runs...))
	for e, err := range r.UnderRealPython(runs) {
		if err == nil && (ctx.Err() != nil || j.settled(e.Seq)) {
			break
		}
		group.Go(func() error {
			if err == nil {
				err = j.checkProgram(ctx, e, python)
			}
			if err != nil {
				return j.note(err)
			}
			j.mu.Lock()
			defer j.mu.Unlock()
			j.result.ReportedPrograms, j.result.CheckedPrograms = j.result.ReportedPrograms-1, j.result.CheckedPrograms+1
			if progress != nil {
				progress(int64(j.result.CheckedPrograms), total)
			}
			return nil
		})
	}
	interrupted := context.Cause(ctx)
	err = cmp.Or(group.Wait(), interrupted)
	j.result.noteDeviation(j.found.total())
	*result = j.result
	return err
}

func (j *job) checkProgram(ctx context.Context, e *eventlog.Event, python *programs.Python) error {
	r := j.Replayer
	command, err := record.Command(r.Log, e)
	if err != nil {
		return err
	}
	if err := python.Prepare(ctx, r.Log, command); err != nil {
		return fmt.Errorf("the program of event %d: %w", e.Seq, err)
	}
	c, err := r.openAt(ctx, e.Run, func(c *Cursor) error { return c.seekEvent(ctx, c.lastGood(e)) })
	if err != nil {
		return err
	}
	defer c.Close()
	if c.deviations = &j.found; c.physicsChange(e) != "" {
		return c.checkSource(ctx, e, nil, command)
	}
	problem := c.runAgain(ctx, e, command)
	if d, differs := errors.AsType[*Divergence](problem); differs {
		recorded, err := programs.InterpreterOf(r.Log, e)
		if err != nil {
			return err
		}
		d.EngineChange, d.underPython = recorded.ChangeTo(programs.Real(command).Interpreter()), true
	}
	return problem
}

// runAgain applies an event's program, and compares all that it does with the record.
func (c *Cursor) runAgain(ctx context.Context, e *eventlog.Event, command engine.Command) error {
	watch := cancellable(ctx)
	watch.Tape = tape.NewChecker(tape.NewReader(e.Tape, record.Pieces(c.log)))
	outcome, err := c.Sim.Apply(command, watch)
	if problem := cmp.Or(context.Cause(ctx), c.tapeError(e, err, true)); problem != nil {
		return problem
	}
	if problem := c.judge(ctx, e, err); problem != nil {
		return problem
	}
	if err != nil {
		return c.compareAttempt(e, outcome, err)
	}
	return c.compare(e, outcome)
}
