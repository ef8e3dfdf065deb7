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

	// edited means that the state has been set since Steps last saw a measurement.
	edited bool
}

// GuardSpan is consecutive guarded calls with one body and limit. If it Tripped, that was at To.
type GuardSpan struct {
	Body     string
	LimitN   float64
	From, To int64
	Tripped  bool
}

// Record prepares to measure signals. "sensors" stands for each of the model's. Close the recording after use.
func (r *Replayer) Record(ctx context.Context, run uint64, signals []string) (*Recording, error) {
	rec := &Recording{}
	var err error
	rec.Cursor, err = r.openAt(ctx, run, func(c *Cursor) (err error) {
		var names []string
		seen := map[string]bool{}
		add := func(name string) {
			if !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
		add("time")
		for _, signal := range signals {
			if signal != "sensors" {
				add(signal)
				continue
			}
			for _, sensor := range c.Model.Sensors.Names {
				add("sensor:" + sensor)
			}
		}
		rec.To = c.Run.Steps
		rec.Probe, err = c.Sim.NewProbe(names)
		return err
	})
	return rec, err
}

// GuardedSignals names, for each body that a run guarded, in order of first use, a signal of each kind: "load" or "wrench".
func (r *Replayer) GuardedSignals(run uint64, kinds ...string) (signals []string, err error) {
	for e, err := range r.Log.Events(eventlog.EventQuery{Run: run, Tool: engine.StepGuardedName}) {
		if err == nil && e.Guard == nil {
			continue
		}
		var arguments []byte
		if err == nil {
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
		for _, kind := range kinds {
			if signal := kind + ":" + guarded.Body; !slices.Contains(signals, signal) {
				signals = append(signals, signal)
			}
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
			rec.edited = rec.edited || command.Qpos != nil || command.Qvel != nil || command.Mocap != nil || command.Time != nil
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

// TrippedAt reports whether the guard tripped at a step that is being measured, or has just been.
func (rec *Recording) TrippedAt(step int64) bool {
	for i := len(rec.Guards) - 1; i >= 0 && rec.Guards[i].To >= step; i-- {
		if rec.Guards[i].Tripped && rec.Guards[i].To == step {
			return true
		}
	}
	return false
}

// Trips lists the guarded spans that ended in a trip between From and To.
func (rec *Recording) Trips() []GuardSpan {
	return slices.DeleteFunc(slices.Clone(rec.Guards), func(g GuardSpan) bool { return !g.Tripped || g.To < rec.From || g.To > rec.To })
}

// Steps is Measurements with one row for each step: its last measurement, which has the state and
// the control from which the next step was taken. So that no peak is lost, a body's load and
// wrench are from the step's measurement in which that body bore most. If the state was set in
// between, that would join two states in one row, so the step then has two.
func (rec *Recording) Steps(ctx context.Context, visit func(step int64, row []float64) error) error {
	var kept, earlier []float64
	var keptStep int64
	gauges := rec.gauges()
	err := rec.Measurements(ctx, func(step int64, row []float64) (err error) {
		eased := func(g gauge) bool { return force(g.by, kept) > force(g.by, row) }
		again := kept != nil && step == keptStep && (!rec.edited || !slices.ContainsFunc(gauges, eased))
		rec.edited = false
		if kept != nil && !again {
			err = visit(keptStep, kept)
		}
		kept, earlier, keptStep = append(earlier[:0], row...), kept, step
		for _, g := range gauges {
			if again && force(g.by, earlier) > force(g.by, row) {
				copy(kept[g.Start:g.End], earlier[g.Start:g.End])
			}
		}
		return err
	})
	if err != nil || kept == nil {
		return err
	}
	return visit(keptStep, kept)
}

// gauge is a load or a wrench, with the signal that says how much its body bears.
type gauge struct {
	engine.Signal
	by engine.Signal
}

func (rec *Recording) gauges() (gauges []gauge) {
	for _, signal := range rec.Probe.Signals {
		if kind, body, _ := strings.Cut(signal.Name, ":"); kind == "load" || kind == "wrench" {
			g := gauge{signal, signal}
			if i := slices.IndexFunc(rec.Probe.Signals, func(s engine.Signal) bool { return s.Name == "load:"+body }); i >= 0 {
				g.by = rec.Probe.Signals[i]
			}
			gauges = append(gauges, g)
		}
	}
	return gauges
}

// force is a load, the size of a wrench's force, or 0 for any other signal.
func force(signal engine.Signal, row []float64) float64 {
	switch values := row[signal.Start:signal.End]; {
	case strings.HasPrefix(signal.Name, "load:"):
		return values[0]
	case strings.HasPrefix(signal.Name, "wrench:"):
		return math.Sqrt(values[0]*values[0] + values[1]*values[1] + values[2]*values[2])
	}
	return 0
}

// load is the highest of a row's forces, or 0 if it has none.
func (rec *Recording) load(row []float64) (highest float64) {
	for _, signal := range rec.Probe.Signals {
		highest = max(highest, force(signal, row))
	}
	return highest
}
