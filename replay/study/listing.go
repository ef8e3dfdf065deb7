package study

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// This file describes a log's batches, one line each, so that they can be found again.

// The states of a batch. A stopped one has trials left, and nothing is at work on them.
const (
	StateRunning  = "running"
	StateStopped  = "stopped"
	StateFinished = "finished"
)

// Entry is a batch in a listing. What the log does not tell is zero.
type Entry struct {
	Batch       uint64
	State, Name string
	Started     time.Time
	Model       string
	// Programs are the trials', with the params that do not vary among them.
	Programs []programs.Invocation
	// Varied has the batch's Places, after those that a rerun changed.
	Varied []string
	// Parent is the batch or the run that a rerun repeats, or the search of a round.
	Parent uint64
	// Size counts the trials of the whole study, and the Summary those that are here.
	Size    int
	Summary Summary
	// Success is nil without outcomes. In a grid it is that of BestGroup, which has the highest rate, and in a search its answer's.
	Success   *stats.Rate
	BestGroup *Point
	// Ties counts the other groups with that rate.
	Ties    int
	Verdict *stats.Verdict
	// Annotations are the batch's own.
	Annotations []Annotation
}

// Describe gives the entry of a batch of one log. It simulates only for a verdict on a signal.
func (b *Batch) Describe(ctx context.Context, simulator Simulator) (e *Entry, err error) {
	e = &Entry{Batch: b.Number, State: b.State(), Varied: b.Places(), Size: b.Completeness().Size, Summary: b.Summary()}
	e.Annotations = slices.DeleteFunc(slices.Clone(b.Annotations), func(a Annotation) bool { return a.Batch == 0 })
	if err := cmp.Or(e.readTrial(b), e.readDefinition(b)); err != nil {
		return nil, err
	}
	e.findSuccess(b)
	if !b.Running {
		e.Verdict, err = b.Judge(ctx, func(*eventlog.Log) Simulator { return simulator }, nil)
	}
	return e, err
}

func (e *Entry) findSuccess(b *Batch) {
	if e.Summary.HasOutcomes() {
		e.Success = e.Summary.Success
	}
	for _, point := range b.Points() {
		switch s := point.Trials.Summary(); {
		case !s.HasOutcomes():
		case e.BestGroup == nil || s.Success.Rate > e.Success.Rate:
			e.Success, e.BestGroup, e.Ties = s.Success, &point, 0
		case s.Success.Rate == e.Success.Rate:
			e.Ties++
		}
	}
}

func (e *Entry) readTrial(b *Batch) error {
	trial := b.firstStarted()
	if trial == nil {
		return nil
	}
	run, err := trial.Log.Run(trial.Run)
	if err != nil {
		return err
	}
	e.Started, e.Model = run.Started(), run.Source
	e.Programs, err = b.Programs()
	return err
}

func (e *Entry) readDefinition(b *Batch) error {
	d, err := b.Definition()
	if d == nil {
		return err
	}
	e.Name, e.Started, e.Parent = d.Name, d.Event.Time(), uint64(cmp.Or(d.Batch, d.Run))
	if b.firstStarted() == nil {
		e.Programs = programs.CallsIn(d.Arguments)
	}
	if e.Parent != 0 {
		changed := slices.Sorted(maps.Keys(d.Settings()))
		e.Varied = append(changed, slices.DeleteFunc(e.Varied, func(place string) bool { return slices.Contains(changed, place) })...)
	}
	if start := d.Event.Batch; start != nil && start.Round != nil {
		e.Parent = start.Round.Search
	}
	return nil
}

// Judgement is "passed" or "failed", or empty without criteria.
func (e *Entry) Judgement() string {
	switch {
	case e.Verdict == nil:
		return ""
	case e.Verdict.Passed:
		return "passed"
	}
	return "failed"
}

func (b *Batch) firstStarted() *Trial {
	if i := slices.IndexFunc(b.Trials, func(t *Trial) bool { return t.Run != 0 }); i >= 0 {
		return b.Trials[i]
	}
	return nil
}

func (b *Batch) programsOfFirstTrial() ([]programs.Invocation, error) {
	trial := b.firstStarted()
	if trial == nil {
		return nil, nil
	}
	first, err := trial.Log.Event(trial.Run)
	if err != nil {
		return nil, err
	}
	return (&record.Reader{Log: trial.Log}).Programs(first, trial.Seq)
}

// Programs lists those that the trials call, with the params that do not vary among them. There are none before a trial has started.
func (b *Batch) Programs() ([]programs.Invocation, error) {
	called, err := b.programsOfFirstTrial()
	places := b.Places()
	for i, call := range called {
		params, _ := reply.ParseObject(call.Params) // there may be none
		t := reply.New(0).Raw("{")
		for _, param := range params {
			if !slices.ContainsFunc(places, func(place string) bool { return isWithin(place, "params."+param.Name) }) {
				t.Key(param.Name).Raw(string(param.Value))
			}
		}
		called[i].Params = t.End('}').Bytes()
	}
	return called, err
}

