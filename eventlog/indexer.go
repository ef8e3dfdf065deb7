package eventlog

import (
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// indexer derives the tree, the runs and the index from entries, and checks their links on the way.
// Writing and verifying share it, and differ only in the indexStore.
type indexer struct {
	store    indexStore
	postings map[term][]uint64
	runs     map[uint64]*runChange
}

type runChange struct{ before, after *Run }

// indexStore receives what an indexer derives.
type indexStore interface {
	// run returns a run as last put, or nil. It may forget those that have ended.
	run(number uint64) (*Run, error)
	putRun(before, after *Run) error
	// post lists ascending numbers under a term. unpost takes back one that was posted alone.
	post(t term, numbers []uint64) error
	unpost(t term, number uint64) error
	putBlock(b block, root content.Hash) error
}

func newIndexer(store indexStore) *indexer {
	return &indexer{store, map[term][]uint64{}, map[uint64]*runChange{}}
}

// add extends t by an entry that has been opened.
func (x *indexer) add(t *tree, next *entry) error {
	leaves := next.seq - t.Size
	if next.seq <= t.Size || !t.fits(leaves) || next.event != nil && leaves != 1 {
		return damage(t.Size+1, "it is missing")
	}
	for b, root := range t.add(next.hash, leaves) {
		if err := x.store.putBlock(b, root); err != nil {
			return err
		}
	}
	e := next.event
	if e == nil {
		return nil
	}
	x.postEvent(e)
	if err := x.endRuns(e); err != nil {
		return err
	}
	if e.Start != nil {
		if e.Run != e.Seq || len(e.Checkpoints) != 1 || e.Checkpoints[0].Midway || e.Build.IsZero() {
			return damage(e.Seq, "it starts a run without its number, start state or engine")
		}
		run := NewRun(e)
		x.runs[e.Run] = &runChange{after: run}
		for _, t := range run.fixedTerms() {
			x.postings[t] = append(x.postings[t], run.Number)
		}
		return nil
	}
	if e.Run == 0 {
		return nil
	}
	run, err := x.openRun(e.Run)
	if err != nil {
		return err
	}
	if run == nil || run.Session != e.Session {
		return damage(e.Seq, "it belongs to run %d, which is missing, over or another session's", e.Run)
	}
	if err := checkLink(run, e); err != nil {
		return err
	}
	run.Add(e)
	return nil
}

func checkLink(run *Run, e *Event) error {
	if e.Prev != run.LastHash {
		return damage(run.Last, "the session's next event, %d, does not link to it, "+
			"so it was rewritten or an event between them is gone", e.Seq)
	}
	return nil
}

func (x *indexer) postEvent(e *Event) {
	post := func(applies bool, t term) {
		if applies {
			x.postings[t] = append(x.postings[t], e.Seq)
		}
	}
	post(true, term{kind: eventsOfTool, text: e.Tool})
	post(e.Session != "", term{kind: eventsOfSession, text: e.Session})
	post(e.Run != 0, term{kind: eventsOfRun, number: e.Run})
	post(len(e.Checkpoints) > 0, term{kind: eventsWithCheckpoint, number: e.Run})
	post(e.IsError, term{kind: eventsFailed})
	post(e.Guard != nil && e.Guard.Tripped, term{kind: eventsTripped})
	post(e.External, term{kind: eventsExternal})
	post(e.About != 0, term{kind: eventsAbout, number: e.About})
	post(e.Key != "", term{kind: eventsWithKey, text: e.Key})
}

// endRuns ends the runs that e says are over. A pruned store or a bundle may not have them.
func (x *indexer) endRuns(e *Event) error {
	if e.Ends != 0 {
		run, err := x.openRun(e.Ends)
		if err == nil && run != nil && !e.Prev.IsZero() {
			err = checkLink(run, e)
		}
		if err != nil {
			return err
		}
		if err := x.end(e.Ends); err != nil {
			return err
		}
	}
	if e.Pruning != nil {
		return x.end(e.Pruning.Ended...)
	}
	return nil
}

func (x *indexer) end(numbers ...uint64) error {
	for _, number := range numbers {
		run, err := x.openRun(number)
		if err != nil {
			return err
		}
		if run != nil {
			run.Ended = true
		}
	}
	return nil
}

// openRun returns a run to be changed, or nil if it is unknown or over.
func (x *indexer) openRun(number uint64) (*Run, error) {
	change := x.runs[number]
	if change == nil {
		before, err := x.store.run(number)
		if before == nil || err != nil {
			return nil, err
		}
		change = &runChange{before, new(*before)}
		x.runs[number] = change
	}
	if change.after.Ended {
		return nil, nil
	}
	return change.after, nil
}

func (x *indexer) flush() error {
	for _, t := range slices.SortedFunc(maps.Keys(x.postings), term.compare) {
		if err := x.store.post(t, x.postings[t]); err != nil {
			return err
		}
	}
	for _, number := range slices.Sorted(maps.Keys(x.runs)) {
		if err := x.flushRun(x.runs[number]); err != nil {
			return err
		}
	}
	clear(x.postings)
	clear(x.runs)
	return nil
}

func (x *indexer) flushRun(change *runChange) error {
	var old []term
	if change.before != nil {
		old = change.before.changingTerms()
	}
	current, number := change.after.changingTerms(), change.after.Number
	for _, t := range old {
		if !slices.Contains(current, t) {
			if err := x.store.unpost(t, number); err != nil {
				return err
			}
		}
	}
	for _, t := range current {
		if !slices.Contains(old, t) {
			if err := x.store.post(t, []uint64{number}); err != nil {
				return err
			}
		}
	}
	return x.store.putRun(change.before, change.after)
}
