package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search/strategy"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Record is a search as far as it has come.
type Record struct {
	// Event started it, and gives it its number.
	Event *eventlog.Event
	*Definition
	// State has been told the Rounds, which are whole.
	State  *strategy.Search
	Rounds []*Round
	// Open is a last round that lacks trials, or nil.
	Open *Round
	// Answer and Baseline are the confirmation's two rounds, once they are whole.
	Answer, Baseline *Confirmation

	simulator study.Simulator
	trials    map[*strategy.Candidate][]*study.Trial
}

// Round is one of a search's batches.
type Round struct {
	strategy.Round
	Batch *study.Batch
}

// Confirmation is what some values came to under the fresh conditions.
type Confirmation struct {
	Batch  *study.Batch
	Sample *stats.Sample
	// Verdict is nil without criteria.
	Verdict *stats.Verdict
}

// Begin gives a search that has no round yet.
func Begin(intent *eventlog.Event, d *Definition, simulator study.Simulator) *Record {
	d.Start = configs.ParseDrawn(intent.Search.Start)
	d.Problem.Start = d.pointOf(d.Start)
	if !intent.Search.Signals { // else each trial that lacks a metric would be searched for a signal of that name
		simulator = study.WithoutPhysics{}
	}
	return &Record{
		Event: intent, Definition: d, State: &strategy.Search{Problem: d.Problem},
		simulator: simulator, trials: map[*strategy.Candidate][]*study.Trial{},
	}
}

// Read reads a search, and holds each round to its definition. The error is Damage if one is not the search's.
func Read(ctx context.Context, log *eventlog.Log, simulator study.Simulator, number uint64) (*Record, error) {
	r, err := Open(log, simulator, number)
	if err != nil {
		return nil, err
	}
	return r, r.ReadUntil(ctx, log, 0)
}

// Open is Read without the rounds.
func Open(log *eventlog.Log, simulator study.Simulator, number uint64) (*Record, error) {
	intent, err := log.Event(number)
	if err != nil {
		return nil, fmt.Errorf("search %d: %w", number, err)
	}
	if intent.Search == nil {
		return nil, fmt.Errorf("%d is not a search: it is an event of %s", number, args.Clip(intent.Tool))
	}
	text, err := log.Arguments(intent)
	if err != nil {
		return nil, err
	}
	d, err := Define(text)
	if errors.Is(err, args.ErrUnknownArgument) {
		return nil, fmt.Errorf("event %d has an argument %w", number, engine.ErrNewer)
	}
	if err != nil {
		return nil, record.Altered(intent, "its arguments are not those of a search (%v)", err)
	}
	return Begin(intent, d, simulator), nil
}

// ReadUntil adds the trials that had finished before an event, or with 0, all.
func (r *Record) ReadUntil(ctx context.Context, log *eventlog.Log, seq uint64) error {
	r.Open = nil
	from := r.Event.Seq
	if len(r.Rounds) > 0 {
		from = r.Rounds[len(r.Rounds)-1].Batch.Number
	}
	for intent, err := range log.Rounds(r.Event.Seq, eventlog.Range{From: from + 1, To: seq}) {
		if err != nil {
			return err
		}
		round, err := r.readRound(log, intent)
		if err != nil {
			return err
		}
		batch, err := study.Read(log, intent.Seq)
		if err != nil {
			return err
		}
		batch.Trials = slices.DeleteFunc(batch.Trials, func(t *study.Trial) bool { return seq != 0 && t.Seq > seq })
		if err := r.Add(ctx, round, batch); err != nil {
			return err
		}
	}
	return nil
}

// readRound requires the very arguments that the search would give a round of those points.
func (r *Record) readRound(log *eventlog.Log, intent *eventlog.Event) (strategy.Round, error) {
	stated := intent.Batch.Round
	round := strategy.Round{From: stated.From, To: stated.To}
	text, err := log.Arguments(intent)
	if err != nil {
		return round, err
	}
	var asked written
	if err := args.DecodeKnown(text, &asked); err == nil && stated.Confirms != eventlog.ConfirmsStart {
		for _, values := range asked.Grid {
			round.Points = append(round.Points, r.pointOf(configs.ParseDrawn(string(values))))
		}
	}
	if r.Open != nil || !r.State.Allows(round) || *stated != *r.Stated(round) {
		return round, record.Altered(intent, "it cannot be round %d of search %d", len(r.Rounds), r.Event.Seq)
	}
	expected, err := r.Arguments(round)
	if err == nil && (!reply.Equal(text, expected) || intent.Tool != record.TrialsTool || intent.Batch.Study.Shards != 0) {
		err = record.Altered(intent, "its arguments are not those of a round of search %d", r.Event.Seq)
	}
	return round, err
}

// Stated is what the intent of the next round says of it.
func (r *Record) Stated(round strategy.Round) *eventlog.Round {
	stated := &eventlog.Round{Search: r.Event.Seq, Index: len(r.Rounds), From: round.From, To: round.To}
	if r.Problem.Confirms(round) {
		stated.Confirms = eventlog.ConfirmsAnswer
	} else if round.Points == nil {
		stated.Confirms = eventlog.ConfirmsStart
	}
	return stated
}

