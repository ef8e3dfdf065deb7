package database

import (
	"bytes"
	"iter"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/pages"
)

// keySeeker seeks among a bucket's keys.
func keySeeker(cursor *pages.Cursor) index.Seeker {
	return func(from uint64, backward bool) (uint64, error) {
		key, _ := cursor.Seek(numberKey(from))
		if backward && keyNumber(key) != from {
			key, _ = cursor.Previous()
		}
		return keyNumber(key), nil
	}
}

// termSeeker seeks among a term's stored numbers.
func termSeeker(tx *transaction, t index.Term) index.Seeker {
	cursor, prefix := tx.cursor(indexBucket), t.Prefix()
	var numbers []uint64 // of the entry that was read last
	read := func(key, value []byte) (err error) {
		numbers = nil
		if bytes.HasPrefix(key, prefix) {
			numbers, err = index.ParsePostings(key, value)
		}
		return err
	}
	return func(from uint64, backward bool) (uint64, error) {
		if len(numbers) == 0 || from < numbers[0] || from > numbers[len(numbers)-1] {
			err := read(cursor.Seek(t.Key(from)))
			if err == nil && backward && (len(numbers) == 0 || numbers[0] > from) {
				err = read(cursor.Previous())
			}
			if err != nil || len(numbers) == 0 {
				return 0, err
			}
		}
		if found, _ := index.ListSeeker(numbers)(from, backward); found != 0 {
			return found, nil
		}
		return 0, damage.At(0, "the index is out of order")
	}
}

// Range bounds a query by event or run number. Both ends are included, and 0 is no bound.
type Range struct {
	From, To    uint64
	NewestFirst bool
}

// search reads in pages that grow, each in a short transaction, and yields outside them. every is for a search
// with no terms. get may return nil to skip.
func search[T any](
	db *DB, every func(*transaction) (index.Seeker, error), terms []index.Term, r Range,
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
					if err := index.SeekAll(seekers, &next, r.NewestFirst); err != nil || !inRange() {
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

func seekersFor(tx *transaction, every func(*transaction) (index.Seeker, error), terms []index.Term) ([]index.Seeker, error) {
	if len(terms) == 0 {
		only, err := every(tx)
		return []index.Seeker{only}, err
	}
	seekers := make([]index.Seeker, len(terms))
	for i, t := range terms {
		seekers[i] = tx.seeker(t)
		if t.Kind == index.RunsWithTag {
			seekers[i] = index.EitherSeeker(seekers[i], tx.seeker(index.Term{Kind: index.RunsWithManyTags}))
		}
	}
	return seekers, nil
}

// everyEvent counts through a store, so that a dropped event is not passed over.
func (db *DB) everyEvent(tx *transaction) (index.Seeker, error) {
	if db.Sparse {
		return keySeeker(tx.cursor(eventsBucket)), nil
	}
	t, err := tx.tree()
	if err != nil {
		return nil, err
	}
	return index.CountSeeker(t.Size), nil
}

func (db *DB) event(tx *transaction, seq uint64) (*event.Event, error) {
	e, err := tx.entryFrom(seq)
	if e.Seq != seq || seq == 0 {
		t, err := tx.tree()
		if err == nil && !db.Sparse && 0 < seq && seq <= t.Size {
			err = damage.At(seq, "it is missing")
		}
		return nil, err
	}
	if err == nil {
		err = e.Open()
	}
	return e.Event, err
}

// Events yields the events in a range that are listed under all the terms, each checked against its hash.
func (db *DB) Events(terms []index.Term, r Range) iter.Seq2[*event.Event, error] {
	return search(db, db.everyEvent, terms, r, func(tx *transaction, seq uint64) (*event.Event, error) {
		e, err := db.event(tx, seq)
		if err == nil && e == nil && len(terms) > 0 {
			err = damage.At(seq, "it is indexed but missing")
		}
		return e, err
	})
}

// Seqs is Events for the numbers alone.
func (db *DB) Seqs(terms []index.Term, r Range) iter.Seq2[*uint64, error] {
	return search(db, db.everyEvent, terms, r, func(_ *transaction, seq uint64) (*uint64, error) { return &seq, nil })
}

// Runs yields the runs in a range that are listed under all the terms. A run with too many tags to index is
// listed under every tag.
func (db *DB) Runs(terms []index.Term, r Range) iter.Seq2[*event.Run, error] {
	return search(db, everyRun, terms, r, (*transaction).indexedRun)
}

// Event returns nil for an event that is beyond the log's end, or there as a hash only.
func (db *DB) Event(seq uint64) (e *event.Event, err error) {
	err = db.view(func(tx *transaction) error {
		e, err = db.event(tx, seq)
		return err
	})
	return e, err
}

// Run returns nil for a number that is no run.
func (db *DB) Run(number uint64) (run *event.Run, err error) {
	err = db.view(func(tx *transaction) error {
		run, err = tx.run(number)
		return err
	})
	return run, err
}
