package eventlog

import (
	"cmp"
	"maps"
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

// The rest of this file reads a transaction's log: through its snapshot if it has one, or else as it is stored.

func (tx *transaction) tree() (*tree, error) {
	if tx.snapshot != nil {
		return &tx.snapshot.tree, nil
	}
	return tx.storedTree()
}

// isLater reports whether an event or a run that is stored came after the snapshot.
// In a database that has not grown, such a number is damage, and is left for Verify to find.
func (tx *transaction) isLater(number uint64) bool {
	if tx.snapshot == nil || number <= tx.snapshot.storedSize {
		return false
	}
	stored, err := tx.storedTree()
	return err == nil && stored.Size > tx.snapshot.storedSize
}

// entryFrom returns the first entry at or after seq, unopened. Its seq is 0 if there is none.
func (tx *transaction) entryFrom(seq uint64) (entry, error) {
	if s := tx.snapshot; s != nil && seq > s.storedSize {
		if seq > s.tree.Size {
			return entry{}, nil
		}
		return s.entries[seq-s.storedSize-1], nil
	}
	key, value := tx.bucket(eventsBucket).cursor.Seek(numberKey(seq))
	if key == nil {
		return entry{}, nil
	}
	return parseEntry(key, value)
}

// run returns nil for a number that is no run.
func (tx *transaction) run(number uint64) (*Run, error) {
	if s := tx.snapshot; s != nil {
		if run := s.runs[number]; run != nil {
			return new(*run), nil
		}
		if number > s.storedSize || s.runsErr != nil {
			return nil, s.runsErr
		}
	}
	return boltIndex{tx}.run(number)
}

func (tx *transaction) indexedRun(number uint64) (*Run, error) {
	run, err := tx.run(number)
	if run == nil {
		return nil, cmp.Or(err, damage(0, "run %d is indexed but missing", number))
	}
	return run, nil
}

// blockRoot returns zero for a block whose root is not stored.
func (tx *transaction) blockRoot(b block) (root content.Hash) {
	if s := tx.snapshot; s != nil && b.last > s.storedSize {
		return s.blocks[b]
	}
	copy(root[:], tx.bucket(blocksBucket).get(b.key()))
	return root
}

// seeker seeks among a term's numbers.
func (tx *transaction) seeker(t term) seeker {
	stored, s := termSeeker(tx, t), tx.snapshot
	if s == nil {
		return stored
	}
	stored = upTo(s.storedSize, stored)
	if t.kind.changes() {
		stored = without(s.runs, stored)
	}
	return eitherSeeker(stored, listSeeker(s.postings[t]))
}

func everyRun(tx *transaction) (seeker, error) {
	stored, s := keySeeker(tx.cursor(runsBucket)), tx.snapshot
	if s == nil {
		return stored, nil
	}
	return eitherSeeker(upTo(s.storedSize, stored), listSeeker(slices.Sorted(maps.Keys(s.runs)))), nil
}
