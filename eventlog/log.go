package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Log reads a store or a bundle. It is safe for concurrent use.
type Log struct {
	db   *database
	path string
	// bundle is the signed head of the log that a bundle was cut from.
	bundle *Seal
	// ended lists the runs that a bundle's manifest says were over.
	ended []uint64
	// damage is what Salvage went round.
	damage error
}

// Head is a log's size and Merkle root.
type Head struct {
	Size uint64       `json:"size"`
	Root content.Hash `json:"root"`
}

// holderPatience is how long a reader waits for a writer that holds the store but does not answer yet.
const holderPatience = 10 * time.Second

// scratchOptions are for private copies, which need not survive anything.
var scratchOptions = bolt.Options{NoSync: true, NoGrowSync: true, NoStatistics: true}

// OpenLog opens a store (its directory, or its log.db) or a bundle for reading, and writes nothing
// to it. While a writer holds the store, the log is a copy from that moment. A bundle is verified.
func OpenLog(path string) (*Log, error) {
	return openLog(path, func(l *Log, tail []*record) error {
		if l.damage != nil {
			return l.damage
		}
		return l.addTail(tail)
	})
}

// openLog passes a store to finish with the records that a killed writer left in the journal, and with any damage noted.
func openLog(path string, finish func(l *Log, tail []*record) error) (*Log, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("no store or bundle: %w", err)
	case !info.IsDir() && filepath.Base(path) != databaseName:
		return openBundle(path)
	case !info.IsDir():
		path = filepath.Dir(path)
	}
	for deadline := time.Now().Add(holderPatience); ; time.Sleep(20 * time.Millisecond) {
		l := &Log{path: path}
		tail, err := l.openUnheld()
		if errors.Is(err, bolterrors.ErrTimeout) {
			l.db, err = copyFromHolder(path)
		}
		switch {
		case err == nil:
			l.damage = cmp.Or(l.db.flaw, l.damage)
			if err := finish(l, tail); err != nil {
				return nil, errors.Join(err, l.Close())
			}
			return l, nil
		case errors.Is(err, errNoHolder) && time.Now().Before(deadline):
		case errors.Is(err, errNoHolder):
			return nil, fmt.Errorf("%w; %w", &HeldError{path, readHolder(path)}, err)
		case !IsStore(path):
			return nil, fmt.Errorf("%s is not a store: it has no %s", path, databaseName)
		default:
			return nil, err
		}
	}
}

// IsStore reports whether dir has a log.
func IsStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseName))
	return !errors.Is(err, fs.ErrNotExist)
}

// LastWritten is when the store's files last changed.
func LastWritten(dir string) (last time.Time) {
	for _, name := range append(segmentNames[:], databaseName) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func (l *Log) openUnheld() (tail []*record, err error) {
	if l.db, err = readDatabase(filepath.Join(l.path, databaseName), time.Millisecond); err != nil {
		return nil, err
	}
	head, err := l.Head()
	if err == nil {
		tail, err = readJournal(l.path, head.Size)
	}
	if err != nil && !isDamage(err) {
		return nil, errors.Join(err, l.Close())
	}
	l.damage = err
	return tail, nil
}

// addTail has the log read a private copy with the records added. After a failure it reads what it did before.
func (l *Log) addTail(tail []*record) error {
	if len(tail) == 0 || l.db.flaw != nil {
		return l.db.flaw
	}
	copied, err := inScratchFile(l.db.copyTo, func(path string) (*database, error) { return writeDatabase(path, scratchOptions) })
	if err != nil {
		return err
	}
	return l.switchTo(copied, copied.commitRecords(tail))
}

// switchTo has the log read a private database, unless there was a failure in making it.
func (l *Log) switchTo(db *database, failure error) error {
	if failure == nil {
		l.db, db = db, l.db
	}
	return errors.Join(failure, db.bolt.Close())
}

func copyFromHolder(dir string) (*database, error) {
	db, err := inScratchFile(func(w io.Writer) error { return ask(dir, "", w) },
		func(path string) (*database, error) { return readDatabase(path, 0) })
	if (isDamage(err) || err == nil && db.flaw != nil) && !IsHeld(dir) {
		if err == nil {
			_ = db.bolt.Close()
		}
		return nil, errNoHolder // it died while sending, so the file itself can now be read
	}
	return db, err
}

func createScratch() (*database, error) {
	return inScratchFile(func(io.Writer) error { return nil }, func(path string) (*database, error) { return createDatabase(path, scratchOptions) })
}

// inScratchFile fills a temporary file that vanishes with the process, and opens it as a database.
func inScratchFile(fill func(io.Writer) error, open func(path string) (*database, error)) (*database, error) {
	file, err := os.CreateTemp("", "mujoco-mcp-view-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return nil, err
	}
	return open(file.Name())
}

// Close releases a log that OpenLog returned.
func (l *Log) Close() error { return l.db.bolt.Close() }

// Path is the store's directory or the bundle's file.
func (l *Log) Path() string { return l.path }

// BundleSeal is a bundle's own seal, or nil for a store. Its signature is valid, but says nothing of who the signer is.
func (l *Log) BundleSeal() *Seal { return l.bundle }

// Head returns the log's size and root as recorded. Verify checks them.
func (l *Log) Head() (Head, error) { return l.db.head() }

func (db *database) head() (Head, error) {
	t, err := db.tree()
	if err != nil {
		return Head{}, err
	}
	return Head{t.Size, t.root()}, nil
}

func (db *database) tree() (t *tree, err error) {
	err = db.view(func(tx *transaction) error {
		t, err = tx.tree()
		return err
	})
	return t, err
}
