package eventlog

import (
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
		db, err := openUnheld(path)
		if errors.Is(err, bolterrors.ErrTimeout) {
			db, err = copyFromHolder(path)
		}
		switch {
		case err == nil:
			return &Log{db: db, path: path}, nil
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

// openUnheld reads the file itself, or if a killed writer left events in the journal, a copy with those added.
func openUnheld(dir string) (*database, error) {
	db, err := openDatabase(filepath.Join(dir, databaseName), bolt.Options{ReadOnly: true, Timeout: time.Millisecond, NoStatistics: true})
	if err != nil {
		return nil, err
	}
	head, err := db.head()
	var tail []*record
	if err == nil {
		tail, err = readJournal(dir, head.Size)
	}
	if err == nil && len(tail) == 0 {
		return db, nil
	}
	defer db.bolt.Close()
	if err != nil {
		return nil, err
	}
	copied, err := openCopy(func(w io.Writer) error { return db.view(func(tx *bolt.Tx) error { return tx.Copy(w) }) })
	if err != nil {
		return nil, err
	}
	if err := copied.commitRecords(tail); err != nil {
		return nil, errors.Join(err, copied.bolt.Close())
	}
	return copied, nil
}

func copyFromHolder(dir string) (*database, error) {
	db, err := openCopy(func(w io.Writer) error { return ask(dir, "", w) })
	if _, cut := errors.AsType[*Damage](err); cut && !IsHeld(dir) {
		return nil, errNoHolder // it died while sending, so the file itself can now be read
	}
	return db, err
}

func openCopy(fill func(io.Writer) error) (*database, error) {
	return inScratchFile(func(file *os.File) (*database, error) {
		if err := fill(file); err != nil {
			return nil, err
		}
		return openDatabase(file.Name(), scratchOptions)
	})
}

// inScratchFile opens a database in a temporary file that vanishes with the process.
func inScratchFile(open func(*os.File) (*database, error)) (*database, error) {
	file, err := os.CreateTemp("", "mujoco-mcp-view-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	return open(file)
}

// Close releases a log that OpenLog returned.
func (l *Log) Close() error { return l.db.bolt.Close() }

// Path is the store's directory or the bundle's file.
func (l *Log) Path() string { return l.path }

// BundleSeal is a bundle's own seal, or nil for a store. Its signature is valid, but says nothing of who the signer is.
func (l *Log) BundleSeal() *Seal { return l.bundle }

// Head returns the log's size and root as recorded. Verify checks them.
func (l *Log) Head() (Head, error) { return l.db.head() }

func (db *database) head() (head Head, err error) {
	err = db.view(func(tx *bolt.Tx) error {
		t, err := getTree(tx)
		if err == nil {
			head = Head{t.Size, t.root()}
		}
		return err
	})
	return head, err
}
