package index

import (
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// Indexer derives the tree, the runs and the index from entries, and checks their links on the way.
// Writing and verifying share it, and differ only in the Store.
type Indexer struct {
	store    Store
	postings map[Term]*posting
	runs     map[uint64]*runChange
	// latest has the last posting of each kind, which the next event usually continues.
	latest [1 << 7]*posting
}

type posting struct {
	term    Term
	numbers []uint64
}

type runChange struct{ before, after *event.Run }

// Store receives what an indexer derives.
type Store interface {
	// Run returns a run as last put, or nil. It may forget those that have ended.
	Run(number uint64) (*event.Run, error)
	PutRun(before, after *event.Run) error
	// Post lists ascending numbers under a term. unpost takes back one that was posted alone.
	Post(t Term, numbers []uint64) error
	Unpost(t Term, number uint64) error
	PutBlock(b merkle.Block, root content.Hash) error
}

func NewIndexer(store Store) *Indexer {
	return &Indexer{store: store, postings: map[Term]*posting{}, runs: map[uint64]*runChange{}}
}

// Add extends t by an entry that has been opened.
func (x *Indexer) Add(t *merkle.Tree, next *event.Entry) error {
	leaves := next.Seq - t.Size
	if next.Seq <= t.Size || !t.Fits(leaves) || next.Event != nil && leaves != 1 {
		return damage.At(t.Size+1, "it is missing")
	}
	for b, root := range t.Add(next.Hash, leaves) {
		if err := x.store.PutBlock(b, root); err != nil {
			return err
		}
	}
	e := next.Event
	if e == nil {
		return nil
	}
	x.postEvent(e)
	if err := x.endRuns(e); err != nil {
		return err
	}
	if e.Start != nil {
		if e.Run != e.Seq || len(e.Checkpoints) != 1 || e.Checkpoints[0].Midway || e.Build.IsZero() {
			return damage.At(e.Seq, "it starts a run without its number, start state or engine")
		}
		run := event.NewRun(e)
		x.runs[e.Run] = &runChange{after: run}
		for _, t := range fixedTerms(run) {
			x.post(t, run.Number)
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
		return damage.At(e.Seq, "it belongs to run %d, which is missing, over or another session's", e.Run)
	}
	if err := run.CheckLink(e); err != nil {
		return err
	}
	run.Add(e)
	return nil
}

func (x *Indexer) post(t Term, number uint64) {
	p := x.latest[t.Kind]
	if p == nil || p.term != t {
		if p = x.postings[t]; p == nil {
			p = &posting{term: t}
			x.postings[t] = p
		}
		x.latest[t.Kind] = p
	}
	p.numbers = append(p.numbers, number)
}

func (x *Indexer) postEvent(e *event.Event) {
	post := func(applies bool, t Term) {
		if applies {
			x.post(t, e.Seq)
		}
	}
	post(true, Term{Kind: EventsOfTool, Text: e.Tool})
	post(e.Session != "", Term{Kind: EventsOfSession, Text: e.Session})
	post(e.Run != 0, Term{Kind: EventsOfRun, Number: e.Run})
	post(len(e.Checkpoints) > 0 || e.HasCheckpointOnTape(), Term{Kind: EventsWithCheckpoint, Number: e.Run})
	post(e.IsError, Term{Kind: EventsFailed})
	post(e.Guard != nil && e.Guard.Tripped, Term{Kind: EventsTripped})
	post(e.External, Term{Kind: EventsExternal})
	post(e.About != 0, Term{Kind: EventsAbout, Number: e.About})
	post(e.Key != "", Term{Kind: EventsWithKey, Text: e.Key})
}

// endRuns ends the runs that e says are over. A pruned store or a bundle may not have them.
func (x *Indexer) endRuns(e *event.Event) error {
	if e.Ends != 0 {
		run, err := x.openRun(e.Ends)
		if err == nil && run != nil && !e.Prev.IsZero() {
			err = run.CheckLink(e)
		}
		if err != nil {
			return err
		}
		if err := x.End(e.Ends); err != nil {
			return err
		}
	}
	if e.Pruning != nil {
		return x.End(e.Pruning.Ended...)
	}
	return nil
}

// End marks runs as over. It passes over those that are unknown.
func (x *Indexer) End(numbers ...uint64) error {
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
func (x *Indexer) openRun(number uint64) (*event.Run, error) {
	change := x.runs[number]
	if change == nil {
		before, err := x.store.Run(number)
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

// Flush passes to the store what has been derived since the last flush.
func (x *Indexer) Flush() error {
	for _, t := range slices.SortedFunc(maps.Keys(x.postings), Term.compare) {
		if err := x.store.Post(t, x.postings[t].numbers); err != nil {
			return err
		}
	}
	for _, number := range slices.Sorted(maps.Keys(x.runs)) {
		if err := x.flushRun(x.runs[number]); err != nil {
			return err
		}
	}
	clear(x.postings)
	clear(x.latest[:])
	clear(x.runs)
	return nil
}

func (x *Indexer) flushRun(change *runChange) error {
	var old []Term
	if change.before != nil {
		old = ChangingTerms(change.before)
	}
	current, number := ChangingTerms(change.after), change.after.Number
	for _, t := range old {
		if !slices.Contains(current, t) {
			if err := x.store.Unpost(t, number); err != nil {
				return err
			}
		}
	}
	for _, t := range current {
		if !slices.Contains(old, t) {
			if err := x.store.Post(t, []uint64{number}); err != nil {
				return err
			}
		}
	}
	return x.store.PutRun(change.before, change.after)
}
