package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
)

// ErrNotFound is wrapped by the error for an event or a run that the log does not hold.
var ErrNotFound = errors.New("not in this log")

// Range bounds a query by event or run number. Both ends are included, and 0 is no bound.
type Range struct {
	From, To    uint64
	NewestFirst bool
}

// After is the Range that goes on from the last number of a page. 0 gives the first page.
func After(last uint64, newestFirst bool) Range {
	switch {
	case last == 0:
		return Range{NewestFirst: newestFirst}
	case !newestFirst:
		return Range{From: last + 1}
	case last == 1:
		return Range{From: 2, To: 1} // nothing comes before the first
	}
	return Range{To: last - 1, NewestFirst: true}
}

// EventQuery chooses the events that meet all of its conditions.
type EventQuery struct {
	Range
	Run           uint64
	Session, Tool string
	Key           string
	// About is the run or the batch that the events concern, from outside every run.
	About uint64
	// Status is as Event.Status gives it. Seqs does not apply StatusOK.
	Status   string
	External bool
	// WithCheckpoint needs Run.
	WithCheckpoint bool
	// Except leaves out the events of some runs, and those that end them. Seqs does not apply it.
	Except map[uint64]bool
}

type termList []term

func (list *termList) addIf(applies bool, t term) {
	if applies {
		*list = append(*list, t)
	}
}

func (q *EventQuery) terms() (terms termList) {
	terms.addIf(q.WithCheckpoint, term{kind: eventsWithCheckpoint, number: q.Run})
	terms.addIf(q.Run != 0 && !q.WithCheckpoint, term{kind: eventsOfRun, number: q.Run})
	terms.addIf(q.Session != "", term{kind: eventsOfSession, text: q.Session})
	terms.addIf(q.Tool != "", term{kind: eventsOfTool, text: q.Tool})
	terms.addIf(q.Key != "", term{kind: eventsWithKey, text: q.Key})
	terms.addIf(q.Status == StatusError, term{kind: eventsFailed})
	terms.addIf(q.Status == StatusTripped, term{kind: eventsTripped})
	terms.addIf(q.About != 0, term{kind: eventsAbout, number: q.About})
	terms.addIf(q.External, term{kind: eventsExternal})
	return terms
}

// Events yields the chosen events, each checked against its hash. An error ends the sequence.
func (l *Log) Events(q EventQuery) iter.Seq2[*Event, error] {
	terms := q.terms()
	return search(l.db, l.db.everyEvent, terms, q.Range, func(tx *transaction, seq uint64) (*Event, error) {
		e, err := l.db.event(tx, seq)
		if err == nil && e == nil && len(terms) > 0 {
			err = damage(seq, "it is indexed but missing")
		}
		if err != nil || e == nil || q.Status != "" && e.Status() != q.Status {
			return nil, err
		}
		if q.Except[cmp.Or(e.Run, e.Ends)] {
			return nil, nil
		}
		return e, nil
	})
}

// RunEvents yields a run's events that follow after, or all of them for nil, up to the run's last.
// It follows their links, so that none is missed without an error.
func (l *Log) RunEvents(run *Run, after *Event) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		reached := Run{Last: run.Number - 1}
		if after != nil {
			reached = Run{Last: after.Seq, LastHash: after.Hash}
		}
		for e, err := range l.Events(EventQuery{Run: run.Number, Range: Range{From: reached.Last + 1, To: run.Last}}) {
			if err == nil && (e.Run != run.Number || (e.Start != nil) != (e.Seq == run.Number)) {
				err = damage(e.Seq, "the index puts it in run %d, where it does not belong", run.Number)
			} else if err == nil && e.Start == nil {
				err = checkLink(&reached, e)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			reached.Last, reached.LastHash = e.Seq, e.Hash
			if !yield(e, nil) {
				return
			}
		}
		if reached.LastHash != run.LastHash {
			yield(nil, damage(run.Last, "it should be the last of run %d, and is missing or rewritten", run.Number))
		}
	}
}

