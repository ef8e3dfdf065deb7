package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// A batch is an intent event, whose number it takes, and a run for each trial. Each call that
// works on it ends with a tally. A study is one batch, or one for each of its shards.

// TallyTool is the name under which a batch's counts are recorded.
const TallyTool = "batch_tally"

// Study says which trials a batch is to run.
type Study struct {
	// Hash identifies the model, the calls and the conditions. It is the same in every shard.
	Hash content.Hash `msgpack:"hash" json:"sha256,omitzero"`
	// Size counts the trials of all shards. It is 0 if the record does not tell.
	Size int `msgpack:"size" json:"size"`
	// If Shards is not 0, the batch has the trials whose index leaves the remainder Shard.
	Shard  int `msgpack:"shard,omitempty" json:"shard,omitzero"`
	Shards int `msgpack:"shards,omitempty" json:"shards,omitzero"`
	// Lacking counts the trials that a rerun cannot run, since the log has no run of theirs.
	Lacking int `msgpack:"lacking,omitempty" json:"lacking,omitzero"`
	// Program says that the trials call one, and so may have outcomes.
	Program bool `msgpack:"program,omitempty" json:"program,omitzero"`
}

// Has reports whether the trial of an index is the batch's to run.
func (s Study) Has(index int) bool {
	return 0 <= index && index < s.Size && index%max(s.Shards, 1) == s.Shard
}

// Share counts the trials that are the batch's to run.
func (s Study) Share() int {
	shards := max(s.Shards, 1)
	return (s.Size - s.Shard + shards - 1) / shards
}

// BatchStart is on a batch's first event.
type BatchStart struct {
	Study Study `msgpack:"study"`
	// ModelRun is a run that has the trials' model.
	ModelRun uint64 `msgpack:"model_run"`
}

// Trial is on a trial's first event. A trial that could not start has only that event: an error About its batch.
type Trial struct {
	Study Study `msgpack:"study"`
	Index int   `msgpack:"index"`
	// Drawn is a JSON object with the value that each of the config's distributions gave.
	Drawn string `msgpack:"drawn,omitempty"`
	// Calls names a blob with the JSON list of all its calls, if it stopped before the last.
	Calls content.Hash `msgpack:"calls,omitempty"`
	// Reruns is the run that it repeats.
	Reruns uint64 `msgpack:"reruns,omitempty"`
}

// TrialSession is the session id of a trial's events.
func TrialSession(batch uint64, index int) string { return fmt.Sprintf("trial-%d.%d", batch, index) }

// Tally counts a batch's finished trials by how they ended.
type Tally struct {
	Batch uint64 `msgpack:"batch" json:"batch"`
	Study Study  `msgpack:"study" json:"study"`
	// Counts is sorted by status, then by outcome.
	Counts []Count `msgpack:"counts" json:"counts"`
}

// Count is how many trials ended in one way.
type Count struct {
	Status  string `msgpack:"status" json:"status"`
	Outcome string `msgpack:"outcome,omitempty" json:"outcome,omitempty"`
	Trials  int    `msgpack:"trials" json:"trials"`
}

// Add counts more trials, or with a negative number, fewer.
func (t *Tally) Add(status, outcome string, trials int) {
	i, found := slices.BinarySearchFunc(t.Counts, Count{Status: status, Outcome: outcome}, func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Outcome, b.Outcome))
	})
	if !found {
		t.Counts = slices.Insert(t.Counts, i, Count{Status: status, Outcome: outcome})
	}
	t.Counts[i].Trials += trials
	if t.Counts[i].Trials == 0 {
		t.Counts = slices.Delete(t.Counts, i, i+1)
	}
}

// Finished is the sum of the counts.
func (t *Tally) Finished() (trials int) {
	for _, count := range t.Counts {
		trials += count.Trials
	}
	return trials
}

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
	if err != nil || !first.Intent || first.External {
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
		return nil, damage(last.Seq, "its reply is not that of a batch")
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
