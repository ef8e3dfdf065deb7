package database

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// moment fixes the log that a reader sees, while another process goes on adding to log.db.
//
// Nothing in log.db ever changes but the summaries and terms of open runs. So a moment copies only those runs, and
// what was still in the journal. Everything else is read from log.db, leaving out what has come since.
type moment struct {
	// storedSize is how many events log.db had, and storedOpen the runs that were open in it.
	storedSize uint64
	storedOpen []*event.Run
	// runsErr is why those runs could not be read. Events and blobs still can be.
	runsErr error

	// The rest is the log with the journal's records added.
	tree     merkle.Tree
	entries  []event.Entry // those after storedSize
	blobs    map[content.Hash]*StoredBlob
	runs     map[uint64]*event.Run
	postings map[index.Term][]uint64
	blocks   map[merkle.Block]content.Hash
}

// takeMoment notes the database as it is in one transaction.
func takeMoment(tx *transaction) (*moment, error) {
	t, err := tx.tree()
	if err != nil {
		return nil, err
	}
	m := &moment{storedSize: t.Size, tree: *t}
	m.runsErr = contain(func() (err error) {
		m.storedOpen, err = openRuns(tx)
		return err
	})
	if m.runsErr != nil && !damage.Is(m.runsErr) {
		return nil, m.runsErr
	}
	return m.rewound(), nil
}

func openRuns(tx *transaction) (runs []*event.Run, err error) {
	seek := termSeeker(tx, index.Term{Kind: index.RunsOpen})
	for number := uint64(0); ; {
		if number, err = seek(number+1, false); number == 0 || err != nil {
			return runs, err
		}
		run, err := tx.indexedRun(number)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
}

// rewound returns a copy that can be added to. m must have no records from the journal.
func (m *moment) rewound() *moment {
	fresh := &moment{
		storedSize: m.storedSize, storedOpen: m.storedOpen, runsErr: m.runsErr, tree: m.tree,
		blobs: map[content.Hash]*StoredBlob{}, runs: map[uint64]*event.Run{},
		postings: map[index.Term][]uint64{}, blocks: map[merkle.Block]content.Hash{},
	}
	fresh.tree.Peaks = slices.Clone(m.tree.Peaks)
	for _, run := range m.storedOpen {
		fresh.runs[run.Number] = run
		for _, t := range index.ChangingTerms(run) {
			fresh.postings[t] = append(fresh.postings[t], run.Number)
		}
	}
	return fresh
}

// with returns a moment that also has the journal's records.
func (m *moment) with(records []*journal.Record) (*moment, error) {
	longer := m.rewound()
	derived := index.NewIndexer(longer)
	for _, r := range records {
		for _, blob := range CompressBlobs(r.Blobs) {
			longer.blobs[blob.Hash] = blob
		}
		for _, e := range r.Entries {
			if err := derived.Add(&longer.tree, &e); err != nil {
				return nil, err
			}
			e.Event = nil // each reader decodes its own
			longer.entries = append(longer.entries, e)
		}
	}
	return longer, derived.Flush()
}

// A moment is the index.Store of the journal's records.

func (m *moment) Run(number uint64) (*event.Run, error) { return m.runs[number], m.runsErr }

func (m *moment) PutRun(_, after *event.Run) error {
	m.runs[after.Number] = after
	return nil
}

func (m *moment) Post(t index.Term, numbers []uint64) error {
	at, _ := slices.BinarySearch(m.postings[t], numbers[0])
	m.postings[t] = slices.Insert(m.postings[t], at, numbers...)
	return nil
}

func (m *moment) Unpost(t index.Term, number uint64) error {
	m.postings[t] = slices.DeleteFunc(m.postings[t], func(other uint64) bool { return other == number })
	return nil
}

func (m *moment) PutBlock(b merkle.Block, root content.Hash) error {
	m.blocks[b] = root
	return nil
}

// AddTail lets a reader see the records that are only in the journal. After a failure it sees what it did before.
func (db *DB) AddTail(tail []*journal.Record) error {
	switch {
	case len(tail) == 0 || db.Flaw != nil:
		return db.Flaw
	case db.moment == nil:
		return db.CommitRecords(tail) // to the private copy that Salvage made
	}
	longer, err := db.moment.with(tail)
	if err == nil {
		db.moment = longer
	}
	return err
}

// IsReader reports whether the file was opened for reading, so that another process may be writing it.
func (db *DB) IsReader() bool { return db.moment != nil }

// StoredSize is how many events log.db had when this reader opened it.
func (db *DB) StoredSize() uint64 { return db.moment.storedSize }