// Seqs yields only the numbers of the chosen events, which is far cheaper. q must have a condition.
func (l *Log) Seqs(q EventQuery) iter.Seq2[*uint64, error] {
	return search(l.db, l.db.everyEvent, q.terms(), q.Range, func(_ *transaction, seq uint64) (*uint64, error) {
		return &seq, nil
	})
}

// search reads in pages that grow, each in a short transaction, and yields outside them. every is for a search
// with no terms. get may return nil to skip.
func search[T any](
	db *database, every func(*transaction) (seeker, error), terms []term, r Range,
	get func(*transaction, uint64) (*T, error),
) iter.Seq2[*T, error] {
	const largestPage = 256
	first, last := max(r.From, 1), r.To
	if last == 0 {
		last = math.MaxInt64
	}
	return func(yield func(*T, error) bool) {
		next, step := first, uint64(1)
		if r.NewestFirst {
			next, step = last, math.MaxUint64 // adding this subtracts one
		}
		inRange := func() bool { return first <= next && next <= last }
		for size := 1; inRange(); size = min(4*size, largestPage) {
			var page []*T
			err := db.view(func(tx *transaction) error {
				seekers, err := seekersFor(tx, every, terms)
				if err != nil {
					return err
				}
				for ; len(page) < size && inRange(); next += step {
					if err := seekAll(seekers, &next, r.NewestFirst); err != nil || !inRange() {
						return err
					}
					found, err := get(tx, next)
					if err != nil {
						return err
					}
					if found != nil {
						page = append(page, found)
					}
				}
				return nil
			})
			for _, found := range page {
				if !yield(found, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func seekersFor(tx *transaction, every func(*transaction) (seeker, error), terms []term) ([]seeker, error) {
	if len(terms) == 0 {
		only, err := every(tx)
		return []seeker{only}, err
	}
	seekers := make([]seeker, len(terms))
	for i, t := range terms {
		seekers[i] = tx.seeker(t)
		if t.kind == runsWithTag {
			seekers[i] = eitherSeeker(seekers[i], tx.seeker(term{kind: runsWithManyTags}))
		}
	}
	return seekers, nil
}

// everyEvent counts through a store, so that a dropped event is not passed over.
func (db *database) everyEvent(tx *transaction) (seeker, error) {
	if db.sparse {
		return keySeeker(tx.cursor(eventsBucket)), nil
	}
	t, err := tx.tree()
	if err != nil {
		return nil, err
	}
	return countSeeker(t.Size), nil
}

// event returns nil for an event that is beyond the log's end, or there as a hash only.
func (db *database) event(tx *transaction, seq uint64) (*Event, error) {
	e, err := tx.entryFrom(seq)
	if e.seq != seq || seq == 0 {
		t, err := tx.tree()
		if err == nil && !db.sparse && 0 < seq && seq <= t.Size {
			err = damage(seq, "it is missing")
		}
		return nil, err
	}
	if err == nil {
		err = e.open()
	}
	return e.event, err
}

// Event returns one event, checked against its hash.
func (l *Log) Event(seq uint64) (e *Event, err error) {
	err = l.db.view(func(tx *transaction) error {
		e, err = l.db.event(tx, seq)
		return err
	})
	if err == nil && e == nil {
		err = fmt.Errorf("event %d is %w", seq, ErrNotFound)
	}
	return e, err
}

// Arguments returns an event's arguments as they were sent. An event that completes an intent shares that one's.
func (l *Log) Arguments(e *Event) ([]byte, error) {
	if e.Completes != 0 {
		var err error
		if e, err = l.Event(e.Completes); errors.Is(err, ErrNotFound) {
			return nil, nil // pruned
		} else if err != nil {
			return nil, err
		}
	}
	if e.ArgumentsBlob.IsZero() {
		return []byte(e.Arguments), nil
	}
	return l.Blob(e.ArgumentsBlob)
}

// Reply returns an event's reply as it was sent. It is empty if only its hash was kept.
func (l *Log) Reply(e *Event) ([]byte, error) {
	if e.ReplyBlob.IsZero() {
		return []byte(e.Reply), nil
	}
	return l.Blob(e.ReplyBlob)
}
