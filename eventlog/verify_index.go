package eventlog

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// indexDigest is an indexStore that keeps only a sum of hashes, which does not depend on how
// postings were grouped into commits. Taking the log's own index away from it must leave nothing.
type indexDigest struct {
	seed                maphash.Seed
	index, runs, blocks uint64
	open                map[uint64]*Run
	// largeBlocks are compared one by one, since a store that began in format 1 lacks some.
	largeBlocks map[string]content.Hash
}

func newIndexDigest() *indexDigest {
	return &indexDigest{seed: maphash.MakeSeed(), open: map[uint64]*Run{}, largeBlocks: map[string]content.Hash{}}
}

func (d *indexDigest) sum(prefix []byte, numbers ...uint64) (sum uint64) {
	base := maphash.Bytes(d.seed, prefix)
	for _, number := range numbers {
		sum += maphash.Comparable(d.seed, [2]uint64{base, number})
	}
	return sum
}

func (d *indexDigest) run(number uint64) (*Run, error) { return d.open[number], nil }

func (d *indexDigest) putRun(before, after *Run) error {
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

func (d *indexDigest) post(t term, numbers []uint64) error {
	d.index += d.sum(t.prefix(), numbers...)
	return nil
}

func (d *indexDigest) unpost(t term, number uint64) error {
	d.index -= d.sum(t.prefix(), number)
	return nil
}

func (d *indexDigest) putBlock(b block, root content.Hash) error {
	if b.leaves == blockLeaves {
		d.blocks += d.sum(root[:], b.last)
	} else {
		d.largeBlocks[string(b.key())] = root
	}
	return nil
}

var (
	errWrongBlocks = damage(0, "the roots of the blocks do not match the events")
	errWrongRuns   = damage(0, "the summaries of the runs do not match the events")
	errWrongIndex  = damage(0, "the index does not match the events")
)

// compare takes away what the database's readers see: what is stored, with its snapshot in front.
func (d *indexDigest) compare(db *database) error {
	s := db.snapshot
	if s == nil {
		s = &snapshot{}
	}
	for _, subtract := range []func(*database, *snapshot) error{d.subtractBlocks, d.subtractRuns, d.subtractIndex} {
		if err := subtract(db, s); err != nil {
			return err
		}
	}
	return s.runsErr
}

func (d *indexDigest) subtractBlocks(db *database, s *snapshot) error {
	for b, root := range s.blocks {
		if b.leaves == blockLeaves {
			d.blocks -= d.sum(root[:], b.last)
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

func (d *indexDigest) subtractRuns(db *database, s *snapshot) error {
	for number, run := range s.runs {
		d.runs -= d.sum(content.Pack(run), number)
	}
	err := db.scan(runsBucket, func(tx *transaction, key, value []byte) error {
		if number := keyNumber(key); s.runs[number] == nil && !tx.isLater(number) {
			d.runs -= d.sum(value, number)
		}
		return nil
	})
	if err == nil && d.runs != 0 {
		return errWrongRuns
	}
	return err
}

func (d *indexDigest) subtractIndex(db *database, s *snapshot) error {
	for t, numbers := range s.postings {
		d.index -= d.sum(t.prefix(), numbers...)
	}
	// The snapshot hides the stored terms of open runs, so they have a sum of their own.
	var hidden uint64
	for _, run := range s.storedOpen {
		for _, t := range run.changingTerms() {
			hidden += d.sum(t.prefix(), run.Number)
		}
	}
	err := db.scan(indexBucket, func(tx *transaction, key, value []byte) error {
		numbers, err := parsePostings(key, value)
		if err != nil {
			return err
		}
		prefix := key[:len(key)-8]
		switch numbers = slices.DeleteFunc(numbers, tx.isLater); {
		case len(numbers) == 1 && termKind(key[0]).changes() && s.runs[numbers[0]] != nil:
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
		hasGrown := tx.isLater(s.storedSize + 1) // and so may have changed those terms
		if d.index != 0 || hidden != 0 && !hasGrown {
			return errWrongIndex
		}
		return nil
	})
}
