package replay

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Recording re-simulates signals of a past run at the full physics rate.
type Recording struct {
	*Cursor
	// Probe has the signals and the columns. The first of each is "time".
	Probe *engine.Probe
	// From and To are the steps to be measured, both included: at first, the whole run.
	From, To int64
	// Guards is filled while measuring, with the guarded calls that were passed.
	Guards []GuardSpan
}

// GuardSpan is consecutive guarded calls with one body and limit. If it Tripped, that was at To.
type GuardSpan struct {
	Body     string
	LimitN   float64
	From, To int64
	Tripped  bool
}

// Record prepares to measure signals. Close the recording after use.
func (r *Replayer) Record(ctx context.Context, run uint64, signals []string) (*Recording, error) {
	rec := &Recording{}
	var err error
	rec.Cursor, err = r.openAt(ctx, run, func(c *Cursor) (err error) {
		names := []string{"time"}
		for _, signal := range signals {
			if !slices.Contains(names, signal) {
				names = append(names, signal)
			}
		}
		rec.To = c.Run.Steps
		rec.Probe, err = c.Sim.NewProbe(names)
		return err
	})
	return rec, err
}

// LoadSignals names the load of each body that a run guarded, in order of first use.
func (r *Replayer) LoadSignals(run uint64) (signals []string, err error) {
	for e, err := range r.Log.Events(eventlog.EventQuery{Run: run, Tool: engine.StepGuardedName}) {
		var arguments []byte
		if err == nil && e.Guard != nil {
			arguments, err = r.Log.Arguments(e)
		}
		var guarded struct {
			Body string `json:"body_name"`
		}
		if err == nil {
			err = args.DecodeKnown(arguments, &guarded)
		}
		if err != nil {
			return nil, err
		}
		if signal := "load:" + guarded.Body; e.Guard != nil && !slices.Contains(signals, signal) {
			signals = append(signals, signal)
		}
	}
	return signals, nil
}

// Measurements passes on every measurement from From to To, as the guard makes them: a state at the
// border of two calls comes twice, under each one's control. A row is valid during the call only.
// Rows are proven by the recorded hashes only once this returns nil. An error from visit ends it.
func (rec *Recording) Measurements(ctx context.Context, visit func(step int64, row []float64) error) error {
	if err := rec.checkRange(); err != nil {
		return err
	}
	if err := rec.jumpBefore(rec.From); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	rec.Probe.Visit = func(steps int64, row []float64) {
		if step := steps - rec.First.Start.Steps; step >= rec.From && step <= rec.To && ctx.Err() == nil {
			if err := visit(step, row); err != nil {
				stop(err)
			}
		}
	}
	measured := false // whether a stepping call has seen the present state
	rec.Guards, rec.probe = nil, rec.Probe
	rec.onCommand = func(e *eventlog.Event, command engine.Command) {
		switch command := command.(type) {
		case *engine.StepGuarded:
			measured = true
			rec.noteGuard(e, command)
		case *engine.Step, *engine.Playback:
			measured = true
		case *engine.SetState:
			measured = false
		}
	}
	err := rec.Forward(ctx, rec.To+1)
	if err == nil && !measured {
		err = rec.Sim.Measure(rec.Probe)
	}
	if rec.probe, rec.onCommand = nil, nil; err == nil {
		err = rec.prove(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (rec *Recording) checkRange() error {
	if err := rec.checkStep(rec.From); err != nil {
		return err
	}
	if rec.To = min(rec.To, rec.Run.Steps); rec.To < rec.From {
		return fmt.Errorf("to_step %d is before from_step %d", rec.To, rec.From)
	}
	return nil
}

func (rec *Recording) noteGuard(e *eventlog.Event, command *engine.StepGuarded) {
	span := GuardSpan{command.BodyName, command.ForceLimit, rec.Step(), e.Step, e.Guard != nil && e.Guard.Tripped}
	if last := len(rec.Guards) - 1; last >= 0 {
		if before := rec.Guards[last]; before == (GuardSpan{span.Body, span.LimitN, before.From, span.From, false}) {
			span.From, rec.Guards = before.From, rec.Guards[:last]
		}
	}
	rec.Guards = append(rec.Guards, span)
}

// Steps is Measurements with one row for each step. Of a step's measurements it gives the one
// with the highest load, so that no peak is lost, or with no load among the signals, the first.
func (rec *Recording) Steps(ctx context.Context, visit func(step int64, row []float64) error) error {
	return rec.onePerStep(ctx, func(kept, next []float64) bool { return rec.load(next) > rec.load(kept) }, visit)
}

func (rec *Recording) onePerStep(ctx context.Context, replaces func(kept, next []float64) bool, visit func(step int64, row []float64) error) error {
	var kept []float64
	var keptStep int64
	err := rec.Measurements(ctx, func(step int64, row []float64) (err error) {
		if kept != nil && step != keptStep {
			err = visit(keptStep, kept)
		}
		if kept == nil || step != keptStep || replaces(kept, row) {
			kept, keptStep = append(kept[:0], row...), step
		}
		return err
	})
	if err != nil || kept == nil {
		return err
	}
	return visit(keptStep, kept)
}

// load is the highest of a row's loads and force magnitudes, or 0 if it has none.
func (rec *Recording) load(row []float64) (highest float64) {
	for _, signal := range rec.Probe.Signals {
		values := row[signal.Start:signal.End]
		switch {
		case strings.HasPrefix(signal.Name, "load:"):
			highest = max(highest, values[0])
		case strings.HasPrefix(signal.Name, "wrench:"):
			highest = max(highest, math.Sqrt(values[0]*values[0]+values[1]*values[1]+values[2]*values[2]))
		}
	}
	return highest
}
