package report

import (
	"context"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

const maxLoads = 4

// illustration is what a run's steps show.
type illustration struct {
	trips     []trace.GuardSpan
	tripCount int
	marks     []eventlog.Mark
	markCount int
	// highestLoadN is over all steps of the plotted bodies, also those before the first guard.
	highestLoadN    float64
	highestLoadStep int64
	// plots is an svg element. overlays says that it draws some signals together, as a measurement and its simulation.
	plots    []byte
	overlays bool
	pictures []picture
}

type (
	visitor  = func(step int64, m *engine.Measurement) error
	measurer = func(*trace.Sampler, context.Context, visitor) error
)

// illustrate plots the guarded loads and the chosen signals, and films the run.
func (r *Report) illustrate(ctx context.Context, run *run, d *illustration, measure measurer) error {
	replayer, signals := run.record.replayer, r.options.Signals
	cursor, err := replayer.OpenWhole(ctx, run.Number)
	if err != nil {
		return err
	}
	loads, err := trace.GuardedLoads(replayer, cursor)
	if err == nil && len(signals) == 0 && run.search != nil {
		signals, err = fitPlots(cursor)
	}
	if err != nil {
		cursor.Close()
		return err
	}
	if loads = firstOf(loads, maxLoads); len(signals) == 0 {
		signals = []string{"qpos"}
	}
	rec, err := trace.OnCursor(cursor, slices.Concat(loads, signals))
	if err != nil {
		return err
	}
	defer rec.Close()
	if len(r.runs) == 1 {
		rec.UseAllCores(replayer)
	}
	figure := chart.New(rec, r.allowance.plotShares)
	d.overlays = len(rec.Overlays) > 0
	stills := r.gatherStills(rec)
	hardest := 0 // among the loads
	err = measure(rec, ctx, func(step int64, m *engine.Measurement) error {
		figure.Add(step, m.Row)
		for i, load := range m.Row[1 : 1+len(loads)] { // time comes first
			if load > d.highestLoadN {
				d.highestLoadN, d.highestLoadStep, hardest = load, step, i
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if rec.Run.Steps > 0 {
		d.plots = figure.SVG()
	}
	trips := rec.Trips()
	d.trips, d.tripCount = slices.Clone(firstOf(trips, maxTrips)), len(trips)
	d.marks, d.markCount = slices.Clone(firstOf(rec.Marks, maxMarks)), len(rec.Marks)
	var body string
	if len(loads) > 0 {
		body = strings.TrimPrefix(loads[hardest], "load:")
	}
	return r.film(ctx, rec, stills, d, body)
}
