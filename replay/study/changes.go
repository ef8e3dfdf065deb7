package study

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Result is how a trial ended.
type Result struct{ Status, Outcome string }

// Changes compares a rerun with the runs that it repeats.
type Changes struct {
	// Before has the old result of each trial whose old run is still there.
	Before map[*Trial]Result
	// Changed has the trials with another status or outcome than before.
	Changed []*Trial
}

// Changes looks up in a log the runs that the batch's trials repeat. It is nil if the batch is no rerun.
func (b *Batch) Changes(old *eventlog.Log) (*Changes, error) {
	var changes *Changes
	for _, trial := range b.Trials {
		if trial.Reruns == 0 {
			continue
		}
		if changes == nil {
			changes = &Changes{Before: map[*Trial]Result{}}
		}
		run, err := old.Run(trial.Reruns)
		if errors.Is(err, eventlog.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		changes.Before[trial] = Result{run.Status(), run.Outcome}
		if changes.Before[trial] != (Result{trial.Status, trial.Outcome}) {
			changes.Changed = append(changes.Changed, trial)
		}
	}
	return changes, nil
}
