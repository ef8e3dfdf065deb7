package database

import (
	"errors"
	"log"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
)

// While a store has a journal, log.db says so. A log.db that says so and has no journal beside
// it was copied or left without one, and may lack events that were acknowledged.

var inUseKey = []byte("in_use")

func (tx *transaction) isInUse() bool { return tx.bucket(metaBucket).get(inUseKey) != nil }

// MarkInUse notes that the store has a journal. Call it once that is on the disk, and before it has an event.
// An earlier release could not read such an event, so this is also where a store is upgraded.
func (db *DB) MarkInUse() error {
	return db.update(func(tx *transaction) error {
		return errors.Join(tx.putFormat(), tx.bucket(metaBucket).put(inUseKey, []byte{1}))
	})
}

// RetireJournal makes log.db the whole record. It must have all the journal's events.
func (db *DB) RetireJournal(dir string) error {
	err := db.update(func(tx *transaction) error { return tx.bucket(metaBucket).delete(inUseKey) })
	if err != nil {
		return err
	}
	if err := db.settle(); err != nil {
		return err
	}
	return journal.Remove(dir)
}

// AbsorbJournal finishes what the store's last writer left. If the journal is damaged, it writes nothing.
func (db *DB) AbsorbJournal(dir string) error {
	image, err := journal.Read(dir)
	if err != nil || image.IsAbsent() && !db.InUse {
		return err
	}
	head, err := db.Head()
	if err != nil {
		return err
	}
	tail, err := image.After(head.Size)
	if err != nil {
		return err
	}
	if err := db.upgrade(); err != nil {
		return err
	}
	if err := db.CommitRecords(tail); err != nil {
		return err
	}
	if db.InUse && !image.IsWhole() {
		log.Printf("warning: the store %s was in use and has lost its journal, so its last events may be missing", dir)
		if err := db.CommitEvent(&event.Event{Tool: event.JournalLostTool}); err != nil {
			return err
		}
	}
	return db.RetireJournal(dir)
}

// CommitEvent appends an event that names no blob, to a database that has no journal in front of it.
func (db *DB) CommitEvent(e *event.Event) error {
	head, err := db.Head()
	if err != nil {
		return err
	}
	entries, err := event.NewEntries([]*event.Event{e}, head.Size)
	if err != nil {
		return err
	}
	return db.Commit(entries, nil)
}

// CommitRecords moves records into bbolt.
func (db *DB) CommitRecords(records []*journal.Record) error {
	var entries []event.Entry
	var blobs []event.Blob
	seen := map[content.Hash]bool{} // a study's trials often share their first states
	for _, r := range records {
		entries = append(entries, r.Entries...)
		for _, blob := range r.Blobs {
			if !seen[blob.Hash] {
				blobs, seen[blob.Hash] = append(blobs, blob), true
			}
		}
	}
	return db.Commit(entries, CompressBlobs(blobs))
}
