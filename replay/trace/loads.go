package trace

import (
	"context"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// PeakLoad is the highest load on a body that a run guarded, also in the steps that it did not guard. Format 1
// recorded the guarded steps' only, so such a run is simulated again. The run must have a Guard.
func PeakLoad(ctx context.Context, r *replay.Replayer, run *eventlog.Run) (float64, error) {
	peak := run.Guard.PeakN
	if rules, err := engine.RulesOf(run.Rules); err != nil || rules.PeakCoversEveryStep {
		return peak, err
	}
	loads, err := GuardedSignals(r, run.Number, "load")
	if err != nil {
		return peak, err
	}
	s, err := Open(ctx, r, run.Number, loads)
	if err != nil {
		return peak, err
	}
	defer s.Close()
	err = s.Measurements(ctx, func(_ int64, m *engine.Measurement) error {
		peak = max(peak, s.load(m.Row))
		return nil
	})
	return peak, err
}

// GuardedSignals names, for each body that a run guarded, in order of first use, a signal of each kind: "load" or "wrench".
func GuardedSignals(r *replay.Replayer, run uint64, kinds ...string) (signals []string, err error) {
	var latest string
	for _, guarding := range []*record.Kind{record.StepGuarded, record.Program} {
		for e, err := range r.Log.Events(eventlog.EventQuery{Run: run, Tool: guarding.Name}) {
			if err == nil && (e.Guard == nil || guardsAgain(e, latest)) {
				continue
			}
			var command engine.Command
			if err == nil && e.Program == nil {
				command, err = record.Command(r.Log, e)
			}
			if err != nil {
				return nil, err
			}
			for _, body := range record.KindOf(e).Account(e, command).Guarded {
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

// guardsAgain spares most calls of a control loop the decoding. It may miss that one names the body, but never errs otherwise.
func guardsAgain(e *eventlog.Event, body string) bool {
	_, value, _ := strings.Cut(e.Arguments, `"body_name":`)
	return e.Program == nil && !strings.ContainsAny(body, `"\`) && strings.HasPrefix(strings.TrimLeft(value, " "), `"`+body+`"`)
}
