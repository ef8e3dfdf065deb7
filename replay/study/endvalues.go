package study

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// EndValues has signals at a trial's end, by name. What is no signal, or no single number, is NaN.
type EndValues map[string]float64

// EndValues reads from a trial's last state whatever the view's criteria may need, which saves simulating it again.
func (v *View) EndValues(sim *engine.Sim) EndValues {
	return endValuesOf(sim, Summary{}.signalsAmong(v.Require.Statistics()))
}

func endValuesOf(sim *engine.Sim, signals []string) (found EndValues) {
	if len(signals) > 0 {
		found = EndValues{}
	}
	for _, name := range signals {
		found[name] = numberOf(sim, name)
	}
	return found
}

func numberOf(sim *engine.Sim, name string) float64 {
	signal, err := sim.Signal(name)
	if err != nil {
		return math.NaN()
	}
	values, err := sim.Read(signal)
	if err != nil || len(values) != 1 {
		return math.NaN()
	}
	return values[0]
}

// measureAtEnd adds the spreads of signals. A trial that ended in an error has no value.
func (b *Batch) measureAtEnd(ctx context.Context, simulators Simulators, signals []string, spreads map[string]stats.Spread) error {
	ended := slices.DeleteFunc(slices.Clone(b.counted()), (*Trial).Failed)
	unmeasured := slices.DeleteFunc(slices.Clone(ended), func(t *Trial) bool { return t.AtEnd.has(signals) })
	group, ctx := errgroup.WithContext(ctx)
	for i, trial := range unmeasured {
		simulator := simulators(trial.Log)
		if i == 0 {
			group.SetLimit(simulator.Workers(&eventlog.Run{Number: trial.Run, Batch: b.Number}))
		}
		group.Go(func() error {
			return simulator.WithStateAfter(ctx, trial.Seq, func(sim *engine.Sim) error {
				trial.AtEnd = endValuesOf(sim, signals)
				return nil
			})
		})
	}
	err := group.Wait()
	for _, name := range signals {
		var values []float64
		for _, trial := range ended {
			if value, measured := trial.AtEnd[name]; measured {
				values = append(values, value)
			}
		}
		spreads[name] = stats.SpreadOf(name, values)
	}
	return err
}

func (v EndValues) has(signals []string) bool {
	return !slices.ContainsFunc(signals, func(name string) bool {
		_, measured := v[name]
		return !measured
	})
}
