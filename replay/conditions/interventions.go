package conditions

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// InterventionsIn reads a run's calls and tapes, with the call in which a trial failed.
// Only a program of format 2, which has no tape, is simulated for it.
func (r *Reader) InterventionsIn(ctx context.Context, run *eventlog.Run) (*engine.Interventions, error) {
	found := &engine.Interventions{}
	var previous uint64
	for e, err := range r.Log.RunEvents(run, nil) {
		if err == nil && (!e.IsError || e.Failure && run.Batch != 0) {
			err = r.addInterventions(ctx, found, e, previous)
		}
		if err != nil {
			return nil, err
		}
		previous = e.Seq
	}
	return found, nil
}

func (r *Reader) addInterventions(ctx context.Context, found *engine.Interventions, e *eventlog.Event, previous uint64) error {
	program := e.Program
	if e.Attempt != nil {
		program = e.Attempt.Program
	}
	if program != nil {
		found.AddMoved(program.Moved)
		found.AddWrites(program.Writes)
	}
	switch kind := record.KindOf(e); {
	case kind == record.Episode:
		start, err := record.ReadCheckpoint(r.Log, e, record.Point{Event: e, Checkpoint: e.Checkpoints[0]})
		if err == nil {
			found.AddStart(start)
		}
		return err
	case e.Start != nil, kind == record.Script:
		return nil
	case e.Tape != nil:
		return r.readTape(e, found)
	}
	command, err := record.Command(r.Log, e)
	if _, isProgram := command.(*engine.Script); isProgram && err == nil {
		return r.runProgram(ctx, command, previous, found)
	}
	found.AddCommand(command)
	return err
}

func (r *Reader) readTape(e *eventlog.Event, sink tape.Sink) error {
	reader := tape.NewReader(e.Tape, record.Pieces(r.Log))
	if err := reader.MoveTo(tape.Place{}); err != nil {
		return err
	}
	for {
		op, err := reader.Next()
		if err == nil {
			err = sink.Add(op)
		}
		if err != nil || op.Kind.Closes() {
			return err
		}
	}
}

// runProgram applies a program to the state after an event.
func (r *Reader) runProgram(ctx context.Context, program engine.Command, after uint64, found *engine.Interventions) error {
	c, err := r.After(ctx, after)
	if err != nil {
		return err
	}
	defer c.Close()
	watch := &engine.Watch{Tape: found, Pause: func(int, func() []byte) error { return context.Cause(ctx) }}
	outcome, err := c.Sim.Apply(program, watch)
	if outcome.Result != nil {
		found.AddMoved(outcome.Result.Moved)
	}
	if engine.IsFailure(err) {
		return nil // what it did until then counts
	}
	return err
}
