package trace

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/inorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A long sampler is measured in legs, each from one checkpoint to a later one and on a core of its own.
// A leg must end in exactly the state from which the next begins, so together they give what one pass would.

// UseAllCores lets a sampler that goes on to its run's end be measured in legs. The cursor then stays where it is.
func (s *Sampler) UseAllCores(r *replay.Replayer) {
	if cores.Count() > 1 && r.FitsInOrder(s.Run) {
		s.opener = r
	}
}

// harvest is some of a leg's measurements.
type harvest struct {
	measurements []engine.Measurement
	numbers      []float64
	marks        []eventlog.Mark
	// edited says that the state was set after the last of them.
	edited bool
}

// newHarvest has room for some tens of kilobytes.
func newHarvest(width int) *harvest {
	rows := min(4096/width+1, 256)
	return &harvest{measurements: make([]engine.Measurement, 0, rows), numbers: make([]float64, 0, rows*width)}
}

func (h *harvest) add(m engine.Measurement) (full bool) {
	h.numbers = append(h.numbers, m.Row...)
	m.Row = h.numbers[len(h.numbers)-len(m.Row):]
	h.measurements = append(h.measurements, m)
	return len(h.measurements) == cap(h.measurements)
}

func (s *Sampler) measureInLegs(ctx context.Context, visit func(*engine.Measurement)) error {
	idle := make(chan *Sampler, cores.Count()+2) // as many as inorder.Run runs at once
	defer func() {
		for len(idle) > 0 {
			(<-idle).Close()
		}
	}()
	edited := false
	for h, err := range inorder.Run(ctx, s.legs(idle)) {
		if err != nil {
			return err
		}
		s.Marks = append(s.Marks, h.marks...)
		for i := range h.measurements {
			m := &h.measurements[i]
			m.Edited, edited = m.Edited || edited, false
			visit(m)
		}
		edited = edited || h.edited
	}
	return nil
}

// legs starts at the last checkpoint before From. The last leg takes a step, unless it is the only one.
func (s *Sampler) legs(idle chan *Sampler) iter.Seq2[inorder.Task[*harvest], error] {
	return func(yield func(inorder.Task[*harvest], error) bool) {
		from := record.Point{Event: s.First, Checkpoint: s.First.Checkpoints[0]}
		const enoughSteps = 1000 // for starting a leg to cost little
		leastSteps := min((s.Run.Steps-s.From)/cores.Parts(), enoughSteps)
		later := record.EventsWithPoints(s.Run)
		later.From = s.First.Seq + 1
		for e, err := range s.Log().Events(later) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, to := range record.Points(e, s.From) {
				if to.Step >= s.Run.Steps || to.Step >= s.From && to.Step-from.Step < leastSteps {
					continue
				}
				if to.Step >= s.From && !yield(s.leg(replay.Interval{From: from, To: &to}, idle), nil) {
					return
				}
				from = to
			}
		}
		yield(s.leg(replay.Interval{From: from}, idle), nil)
	}
}

// leg measures an interval, on an idle sampler if there is one.
func (s *Sampler) leg(interval replay.Interval, idle chan *Sampler) inorder.Task[*harvest] {
	return func(ctx context.Context, emit func(*harvest) error) (err error) {
		var worker *Sampler
		select {
		case worker = <-idle:
		default:
			cursor, err := s.opener.Open(ctx, s.Run.Number)
			if err != nil {
				return err
			}
			if worker, err = onSelection(cursor, s.selection); err != nil {
				return err
			}
			worker.Run, worker.From, worker.To = s.Run, s.From, s.To
		}
		err = worker.measureLeg(ctx, interval, emit)
		idle <- worker
		return err
	}
}

func (s *Sampler) measureLeg(ctx context.Context, interval replay.Interval, emit func(*harvest) error) error {
	h := newHarvest(s.Probe.Width)
	detach := s.attach(func(m *engine.Measurement) {
		if h.add(*m) {
			_ = emit(h) // it fails only once ctx has ended, which ends the leg
			h = newHarvest(s.Probe.Width)
		}
	})
	defer detach()
	if from := interval.From; from.Midway && from.Step >= s.From {
		s.marked = from.Event.Seq // by an earlier leg
	}
	err := s.Play(ctx, interval)
	if err == nil && interval.To == nil {
		err = s.Sim.Measure(s.Probe)
	}
	h.marks, h.edited = slices.Clone(s.Marks), s.Probe.Edited()
	return cmp.Or(emit(h), err)
}
