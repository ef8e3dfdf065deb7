package database

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/pages"
)

// contain returns as an error what stops work inside a transaction.
func contain(work func() error) error { return asDamage(pages.Contain(work)) }

func asDamage(err error) error {
	if flaw, is := errors.AsType[pages.Flaw](err); is {
		return damage.At(0, "%s %s", FileName, flaw)
	}
	return err
}

// view runs read in a transaction. read must be short and must not start another: a long one stalls this
// process's writer. If another process's writer overtakes it, read stops at its next page and is called
// again. All that it had read by then is sound, so it should keep its progress outside and go on from there.
func (db *DB) view(read func(*transaction) error) error {
	for {
		if err := db.viewOnce(read); !errors.Is(err, pages.ErrOvertaken) {
			return err
		}
	}
}

func (db *DB) viewOnce(read func(*transaction) error) error {
	return contain(func() error {
		if db.file == nil {
			return db.Bolt.View(func(tx *bolt.Tx) error { return read(&transaction{commit: pages.Of(tx)}) })
		}
		commit, err := db.file.Latest()
		if err != nil {
			return err
		}
		return read(&transaction{commit: commit, moment: db.moment})
	})
}

// scan visits every stored entry of a bucket once, in order.
func (db *DB) scan(id bucketID, visit func(tx *transaction, key, value []byte) error) error {
	var last []byte
	return db.view(func(tx *transaction) error {
		for key, value := range tx.cursor(id).From(last) {
			if bytes.Equal(key, last) {
				continue
			}
			if err := visit(tx, key, value); err != nil {
				return err
			}
			last = key
		}
		return nil
	})
}

// update commits what write does. After ErrUnknownOutcome it refuses:
// bbolt would reuse pages that the disk's last commit still needs.
func (db *DB) update(write func(*transaction) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if err := cmp.Or(db.unsynced, db.overwritten); err != nil {
		return err
	}
	id := -1
	err := contain(func() error {
		return db.Bolt.Update(func(tx *bolt.Tx) error {
			id = tx.ID()
			return write(&transaction{commit: pages.Of(tx), writer: tx})
		})
	})
	if err == nil {
		db.lastCommit = uint64(id)
	} else {
		_ = db.Bolt.View(func(tx *bolt.Tx) error { // a database that cannot be read cannot be written either
			if tx.ID() == id {
				db.unsynced = fmt.Errorf("%w (%w)", ErrUnknownOutcome, err)
			}
			return nil
		})
	}
	return cmp.Or(db.unsynced, err)
}

// CheckNotOverwritten returns refusal if the writer's file was overwritten where it lies, as cp does.
// After that, every update returns it too.
func (db *DB) CheckNotOverwritten(refusal error) error {
	if !db.writing.TryLock() {
		return nil // the commit under way checks that it continues what is in the file
	}
	defer db.writing.Unlock()
	if db.unsynced != nil {
		return nil
	}
	id, err := pages.LastCommitID(db.Bolt.Path())
	if errors.As(err, new(pages.Flaw)) || err == nil && id != db.lastCommit {
		db.overwritten = refusal
	}
	return db.overwritten
}
