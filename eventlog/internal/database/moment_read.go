package database

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// A transaction in a reader's process sees the log as of the reader's moment. Any other sees it as it is stored.

func (tx *transaction) tree() (*merkle.Tree, error) {
	if tx.moment != nil {
		return &tx.moment.tree, nil
	}
	return tx.storedTree()
}

// isLater reports whether an event or a run that is stored came after the moment.
// In a database that has not grown, such a number is damage, and is left for Verify to find.
func (tx *transaction) isLater(number uint64) bool {
	if tx.moment == nil || number <= tx.moment.storedSize {
		return false
	}
	stored, err := tx.storedTree()
	return err == nil && stored.Size > tx.moment.storedSize
}

// entryFrom returns the first entry at or after seq, unopened. Its seq is 0 if there is none.
func (tx *transaction) entryFrom(seq uint64) (event.Entry, error) {
	if m := tx.moment; m != nil && seq > m.storedSize {
		if seq > m.tree.Size {
			return event.Entry{}, nil
		}
		return m.entries[seq-m.storedSize-1], nil
	}
	key, value := tx.bucket(eventsBucket).cursor.Seek(numberKey(seq))
	if key == nil {
		return event.Entry{}, nil
	}
	return parseEntry(key, value)
}

// run returns nil for a number that is no run.
func (tx *transaction) run(number uint64) (*event.Run, error) {
	if m := tx.moment; m != nil {
		if run := m.runs[number]; run != nil {
			return new(*run), nil
		}
		if number > m.storedSize || m.runsErr != nil {
			return nil, m.runsErr
		}
	}
	return boltIndex{tx}.Run(number)
}

func (tx *transaction) indexedRun(number uint64) (*event.Run, error) {
	run, err := tx.run(number)
	if run == nil {
		return nil, cmp.Or(err, damage.At(0, "run %d is indexed but missing", number))
	}
	return run, nil
}

// blockRoot returns zero for a block whose root is not stored.
func (tx *transaction) blockRoot(b merkle.Block) (root content.Hash) {
	if m := tx.moment; m != nil && b.Last > m.storedSize {
		return m.blocks[b]
	}
	copy(root[:], tx.bucket(blocksBucket).get(blockKey(b)))
	return root
}

// seeker seeks among a term's numbers.
func (tx *transaction) seeker(t index.Term) index.Seeker {
	stored, m := termSeeker(tx, t), tx.moment
	if m == nil {
		return stored
	}
	stored = index.UpTo(m.storedSize, stored)
	if t.Kind.Changes() {
		stored = index.Without(m.runs, stored)
	}
	return index.EitherSeeker(stored, index.ListSeeker(m.postings[t]))
}

func everyRun(tx *transaction) (index.Seeker, error) {
	stored, m := keySeeker(tx.cursor(runsBucket)), tx.moment
	if m == nil {
		return stored, nil
	}
	return index.EitherSeeker(index.UpTo(m.storedSize, stored), index.ListSeeker(slices.Sorted(maps.Keys(m.runs)))), nil
}

// Head is the size and root of Tree.
func (db *DB) Head() (merkle.Head, error) {
	t, err := db.Tree()
	if err != nil {
		return merkle.Head{}, err
	}
	return t.Head(), nil
}

// Tree returns the Merkle tree as it is recorded, without checking it against the events.
func (db *DB) Tree() (t *merkle.Tree, err error) {
	err = db.view(func(tx *transaction) error {
		t, err = tx.tree()
		return err
	})
	return t, err
}
