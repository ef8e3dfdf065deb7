package database

import (
	"cmp"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// boltIndex is the Store of a transaction.
type boltIndex struct{ tx *transaction }

func (b boltIndex) Run(number uint64) (*event.Run, error) {
	stored := b.tx.bucket(runsBucket).get(numberKey(number))
	if stored == nil {
		return nil, nil
	}
	var run event.Run
	if content.Unpack(stored, &run) != nil || run.Number != number {
		return nil, damage.At(0, "the summary of run %d is changed", number)
	}
	return &run, nil
}

func (b boltIndex) PutRun(_, after *event.Run) error {
	return b.tx.bucket(runsBucket).put(numberKey(after.Number), content.Pack(after))
}

func (b boltIndex) PutBlock(of merkle.Block, root content.Hash) error {
	return b.tx.bucket(blocksBucket).put(blockKey(of), root[:])
}

func (b boltIndex) Post(t index.Term, numbers []uint64) error {
	return b.tx.bucket(indexBucket).put(index.FormatPostings(t, numbers))
}

func (b boltIndex) Unpost(t index.Term, number uint64) error {
	return b.tx.bucket(indexBucket).delete(t.Key(number))
}

// ScanDerived checks the pages and checksums of the runs and the index.
func (db *DB) ScanDerived() error {
	pass := func(*transaction, []byte, []byte) error { return nil }
	return cmp.Or(db.moment.runsErr, db.scan(runsBucket, pass), db.scan(indexBucket, pass))
}

// EndRuns marks runs as over, which a bundle's manifest says of them and its events may not.
func (db *DB) EndRuns(numbers []uint64) error {
	return db.update(func(tx *transaction) error {
		derived := index.NewIndexer(boltIndex{tx})
		return errors.Join(derived.End(numbers...), derived.Flush())
	})
}
