package replay

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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
	// Marks is filled likewise, with the programs' marks and the acknowledgements.
	Marks []eventlog.Mark

	// asked is the signals as they were named. opener, if set, opens more recordings of them.
	asked  []string
	opener *Replayer
}

// GuardSpan is consecutive guarded calls with one body and limit. If it Tripped, that was at To.
type GuardSpan struct {
	Body     string
	LimitN   float64
	From, To int64
	Tripped  bool
	// Contact is a trip's, as in engine.Measurement.
	Contact [2]string
}

// Record prepares to measure signals of a run. Close the recording after use.
func (r *Replayer) Record(ctx context.Context, run uint64, signals []string) (*Recording, error) {
	c, err := r.Open(ctx, run)
	if err != nil {
		return nil, err
	}
	return c.Record(signals)
}

// Record prepares to measure signals of the cursor's run. The recording takes the cursor over, and an error closes it.
func (c *Cursor) Record(signals []string) (*Recording, error) {
	probe, err := c.Sim.NewProbe(append([]string{"time"}, signals...))
	if err != nil {
		c.Close()
		return nil, err
	}
	return &Recording{Cursor: c, Probe: probe, To: c.Run.Steps, asked: signals}, nil
}

// Measurements passes on every measurement from From to To, as the guard makes them: a state at the
// border of two calls comes twice, under each one's control. A measurement is valid during the call
// only, and is proven by the recorded hashes only once this returns nil. An error from visit ends it.
func (rec *Recording) Measurements(ctx context.Context, visit func(step int64, m *engine.Measurement) error) error {
	if err := rec.checkRange(); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	measure := rec.measureAlone
	if rec.opener != nil && rec.To == rec.Run.Steps && rec.attempt == nil {
		measure = rec.measureInLegs
	}
	rec.Guards, rec.Marks = nil, nil
	err := measure(ctx, func(m *engine.Measurement) {
		if step := m.Steps - rec.First.Start.Steps; step >= rec.From && step <= rec.To && ctx.Err() == nil {
			rec.noteGuard(step, m)
			if err := visit(step, m); err != nil {
				stop(err)
			}
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (rec *Recording) measureAlone(ctx context.Context, visit func(*engine.Measurement)) error {
	if err := rec.jumpBefore(rec.From); err != nil {
		return err
	}
	detach := rec.attach(visit)
	err := rec.Forward(ctx, rec.To+1)
	if err == nil {
		err = rec.Sim.Measure(rec.Probe)
	}
	detach()
	if err != nil {
		return err
	}
	return rec.prove(ctx)
}

// attach has the cursor measure, and gather Marks anew, until detach is called.
func (rec *Recording) attach(visit func(*engine.Measurement)) (detach func()) {
	rec.Probe.Rewind()
	rec.Probe.Visit, rec.Marks = visit, nil
	rec.probe, rec.onCommand = rec.Probe, rec.noteMarks
	return func() { rec.probe, rec.onCommand = nil, nil }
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

func (rec *Recording) noteGuard(step int64, m *engine.Measurement) {
	if m.GuardedBody == "" {
		return
	}
	span := GuardSpan{m.GuardedBody, m.LimitN, step, step, m.Tripped, m.Contact}
	if last := len(rec.Guards) - 1; last >= 0 {
		before := rec.Guards[last]
		if before.Body == span.Body && before.LimitN == span.LimitN && !before.Tripped && before.To >= step-1 {
			span.From, rec.Guards = before.From, rec.Guards[:last]
		}
	}
	rec.Guards = append(rec.Guards, span)
}

// noteMarks leaves out a program's trips, which Guards has.
func (rec *Recording) noteMarks(e *eventlog.Event, command engine.Command) {
	var marks []eventlog.Mark
	if acknowledge, ok := command.(*engine.Acknowledge); ok {
		marks = []eventlog.Mark{{Step: e.Step, Kind: content.AcknowledgeMark, Label: acknowledge.Reason}}
	} else if e.Program != nil {
		marks = e.Program.Marks
	}
	for _, mark := range marks {
		if mark.Kind != content.TripMark && mark.Step >= rec.From && mark.Step <= rec.To {
			rec.Marks = append(rec.Marks, mark)
		}
	}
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
	return slices.DeleteFunc(slices.Clone(rec.Guards), func(g GuardSpan) bool { return !g.Tripped })
}

// Steps is Measurements with one row for each step: its last measurement, which has the state and
// the control from which the next step was taken. So that no peak is lost, a body's load and
// wrench are from the step's measurement in which that body bore most. If the state was set in
// between, that would join two states in one row, so the step then has two.
func (rec *Recording) Steps(ctx context.Context, visit func(step int64, row []float64) error) error {
	var kept, earlier []float64
	var keptStep int64
	gauges := rec.gauges()
	err := rec.Measurements(ctx, func(step int64, m *engine.Measurement) (err error) {
		row := m.Row
		eased := func(g gauge) bool { return force(g.by, kept) > force(g.by, row) }
		again := kept != nil && step == keptStep && (!m.Edited || !slices.ContainsFunc(gauges, eased))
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
	engine.ProbedSignal
	by engine.ProbedSignal
}

func (rec *Recording) gauges() (gauges []gauge) {
	for _, signal := range rec.Probe.Signals {
		if signal.Gauge == engine.NoGauge {
			continue
		}
		g := gauge{signal, signal}
		for _, other := range rec.Probe.Signals {
			if other.Gauge == engine.LoadGauge && other.Body == signal.Body {
				g.by = other
			}
		}
		gauges = append(gauges, g)
	}
	return gauges
}

// force is a load, the size of a wrench's force, or 0 for any other signal.
func force(signal engine.ProbedSignal, row []float64) float64 {
	values := row[signal.Start:signal.End]
	switch signal.Gauge {
	case engine.LoadGauge:
		return values[0]
	case engine.WrenchGauge:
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
