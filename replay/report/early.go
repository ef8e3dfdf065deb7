package report

import (
	"context"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

// A trial that did not succeed will get a section. So it is plotted in its replay, which saves simulating it twice,
// and filmed while the other cores replay.

// expectSections marks such trials, unless not all can have a section. It returns how many sections to expect in all.
func (r *Report) expectSections() int {
	var unsuccessful []*run
	others, batches := 0, map[uint64]bool{}
	for _, run := range r.runs {
		switch {
		case run.Batch == 0 || run.Failed:
			others++
		case run.Outcome != "" && run.Outcome != study.Success:
			unsuccessful = append(unsuccessful, run)
		default:
			batches[run.Batch] = true
		}
	}
	if len(unsuccessful) > maxSections || len(r.runs) == 1 { // one run is better replayed on all cores
		return 0
	}
	for _, run := range unsuccessful {
		run.expectsSection = true
	}
	return min(len(unsuccessful)+others+maxGoodSections*len(batches), len(r.runs), maxSections)
}

var errNotIdentical = errors.New("its replay is not identical")

// illustrateInReplay returns nil unless the run gave the recorded bits and has its illustration.
// Whatever went wrong then shows in a plain replay.
func (r *Report) illustrateInReplay(ctx context.Context, run *run) (result *replay.Result) {
	early := &illustration{}
	err := r.illustrate(ctx, run, early, func(rec *trace.Sampler, ctx context.Context, visit visitor) (err error) {
		if rec.IsElsewhere() {
			return errNotIdentical
		}
		if result, err = rec.MeasureInReplay(ctx, run.record.replayer, visit); err == nil && result.Verdict != replay.Identical {
			return errNotIdentical
		}
		return err
	})
	if err != nil {
		return nil
	}
	run.early = early
	return result
}
