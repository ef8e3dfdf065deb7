// Package study reads batches of trials from a log: each trial's result and conditions, what they come
// to, what was said about them, and which are missing. Several shards are read together as one Batch.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Success is the outcome that the success rate counts.
const Success = "success"

// Trial is a finished trial.
type Trial struct {
	// Index is its place in the whole study, from 0.
	Index int
	// Log is the one that has it.
	Log *eventlog.Log
	// Run is 0 for a trial that could not start. Seq is its last event, which for an error is the call that failed.
	Run, Seq uint64

	Status, Outcome string
	Steps           int64
	// Guard is nil if nothing was guarded.
	Guard   *eventlog.Guard
	Metrics []eventlog.Metric
	// Drawn has what each of its config's distributions and expressions gave, and the grid.
	Drawn []configs.Drawn
	// Group is its point of the grid, if its study is one.
	Group []configs.Drawn
	Seed  int64
	// Reruns is the run that it repeats, or 0.
	Reruns uint64
	// Model identifies the model's files.
	Model content.Hash
	// StopsShort says that the record lacks the trial's last event, which no server does to a trial.
	StopsShort bool
	// AtEnd keeps the signals that have been measured for a statistic.
	AtEnd EndValues

	// before is how the run that it repeats had ended when its batch began, once that has been read.
	before *TrialResult
	// listed is from listedValues.
	listed func() []configs.Drawn
	like   likeness
}

// Ending is one word for how the trial ended: "error", else its outcome, else its status.
func (t *Trial) Ending() string {
	if t.StopsShort {
		return "cut short"
	}
	return ending(t.Status, t.Outcome)
}

func ending(status, outcome string) string {
	if status == eventlog.StatusError {
		return status
	}
	return cmp.Or(outcome, status)
}

// Succeeded also holds for a trial that tripped, backed out and then succeeded.
func (t *Trial) Succeeded() bool { return t.Ending() == Success }

// Failed reports whether the trial ended in an error.
func (t *Trial) Failed() bool { return t.Status == eventlog.StatusError }

// Metric returns the value of a name, if the trial recorded one.
func (t *Trial) Metric(name string) (value float64, recorded bool) {
	i := slices.IndexFunc(t.Metrics, func(m eventlog.Metric) bool { return m.Name == name })
	if i < 0 {
		return 0, false
	}
	return t.Metrics[i].Value, true
}

// Problem is the error that a trial ended with, or "".
func (t *Trial) Problem() (string, error) {
	if !t.Failed() {
		return "", nil
	}
	e, err := t.Log.Event(t.Seq)
	if err != nil {
		return "", err
	}
	text, err := t.Log.Reply(e)
	return string(text), err
}

// Batch is what a log has of one batch, or what several have of one study.
type Batch struct {
	// Number is the batch's in its log, or that of the first shard.
	Number uint64
	// Study.Size is 0 where a record of format 1 does not tell it.
	Study eventlog.Study
	// Trials is in order of index.
	Trials []*Trial
	// Annotations are those of the batch and of its trials, oldest first.
	Annotations []Annotation
	// Running says that a call was at work on it when it was read.
	Running bool

	parts []part
	// canResume says that the log is a store, and has the call that started the batch.
	canResume bool
	// groupSize counts the trials that a Group should have. It is 0 for a whole batch.
	groupSize int
}

// part is one log's share of a Batch.
type part struct {
	log    *eventlog.Log
	number uint64
	study  eventlog.Study
	// tally is nil if the record has none. sealed says that an event bears it out, and not only a bundle's manifest.
	tally  *eventlog.Tally
	sealed bool
	// isTallied says that the batch's last batch_tally counts all its finished trials.
	isTallied bool
	trials    []*Trial
}

// Read returns a batch. The error is Damage if its trials and its counts contradict each other.
func Read(log *eventlog.Log, number uint64) (*Batch, error) {
	b, err := readWithoutTally(log, number)
	if err != nil {
		return nil, err
	}
	p := &b.parts[0]
	if p.tally, err = log.Tally(number); err != nil {
		return nil, err
	}
	if p.tally != nil && p.study.Size == 0 && !p.study.Open {
		b.Study, p.study = p.tally.Study, p.tally.Study
		if err := b.readUnstartedOfFormat1(p); err != nil {
			return nil, err
		}
	}
	if b.Remaining() > 0 || b.Study.Open {
		b.Running, err = IsRunning(log, number)
	}
	return b, cmp.Or(err, p.check(number), b.checkGroups())
}

