package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// checkTape reads an event's tape to its end, and holds the event's steps, guard, marks and state to it.
func (a *runAudit) checkTape(ctx context.Context, e *eventlog.Event, call engine.Command) error {
	if err := record.CheckTapeForm(e, call, a.recorder); err != nil || e.Tape == nil {
		return err
	}
	if err := a.CheckCode(e, call); err != nil {
		return err
	}
	start := a.previous.Step
	if record.TapeStart(e) != start {
		return record.Altered(e, "it took %d steps, and its tape has %d", e.Step-start, e.Tape.Steps)
	}
	pieces := func(name content.Hash) ([]byte, error) {
		data, err := record.Pieces(a.Log)(name)
		return data, cmp.Or(context.Cause(ctx), err)
	}
	// The mark that passes the limit is kept, and fails the program.
	taped, err := engine.SummarizeTape(e.Tape, pieces, a.first.Start.Steps+start, program.MaxMarks+1)
	if err != nil {
		return cmp.Or(record.TapeError(e, err), err)
	}
	guard, results := e.Guard, e.Program
	if e.Attempt != nil {
		guard, results = e.Attempt.Guard, e.Attempt.Program
	}
	tapedGuard := record.GuardOf(taped.Outcome)
	switch {
	case taped.Failed != e.Failure:
		return record.Altered(e, "it failed, or else its tape ends in a failure, but not both")
	case (guard == nil) != (tapedGuard == nil) || guard != nil && *guard != *tapedGuard:
		return record.Altered(e, "its peak or its trip is not its tape's")
	case !slices.Equal(results.Marks, taped.Result.MarksFrom(start)) || !slices.Equal(results.Guarded, taped.Result.Guarded):
		return record.Altered(e, "its marks, its trips or its guarded bodies are not its tape's")
	case !slices.Equal(results.Writes, taped.Result.Writes):
		return record.Altered(e, "the writes that it lists are not its tape's")
	case taped.State != nil && !e.Failure && taped.State.Hash() != e.State:
		return record.Altered(e, "its tape ends in another state than it records")
	}
	return nil
}
