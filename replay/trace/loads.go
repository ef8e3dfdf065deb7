package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// PeakLoad is the highest load on a body that a run guarded, also in the steps that it did not guard. It is nil if there
// is no such body. Format 1 recorded the guarded steps' only, and format 2 nothing of a trial's failed program, so such
// runs are simulated again.
func PeakLoad(ctx context.Context, r *replay.Replayer, run *eventlog.Run) (peak *float64, err error) {
	if run.Guard != nil {
		peak = new(run.Guard.PeakN)
	}
	rules, err := engine.RulesOf(run.Rules)
	mayLackFailure := run.Batch != 0 && run.Failed && run.FailedSteps == 0
	if err != nil || !mayLackFailure && (rules.PeakCoversEveryStep || peak == nil) {
		return peak, err
	}
	c, err := r.OpenWhole(ctx, run.Number)
	if err != nil {
		return peak, err
	}
	loads, err := GuardedLoads(r, c)
	if err != nil || len(loads) == 0 || rules.PeakCoversEveryStep && len(c.AttemptedLoads()) == 0 {
		c.Close()
		return peak, err
	}
	s, err := OnCursor(c, loads)
	if err != nil {
		return peak, err
	}
	defer s.Close()
	peak = cmp.Or(peak, new(0.0))
	return peak, s.Measurements(ctx, func(_ int64, m *engine.Measurement) error {
		*peak = max(*peak, s.load(m.Row))
		return nil
	})
}

// GuardedLoads names the load on each body that the cursor's run guarded, also in a failed call in which it ends.
func GuardedLoads(r *replay.Replayer, c *replay.Cursor) ([]string, error) {
	loads, err := GuardedSignals(r, c.Run.Number, "load")
	for _, load := range c.AttemptedLoads() {
		if !slices.Contains(loads, load) {
			loads = append(loads, load)
		}
	}
	return loads, err
}

// GuardedSignals names, for each body that a run guarded, in order of first use, a signal of each kind: "load" or "wrench".
// Of failed programs it counts only the one that ends the run.
func GuardedSignals(r *replay.Replayer, run uint64, kinds ...string) (signals []string, err error) {
	var latest string
	for _, guarding := range []*record.Kind{record.StepGuarded, record.Program} {
		for e, err := range r.Log.Events(eventlog.EventQuery{Run: run, Tool: guarding.Name}) {
			var bodies []string
			if err == nil {
				bodies, err = guardedBy(r.Log, e, latest)
			}
			if err != nil {
				return nil, err
			}
			for _, body := range bodies {
				latest = body
				for _, kind := range kinds {
					if signal := kind + ":" + body; !slices.Contains(signals, signal) {
						signals = append(signals, signal)
					}
				}
			}
		}
	}
	return signals, nil
}

// guardedBy may leave out the body that was guarded last.
func guardedBy(log *eventlog.Log, e *eventlog.Event, latest string) (bodies []string, err error) {
	var command engine.Command
	switch {
	case e.Final && e.Attempt != nil && e.Attempt.Program != nil:
		return e.Attempt.Program.Guarded, nil
	case e.Guard == nil || guardsAgain(e, latest):
		return nil, nil
	case e.Program == nil:
		if command, err = record.Command(log, e); err != nil {
			return nil, err
		}
	}
	return record.KindOf(e).Account(e, command).Guarded, nil
}

// guardsAgain spares most calls of a control loop the decoding. It may miss that one names the body, but never errs otherwise.
func guardsAgain(e *eventlog.Event, body string) bool {
	_, value, _ := strings.Cut(e.Arguments, `"body_name":`)
	return e.Program == nil && !strings.ContainsAny(body, `"\`) && strings.HasPrefix(strings.TrimLeft(value, " "), `"`+body+`"`)
}
