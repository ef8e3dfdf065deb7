package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// This file finds the calls that old runs made, or would have made had they not stopped.

// MaxRepeatedCalls bounds an ordinary run's, since a trial is held in memory until it ends.
const MaxRepeatedCalls = 100_000

func (p *Rerun) readCalls(log *eventlog.Log, trials []*study.Trial, until uint64) ([]TrialCall, error) {
	first, err := log.Event(trials[0].Run)
	switch {
	case err != nil:
		return nil, err
	case first.Trial == nil && first.Start.Batch != 0:
		return p.callsOfFormat1(log, first.Start.Batch)
	case first.Trial == nil || first.Trial.Calls.IsZero():
		return callsOfRun(log, first.Run, until)
	}
	list, err := log.Blob(first.Trial.Calls)
	if err != nil {
		return nil, err
	}
	return callsOfArguments(slices.Concat([]byte(`{"calls":`), list, []byte("}")))
}

// callsOfFormat1 reads the batch's own call, or without that, the trial that came furthest.
func (p *Rerun) callsOfFormat1(log *eventlog.Log, batch uint64) ([]TrialCall, error) {
	intent, err := log.Event(batch)
	if err == nil {
		text, err := log.Arguments(intent)
		if err != nil {
			return nil, err
		}
		return callsOfArguments(text)
	}
	if !errors.Is(err, eventlog.ErrNotFound) {
		return nil, err
	}
	runs, err := eventlog.Collect(log.Runs(eventlog.RunQuery{Batch: batch}))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(runs, func(run *eventlog.Run) bool { return run.Status() == eventlog.StatusOK }) {
		p.Warnings = append(p.Warnings, "every old trial stopped early, so this record of format 1 may lack their later calls")
	}
	furthest := slices.MaxFunc(runs, func(a, b *eventlog.Run) int { return int(a.Events) - int(b.Events) })
	return callsOfRun(log, furthest.Number, 0)
}

func callsOfArguments(text []byte) ([]TrialCall, error) {
	var listed struct {
		Calls []study.ListedCall `json:"calls"`
	}
	if err := args.DecodeKnown(text, &listed); err != nil {
		return nil, err
	}
	decoded := make([]TrialCall, len(listed.Calls))
	for i, call := range listed.Calls {
		tool := calls.Find(call.Tool)
		if tool == nil {
			tool = calls.Find(toolName(call))
		}
		if tool == nil {
			return nil, fmt.Errorf("the trials call %q, %w", args.Clip(call.Tool), engine.ErrNewer)
		}
		arguments, _ := call.Arguments.MarshalJSON() // it cannot fail
		var err error
		if decoded[i], err = recordedCall(tool, arguments); err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

func recordedCall(tool *calls.Tool, arguments []byte) (TrialCall, error) {
	decoded, err := tool.Recorded(arguments)
	if err != nil {
		return TrialCall{}, err
	}
	return TrialCall{Tool: tool.Name, Arguments: arguments, Command: decoded.Command()}, nil
}

// callsOfRun has those that changed the run's state, and the one that it ended by failing, if it did.
func callsOfRun(log *eventlog.Log, number, until uint64) (made []TrialCall, err error) {
	run, err := log.Run(number)
	if err != nil {
		return nil, err
	}
	var failed []TrialCall
	var failedIn content.Hash
	mayBeLatched := record.KindNamed(run.Tool).TakesOverState
	for e, err := range log.RunEvents(run, nil) {
		if err != nil {
			return nil, err
		}
		if until != 0 && e.Seq > until {
			break
		}
		wasRefused := e.IsError && !record.FailsAgain(e, run.Batch != 0)
		if wasRefused || e.Start != nil && record.KindOf(e) != record.Reset {
			continue
		}
		call, err := callOfEvent(log, e)
		if err != nil {
			return nil, err
		}
		call.despiteLatch = mayBeLatched && isProgram(call)
		mayBeLatched = record.KindOf(e).Account(e, call.Command).LatchedAfter(mayBeLatched)
		if e.State != failedIn {
			failed = nil // the run has gone on, as eventlog.Run.Add judges it
		}
		switch {
		case call.Command == nil:
		case e.IsError:
			failed, failedIn = []TrialCall{call}, e.State
		case len(made) == MaxRepeatedCalls:
			return nil, fmt.Errorf("run %d has more than %d calls, which is the most that can be repeated", number, MaxRepeatedCalls)
		default:
			made = append(made, call)
		}
	}
	return append(made, failed...), nil
}

func callOfEvent(log *eventlog.Log, e *eventlog.Event) (TrialCall, error) {
	command, err := record.Command(log, e)
	if command == nil {
		return TrialCall{}, err
	}
	arguments, err := log.Arguments(e)
	return TrialCall{Tool: e.Tool, Arguments: arguments, Command: command}, err
}
