// Package database keeps a log in a bbolt file: its events and blobs, and the tree and the index that are derived
// from them. Transactions stay inside this package.
package database

import (
	"cmp"
	"errors"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/pages"
)

const (
	FileName = "log.db"
	// DraftName is a database that is being made, to take the store's place.
	DraftName = FileName + ".new"
)

// writerOptions keep remapping rare, since it waits for this process's readers.
var writerOptions = bolt.Options{
	Timeout: 200 * time.Millisecond, InitialMmapSize: 128 << 20, FreelistType: bolt.FreelistMapType, NoStatistics: true,
}

// fileGrowthBytes is how far the file is extended ahead of its contents.
const fileGrowthBytes = 512 << 10

// ErrLocked says that a reader of the first release, which used bbolt's lock, has the file.
var ErrLocked = bolterrors.ErrTimeout

// DB is a bbolt file in our layout. bbolt has no checksums and trusts its pages, so both are checked by us.
type DB struct {
	// Bolt is set for a database that this process writes.
	Bolt *bolt.DB
	// file and moment are set for one that it only reads, and that another may write.
	file   *pages.File
	moment *moment
	// Flaw is damage to the file as a whole, after which an answer may be incomplete or out of date.
	Flaw error
	// InUse says that a writer had the store when it was read, or had been killed.
	InUse bool
	// Sparse says that an entry may stand for several events, as in a bundle.
	Sparse bool

	writing sync.Mutex
	// unsynced is set once a commit has shown in the file without being known to be on the disk.
	unsynced error
	// lastCommit is bbolt's number for this process's last commit. overwritten is set once the file has shown another.
	lastCommit  uint64
	overwritten error
}

// settle makes bbolt's two meta pages agree. It falls back to the older one in silence
// if the newer is damaged, which would otherwise lose the last commit.
func (db *DB) settle() error { return db.update(func(*transaction) error { return nil }) }

func (db *DB) Close() error {
	if db.file != nil {
		return db.file.Close()
	}
	return db.Bolt.Close()
}

// OpenForReading opens an existing database as it is now, even one with a flaw. It takes no lock.
func OpenForReading(path string) (*DB, error) {
	file, err := pages.Open(path)
	if err != nil {
		return nil, asDamage(err)
	}
	db := &DB{file: file}
	err = db.view(func(tx *transaction) (err error) {
		db.Flaw = asDamage(tx.commit.CheckLength())
		if err := tx.checkFormat(); err != nil {
			return err
		}
		db.InUse = tx.isInUse()
		db.moment, err = takeMoment(tx)
		return err
	})
	if err != nil {
		return nil, errors.Join(cmp.Or(db.Flaw, err), file.Close())
	}
	if db.Flaw == nil {
		db.Flaw = db.survey()
	}
	return db, nil
}

// survey returns the flaw in the structure of a file that is being read, if it has one.
func (db *DB) survey() error {
	err := db.viewOnce(func(tx *transaction) error {
		for id := range bucketCount {
			tx.bucket(id)
		}
		tx.commit.Survey()
		return nil
	})
	if errors.Is(err, pages.ErrOvertaken) {
		return nil // the writer made its own survey before it began
	}
	return err
}

// OpenForWriting opens an existing database that has no flaw, and no other writer.
func OpenForWriting(path string) (*DB, error) {
	// bbolt reads the list of free pages as it opens a file for writing, so that is checked first.
	read, err := OpenForReading(path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(read.Flaw, read.Close()); err != nil {
		return nil, err
	}
	file, err := bolt.Open(path, 0o600, &writerOptions)
	if err != nil {
		return nil, err
	}
	file.AllocSize = fileGrowthBytes
	return &DB{Bolt: file, InUse: read.InUse}, nil
}

// ErrUnknownOutcome is wrapped once a sync has failed. What was being written may or may not be stored.
var ErrUnknownOutcome = errors.New("a sync of the log failed, so its last events may or may not be stored; " +
	"the server must be restarted")