// State is one of the three above.
func (b *Batch) State() string {
	switch {
	case b.Running:
		return StateRunning
	case b.Remaining() > 0 || b.isCutOff():
		return StateStopped
	}
	return StateFinished
}

// IsRunning reports whether the store's present writer has begun a call on a batch or a search, and has not yet logged that call's tally.
func IsRunning(log *eventlog.Log, number uint64) (bool, error) {
	if log.BundleSeal() != nil {
		return false, nil
	}
	for e, err := range log.Events(eventlog.EventQuery{About: number, Range: eventlog.Range{NewestFirst: true}}) {
		if err != nil || e.Tally != nil || e.Completes != 0 {
			return false, err
		}
		if e.Intent {
			return log.HasWriterOf(e), nil
		}
	}
	start, err := log.Event(number)
	if errors.Is(err, eventlog.ErrNotFound) {
		return false, nil
	}
	return err == nil && log.HasWriterOf(start), err
}

// ofSession keeps the batches and searches that ran on a session's model, and their reruns, ascending. The runs in except are not the session's.
func ofSession(log *eventlog.Log, numbers []uint64, id string, except map[uint64]bool) (own []uint64, err error) {
	for _, number := range numbers {
		start, err := log.Event(number)
		if errors.Is(err, eventlog.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		isOwn := start.Session == id
		if modelRun := modelRunOf(start); modelRun != 0 {
			lender, err := log.Run(modelRun)
			if err != nil && !errors.Is(err, eventlog.ErrNotFound) {
				return nil, err
			}
			if err == nil {
				isOwn = lender.Session == id && !except[lender.Number] || slices.Contains(own, lender.Batch)
			}
		}
		if isOwn {
			own = append(own, number)
		}
	}
	return own, nil
}

func modelRunOf(start *eventlog.Event) uint64 {
	switch {
	case start.Batch != nil:
		return start.Batch.ModelRun
	case start.Search != nil:
		return start.Search.ModelRun
	}
	return 0
}

// LastUsed is the time of a run's last event, or of the last trial that has since run on its session's model.
func LastUsed(log *eventlog.Log, run *eventlog.Run) (time.Time, error) {
	last := run.Updated()
	for _, tool := range append([]string{record.SearchTool}, record.BatchTools...) {
		since := eventlog.Range{From: run.Last + 1, NewestFirst: true}
		call, err := eventlog.First(log.Events(eventlog.EventQuery{Session: run.Session, Tool: tool, Range: since}))
		if err != nil {
			return last, err
		}
		if call == nil {
			continue
		}
		trial, err := eventlog.First(log.Runs(eventlog.RunQuery{Batch: cmp.Or(call.About, call.Seq), Range: since}))
		if err != nil {
			return last, err
		}
		if call.Time().After(last) {
			last = call.Time()
		}
		if trial != nil && trial.Updated().After(last) {
			last = trial.Updated()
		}
	}
	return last, nil
}

// Find lists the batches that meet a query's Batch, Session and Range, in the Range's order.
// A search stands for its rounds, which are listed after it only if Batch names it.
func Find(log *eventlog.Log, q eventlog.RunQuery) (numbers []uint64, err error) {
	if q.Batch != 0 {
		numbers, _, err = log.RoundsOf(q.Batch)
		numbers = append([]uint64{q.Batch}, numbers...)
	} else if numbers, err = FoldRounds(log); err == nil && q.Session != "" {
		numbers, err = ofSession(log, numbers, q.Session, q.Except)
	}
	if q.NewestFirst {
		slices.Reverse(numbers)
	}
	return slices.DeleteFunc(numbers, func(number uint64) bool {
		return number < q.From || q.To != 0 && number > q.To
	}), err
}

// FoldRounds is Numbers with each search in place of its rounds.
func FoldRounds(log *eventlog.Log) ([]uint64, error) {
	numbers, err := Numbers(log)
	if err != nil {
		return nil, err
	}
	isRound := map[uint64]bool{}
	for search, err := range log.Searches(eventlog.Range{}) {
		if err != nil {
			return nil, err
		}
		rounds, _, err := log.RoundsOf(search.Seq)
		if err != nil {
			return nil, err
		}
		for _, round := range rounds {
			isRound[round] = true
		}
		numbers = append(numbers, search.Seq)
	}
	slices.Sort(numbers)
	return slices.DeleteFunc(numbers, func(number uint64) bool { return isRound[number] }), nil
}
