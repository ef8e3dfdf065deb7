// Package trace measures the signals of a past run, by simulating it again.
package trace

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Sampler re-simulates signals of a past run at the full physics rate.
type Sampler struct {
	*replay.Cursor
	// Probe has the signals and the columns. The first of each is "time".
	Probe *engine.Probe
	// From and To are the steps to be measured, both included: at first, the whole run.
	From, To int64
	// Guards is filled while measuring, with the guarded calls that were passed.
	Guards []GuardSpan
	// Marks is filled likewise, with the programs' marks and the acknowledgements.
	Marks []eventlog.Mark
	// Stops are ascending steps from From to To. A sampler that measures on one core calls AtStop
	// as the run leaves each, which spares a reader of those states a second pass.
	Stops  []int64
	AtStop func(step int64)
	selection

	// marked is the last event whose marks were gathered.
	marked uint64
	// opener, if set, opens more samplers of the same signals.
	opener *replay.Replayer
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

// Open prepares to measure signals of a run, with the call in which a trial failed. Close the sampler after use.
func Open(ctx context.Context, r *replay.Replayer, run uint64, signals []string) (*Sampler, error) {
	c, err := r.OpenWhole(ctx, run)
	if err != nil {
		return nil, err
	}
	return OnCursor(c, signals)
}

// OnCursor prepares to measure signals of the cursor's run. The sampler takes the cursor over, and an error closes it.
func OnCursor(c *replay.Cursor, signals []string) (*Sampler, error) {
	chosen, err := selectSignals(c, signals)
	if err != nil {
		c.Close()
		return nil, err
	}
	return onSelection(c, chosen)
}

func onSelection(c *replay.Cursor, chosen selection) (*Sampler, error) {
	c.Sim.UseRecords(chosen.records)
	probe, err := c.Sim.NewProbe(append([]string{"time"}, chosen.plain...))
	if err != nil {
		c.Close()
		return nil, err
	}
	return &Sampler{Cursor: c, Probe: probe, To: c.Run.Steps, selection: chosen}, nil
}

// Measurements passes on every measurement from From to To, as the guard makes them: a state at the
// border of two calls comes twice, under each one's control. A measurement is valid during the call
// only, and is proven by the recorded hashes only once this returns nil. An error from visit ends it.
func (s *Sampler) Measurements(ctx context.Context, visit func(step int64, m *engine.Measurement) error) error {
	if s.opener != nil && s.To >= s.Run.Steps && !s.EndsInAttempt() {
		return s.measureBy(ctx, s.measureInLegs, visit)
	}
	return s.measureBy(ctx, s.measureAlone, visit)
}

// MeasureInReplay is Measurements of a whole trial, and its replay, in one pass.
// The measurements hold only if no call of the trial failed, and the verdict is identical.
func (s *Sampler) MeasureInReplay(
	ctx context.Context, r *replay.Replayer, visit func(step int64, m *engine.Measurement) error,
) (result *replay.Result, err error) {
	replayAndMeasure := func(ctx context.Context, visit func(*engine.Measurement)) (err error) {
		defer s.attach(visit)()
		if result, err = r.ReplayOn(ctx, s.Cursor); err != nil {
			return err
		}
		return s.Sim.Measure(s.Probe)
	}
	err = s.measureBy(ctx, replayAndMeasure, visit)
	return result, err
}

func (s *Sampler) measureBy(
	ctx context.Context, measure func(context.Context, func(*engine.Measurement)) error, visit func(int64, *engine.Measurement) error,
) error {
	if err := s.checkRange(); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.Guards, s.Marks = nil, nil
	err := measure(ctx, func(m *engine.Measurement) {
		if step := m.Steps - s.First.Start.Steps; step >= s.From && step <= s.To && ctx.Err() == nil {
			s.noteGuard(step, m)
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

func (s *Sampler) measureAlone(ctx context.Context, visit func(*engine.Measurement)) error {
	if err := s.JumpBefore(s.From); err != nil {
		return err
	}
	detach := s.attach(visit)
	err := s.passStops(ctx)
	if err == nil {
		err = s.Forward(ctx, s.To+1)
	}
	if err == nil {
		err = s.Sim.Measure(s.Probe)
	}
	detach()
	if err != nil {
		return err
	}
	return s.Prove(ctx)
}

func (s *Sampler) passStops(ctx context.Context) error {
	for _, step := range s.Stops {
		if err := s.Forward(ctx, step); err != nil {
			return err
		}
		if err := s.Linger(ctx); err != nil {
			return err
		}
		s.AtStop(step)
	}
	return nil
}

// attach has the cursor measure, and gather Marks anew, until detach is called.
func (s *Sampler) attach(visit func(*engine.Measurement)) (detach func()) {
	s.Probe.Rewind()
	s.Probe.Visit, s.Marks, s.marked = visit, nil, 0
	s.Observe(s.Probe, s.noteMarks)
	return func() { s.Observe(nil, nil) }
}

func (s *Sampler) checkRange() error {
	if err := s.CheckStep(s.From); err != nil {
		return err
	}
	if s.To = min(s.To, s.Run.Steps); s.To < s.From {
		return fmt.Errorf("to_step %d is before from_step %d", s.To, s.From)
	}
	return nil
}

func (s *Sampler) noteGuard(step int64, m *engine.Measurement) {
	if m.GuardedBody == "" {
		return
	}
	span := GuardSpan{m.GuardedBody, m.LimitN, step, step, m.Tripped, m.Contact}
	if last := len(s.Guards) - 1; last >= 0 {
		before := s.Guards[last]
		if before.Body == span.Body && before.LimitN == span.LimitN && !before.Tripped && before.To >= step-1 {
			span.From, s.Guards = before.From, s.Guards[:last]
		}
	}
	s.Guards = append(s.Guards, span)
}

// noteMarks leaves out the trips, which Guards has.
func (s *Sampler) noteMarks(e *eventlog.Event, command engine.Command) {
	if e.Seq == s.marked {
		return
	}
	s.marked = e.Seq
	for _, mark := range record.KindOf(e).Account(e, command).Marks {
		if mark.Kind != content.TripMark && mark.Step >= s.From && mark.Step <= s.To {
			s.Marks = append(s.Marks, mark)
		}
	}
}

// TrippedAt reports whether the guard tripped at a step that is being measured, or has just been.
func (s *Sampler) TrippedAt(step int64) bool {
	for i := len(s.Guards) - 1; i >= 0 && s.Guards[i].To >= step; i-- {
		if s.Guards[i].Tripped && s.Guards[i].To == step {
			return true
		}
	}
	return false
}

// Trips lists the guarded spans that ended in a trip between From and To.
func (s *Sampler) Trips() []GuardSpan {
	return slices.DeleteFunc(slices.Clone(s.Guards), func(g GuardSpan) bool { return !g.Tripped })
}

// Steps is Measurements with one row for each step: its last measurement, which has the state and
// the control from which the next step was taken. So that no peak is lost, a body's load and
// wrench are from the step's measurement in which that body bore most. If the state was set in
// between, that would join two states in one row, so the step then has two.
func (s *Sampler) Steps(ctx context.Context, visit func(step int64, row []float64) error) error {
	var kept, earlier []float64
	var keptStep int64
	gauges := s.gauges()
	err := s.Measurements(ctx, func(step int64, m *engine.Measurement) (err error) {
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

func (s *Sampler) gauges() (gauges []gauge) {
	for _, signal := range s.Probe.Signals {
		if signal.Gauge == signals.NoGauge {
			continue
		}
		g := gauge{signal, signal}
		for _, other := range s.Probe.Signals {
			if other.Gauge == signals.LoadGauge && other.Body == signal.Body {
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
	case signals.LoadGauge:
		return values[0]
	case signals.WrenchGauge:
		return math.Sqrt(values[0]*values[0] + values[1]*values[1] + values[2]*values[2])
	}
	return 0
}

// load is the highest of a row's forces, or 0 if it has none.
func (s *Sampler) load(row []float64) (highest float64) {
	for _, signal := range s.Probe.Signals {
		highest = max(highest, force(signal, row))
	}
	return highest
}
