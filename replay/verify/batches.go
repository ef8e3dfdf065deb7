package verify

import (
	"cmp"
	"context"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/errata"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// A batch's calls belong to no run, so they are checked only with a whole log. A bundle has at most the first of them.

// Replayed is the outcome of a replay, with the faults of earlier releases that its runs met.
type Replayed struct {
	*replay.Result
	// SideBySide is given for the verdict replay.DifferentEngine.
	SideBySide []SideBySide    `json:"side_by_side,omitempty"`
	Errata     []errata.Notice `json:"errata,omitempty"`
}

// Replay is Replayer.Replay, and for a whole log also checks each batch's trials and replies against its calls.
func Replay(ctx context.Context, r *replay.Replayer, scope record.Scope, progress func(done, total int64)) (*Replayed, error) {
	result, err := r.Replay(ctx, scope, progress)
	if err == nil && scope.IsWhole() {
		err = cmp.Or(checkBatches(ctx, r, true, result.Note), result.Note(new(Coverage).addSearches(ctx, r)))
	}
	if err != nil || result.Verdict == replay.Diverged {
		return &Replayed{Result: result}, err
	}
	runs, err := r.RunsIn(scope)
	if err != nil {
		return nil, err
	}
	numbers := make([]uint64, len(runs))
	for i, run := range runs {
		numbers[i] = run.Number
	}
	replayed := &Replayed{Result: result}
	if replayed.Errata, err = errata.Find(ctx, r, numbers); err == nil && result.Verdict == replay.DifferentEngine {
		replayed.SideBySide, err = compareByBatch(ctx, r, runs)
	}
	return replayed, err
}

// checkBatches passes what it finds to note, and stops at an error that note returns.
func checkBatches(ctx context.Context, r *replay.Replayer, withPhysics bool, note func(error) error) error {
	unfinished := unfinishedBatches{}
	for _, tool := range record.BatchTools {
		for e, err := range r.Log.Events(eventlog.EventQuery{Tool: tool}) {
			switch {
			case err != nil:
			case record.KindOf(e) == record.BatchAnswer:
				err = checkTable(ctx, r, e, withPhysics, unfinished)
			case record.KindOf(e) == record.BatchStart:
				err = checkTrials(ctx, r, e)
			}
			if err = errors.Join(note(err), context.Cause(ctx)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnplannedBatches checks what checkBatches cannot, and says what that leaves open.
func checkUnplannedBatches(log *eventlog.Log) (all []Unchecked, err error) {
	if log.BundleSeal() == nil {
		if pruned, err := isPrunedSince(log, &eventlog.Event{}); !pruned {
			return nil, err
		}
	}
	numbers, err := study.Numbers(log)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		batch, err := study.Read(log, number)
		if err != nil {
			return nil, err
		}
		unchecked, err := checkUnplanned(log, batch)
		if err != nil {
			return nil, err
		}
		if unchecked != nil {
			all = append(all, *unchecked)
		}
	}
	return all, nil
}

func isPrunedSince(log *eventlog.Log, e *eventlog.Event) (bool, error) {
	seq, err := eventlog.First(log.Seqs(eventlog.EventQuery{Tool: eventlog.PruneTool, Range: eventlog.Range{From: e.Seq}}))
	return seq != nil, err
}
