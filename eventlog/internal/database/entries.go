package database

import (
	"bytes"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
)

// parseEntry splits a key and a value. The entry's bytes belong to the transaction.
func parseEntry(key, value []byte) (event.Entry, error) {
	e := event.Entry{Seq: keyNumber(key)}
	if len(value) < len(e.Hash) {
		return e, damage.At(e.Seq, "its record is cut short")
	}
	e.Hash, e.Stored = content.Hash(value), value[len(e.Hash):]
	return e, nil
}

// scanEntries passes every entry to visit, in order and in groups, outside any transaction.
// The entries before an unreadable one are still visited.
func (db *DB) scanEntries(groupBytes int, visit func([]event.Entry) error) error {
	const usualEntryBytes = 512
	groupEntries := groupBytes / usualEntryBytes
	for last, more := uint64(0), true; more; {
		group, heldBytes := make([]event.Entry, 0, groupEntries), 0
		readErr := db.view(func(tx *transaction) error {
			cursor := tx.cursor(eventsBucket)
			cursor.ReadAhead()
			key, value := cursor.Seek(numberKey(last + min(last, 1)))
			for ; key != nil && !tx.isLater(keyNumber(key)); key, value = cursor.Next() {
				if len(group) == groupEntries || heldBytes > groupBytes {
					return nil
				}
				e, err := parseEntry(key, value)
				if err != nil {
					return err
				}
				if db.file == nil { // its pages are mapped, and last only as long as the transaction
					e.Stored = bytes.Clone(e.Stored)
				}
				group, heldBytes, last = append(group, e), heldBytes+len(e.Stored), e.Seq
			}
			more = false
			return nil
		})
		if err := visit(group); err != nil {
			return err
		}
		if readErr != nil {
			return damage.Locate(last+1, readErr)
		}
	}
	if db.moment == nil {
		return nil
	}
	return visit(slices.Clone(db.moment.entries))
}

// Commit adds entries and blobs, with their indexes, in one transaction. Entries that are already there are skipped.
func (db *DB) Commit(entries []event.Entry, blobs []*StoredBlob) error {
	return db.update(func(tx *transaction) error {
		tx.commit.Unload()
		t, err := tx.tree()
		if err != nil {
			return err
		}
		if err := putBlobs(tx, blobs); err != nil {
			return err
		}
		events, derived := tx.bucket(eventsBucket), index.NewIndexer(boltIndex{tx})
		for _, e := range entries {
			if e.Seq <= t.Size {
				continue
			}
			if err := derived.Add(t, &e); err != nil {
				return err
			}
			record := slices.Concat(numberKey(e.Seq), e.Hash[:], e.Stored)
			if err := events.put(record[:8], record[8:]); err != nil {
				return err
			}
		}
		if err := derived.Flush(); err != nil {
			return err
		}
		return tx.putTree(t)
	})
}

// ScanOpened is scanEntries with the events checked and decoded on every core.
// The entries before a bad one are still visited.
func (db *DB) ScanOpened(ctx context.Context, groupBytes int, visit func([]event.Entry) error) error {
	type opened struct {
		group []event.Entry
		err   error
	}
	workers, ctx := errgroup.WithContext(ctx)
	queue := make(chan chan opened, runtime.GOMAXPROCS(0))
	var scanErr error
	workers.Go(func() error {
		defer close(queue)
		scanErr = db.scanEntries(groupBytes, func(group []event.Entry) error {
			result := make(chan opened, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			go func() {
				for i := range group {
					if err := group[i].OpenInPlace(); err != nil {
						result <- opened{group[:i], err}
						return
					}
				}
				result <- opened{group, nil}
			}()
			return nil
		})
		return nil
	})
	workers.Go(func() error {
		for result := range queue {
			next := <-result
			if err := visit(next.group); err != nil {
				return err
			}
			if next.err != nil {
				return next.err
			}
		}
		return scanErr
	})
	return workers.Wait()
}
