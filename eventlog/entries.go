package eventlog

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// entry is one value of the events bucket: an event with its leaf hash, or a hash alone. A hash
// alone stands for all the events since the entry before: one pruned event, or in a bundle, a subtree.
type entry struct {
	seq    uint64
	hash   content.Hash
	stored []byte
	event  *Event
}

// parseEntry splits a key and a value. The entry's bytes belong to the transaction.
func parseEntry(key, value []byte) (entry, error) {
	e := entry{seq: keyNumber(key)}
	if len(value) < len(e.hash) {
		return e, damage(e.seq, "its record is cut short")
	}
	e.hash, e.stored = content.Hash(value), value[len(e.hash):]
	return e, nil
}

// open checks and decodes the entry's event, if it has one.
func (e *entry) open() error {
	if len(e.stored) == 0 {
		return nil
	}
	event, err := unpackEvent(e.stored)
	unknown, newer := errors.AsType[*content.UnknownFieldError](err)
	switch {
	case event.Hash != e.hash:
		return damage(e.seq, "its bytes do not match its hash")
	case newer:
		return fmt.Errorf("event %d has the field %.80s, which this release does not know; %w",
			e.seq, unknown.Quoted, ErrUpgrade)
	case err != nil:
		return damage(e.seq, "it cannot be decoded: %v", err)
	case event.Seq != e.seq:
		return damage(e.seq, "event %d is stored in its place", event.Seq)
	}
	e.event = event
	return nil
}

// scanEntries passes every entry to visit, in order and in batches, outside any transaction.
// The entries before an unreadable one are still visited.
func (db *database) scanEntries(visit func([]entry) error) error {
	const batchEntries, batchBytes = 2048, 1 << 20
	for last, more := uint64(0), true; more; {
		batch, arena := make([]entry, 0, batchEntries), make([]byte, 0, batchBytes)
		readErr := db.view(func(tx *transaction) error {
			cursor := tx.cursor(eventsBucket)
			key, value := cursor.Seek(numberKey(last + min(last, 1)))
			for ; key != nil && !tx.isLater(keyNumber(key)); key, value = cursor.Next() {
				if len(batch) == batchEntries || len(arena) > batchBytes-maxInlineBytes {
					return nil
				}
				e, err := parseEntry(key, value)
				if err != nil {
					return err
				}
				arena = append(arena, e.stored...)
				e.stored = arena[len(arena)-len(e.stored):]
				batch, last = append(batch, e), e.seq
			}
			more = false
			return nil
		})
		if err := visit(batch); err != nil {
			return err
		}
		if readErr != nil {
			return atEvent(last+1, readErr)
		}
	}
	if db.snapshot == nil {
		return nil
	}
	return visit(slices.Clone(db.snapshot.entries))
}

// commit adds entries and blobs, with their indexes, in one transaction. Entries that are already there are skipped.
func (db *database) commit(entries []entry, blobs []*storedBlob) error {
	return db.update(func(tx *transaction) error {
		t, err := tx.tree()
		if err != nil {
			return err
		}
		if err := putBlobs(tx, blobs); err != nil {
			return err
		}
		events, index := tx.bucket(eventsBucket), newIndexer(boltIndex{tx})
		for _, e := range entries {
			if e.seq <= t.Size {
				continue
			}
			if err := index.add(t, &e); err != nil {
				return err
			}
			record := slices.Concat(numberKey(e.seq), e.hash[:], e.stored)
			if err := events.put(record[:8], record[8:]); err != nil {
				return err
			}
		}
		if err := index.flush(); err != nil {
			return err
		}
		return tx.putTree(t)
	})
}

// scanOpened is scanEntries with the events checked and decoded on every core.
// The entries before a bad one are still visited.
func (db *database) scanOpened(ctx context.Context, visit func([]entry) error) error {
	type opened struct {
		batch []entry
		err   error
	}
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan chan opened, runtime.GOMAXPROCS(0))
	var scanErr error
	group.Go(func() error {
		defer close(queue)
		scanErr = db.scanEntries(func(batch []entry) error {
			result := make(chan opened, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			go func() {
				for i := range batch {
					if err := batch[i].open(); err != nil {
						result <- opened{batch[:i], err}
						return
					}
				}
				result <- opened{batch, nil}
			}()
			return nil
		})
		return nil
	})
	group.Go(func() error {
		for result := range queue {
			next := <-result
			if err := visit(next.batch); err != nil {
				return err
			}
			if next.err != nil {
				return next.err
			}
		}
		return scanErr
	})
	return group.Wait()
}