// Add takes the batch of the next round, or of the Open one again.
func (r *Record) Add(ctx context.Context, round strategy.Round, batch *study.Batch) error {
	if r.Open = (&Round{round, batch}); len(batch.Trials) != round.Size() {
		return nil
	}
	results := make([]strategy.Results, max(len(round.Points), 1))
	for i := range results {
		results[i] = strategy.Results{}
	}
	for _, trial := range batch.Trials { // a grid's points take turns
		if err := r.addResult(ctx, results[trial.Index%len(results)], batch.Group([]int{trial.Index})); err != nil {
			return err
		}
	}
	if err := r.confirm(ctx, r.Open); err != nil {
		return err
	}
	r.State.Tell(round, results)
	for i := 0; r.Answer == nil && i < len(batch.Trials); i++ {
		candidate := r.State.Find(round.Points[i%len(results)])
		r.trials[candidate] = append(r.trials[candidate], batch.Trials[i])
	}
	r.Rounds, r.Open = append(r.Rounds, r.Open), nil
	return nil
}

func (r *Record) sample(ctx context.Context, trials *study.Batch, wanted []stats.Statistic) (*stats.Sample, error) {
	return trials.Sample(ctx, func(*eventlog.Log) study.Simulator { return r.simulator }, nil, wanted)
}

func (r *Record) addResult(ctx context.Context, results strategy.Results, trial *study.Batch) error {
	sample, err := r.sample(ctx, trial, r.Problem.Statistics())
	if err != nil {
		return err
	}
	for _, statistic := range r.Problem.Statistics() {
		own := statistic
		if statistic.Quantity() == "" && !statistic.IsCount() {
			own = stats.SuccessRate
		}
		value, _ := sample.Value(own)
		results[statistic] = append(results[statistic], value)
	}
	return nil
}

// confirm keeps a round if it is one of the confirmation's.
func (r *Record) confirm(ctx context.Context, round *Round) error {
	if round.Points != nil && !r.Problem.Confirms(round.Round) {
		return nil
	}
	sample, err := r.sample(ctx, round.Batch, append(r.Problem.Statistics(), peakStatistic))
	if err != nil {
		return err
	}
	if c := (&Confirmation{round.Batch, sample, sample.Judge(r.Problem.Require)}); round.Points == nil {
		r.Baseline = c
	} else {
		r.Answer = c
	}
	return nil
}

// Used counts the trials that have run.
func (r *Record) Used() int {
	if r.Open == nil {
		return r.State.Used
	}
	return r.State.Used + len(r.Open.Batch.Trials)
}

// IsFinished reports whether it has nothing more to run.
func (r *Record) IsFinished() bool { return r.Open == nil && r.State.IsOver() }

// Batches lists those of its rounds, in order.
func (r *Record) Batches() (batches []*study.Batch) {
	for _, round := range r.Rounds {
		batches = append(batches, round.Batch)
	}
	if r.Open != nil {
		batches = append(batches, r.Open.Batch)
	}
	return batches
}

// HasRound reports whether a batch is one of its own.
func (r *Record) HasRound(batch uint64) bool {
	isIt := func(round *Round) bool { return round != nil && round.Batch.Number == batch }
	return slices.ContainsFunc(r.Rounds, isIt) || isIt(r.Open)
}

// Completeness counts the trials that have run. How many a search will take is not known until it is finished.
func (r *Record) Completeness() *study.Completeness {
	return &study.Completeness{Present: r.Used(), Size: r.Used(), AtLeast: !r.IsFinished()}
}

// Label is as in "search 3".
func (r *Record) Label() string { return fmt.Sprintf("search %d", r.Event.Seq) }

// Trials lists a candidate's, in the order of its Results.
func (r *Record) Trials(c *strategy.Candidate) []*study.Trial { return r.trials[c] }

// Hopeless says why a search for an optimum should stop after its first round, or is nil.
// A metric may be recorded only on success, so its absence tells nothing while every trial fails.
func (r *Record) Hopeless() error {
	if len(r.Rounds) != 1 || r.IsLimit() {
		return nil
	}
	first := r.Rounds[0].Batch
	if !slices.ContainsFunc(first.Trials, func(t *study.Trial) bool { return !t.Failed() }) {
		problem, err := first.Trials[0].Problem()
		return errors.Join(fmt.Errorf("each trial of its first round ended in an error, such as: %s", problem), err)
	}
	summary := first.Summary()
	if summary.HasOutcomes() && !slices.ContainsFunc(first.Trials, (*study.Trial).Succeeded) {
		return nil
	}
	for _, statistic := range r.Problem.Statistics() {
		hasValue := func(c *strategy.Candidate) bool { return !math.IsNaN(statistic.Of(c.Results[statistic])) }
		if !slices.ContainsFunc(r.State.Candidates, hasValue) {
			var names []string
			for _, metric := range summary.Metrics {
				names = append(names, args.Clip(metric.Name))
			}
			return fmt.Errorf("no trial of its first round gave %s a value. Their metrics are: [%s]",
				args.Clip(string(statistic)), strings.Join(names[:min(len(names), 30)], ", "))
		}
	}
	return nil
}
