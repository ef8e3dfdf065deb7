package eventlog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/pages"
)

const (
	databaseName = "log.db"
	// draftName is a database that is being made, to take the store's place.
	draftName = databaseName + ".new"
)

// database is a bbolt file in our layout. bbolt has no checksums and trusts its pages, so both are checked by us.
type database struct {
	// bolt is set for a database that this process writes.
	bolt *bolt.DB
	// file and snapshot are set for one that it only reads, and that another may write.
	file     *pages.File
	snapshot *snapshot
	// flaw is damage to the file as a whole, after which an answer may be incomplete or out of date.
	flaw error
	// inUse says that a writer had the store when it was read, or had been killed.
	inUse bool
	// sparse says that an entry may stand for several events, as in a bundle.
	sparse bool

	writing sync.Mutex
	// unsynced is set once a commit has shown in the file without being known to be on the disk.
	unsynced error
	// lastCommit is bbolt's number for this process's last commit. overwritten is set once the file has shown another.
	lastCommit  uint64
	overwritten error
}

// createDatabase makes an empty database at path, which must be absent or empty.
func createDatabase(path string, options bolt.Options) (*database, error) {
	file, err := bolt.Open(path, 0o600, &options)
	if err != nil {
		return nil, err
	}
	err = file.Update(func(tx *bolt.Tx) error {
		for _, bucket := range layout {
			if _, err := tx.CreateBucket([]byte(bucket.name)); err != nil {
				return err
			}
		}
		return nil
	})
	db := &database{bolt: file}
	if err == nil {
		err = db.update(func(tx *transaction) error { return errors.Join(tx.putTree(&tree{}), tx.putFormat()) })
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return db, nil
}

// createScratch makes a private database in a file that has no name, and so vanishes with the process.
func createScratch() (*database, error) {
	if err := os.MkdirAll(os.TempDir(), 0o700); err != nil { // a cleaner may have removed it
		return nil, err
	}
	file, err := os.CreateTemp("", "mujoco-mcp-view-")
	if err != nil {
		return nil, err
	}
	if err := removeIfThere(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return createDatabase(file.Name(), bolt.Options{
		NoSync: true, NoGrowSync: true, NoStatistics: true,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
}

// install puts a finished database in place of the store's, so that a crash leaves one or the other.
func (db *database) install(dir string) error {
	path := db.bolt.Path()
	db.bolt.NoSync = false // the commit below then syncs the whole file
	if err := errors.Join(db.settle(), db.close()); err != nil {
		return err
	}
	if err := os.Rename(path, filepath.Join(dir, databaseName)); err != nil {
		return err
	}
	return syncPath(dir)
}

// settle makes bbolt's two meta pages agree. It falls back to the older one in silence
// if the newer is damaged, which would otherwise lose the last commit.
func (db *database) settle() error { return db.update(func(*transaction) error { return nil }) }

func (db *database) close() error {
	if db.file != nil {
		return db.file.Close()
	}
	return db.bolt.Close()
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readDatabase opens an existing database as it is now, even one with a flaw. It takes no lock.
func readDatabase(path string) (*database, error) {
	file, err := pages.Open(path)
	if err != nil {
		return nil, asDamage(err)
	}
	db := &database{file: file}
	err = db.view(func(tx *transaction) (err error) {
		db.flaw = asDamage(tx.commit.CheckLength())
		if err := tx.checkFormat(); err != nil {
			return err
		}
		db.inUse = tx.isInUse()
		db.snapshot, err = takeSnapshot(tx)
		return err
	})
	if err != nil {
		return nil, errors.Join(cmp.Or(db.flaw, err), file.Close())
	}
	if db.flaw == nil {
		db.flaw = db.survey()
	}
	return db, nil
}

// survey returns the flaw in the structure of a file that is being read, if it has one.
func (db *database) survey() error {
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

// writeDatabase opens an existing database that has no flaw, and no other writer.
func writeDatabase(path string, options bolt.Options) (*database, error) {
	// bbolt reads the list of free pages as it opens a file for writing, so that is checked first.
	read, err := readDatabase(path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(read.flaw, read.close()); err != nil {
		return nil, err
	}
	file, err := bolt.Open(path, 0o600, &options)
	if err != nil {
		return nil, err
	}
	return &database{bolt: file, inUse: read.inUse}, nil
}

// contain returns as an error what stops work inside a transaction.
func contain(work func() error) error { return asDamage(pages.Contain(work)) }

func asDamage(err error) error {
	if flaw, is := errors.AsType[pages.Flaw](err); is {
		return damage(0, "%s %s", databaseName, flaw)
	}
	return err
}

// view runs read in a transaction. read must be short and must not start another: a long one stalls this
// process's writer. If another process's writer overtakes it, read stops at its next page and is called
// again. All that it had read by then is sound, so it should keep its progress outside and go on from there.
func (db *database) view(read func(*transaction) error) error {
	for {
		if err := db.viewOnce(read); !errors.Is(err, pages.ErrOvertaken) {
			return err
		}
	}
}

func (db *database) viewOnce(read func(*transaction) error) error {
	return contain(func() error {
		if db.file == nil {
			return db.bolt.View(func(tx *bolt.Tx) error { return read(&transaction{commit: pages.Of(tx)}) })
		}
		commit, err := db.file.Latest()
		if err != nil {
			return err
		}
		return read(&transaction{commit: commit, snapshot: db.snapshot})
	})
}

// scan visits every stored entry of a bucket once, in order.
func (db *database) scan(id bucketID, visit func(tx *transaction, key, value []byte) error) error {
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
func (db *database) update(write func(*transaction) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if err := cmp.Or(db.unsynced, db.overwritten); err != nil {
		return err
	}
	id := -1
	err := contain(func() error {
		return db.bolt.Update(func(tx *bolt.Tx) error {
			id = tx.ID()
			return write(&transaction{commit: pages.Of(tx), writer: tx})
		})
	})
	if err == nil {
		db.lastCommit = uint64(id)
	} else {
		_ = db.bolt.View(func(tx *bolt.Tx) error { // a database that cannot be read cannot be written either
			if tx.ID() == id {
				db.unsynced = fmt.Errorf("%w (%w)", ErrUnknownOutcome, err)
			}
			return nil
		})
	}
	return cmp.Or(db.unsynced, err)
}
