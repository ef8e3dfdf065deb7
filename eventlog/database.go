package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	databaseName = "log.db"
	// draftName is a database that is being made, to take the store's place.
	draftName = databaseName + ".new"
)

// database is a bbolt file in our layout. bbolt has no checksums and trusts its pages, so both are checked by us.
type database struct {
	bolt *bolt.DB
	// readable is the size of a file that cannot grow.
	readable int64
	// flaw is damage to the file as a whole, after which an answer may be incomplete or out of date.
	flaw error
	// sparse says that an entry may stand for several events, as in a bundle.
	sparse bool

	writing sync.Mutex
	// unsynced is set once a commit has shown in the file without being known to be on the disk.
	unsynced error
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
	db := &database{bolt: file, readable: math.MaxInt64}
	if err == nil {
		err = db.update(func(tx *transaction) error {
			return errors.Join(tx.putTree(&tree{}), tx.putFormat())
		})
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return db, nil
}

// install puts a finished database in place of the store's, so that a crash leaves one or the other.
func (db *database) install(dir string) error {
	path := db.bolt.Path()
	db.bolt.NoSync = false // the commit below then syncs the whole file
	if err := errors.Join(db.settle(), db.bolt.Close()); err != nil {
		return err
	}
	if err := os.Rename(path, filepath.Join(dir, databaseName)); err != nil {
		return err
	}
	return syncDir(dir)
}

// settle makes bbolt's two meta pages agree. It falls back to the older one in silence
// if the newer is damaged, which would otherwise lose the last commit.
func (db *database) settle() error { return db.update(func(*transaction) error { return nil }) }

func syncDir(dir string) error {
	file, err := os.Open(dir)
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

// readDatabase opens an existing database for reading, even one with a flaw. It returns bbolt's
// ErrTimeout if a writer keeps it for longer than patience, which 0 makes endless.
func readDatabase(path string, patience time.Duration) (*database, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 { // bbolt would start afresh
		return nil, damage(0, "%s is empty", databaseName)
	}
	db := &database{}
	var file *os.File
	share := func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag, mode)
		return file, err
	}
	err = contain(func() (err error) {
		db.bolt, err = bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true, Timeout: patience, NoStatistics: true, OpenFile: share})
		return err
	})
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) || errors.Is(err, bolterrors.ErrVersionMismatch) ||
		err != nil && strings.Contains(err.Error(), "file size too small") {
		return nil, damage(0, "%s has no valid header (%v)", databaseName, err)
	}
	if err != nil {
		return nil, err
	}
	if err := db.inspect(file); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	return db, nil
}

// inspect notes the database's flaw, and returns an error if nothing can be read from it.
func (db *database) inspect(file *os.File) error {
	info, err := file.Stat() // again, now that no writer can extend it
	if err != nil {
		return err
	}
	db.readable = info.Size()
	err = db.view(func(tx *transaction) error {
		if db.readable < tx.bolt.Size() {
			db.flaw = damage(0, "%s is cut short: it has %d of its %d bytes", databaseName, db.readable, tx.bolt.Size())
		}
		if err := tx.checkFormat(); err != nil {
			return err
		}
		_, err := tx.tree()
		return err
	})
	if err != nil {
		return cmp.Or(db.flaw, err)
	}
	if db.flaw == nil {
		db.flaw = db.view(func(tx *transaction) error {
			for id := range bucketCount {
				tx.bucket(id)
			}
			tx.survey(file)
			return nil
		})
	}
	return nil
}

// writeDatabase opens an existing database that has no flaw, and no other writer. It waits for readers.
func writeDatabase(path string, options bolt.Options) (*database, error) {
	// bbolt reads the list of free pages as it opens a file for writing, so that is checked first.
	db, err := readDatabase(path, 0)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(db.flaw, db.bolt.Close()); err != nil {
		return nil, err
	}
	file, err := bolt.Open(path, 0o600, &options)
	if err != nil {
		return nil, err
	}
	return &database{bolt: file, readable: math.MaxInt64}, nil
}

// contain returns as an error the Damage with which a page's check panics, or a fault in reading the mapped file.
func contain(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Damage:
			err = cause
		default:
			err = damage(0, "%s has an unreadable page (%v)", databaseName, cause)
		}
	}()
	return work()
}

func isDamage(err error) bool {
	_, is := errors.AsType[*Damage](err)
	return is
}

// view runs read in one transaction. read must be short and must not start another: a long one stalls the writer.
func (db *database) view(read func(*transaction) error) error {
	return contain(func() error { return db.bolt.View(func(tx *bolt.Tx) error { return read(db.begin(tx)) }) })
}

// update commits what write does. After ErrUnknownOutcome it refuses: bbolt would reuse pages that the disk's last commit still needs.
func (db *database) update(write func(*transaction) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if db.unsynced != nil {
		return db.unsynced
	}
	id := -1
	err := contain(func() error {
		return db.bolt.Update(func(tx *bolt.Tx) error {
			id = tx.ID()
			return write(db.begin(tx))
		})
	})
	if err != nil {
		_ = db.bolt.View(func(tx *bolt.Tx) error { // a database that cannot be read cannot be written either
			if tx.ID() == id {
				db.unsynced = fmt.Errorf("%w (%w)", ErrUnknownOutcome, err)
			}
			return nil
		})
	}
	return cmp.Or(db.unsynced, err)
}

// copyTo writes the file as of one moment.
func (db *database) copyTo(w io.Writer) error {
	return db.view(func(tx *transaction) error {
		_, err := tx.bolt.WriteTo(w)
		return err
	})
}