// readUnstartedOfFormat1 adds the trials that could not start, whose events only their session's name ties to the batch.
func (b *Batch) readUnstartedOfFormat1(p *part) error {
	isStore := p.log.BundleSeal() == nil
	for index := 0; isStore && index < p.study.Size && len(b.Trials) < p.tally.Finished(); index++ {
		e, err := eventlog.First(p.log.Events(eventlog.EventQuery{Session: eventlog.TrialSession(b.Number, index)}))
		if err != nil {
			return err
		}
		if e != nil && e.Run == 0 && e.IsError {
			trial := OfRun(p.log, nil, e)
			trial.Index = index
			b.Trials = append(b.Trials, trial)
		}
	}
	sortByIndex(b.Trials)
	p.trials = b.Trials
	return nil
}

func readWithoutTally(log *eventlog.Log, number uint64) (*Batch, error) {
	if err := log.CheckNumbers(eventlog.RunQuery{Batch: number}); err != nil {
		return nil, err
	}
	b := &Batch{Number: number}
	switch first, err := log.Event(number); {
	case err == nil && first.Batch != nil:
		b.Study, b.canResume = first.Batch.Study, log.BundleSeal() == nil
	case err != nil && !errors.Is(err, eventlog.ErrNotFound):
		return nil, err
	}
	if err := b.readTrials(log, eventlog.Range{}); err != nil {
		return nil, err
	}
	sortByIndex(b.Trials)
	b.parts = []part{{log: log, number: number, study: b.Study, trials: b.Trials}}
	return b, b.readAnnotations(log)
}

// Tally is what the log counted when the batch was read from it, or nil if the record does not tell.
func (b *Batch) Tally() *eventlog.Tally { return b.parts[0].tally }

// Assemble makes a batch of trials that are at hand. It has no annotations and no tally.
func Assemble(log *eventlog.Log, number uint64, study eventlog.Study, trials []*Trial) *Batch {
	sortByIndex(trials)
	return &Batch{Number: number, Study: study, Trials: trials, parts: []part{{log: log, number: number, study: study, trials: trials}}, canResume: true}
}

func sortByIndex(trials []*Trial) {
	slices.SortStableFunc(trials, func(a, b *Trial) int { return cmp.Compare(a.Index, b.Index) })
}

