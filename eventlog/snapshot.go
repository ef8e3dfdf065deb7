package eventlog

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// snapshot holds a reader's log at one moment, while log.db may go on growing. It copies little, because
// nothing in log.db ever changes but the summaries and terms of open runs. So it has those runs, and what was
// still in the journal. Everything else is read from log.db, leaving out what has come since.
type snapshot struct {
	// storedSize is how many events log.db had, and storedOpen the runs that were open in it.
	storedSize uint64
	storedOpen []*Run
	// runsErr is why those runs could not be read. Events and blobs still can be.
	runsErr error

	tree     tree
	entries  []entry // those after storedSize
	blobs    map[content.Hash]*storedBlob
	runs     map[uint64]*Run
	postings map[term][]uint64
	blocks   map[block]content.Hash
}

// takeSnapshot notes the database as it is in one transaction.
func takeSnapshot(tx *transaction) (*snapshot, error) {
	t, err := tx.tree()
	if err != nil {
		return nil, err
	}
	s := &snapshot{storedSize: t.Size, tree: *t}
	s.runsErr = contain(func() (err error) {
		s.storedOpen, err = openRuns(tx)
		return err
	})
	if s.runsErr != nil && !isDamage(s.runsErr) {
		return nil, s.runsErr
	}
	return s.rewound(), nil
}

func openRuns(tx *transaction) (runs []*Run, err error) {
	seek := termSeeker(tx, term{kind: runsOpen})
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

// rewound returns a new snapshot of the same moment. s must have no records from the journal.
func (s *snapshot) rewound() *snapshot {
	fresh := &snapshot{
		storedSize: s.storedSize, storedOpen: s.storedOpen, runsErr: s.runsErr, tree: s.tree,
		blobs: map[content.Hash]*storedBlob{}, runs: map[uint64]*Run{},
		postings: map[term][]uint64{}, blocks: map[block]content.Hash{},
	}
	fresh.tree.Peaks = slices.Clone(s.tree.Peaks)
	for _, run := range s.storedOpen {
		fresh.runs[run.Number] = run
		for _, t := range run.changingTerms() {
			fresh.postings[t] = append(fresh.postings[t], run.Number)
		}
	}
	return fresh
}

// with returns a snapshot that also has the journal's records.
func (s *snapshot) with(records []*record) (*snapshot, error) {
	longer := s.rewound()
	index := newIndexer(longer)
	for _, r := range records {
		for _, blob := range compressBlobs(r.blobs) {
			longer.blobs[blob.hash] = blob
		}
		for _, e := range r.entries {
			if err := index.add(&longer.tree, &e); err != nil {
				return nil, err
			}
			e.event = nil // each reader decodes its own
			longer.entries = append(longer.entries, e)
		}
	}
	return longer, index.flush()
}

// A snapshot is the indexStore of the journal's records.

func (s *snapshot) run(number uint64) (*Run, error) { return s.runs[number], s.runsErr }

func (s *snapshot) putRun(_, after *Run) error {
	s.runs[after.Number] = after
	return nil
}

func (s *snapshot) post(t term, numbers []uint64) error {
	at, _ := slices.BinarySearch(s.postings[t], numbers[0])
	s.postings[t] = slices.Insert(s.postings[t], at, numbers...)
	return nil
}

func (s *snapshot) unpost(t term, number uint64) error {
	s.postings[t] = slices.DeleteFunc(s.postings[t], func(other uint64) bool { return other == number })
	return nil
}

func (s *snapshot) putBlock(b block, root content.Hash) error {
	s.blocks[b] = root
	return nil
}
