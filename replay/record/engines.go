package record

import (
	"cmp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Engines are those that recorded a run, in order. There are several if its session was resumed by another build.
type Engines []engineSince

type engineSince struct {
	// seq is the event that names it.
	seq uint64
	engine.Fingerprint
}

// EnginesOf reads those of the run that first starts.
func (r *Reader) EnginesOf(first *eventlog.Event) (engines Engines, err error) {
	naming := []*eventlog.Event{first}
	if first.Start.Batch == 0 {
		changes, err := eventlog.Collect(r.Log.Events(eventlog.EventQuery{Run: first.Seq, Tool: NewEngine.Name}))
		if err != nil {
			return nil, err
		}
		naming = append(naming, changes...)
	}
	for _, e := range naming {
		if e.Build.IsZero() && e != first {
			continue
		}
		build, err := r.Build(e.Build)
		if err != nil {
			return nil, err
		}
		engines = append(engines, engineSince{e.Seq, build.Engine})
	}
	return engines, nil
}

// After is the engine that saved the state after an event.
func (engines Engines) After(seq uint64) engine.Fingerprint {
	for len(engines) > 1 && engines[1].seq <= seq {
		engines = engines[1:]
	}
	return engines[0].Fingerprint
}

// Change says how the engine that recorded an event differs from this one, within reach, or is empty.
// An event that changes the engine has two: the new one may have simulated the old one's last steps again.
func (engines Engines) Change(seq uint64, reach engine.Reach) string {
	current, _ := engine.CurrentFingerprint() // no model is compiled if it fails
	return cmp.Or(engines.After(seq-1).Differences(current, reach), engines.After(seq).Differences(current, reach))
}
