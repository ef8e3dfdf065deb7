package eventlog

import (
	"errors"
	"log"
)

// While a store has a journal, log.db says so. A log.db that says so and has no journal beside
// it was copied or left without one, and may lack events that were acknowledged.

var inUseKey = []byte("in_use")

// JournalLostTool is the name of the event with which a writer records that it went on without the journal.
const JournalLostTool = "journal_lost"

// recordsLostJournal is false for a client's call of that name, which is refused.
func (e *Event) recordsLostJournal() bool { return e.Tool == JournalLostTool && !e.IsError }

var errJournalLost = damage(0, "the store was in use and its journal is gone, so acknowledged events may be missing "+
	"from its end; put journal.0 and journal.1 back, or start a server on it, which records the loss and goes on "+
	"(to copy a store that is in use, use mujoco-mcp backup)")

func (tx *transaction) isInUse() bool { return tx.bucket(metaBucket).get(inUseKey) != nil }

// markInUse is done once the journal is on the disk, and before it has an event. An earlier
// release could not read such an event, so this is also where a store is upgraded.
func (db *database) markInUse() error {
	return db.update(func(tx *transaction) error {
		return errors.Join(tx.putFormat(), tx.bucket(metaBucket).put(inUseKey, []byte{1}))
	})
}

// retireJournal makes log.db the whole record. It must have all the journal's events.
func (db *database) retireJournal(dir string) error {
	err := db.update(func(tx *transaction) error { return tx.bucket(metaBucket).delete(inUseKey) })
	if err != nil {
		return err
	}
	if err := db.settle(); err != nil {
		return err
	}
	return removeJournal(dir)
}

// absorbJournal finishes what the store's last writer left. If the journal is damaged, it writes nothing.
func (db *database) absorbJournal(dir string) error {
	journal, err := readJournal(dir)
	if err != nil || journal.isAbsent() && !db.inUse {
		return err
	}
	head, err := db.head()
	if err != nil {
		return err
	}
	tail, err := journal.after(head.Size)
	if err != nil {
		return err
	}
	if err := db.upgrade(); err != nil {
		return err
	}
	if err := db.commitRecords(tail); err != nil {
		return err
	}
	if db.inUse && !journal.isWhole() {
		log.Printf("warning: the store %s was in use and has lost its journal, so its last events may be missing", dir)
		if err := db.commitEvent(&Event{Tool: JournalLostTool}); err != nil {
			return err
		}
	}
	return db.retireJournal(dir)
}

// commitEvent appends an event that names no blob, to a database that has no journal in front of it.
func (db *database) commitEvent(e *Event) error {
	head, err := db.head()
	if err != nil {
		return err
	}
	r := &record{entries: make([]entry, 1)}
	if err := r.number([]*Event{e}, head.Size); err != nil {
		return err
	}
	return db.commit(r.entries, nil)
}
