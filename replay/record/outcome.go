package record

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// GuardOf is what an event records of the loads: the highest on any body that its run has guarded. It is nil if there is none.
func GuardOf(outcome engine.Outcome) *eventlog.Guard {
	if !outcome.Guarded && !outcome.Watching {
		return nil
	}
	return &eventlog.Guard{PeakN: max(outcome.Peak, outcome.WatchedPeak), Tripped: outcome.Tripped}
}

// ProgramOf is what an event records of a program that ended at a step of its run. It is nil for any other command.
func ProgramOf(outcome engine.Outcome, lastStep int64) *eventlog.ProgramResult {
	result := outcome.Result
	if result == nil {
		return nil
	}
	return &eventlog.ProgramResult{
		Outcome: result.Outcome, Metrics: result.Metrics, Guarded: result.Guarded, Moved: result.Moved, Writes: result.Writes,
		Marks: result.MarksFrom(lastStep - int64(outcome.Taken)),
	}
}

// resultOf undoes ProgramOf, for a program that began at a step of its run. What it printed is not in the event.
func resultOf(program *eventlog.ProgramResult, firstStep int64) *engine.Result {
	if program == nil {
		return nil
	}
	result := &engine.Result{Outcome: program.Outcome, Metrics: program.Metrics, Marks: program.Marks}
	result.Marks = result.MarksFrom(-firstStep)
	return result
}
