package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

// Every run is replayed and has a row. These bound how many get a section. The trials of a study that went well are so
// alike that a few will do, unless they were chosen by number.
const (
	maxSections     = 100
	maxGoodSections = 3
)

func (r *Report) inParallel(ctx context.Context, runs []*run, work func(context.Context, *run)) error {
	var group errgroup.Group
	var done atomic.Int64
	workers := cores.Count() + 1 // one may be waiting for the renderer
	for _, run := range runs {
		if replayer := run.record.replayer; !replayer.FitsInOrder(run.Run) {
			workers = min(workers, replayer.Workers(run.Run))
		}
	}
	group.SetLimit(workers)
	for _, run := range runs {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			work(ctx, run)
			if r.options.Progress != nil {
				r.options.Progress(done.Add(1), int64(len(runs)))
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

func (r *Report) judge(ctx context.Context, run *run) {
	var result *replay.Result
	if run.expectsSection {
		result = r.illustrateInReplay(ctx, run)
	}
	err := run.unread
	if err == nil && result == nil {
		result, err = run.record.replayer.Replay(ctx, record.Scope{Run: run.Number}, nil)
	}
	if run.verdict = replay.Identical; err != nil {
		run.fail(err)
	} else if run.verdict, run.deviation, run.compared = result.Verdict, result.Deviation, result.Compared; result.FirstDivergence != nil {
		run.problem = result.FirstDivergence.Error()
	}
	run.isReported = result != nil && result.ReportedPrograms > 0
	if run.unread == nil {
		run.fail(run.readResult(ctx))
	}
}

// fail keeps the first thing that is found wrong with a run. It does nothing with nil.
func (r *run) fail(err error) {
	if err != nil && r.reproduces() {
		r.verdict, r.problem = unreadable, err.Error()
	}
}

func (r *run) readResult(ctx context.Context) error {
	if r.Guard != nil {
		r.peakN = r.Guard.PeakN
	}
	first, err := eventlog.First(r.log().RunEvents(r.Run, nil))
	if err != nil {
		return err
	}
	r.result = study.OfRun(r.log(), r.Run, first)
	if r.start, err = r.record.starts.StartOf(ctx, r.Number); err != nil || !r.isReadable() {
		return err
	}
	if r.interventions, err = r.record.starts.InterventionsIn(ctx, r.Run); err != nil || !r.reproduces() {
		return err
	}
	peak, err := trace.PeakLoad(ctx, r.record.replayer, r.Run)
	if peak != nil {
		r.Run = new(*r.Run)
		r.peakN, r.Guard = *peak, cmp.Or(r.Guard, &eventlog.Guard{})
	}
	return err
}

// chooseSections takes what diverged, then in turns a run of each ending of each study.
// Within an ending the annotated come first, then the highest forces, and then the lowest returns.
func (r *Report) chooseSections() []*run {
	type kind struct {
		study      *findings
		ending     string
		reproduces bool
	}
	listed := r.runsWhere(func(run *run) bool { return !run.isOnTheWay() })
	ranked := slices.SortedStableFunc(slices.Values(listed), func(a, b *run) int {
		return cmp.Or(len(b.remarks)-len(a.remarks), cmp.Compare(b.peakN, a.peakN), cmp.Compare(a.episodeReturn(), b.episodeReturn()))
	})
	turn, taken := map[*run]int{}, map[kind]int{}
	for _, run := range ranked {
		if run.isReadable() && run.result != nil {
			own := kind{run.study, run.result.Ending(), run.reproduces()}
			taken[own]++
			turn[run] = taken[own]
		}
	}
	slices.SortStableFunc(ranked, func(a, b *run) int { return turn[a] - turn[b] })
	isSpare := func(run *run) bool {
		return run.study != nil && !run.failed() && len(run.remarks) == 0 && len(r.options.Runs) == 0 && turn[run] > maxGoodSections
	}
	ranked = slices.DeleteFunc(ranked, isSpare)
	// Where there is not room for all, a second trial that went well gives way to any that failed.
	yields := func(run *run) int {
		if run.study != nil && !run.failed() && turn[run] > 1 {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(ranked, func(a, b *run) int { return yields(a) - yields(b) })
	return firstOf(ranked, maxSections)
}

// episodeReturn is 0 for a run that has none.
func (r *run) episodeReturn() float64 {
	if r.result == nil {
		return 0
	}
	value, _ := r.result.Metric(record.ReturnMetric)
	return value
}

// failed reports whether the run is a trial that counts against its study's rate.
func (r *run) failed() bool {
	return r.study != nil && r.result != nil && r.study.Counts(r.result) && r.result.Ending() != r.study.aim()
}

// describe gives a run its section. Plots and pictures are re-simulated, so a run that diverged has none.
func (r *Report) describe(ctx context.Context, run *run) {
	run.detail = &detail{}
	err := errors.Join(run.detail.readProvenance(run.log(), run.Number), run.detail.readTimeline(run.log(), run.Run))
	switch {
	case err != nil || !run.isReadable():
	case run.early != nil:
		run.detail.illustration = *run.early
	default:
		err = r.illustrate(ctx, run, &run.detail.illustration, (*trace.Sampler).Measurements)
	}
	run.fail(err)
}
