package replay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file translates between what the engine does and what events record of it.

// serverTools are the events of a run that package calls does not declare. None changes a run's state once it has started.
var serverTools = []string{
	calls.LoadName, calls.ForkName, ProvenanceName, "mujoco_render",
	"checkpoint", "engine_change", "viewer_closed", "session_moved_in",
}

// Arguments decodes the call that an event of a run records. It is nil for an event that package calls does not declare.
func Arguments(log *eventlog.Log, e *eventlog.Event) (calls.Arguments, error) {
	tool := calls.Find(e.Tool)
	if tool == nil {
		if slices.Contains(serverTools, e.Tool) {
			return nil, nil
		}
		return nil, fmt.Errorf("event %d is a call of %q, %w", e.Seq, args.Clip(e.Tool), engine.ErrNewer)
	}
	text, err := log.Arguments(e)
	var decoded calls.Arguments
	if err == nil {
		decoded, err = tool.Recorded(text)
	}
	if errors.Is(err, engine.ErrNewer) {
		return nil, fmt.Errorf("event %d: %w", e.Seq, err)
	}
	if err != nil {
		return nil, &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf("its arguments cannot be read (%v)", err)}
	}
	return decoded, nil
}

// Command decodes what an event asked the engine to do. It is nil for a read.
func Command(log *eventlog.Log, e *eventlog.Event) (engine.Command, error) {
	decoded, err := Arguments(log, e)
	if decoded == nil {
		return nil, err
	}
	return decoded.Command(), nil
}

// RunConfig is the config that a run started with, metadata included.
func RunConfig(start *eventlog.RunStart) (engine.Config, error) {
	config, err := engine.ParseConfig([]byte(start.Config))
	if errors.Is(err, args.ErrUnknownArgument) {
		err = fmt.Errorf("its config has a key (%s) %w", args.Clip(err.Error()), engine.ErrNewer)
	}
	config.Metadata = args.Object(start.Metadata)
	return config, err
}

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
		Outcome: result.Outcome, Metrics: result.Metrics, Guarded: result.Guarded,
		Marks: result.MarksFrom(lastStep - int64(outcome.Taken)),
	}
}
