package record

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Point is one of an event's checkpoints.
type Point struct {
	Event *eventlog.Event
	eventlog.Checkpoint
	// OnTape says that it lies in the event's tape, and so has no blob of its own.
	OnTape bool
}

// ReadCheckpoint checks a checkpoint of the run that first starts against its event.
func ReadCheckpoint(log *eventlog.Log, first *eventlog.Event, p Point) (*engine.Checkpoint, error) {
	data, err := log.Blob(p.Blob)
	var saved *engine.Checkpoint
	if err == nil {
		saved, err = engine.UnpackCheckpoint(data)
	}
	switch {
	case errors.Is(err, engine.ErrNewer):
		return nil, fmt.Errorf("event %d: %w", p.Event.Seq, err)
	case err != nil:
		return nil, Altered(p.Event, "its checkpoint cannot be read (%v)", err)
	case p.Midway != (saved.Midway != nil), saved.Steps-first.Start.Steps != p.Step, !p.Midway && saved.Hash() != p.Event.State:
		return nil, Altered(p.Event, "its checkpoint is not of the state that it records")
	}
	return saved, nil
}
