// Package report writes one self-contained HTML page about runs, for an auditor. The page has
// no script and loads nothing. Its size is bounded however long the runs are.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// maxDetailed is how many runs get a section. Every run is replayed and has a row in the table.
const maxDetailed = 100

// unreadable is the verdict on a run that could not be replayed at all.
const unreadable = "unreadable"

// Report is what the page says. With no runs it tells only of a record that could not be read.
type Report struct {
	// Record names the store or the bundle.
	Record       string
	Verification Verification
	Runs         []*Run
	// NoFrames says why pictures are missing, if some are.
	NoFrames string

	mu sync.Mutex
}

// Verification is the outcome of checking the record's hashes.
type Verification struct {
	OK bool
	// Anchored means that the record was checked against a seal or a key from elsewhere.
	Anchored bool
	Findings []string
}

// Run is one run as recorded, and what its replay found.
type Run struct {
	*eventlog.Run
	Verdict string
	// Problem says why the verdict is not identical.
	Problem string
	// Detail is nil for a run that has only a row.
	Detail *Detail
}

// DrawFunc returns a PNG of a state, of FrameWidth by FrameHeight pixels.
type DrawFunc func(ctx context.Context, model *engine.Model, state []float64) ([]byte, error)

// Examine replays and describes runs. What is wrong with a run goes into the report, and is no error.
func (r *Report) Examine(ctx context.Context, replayer *replay.Replayer, numbers []uint64, draw DrawFunc, progress func(done, total int64)) error {
	r.Runs = make([]*Run, len(numbers))
	done, total := int64(0), int64(len(numbers)+min(len(numbers), maxDetailed))
	inParallel := func(count int, work func(i int) error) error {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i := 0; i < count && ctx.Err() == nil; i++ {
			group.Go(func() error {
				err := work(i)
				r.mu.Lock()
				defer r.mu.Unlock()
				done++
				progress(done*int64(len(numbers))/total, int64(len(numbers)))
				return err
			})
		}
		return cmp.Or(group.Wait(), context.Cause(ctx))
	}
	err := inParallel(len(numbers), func(i int) (err error) {
		r.Runs[i], err = judge(ctx, replayer, numbers[i])
		return err
	})
	if err != nil {
		return err
	}
	detailed := slices.SortedStableFunc(slices.Values(r.Runs), func(a, b *Run) int { return b.concern() - a.concern() })
	return inParallel(min(len(detailed), maxDetailed), func(i int) error {
		r.describe(ctx, replayer, detailed[i], draw)
		return nil
	})
}

func judge(ctx context.Context, replayer *replay.Replayer, number uint64) (*Run, error) {
	summary, err := replayer.Log.Run(number)
	if err != nil {
		return &Run{Run: &eventlog.Run{Number: number}, Verdict: unreadable, Problem: err.Error()}, nil
	}
	result, err := replayer.Replay(ctx, replay.Scope{Run: number}, nil)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return &Run{Run: summary, Verdict: unreadable, Problem: err.Error()}, nil
	case result.FirstDivergence != nil:
		return &Run{Run: summary, Verdict: result.Verdict, Problem: result.FirstDivergence.Error()}, nil
	}
	return &Run{Run: summary, Verdict: result.Verdict}, nil
}

// Reproduces reports whether the replay gave the recorded bits.
func (r *Run) Reproduces() bool { return r.Verdict == replay.Identical }

// concern ranks the runs that an auditor should see first.
func (r *Run) concern() int {
	if !r.Reproduces() {
		return 3
	}
	return map[string]int{eventlog.StatusError: 2, eventlog.StatusTripped: 1}[r.Status()]
}

// Unreproduced lists the runs whose replay was not identical.
func (r *Report) Unreproduced() []*Run {
	return slices.DeleteFunc(slices.Clone(r.Runs), (*Run).Reproduces)
}

// Passed reports whether both checks did.
func (r *Report) Passed() bool { return r.Verification.OK && len(r.Unreproduced()) == 0 }

// Headline is the report in one sentence.
func (r *Report) Headline() string {
	failed := r.Unreproduced()
	switch {
	case !r.Verification.OK:
		return "FAILED: the record does not verify"
	case slices.ContainsFunc(failed, func(run *Run) bool { return run.Verdict != replay.DifferentEngine }):
		return fmt.Sprintf("FAILED: %d of %s did not replay as recorded", len(failed), counted(len(r.Runs), "run"))
	case len(failed) > 0:
		return fmt.Sprintf("NOT CONFIRMED: %d of %s did not replay as recorded, under a different engine", len(failed), counted(len(r.Runs), "run"))
	}
	return fmt.Sprintf("The record verifies, and %s replayed bit for bit", counted(len(r.Runs), "run"))
}

// describe gives a run its section. Plots and pictures are re-simulated, so only a run that reproduces has them.
func (r *Report) describe(ctx context.Context, replayer *replay.Replayer, run *Run, draw DrawFunc) {
	d := &Detail{}
	run.Detail = d
	err := errors.Join(d.readProvenance(replayer.Log, run.Number), d.readTimeline(replayer.Log, run.Run))
	if err == nil && run.Reproduces() {
		err = d.illustrate(ctx, replayer, run.Number, r.whileItWorks(draw))
	}
	if err != nil && run.Reproduces() {
		run.Verdict, run.Problem = unreadable, err.Error()
	}
}

// whileItWorks returns a DrawFunc that never fails: it notes the first failure, and gives no pictures from then on.
func (r *Report) whileItWorks(draw DrawFunc) DrawFunc {
	return func(ctx context.Context, model *engine.Model, state []float64) ([]byte, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.NoFrames != "" {
			return nil, nil
		}
		picture, err := draw(ctx, model, state)
		if err != nil {
			r.NoFrames = err.Error()
		}
		return picture, nil
	}
}
