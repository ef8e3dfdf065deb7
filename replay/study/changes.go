package study

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// TrialResult is how a trial ended.
type TrialResult struct{ Status, Outcome string }

// Changes compares a rerun with the runs that it repeats.
type Changes struct {
	// Before has the old result of each trial whose old run is still there.
	Before map[*Trial]TrialResult
	// Changed has the trials with another status or outcome than before.
	Changed []*Trial
}

// Changes looks up in a log the runs that the batch's trials repeat, as they were at an event of that log, or with 0,
// as they are: an ordinary run may go on after its rerun. It is nil if the batch is no rerun.
func (b *Batch) Changes(old *eventlog.Log, until uint64) (*Changes, error) {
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
		if changes.Before[trial] != (TrialResult{trial.Status, trial.Outcome}) {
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
	before := &TrialResult{run.Status(), run.Outcome}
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
