package eventlog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file reads a transaction's log: through its snapshot if it has one, or else as it is stored.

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
