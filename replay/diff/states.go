package diff

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

var errEnough = errors.New("no more rows are needed")

// firstDifference re-simulates both runs side by side. Each step is taken with the control that leaves it.
func firstDifference(ctx context.Context, r *replay.Replayer, a, b *trace.Sampler) (*StepDifference, error) {
	var errs [2]error
	rows := func(side int, rec *trace.Sampler) iter.Seq2[int64, []float64] {
		return func(yield func(int64, []float64) bool) {
			errs[side] = rec.Steps(ctx, func(step int64, row []float64) error {
				if !yield(step, row) {
					return errEnough
				}
				return nil
			})
		}
	}
	nextB, stopB := iter.Pull2(rows(1, b))
	var found *StepDifference
	var stepA, stepB int64
	for step, rowA := range rows(0, a) {
		otherStep, rowB, more := nextB()
		if !more {
			break
		}
		stepA, stepB = step, otherStep
		if d := compareRows(r, a, b, rowA, rowB, stepA == a.To || stepB == b.To); d != nil {
			found = &StepDifference{stepA, stepB, d.Field, d.A, d.B}
			break
		}
	}
	stopB()
	for side, rec := range []*trace.Sampler{a, b} {
		if errors.Is(errs[side], errEnough) {
			errs[side] = rec.Seek(ctx, []int64{stepA, stepB}[side]) // proves what was compared
		}
	}
	return found, errors.Join(errs[:]...)
}

// compareRows leaves out time, and at a run's last step, ctrl, which no longer acts.
func compareRows(r *replay.Replayer, a, b *trace.Sampler, rowA, rowB []float64, last bool) *engine.Difference {
	for i, signal := range a.Probe.Signals {
		other := b.Probe.Signals[i]
		if i == 0 || last && signal.Name == "ctrl" {
			continue
		}
		ofA, ofB := rowA[signal.Start:signal.End], rowB[other.Start:other.End]
		d := engine.CompareVectors(signal.Name, ofA, ofB)
		// On another engine each run starts afresh at its own checkpoints, which parts even equal runs in the last bits.
		if d != nil && (r.Deviation() == nil || !slices.EqualFunc(ofA, ofB, engine.Near)) {
			return d
		}
	}
	return nil
}