func (b *Batch) readTrials(log *eventlog.Log, within eventlog.Range) error {
	for run, err := range log.Runs(eventlog.RunQuery{Batch: b.Number, Range: within}) {
		if err != nil {
			return err
		}
		first, err := log.Event(run.Number)
		if err != nil {
			return err
		}
		trial := OfRun(log, run, first)
		if trial.StopsShort, err = lacksFinalEvent(log, run); err != nil {
			return err
		}
		if err := b.add(trial, first); err != nil {
			return err
		}
	}
	for e, err := range log.Events(eventlog.EventQuery{About: b.Number, Status: eventlog.StatusError, Range: within}) {
		if err == nil && e.Trial != nil {
			err = b.add(OfRun(log, nil, e), e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lacksFinalEvent looks at the event itself in a bundle, whose manifest can call any run ended.
func lacksFinalEvent(log *eventlog.Log, run *eventlog.Run) (bool, error) {
	if log.BundleSeal() == nil {
		return !run.Ended, nil
	}
	last, err := log.Event(run.Last)
	return err == nil && !last.Final, err
}

func (b *Batch) add(trial *Trial, first *eventlog.Event) error {
	b.Trials = append(b.Trials, trial)
	if first.Session != eventlog.TrialSession(b.Number, trial.Index) || trial.Index < 0 {
		return contradiction(first.Seq, "it is not named as trial %d of batch %d", trial.Index, b.Number)
	}
	if first.Trial == nil {
		return nil
	}
	if b.Study == (eventlog.Study{}) {
		b.Study = first.Trial.Study
	}
	if first.Trial.Study != b.Study || !b.Study.Has(trial.Index) {
		return contradiction(first.Seq, "it is not one of the %d trials of batch %d", b.Study.Share(), b.Number)
	}
	return nil
}

func contradiction(seq uint64, format string, values ...any) error {
	return &eventlog.Damage{Seq: seq, Problem: fmt.Sprintf(format, values...)}
}

// OfRun describes a run as a trial, given its first event. run is nil for a trial that could not start.
func OfRun(log *eventlog.Log, run *eventlog.Run, first *eventlog.Event) *Trial {
	t := &Trial{Log: log, Seq: first.Seq, Status: eventlog.StatusError}
	if place := first.Trial; place != nil {
		t.Index, t.Reruns, t.Drawn = place.Index, place.Reruns, configs.ParseDrawn(place.Drawn)
		t.Group = configs.ParseDrawn(place.Group)
	} else if run != nil && run.Batch != 0 {
		_, index, _ := strings.Cut(run.Session, ".")
		t.Index, _ = strconv.Atoi(index) // Read checks the name
	}
	if run != nil {
		t.Run, t.Seq, t.Model, t.like = run.Number, run.Last, first.Start.Model, t.likenessOf(run, first)
		t.Seed, t.listed = t.like.seed, listedValues(first)
		t.Status, t.Outcome, t.Steps, t.Guard, t.Metrics = run.Status(), run.Outcome, run.StepsTaken(), run.Guard, run.Metrics
	}
	return t
}

// Numbers lists the batches of which a log has a trial or the start, ascending.
func Numbers(log *eventlog.Log) ([]uint64, error) {
	found := map[uint64]bool{}
	if log.BundleSeal() != nil {
		for run, err := range log.Runs(eventlog.RunQuery{}) {
			if err != nil {
				return nil, err
			}
			found[run.Batch] = true
		}
		delete(found, 0)
	}
	for _, tool := range append([]string{eventlog.TallyTool, eventlog.PruneTool, record.Recording.Name}, record.BatchTools...) {
		for e, err := range log.Events(eventlog.EventQuery{Tool: tool}) {
			if err == nil && e.Pruning != nil {
				err = addSurvivors(found, log, e.Pruning)
			}
			if err != nil {
				return nil, err
			}
			if record.KindOf(e) == record.BatchStart || e.Batch != nil {
				found[e.Seq] = true
			}
			if e.Tally != nil && log.BundleSeal() != nil {
				found[e.About] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

// addSurvivors adds the batches that a pruning took the start of, and that still have a trial.
func addSurvivors(found map[uint64]bool, log *eventlog.Log, pruning *eventlog.Pruning) error {
	for _, tally := range pruning.Tallies {
		trial, err := eventlog.First(log.Runs(eventlog.RunQuery{Batch: tally.Batch}))
		if err != nil {
			return err
		}
		if trial != nil {
			found[tally.Batch] = true
		}
	}
	return nil
}

// Share counts the trials that are the batch's to run. For a recorded script they are those that it ran.
func (b *Batch) Share() int {
	if b.Study.Open && len(b.parts) > 0 && b.parts[0].tally != nil {
		return b.parts[0].tally.Finished()
	}
	return b.Study.Share()
}

// Runs lists those of the trials.
func (b *Batch) Runs() (numbers []uint64) {
	for _, t := range b.Trials {
		if t.Run != 0 {
			numbers = append(numbers, t.Run)
		}
	}
	return numbers
}

// Only returns the batch with just those trials that are among some runs, as a report on them should show it.
// The others then count as left out.
func (b *Batch) Only(runs []uint64) *Batch {
	chosen := slices.Sorted(slices.Values(runs))
	isLeftOut := func(t *Trial) bool {
		_, found := slices.BinarySearch(chosen, t.Run)
		return !found
	}
	if !slices.ContainsFunc(b.Trials, func(t *Trial) bool { return t.Run != 0 && isLeftOut(t) }) {
		return b
	}
	some := *b
	some.Trials = slices.DeleteFunc(slices.Clone(b.Trials), isLeftOut)
	some.Annotations = slices.DeleteFunc(slices.Clone(b.Annotations), func(a Annotation) bool {
		return a.Run != 0 && isLeftOut(&Trial{Run: a.Run})
	})
	return &some
}
