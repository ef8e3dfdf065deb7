package verify

import (
	"cmp"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// This file checks the batches whose trials cannot be held to a plan, since the log lacks the batch's definition,
// or the runs that it repeats. Their trials can still be compared with each other.

// Unchecked says what could not be checked of a batch.
type Unchecked struct {
	Batch uint64 `json:"batch"`
	// Lacks is lacksDefinition or lacksOldRuns.
	Lacks string `json:"lacks"`
	// Copies counts the trials that have the config and the tags of an earlier one.
	Copies int `json:"copies,omitzero"`
	// Withheld says that the batch has all its trials, and that its release would have kept the definition with them.
	Withheld bool `json:"withheld,omitzero"`
}

const (
	lacksDefinition = "its definition"
	lacksOldRuns    = "the runs that it repeats"
)

// IsSuspect reports whether the batch must not pass for a whole study.
func (u Unchecked) IsSuspect() bool { return u.Withheld || u.Copies > 0 && u.Lacks == lacksDefinition }

func (u Unchecked) String() string {
	line := fmt.Sprintf("batch %d comes without %s: its trials have one model and the same calls, "+
		"but nothing shows that their number, seeds and configs are those that were planned", u.Batch, u.Lacks)
	if u.Copies > 0 {
		line += fmt.Sprintf("; copies of another trial's config: %s", wording.Count(u.Copies, "trial"))
	}
	return line
}

// checkUnplanned returns nil for a batch that checkTrials can hold to its plan.
func checkUnplanned(log *eventlog.Log, b *study.Batch) (*Unchecked, error) {
	u := &Unchecked{Batch: b.Number, Lacks: lacksDefinition}
	definition, err := b.Definition()
	if err != nil || len(b.Runs()) == 0 {
		return nil, err
	}
	if definition != nil {
		if definition.Event.Tool != record.RerunTool {
			return nil, nil
		}
		if has, err := hasOldRuns(log, definition.Batch, definition.Run); has || err != nil {
			return nil, err
		}
		u.Lacks = lacksOldRuns
	}
	var alike comparison
	for _, number := range b.Runs() {
		if err := alike.add(log, number); err != nil {
			return nil, err
		}
	}
	if alike.first == nil {
		return nil, nil
	}
	build, err := record.RecordedBuild(log, alike.first.Build)
	if err != nil {
		return nil, err
	}
	const firstRulesWithDefinitions = 3
	hasAll := len(b.Trials) == b.Study.Size || b.Study.Shards > 0 && len(b.Trials) == b.Study.Share()
	u.Copies, u.Withheld = alike.copies, definition == nil && hasAll && build.Rules >= firstRulesWithDefinitions
	return u, alike.checkEnds()
}

// hasOldRuns reports whether the log has all that a rerun of a batch, or else of a run, repeats.
func hasOldRuns(log *eventlog.Log, batch, run int64) (bool, error) {
	some, err := eventlog.First(log.Runs(eventlog.RunQuery{Run: uint64(run), Batch: uint64(batch)}))
	if some == nil || batch == 0 {
		return some != nil, err
	}
	old, err := study.Read(log, uint64(batch))
	return err == nil && len(old.Completeness().LeftOut) == 0, err
}

// comparison holds the trials of one batch to one model and one list of calls. A trip or an error may cut that list short.
type comparison struct {
	// first is the first event of the first trial.
	first *eventlog.Event
	// calls is the longest list so far, and shortest the last event of the untroubled trial that made the fewest.
	calls        []madeCall
	shortest     *eventlog.Event
	shortestMade int

	conditions map[trialConditions]bool
	copies     int
}

type madeCall struct {
	tool      string
	arguments content.Hash
}

type trialConditions struct {
	config   content.Hash
	metadata string
}

func (c *comparison) add(log *eventlog.Log, number uint64) error {
	run, err := log.Run(number)
	if err != nil {
		return err
	}
	if kind := record.KindNamed(run.Tool); kind != record.Configure && kind != record.Reset {
		return nil // it is the only trial of its batch, or it followed no plan
	}
	made := 0
	for e, err := range log.RunEvents(run, nil) {
		if err == nil && e.Start != nil {
			err = c.addStart(e)
		}
		if err != nil {
			return err
		}
		if e.Start == nil || record.KindOf(e) == record.Reset {
			call := madeCall{e.Tool, cmp.Or(e.ArgumentsBlob, content.Sum([]byte(e.Arguments)))}
			if made == len(c.calls) {
				c.calls = append(c.calls, call)
			}
			if c.calls[made] != call {
				return record.Altered(e, "it is not call %d of the other trials of batch %d", made, run.Batch)
			}
			made++
		}
		if e.Final && run.Status() == eventlog.StatusOK && (c.shortest == nil || made < c.shortestMade) {
			c.shortest, c.shortestMade = e, made
		}
	}
	return nil
}

func (c *comparison) addStart(first *eventlog.Event) error {
	if c.first == nil {
		c.first, c.conditions = first, map[trialConditions]bool{}
	}
	if first.Start.Model != c.first.Start.Model {
		return record.Altered(first, "it has another model than the other trials of batch %d", first.Start.Batch)
	}
	conditions := trialConditions{first.Start.ConfigHash, first.Start.Metadata}
	if c.conditions[conditions] {
		c.copies++
	}
	c.conditions[conditions] = true
	return nil
}

func (c *comparison) checkEnds() error {
	if c.shortest != nil && c.shortestMade < len(c.calls) {
		return record.Altered(c.shortest, "it ends its trial before call %d, with no trip or error", c.shortestMade)
	}
	return nil
}
