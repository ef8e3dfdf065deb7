package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
)

// RunQuery chooses the runs that meet all of its conditions.
type RunQuery struct {
	Range
	Run     uint64
	Session string
	// Tool is the one that started the run.
	Tool            string
	Status, Outcome string
	// Metadata is a JSON object, each member of which a run must have.
	Metadata string
	Batch    uint64
	Open     bool
	// SkipEmpty leaves out the runs for which IsEmpty holds, unless Run names one. Listings and counts set it.
	SkipEmpty bool
	// Except leaves out some runs.
	Except map[uint64]bool
}

// Runs yields the chosen runs. An error ends the sequence.
func (l *Log) Runs(q RunQuery) iter.Seq2[*Run, error] {
	if q.Run != 0 {
		q.From, q.To, q.SkipEmpty = max(q.From, q.Run), min(cmp.Or(q.To, q.Run), q.Run), false
	}
	tags := index.TagTerms(q.Metadata)
	terms := index.TermList(slices.Clone(tags))
	terms.AddIf(q.Session != "", index.Term{Kind: index.RunsOfSession, Text: q.Session})
	terms.AddIf(q.Status != "", index.Term{Kind: index.RunsWithStatus, Text: q.Status})
	terms.AddIf(q.Outcome != "", index.Term{Kind: index.RunsWithOutcome, Text: q.Outcome})
	terms.AddIf(q.Batch != 0, index.Term{Kind: index.RunsOfBatch, Number: q.Batch})
	terms.AddIf(q.Open, index.Term{Kind: index.RunsOpen})
	return where(l.db.Runs(terms, q.Range), func(run *Run) bool {
		if q.Except[run.Number] || q.SkipEmpty && run.IsEmpty() || q.Tool != "" && run.Tool != q.Tool {
			return false
		}
		return len(tags) == 0 || index.TagsAreIndexed(run) || index.HasTags(run.Metadata, tags)
	})
}

// Run returns one run. For any other number, the error wraps ErrNotFound and says what the number is.
func (l *Log) Run(number uint64) (*Run, error) {
	run, err := l.db.Run(number)
	if err == nil && run == nil {
		err = l.notA("run", number)
	}
	return run, err
}

// CheckNumbers returns an error that wraps ErrNotFound if the query's Run is no run, or its Batch no batch.
func (l *Log) CheckNumbers(q RunQuery) error {
	if q.Run != 0 {
		if _, err := l.Run(q.Run); err != nil {
			return err
		}
	}
	if q.Batch == 0 || l.tallies[q.Batch] != nil {
		return nil
	}
	if trial, err := First(l.Runs(RunQuery{Batch: q.Batch})); trial != nil || err != nil {
		return err
	}
	if e, err := l.Event(q.Batch); err == nil && e.StartsBatch() {
		return nil // none of its trials has finished, or all were pruned
	}
	return l.notA("batch", q.Batch)
}

// wrongNumber is ErrNotFound in words of its own.
type wrongNumber string

func (w wrongNumber) Error() string { return string(w) }

func (wrongNumber) Unwrap() error { return ErrNotFound }

// notA says what a number is that was taken for a run or a batch.
func (l *Log) notA(wanted string, number uint64) error {
	is := func(format string, values ...any) error {
		return wrongNumber(fmt.Sprintf("%d is not a %s: ", number, wanted) + fmt.Sprintf(format, values...))
	}
	trial, trialErr := First(l.Runs(RunQuery{Batch: number}))
	e, eventErr := l.Event(number)
	if errors.Is(eventErr, ErrNotFound) {
		eventErr = nil
	}
	head, headErr := l.Head()
	switch err := cmp.Or(trialErr, eventErr, headErr); {
	case err != nil:
		return err
	case number != 0 && trial != nil:
		return is("it is a batch, each of whose trials is a run; the first is run %d", trial.Number)
	case e != nil && e.Start != nil && e.Start.Batch != 0:
		return is("it is a run, and a trial of batch %d", e.Start.Batch)
	case e != nil && e.Start != nil:
		return is("it is a run")
	case e != nil && e.Run != 0:
		return is("it is an event (%s) that belongs to run %d", e.Tool, e.Run)
	case e != nil && e.Search != nil:
		return is("it is a search, each of whose rounds is a batch; its confirmation names that of its answer")
	case e != nil && e.Completes != 0 && !e.External && e.Tool != SearchTool:
		return is("it is the event that ended batch %d", e.Completes)
	case e != nil:
		return is("it is an event (%s) outside every run", e.Tool)
	case number == 0 || number > head.Size:
		return fmt.Errorf("%s %d is %w, whose last event is %d; the history lists the runs",
			wanted, number, ErrNotFound, head.Size)
	case l.bundle != nil:
		return fmt.Errorf("%s %d is %w: the bundle leaves out event %[2]d", wanted, number, ErrNotFound)
	}
	return fmt.Errorf("%s %d is %w: event %[2]d was pruned", wanted, number, ErrNotFound)
}

// EventsOfRuns returns the first events, up to limit, that meet one query and belong to a run that meets
// the other. They are in the order of the events' Range.
func (l *Log) EventsOfRuns(ctx context.Context, runs RunQuery, events EventQuery, limit int) ([]*Event, error) {
	runs.Range = Range{To: events.To, NewestFirst: events.NewestFirst}
	// Runs interleave, so the result is the best of each run's first events.
	var best []*Event
	for run, err := range l.Runs(runs) {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		full := len(best) == limit
		if full && !events.NewestFirst && run.Number > best[limit-1].Seq {
			break
		}
		if run.Last < events.From || full && events.NewestFirst && run.Last < best[limit-1].Seq {
			continue
		}
		events.Run = run.Number
		found, err := Collect(Limit(l.Events(events), limit))
		if err != nil {
			return nil, err
		}
		best = append(best, found...)
		slices.SortFunc(best, func(a, b *Event) int { return cmp.Compare(a.Seq, b.Seq) })
		if events.NewestFirst {
			slices.Reverse(best)
		}
		best = best[:min(len(best), limit)]
	}
	return best, nil
}
