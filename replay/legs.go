package replay

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// A long recording is measured in legs, each from one checkpoint to the next and on a core of its own.
// A leg must end in exactly the state from which the next begins, so together they give what one pass would.

// UseAllCores lets a recording that goes on to its run's end be measured in legs. The cursor then stays where it is.
func (r *Replayer) UseAllCores(rec *Recording) {
	if runtime.GOMAXPROCS(0) > 1 && r.FitsInOrder(rec.Run) {
		rec.opener = r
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

func (rec *Recording) measureInLegs(ctx context.Context, visit func(*engine.Measurement)) error {
	idle := make(chan *Recording, runtime.GOMAXPROCS(0)+2) // as many as InOrder runs at once
	defer func() {
		for len(idle) > 0 {
			(<-idle).Close()
		}
	}()
	edited := false
	for h, err := range InOrder(ctx, rec.legs(idle)) {
		if err != nil {
			return err
		}
		rec.Marks = append(rec.Marks, h.marks...)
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
func (rec *Recording) legs(idle chan *Recording) iter.Seq2[Task[*harvest], error] {
	return func(yield func(Task[*harvest], error) bool) {
		from := point{rec.First, rec.First.Checkpoints[0]}
		within := eventlog.Range{From: rec.First.Seq + 1, To: rec.Run.Last}
		for e, err := range rec.log.Events(eventlog.EventQuery{Run: rec.Run.Number, WithCheckpoint: true, Range: within}) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, checkpoint := range e.Checkpoints {
				to := point{e, checkpoint}
				if to.Step >= rec.Run.Steps {
					continue
				}
				if to.Step >= rec.From && !yield(rec.leg(from, &to, idle), nil) {
					return
				}
				from = to
			}
		}
		yield(rec.leg(from, nil, idle), nil)
	}
}

// leg goes to a checkpoint, or with nil to the run's end, on an idle recording if there is one.
func (rec *Recording) leg(from point, to *point, idle chan *Recording) Task[*harvest] {
	return func(ctx context.Context, emit func(*harvest) error) (err error) {
		var worker *Recording
		select {
		case worker = <-idle:
		default:
			if worker, err = rec.opener.Record(ctx, rec.Run.Number, rec.asked); err != nil {
				return err
			}
			worker.Run, worker.From, worker.To = rec.Run, rec.From, rec.To
		}
		err = worker.measureLeg(ctx, from, to, emit)
		select {
		case idle <- worker:
		default: // the number of cores has grown since idle was made
			worker.Close()
		}
		return err
	}
}

func (rec *Recording) measureLeg(ctx context.Context, from point, to *point, emit func(*harvest) error) error {
	if err := rec.jump(from); err != nil {
		return err
	}
	h := newHarvest(rec.Probe.Width)
	detach := rec.attach(func(m *engine.Measurement) {
		if h.add(*m) {
			_ = emit(h) // it fails only once ctx has ended, which ends the leg
			h = newHarvest(rec.Probe.Width)
		}
	})
	defer detach()
	var err error
	if to == nil {
		if err = rec.playTo(ctx, afterEvent(rec.Run.Last)); err == nil {
			err = rec.Sim.Measure(rec.Probe)
		}
	} else if err = rec.playTo(ctx, to.goal()); err == nil {
		err = rec.compareCheckpoint(*to)
	}
	h.marks, h.edited = slices.Clone(rec.Marks), rec.Probe.Edited()
	return cmp.Or(emit(h), err)
}
