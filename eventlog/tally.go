package eventlog

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
)

// Tally counts all of a batch's trials that ever finished, also those that a pruning or a bundle has left out.
// For a bundle that is what its manifest states. It is nil if the record does not tell.
func (l *Log) Tally(batch uint64) (*Tally, error) {
	if l.bundle != nil {
		return l.tallies[batch], nil
	}
	first, err := l.Event(batch)
	switch {
	case errors.Is(err, ErrNotFound):
		return l.tallyAtPruning(batch)
	case err != nil:
		return nil, err
	case first.Batch == nil:
		return l.tallyOfFormat1(first)
	}
	return l.countTrials(batch, first.Batch.Study)
}

func (l *Log) countTrials(batch uint64, study Study) (*Tally, error) {
	tally := &Tally{Batch: batch, Study: study}
	for run, err := range l.Runs(RunQuery{Batch: batch}) {
		if err != nil {
			return nil, err
		}
		tally.Add(run.Status(), run.Outcome, 1)
	}
	for e, err := range l.Events(EventQuery{About: batch, Status: StatusError}) {
		if err != nil {
			return nil, err
		}
		if e.Trial != nil {
			tally.Add(StatusError, "", 1)
		}
	}
	return tally, nil
}

// tallyAtPruning is final, since a batch cannot be resumed without its first event.
func (l *Log) tallyAtPruning(batch uint64) (*Tally, error) {
	for e, err := range l.Events(EventQuery{Tool: PruneTool, Range: Range{From: batch}}) {
		if err != nil {
			return nil, err
		}
		if e.Pruning == nil {
			continue // a client's call of an unknown tool
		}
		for i, tally := range e.Pruning.Tallies {
			if tally.Batch == batch {
				return &e.Pruning.Tallies[i], nil
			}
		}
	}
	return nil, nil
}

// tallyOfFormat1 takes the size from the call's arguments, and the counts from its reply, or without one from the runs.
func (l *Log) tallyOfFormat1(first *Event) (*Tally, error) {
	text, err := l.Arguments(first)
	if err != nil || !first.StartsBatch() {
		return nil, err
	}
	var arguments struct {
		Configs jsontext.Value `json:"configs"`
		Seeds   jsontext.Value `json:"seeds"`
	}
	_ = json.Unmarshal(text, &arguments) // the size then stays unknown
	study := Study{Size: listLength(arguments.Configs) + listLength(arguments.Seeds)}
	later := l.Events(EventQuery{Tool: first.Tool, Range: Range{From: first.Seq + 1}})
	last, err := First(where(later, func(e *Event) bool { return e.Completes == first.Seq }))
	if err != nil {
		return nil, err
	}
	if last == nil || last.IsError {
		return l.countTrials(first.Seq, study)
	}
	var reply struct {
		Counts map[string]int `json:"counts"`
	}
	if text, err = l.Reply(last); err != nil {
		return nil, err
	}
	if json.Unmarshal(text, &reply) != nil {
		return nil, damage.At(last.Seq, "its reply is not that of a batch")
	}
	tally := &Tally{Batch: first.Seq, Study: study}
	for status, trials := range reply.Counts {
		tally.Add(status, "", trials)
	}
	return tally, nil
}

// listLength counts the items of a JSON list, which a client may have sent as a string.
func listLength(list jsontext.Value) int {
	var quoted string
	if list.Kind() == '"' && json.Unmarshal(list, &quoted) == nil {
		list = jsontext.Value(quoted)
	}
	var items []jsontext.Value
	_ = json.Unmarshal(list, &items) // anything else has none
	return len(items)
}
