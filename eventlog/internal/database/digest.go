package database

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// IndexDigest is an Store that keeps only a sum of hashes, which does not depend on how
// postings were grouped into commits. Taking the log's own index away from it must leave nothing.
type IndexDigest struct {
	seed                maphash.Seed
	index, runs, blocks uint64
	open                map[uint64]*event.Run
	// largeBlocks are compared one by one, since a store that began in format 1 lacks some.
	largeBlocks map[string]content.Hash
}

func NewIndexDigest() *IndexDigest {
	return &IndexDigest{seed: maphash.MakeSeed(), open: map[uint64]*event.Run{}, largeBlocks: map[string]content.Hash{}}
}

func (d *IndexDigest) sum(prefix []byte, numbers ...uint64) (sum uint64) {
	base := maphash.Bytes(d.seed, prefix)
	for _, number := range numbers {
		sum += maphash.Comparable(d.seed, [2]uint64{base, number})
	}
	return sum
}

func (d *IndexDigest) Run(number uint64) (*event.Run, error) { return d.open[number], nil }

func (d *IndexDigest) PutRun(before, after *event.Run) error {
	if before != nil {
		d.runs -= d.sum(content.Pack(before), before.Number)
	}
	d.runs += d.sum(content.Pack(after), after.Number)
	d.open[after.Number] = after
	if after.Ended {
		delete(d.open, after.Number)
	}
	return nil
}

func (d *IndexDigest) Post(t index.Term, numbers []uint64) error {
	d.index += d.sum(t.Prefix(), numbers...)
	return nil
}

func (d *IndexDigest) Unpost(t index.Term, number uint64) error {
	d.index -= d.sum(t.Prefix(), number)
	return nil
}

func (d *IndexDigest) PutBlock(b merkle.Block, root content.Hash) error {
	if b.Leaves == merkle.BlockLeaves {
		d.blocks += d.sum(root[:], b.Last)
	} else {
		d.largeBlocks[string(blockKey(b))] = root
	}
	return nil
}

var (
	errWrongBlocks = damage.At(0, "the roots of the blocks do not match the events")
	ErrWrongRuns   = damage.At(0, "the summaries of the runs do not match the events")
	errWrongIndex  = damage.At(0, "the index does not match the events")
)

// Compare takes away what the database's readers see: what is stored, with its moment in front.
func (d *IndexDigest) Compare(db *DB) error {
	m := db.moment
	if m == nil {
		m = &moment{}
	}
	for _, subtract := range []func(*DB, *moment) error{d.subtractBlocks, d.subtractRuns, d.subtractIndex} {
		if err := subtract(db, m); err != nil {
			return err
		}
	}
	return m.runsErr
}

func (d *IndexDigest) subtractBlocks(db *DB, m *moment) error {
	for b, root := range m.blocks {
		if b.Leaves == merkle.BlockLeaves {
			d.blocks -= d.sum(root[:], b.Last)
		}
	}
	err := db.scan(blocksBucket, func(tx *transaction, key, value []byte) error {
		derived, isLarge := d.largeBlocks[string(key)]
		switch {
		case len(key) >= 8 && tx.isLater(binary.BigEndian.Uint64(key)):
		case len(key) == 8:
			d.blocks -= d.sum(value, keyNumber(key))
		case !isLarge || string(value) != string(derived[:]):
			return errWrongBlocks
		}
		return nil
	})
	if err == nil && d.blocks != 0 {
		return errWrongBlocks
	}
	return err
}

func (d *IndexDigest) subtractRuns(db *DB, m *moment) error {
	for number, run := range m.runs {
		d.runs -= d.sum(content.Pack(run), number)
	}
	err := db.scan(runsBucket, func(tx *transaction, key, value []byte) error {
		if number := keyNumber(key); m.runs[number] == nil && !tx.isLater(number) {
			d.runs -= d.sum(value, number)
		}
		return nil
	})
	if err == nil && d.runs != 0 {
		return ErrWrongRuns
	}
	return err
}

func (d *IndexDigest) subtractIndex(db *DB, m *moment) error {
	for t, numbers := range m.postings {
		d.index -= d.sum(t.Prefix(), numbers...)
	}
	// The moment hides the stored terms of open runs, so they have a sum of their own.
	var hidden uint64
	for _, run := range m.storedOpen {
		for _, t := range index.ChangingTerms(run) {
			hidden += d.sum(t.Prefix(), run.Number)
		}
	}
	err := db.scan(indexBucket, func(tx *transaction, key, value []byte) error {
		numbers, err := index.ParsePostings(key, value)
		if err != nil {
			return err
		}
		prefix := key[:len(key)-8]
		switch numbers = slices.DeleteFunc(numbers, tx.isLater); {
		case len(numbers) == 1 && index.TermKind(key[0]).Changes() && m.runs[numbers[0]] != nil:
			hidden -= d.sum(prefix, numbers...)
		default:
			d.index -= d.sum(prefix, numbers...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return db.view(func(tx *transaction) error {
		hasGrown := tx.isLater(m.storedSize + 1) // and so may have changed those terms
		if d.index != 0 || hidden != 0 && !hasGrown {
			return errWrongIndex
		}
		return nil
	})
}
