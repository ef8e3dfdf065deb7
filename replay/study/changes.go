package study

import (
	"errors"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// TrialResult is how a trial ended.
type TrialResult struct {
	Status, Outcome string
	// Guard is nil if nothing was guarded.
	Guard   *eventlog.Guard
	Metrics []eventlog.Metric
}

// Changes compares a rerun with the runs that it repeats.
type Changes struct {
	// Before has the old result of each trial whose old run is still there.
	Before map[*Trial]TrialResult
	// Changed has the trials that differ from before.
	Changed []*Trial
}

// Comparison says which differences make a trial count as changed.
type Comparison int

const (
	// ByResult counts another status or outcome.
	ByResult Comparison = iota
	// ByResultAndPeak also counts a peak that rose by over a quarter, or is no longer measured.
	ByResultAndPeak
)

func (c Comparison) differs(before *TrialResult, now *Trial) bool {
	const rise, roundingN = 1.25, 1e-6
	switch {
	case before.Status != now.Status || before.Outcome != now.Outcome:
		return true
	case c == ByResult || before.Guard == nil:
		return false
	}
	return now.Guard == nil || now.Guard.PeakN > max(rise*before.Guard.PeakN, roundingN)
}

// NewlyFailing counts the trials that had succeeded, or without an outcome had ended ok, and do so no more;
// and those that end in an error for the first time.
func (c *Changes) NewlyFailing() (trials int) {
	good := []string{Success, eventlog.StatusOK}
	for _, now := range c.Changed {
		was := ending(c.Before[now].Status, c.Before[now].Outcome)
		if was != now.Ending() && !now.Succeeded() && (slices.Contains(good, was) || now.Failed()) {
			trials++
		}
	}
	return trials
}

// Earlier sums up the old runs.
func (c *Changes) Earlier(b *Batch) Summary {
	var old Batch
	for _, now := range b.Trials {
		if was, known := c.Before[now]; known {
			old.Trials = append(old.Trials, &Trial{Status: was.Status, Outcome: was.Outcome, Guard: was.Guard, Metrics: was.Metrics})
		}
	}
	return old.Summary()
}

// Changes looks up in a log the runs that the batch's trials repeat, as they were at an event of that log, or with 0,
// as they are: an ordinary run may go on after its rerun. It is nil if the batch is no rerun.
func (b *Batch) Changes(old *eventlog.Log, until uint64, by Comparison) (*Changes, error) {
	var changes *Changes
	for _, trial := range b.Trials {
		if trial.Reruns == 0 {
			continue
		}
		if changes == nil {
			changes = &Changes{Before: map[*Trial]TrialResult{}}
		}
		before, err := b.resultBefore(trial, old, until)
		if errors.Is(err, eventlog.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		changes.Before[trial] = *before
		if by.differs(before, trial) {
			changes.Changed = append(changes.Changed, trial)
		}
	}
	return changes, nil
}

// resultBefore remembers the answer that each of a batch's replies needs.
func (b *Batch) resultBefore(trial *Trial, old *eventlog.Log, until uint64) (*TrialResult, error) {
	isForReplies := old == trial.Log && until == b.Number
	if isForReplies && trial.before != nil {
		return trial.before, nil
	}
	run, err := runUntil(old, trial.Reruns, until)
	if err != nil {
		return nil, err
	}
	before := &TrialResult{run.Status(), run.Outcome, run.Guard, run.Metrics}
	if isForReplies {
		trial.before = before
	}
	return before, nil
}

func runUntil(log *eventlog.Log, number, until uint64) (*eventlog.Run, error) {
	whole, err := log.Run(number)
	if err != nil || until == 0 || whole.Last <= until {
		return whole, err
	}
	var then *eventlog.Run
	for e, err := range log.RunEvents(whole, nil) {
		switch {
		case err != nil:
			return nil, err
		case then == nil:
			then = eventlog.NewRun(e)
		case e.Seq > until:
			return then, nil
		default:
			then.Add(e)
		}
	}
	return whole, nil
}
