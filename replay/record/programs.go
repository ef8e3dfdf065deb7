package record

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// Programs lists the different calls of programs in a run up to an event, each with all the params that it got.
// first starts the run. A trial that stopped early has those of its study all the same.
func (r *Reader) Programs(first *eventlog.Event, until uint64) ([]programs.Invocation, error) {
	called, err := r.programCalls(first, until)
	if len(called) == 0 || err != nil {
		return nil, err
	}
	config, _ := RunConfig(first.Start) // a later release's config still names its program
	var distinct []programs.Invocation
	seen := map[content.Hash]bool{}
	for _, call := range called {
		call = call.Under(&config)
		if key := content.Sum(slices.Concat(call.Hash[:], call.Params)); !seen[key] {
			distinct, seen[key] = append(distinct, call), true
		}
	}
	return distinct, nil
}

// ProgramsOf is Programs for a whole run.
func (r *Reader) ProgramsOf(run *eventlog.Run) ([]programs.Invocation, error) {
	first, err := r.Log.Event(run.Number)
	if err != nil {
		return nil, err
	}
	return r.Programs(first, run.Last)
}

func (r *Reader) programCalls(first *eventlog.Event, until uint64) (called []programs.Invocation, err error) {
	if first.Trial != nil && !first.Trial.Calls.IsZero() {
		return r.callsInBlobs.Get(first.Trial.Calls, func() ([]programs.Invocation, error) {
			list, err := r.Log.Blob(first.Trial.Calls)
			return programs.CallsInList(list), err
		})
	}
	for e, err := range r.Log.Events(eventlog.EventQuery{Run: first.Seq, Tool: Program.Name, Range: eventlog.Range{To: until}}) {
		if err != nil {
			return nil, err
		}
		if e.IsError && !FailsAgain(e, first.Start.Batch != 0) {
			continue
		}
		read := func() ([]programs.Invocation, error) {
			arguments, err := r.Log.Arguments(e)
			return programs.CallsIn(arguments), err
		}
		var own []programs.Invocation
		if e.ArgumentsBlob.IsZero() {
			own, err = read()
		} else {
			own, err = r.callsInBlobs.Get(e.ArgumentsBlob, read)
		}
		if err != nil {
			return nil, err
		}
		called = append(called, own...)
	}
	return called, nil
}
