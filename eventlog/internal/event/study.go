package event

import (
	"cmp"
	"fmt"
	"slices"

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
	// If Groups is not 0, the study is a grid with so many points. A trial's index, divided by it, leaves its group.
	Groups int `msgpack:"groups,omitempty" json:"groups,omitzero"`
	// If Shards is not 0, the batch has the trials whose index leaves the remainder Shard.
	Shard  int `msgpack:"shard,omitempty" json:"shard,omitzero"`
	Shards int `msgpack:"shards,omitempty" json:"shards,omitzero"`
	// Lacking counts the trials that a rerun cannot run, since the log has no run of theirs.
	Lacking int `msgpack:"lacking,omitempty" json:"lacking,omitzero"`
	// Program says that the trials call one, and so may have outcomes.
	Program bool `msgpack:"program,omitempty" json:"program,omitzero"`
	// Listed says that each trial was given a config of its own.
	Listed bool `msgpack:"listed,omitempty" json:"listed,omitzero"`
	// Open marks a recorded script's batch. It has no Size: its trials are however many episodes the script ran.
	Open bool `msgpack:"open,omitempty" json:"open,omitzero"`
	// Rules is the version of the rules by which the batch is planned and answered. It is absent before format 3.
	Rules int `msgpack:"rules,omitempty" json:"rules,omitzero"`
}

// Has reports whether the trial of an index is the batch's to run.
func (s Study) Has(index int) bool {
	return 0 <= index && (index < s.Size || s.Open) && index%max(s.Shards, 1) == s.Shard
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
	// Lists is a JSON object with the model's own value of each list that the config lacks, and of which the grid sweeps an element.
	Lists string `msgpack:"lists,omitempty"`
	// Round is nil unless a search ran the batch.
	Round *Round `msgpack:"round,omitempty"`
}

// TrialStart is on a trial's first event. A trial that could not start has only that event: an error About its batch.
type TrialStart struct {
	Study Study `msgpack:"study"`
	Index int   `msgpack:"index"`
	// Drawn is a JSON object with the value that each of the config's distributions and expressions gave, and the grid.
	Drawn string `msgpack:"drawn,omitempty"`
	// Group is a JSON object with its point of the grid, as that was written.
	Group string `msgpack:"group,omitempty"`
	// Calls names a blob with the JSON list of all its calls, if it stopped before the last.
	Calls content.Hash `msgpack:"calls,omitempty" blob:"true"`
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
