package eventlog

import (
	"bytes"
	"encoding/binary"
	"slices"

	bolt "go.etcd.io/bbolt"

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
	if len(key) != 8 {
		return entry{}, damage(0, "an event's key has %d bytes", len(key))
	}
	e := entry{seq: binary.BigEndian.Uint64(key)}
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
	switch {
	case event.Hash != e.hash:
		return damage(e.seq, "its bytes do not match its hash")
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
	for from, more := []byte(nil), true; more; {
		batch, arena := make([]entry, 0, batchEntries), make([]byte, 0, batchBytes)
		readErr := db.view(func(tx *bolt.Tx) error {
			cursor := tx.Bucket(eventsBucket).Cursor()
			key, value := cursor.Seek(from)
			for ; key != nil && len(batch) < batchEntries && len(arena) < batchBytes-maxInlineBytes; key, value = cursor.Next() {
				e, err := parseEntry(key, value)
				if err != nil {
					return err
				}
				if len(e.stored) > maxFrameBytes {
					return damage(e.seq, "its record has an impossible length")
				}
				arena = append(arena, e.stored...)
				e.stored = arena[len(arena)-len(e.stored):]
				batch = append(batch, e)
			}
			if more = key != nil; more && bytes.Compare(key, from) <= 0 {
				return damage(0, "the events are out of order")
			}
			from = slices.Clone(key)
			return nil
		})
		if err := visit(batch); err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
	return nil
}

// commit adds entries and blobs, with their indexes, in one transaction. Entries that are already there are skipped.
func (db *database) commit(entries []entry, blobs []*storedBlob) error {
	return db.update(func(tx *bolt.Tx) error {
		t, err := getTree(tx)
		if err != nil {
			return err
		}
		for _, blob := range blobs {
			if err := putBlob(tx, blob); err != nil {
				return err
			}
		}
		events, index := appendOnly(tx, eventsBucket), newIndexer(boltIndex{tx})
		for _, e := range entries {
			if e.seq <= t.Size {
				continue
			}
			if err := index.add(t, &e); err != nil {
				return err
			}
			record := slices.Concat(numberKey(e.seq), e.hash[:], e.stored)
			if err := events.Put(record[:8], record[8:]); err != nil {
				return err
			}
		}
		if err := index.flush(); err != nil {
			return err
		}
		return putTree(tx, t)
	})
}
