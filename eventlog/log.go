package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"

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
	// tallies are those of a bundle's manifest, by batch.
	tallies map[uint64]*Tally
	// damage is what Salvage went round.
	damage error
	// journalLost says that the store was in use, and lacks a file of its journal.
	journalLost bool
}

// Head is a log's size and Merkle root.
type Head struct {
	Size uint64       `json:"size"`
	Root content.Hash `json:"root"`
}

// OpenLog opens a store (its directory, or its log.db) or a bundle for reading, and writes nothing
// to it. It takes no lock, and sees a store as of this moment, whatever a writer does later. A bundle is verified.
func OpenLog(path string) (*Log, error) {
	return openLog(path, func(l *Log, tail []*record) error {
		if l.damage != nil {
			return l.damage
		}
		return l.addTail(tail)
	})
}

// openLog passes a store to finish with the records that are only in its journal, and with any damage noted.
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
	if !IsStore(path) {
		return nil, fmt.Errorf("%s is not a store: it has no %s", path, databaseName)
	}
	l, tail, err := readStore(path)
	for errors.Is(err, errJournalMoved) {
		l, tail, err = readStore(path)
	}
	if err != nil {
		return nil, err
	}
	if err := finish(l, tail); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

var errJournalMoved = errors.New("the journal changed while it was read")

// readStore reads the journal before log.db. A writer overwrites a record only once
// log.db has it, so every event that was acknowledged by now is in one or the other.
func readStore(dir string) (l *Log, tail []*record, err error) {
	journal, err := readJournal(dir)
	if err != nil {
		return nil, nil, err
	}
	db, err := readDatabase(filepath.Join(dir, databaseName))
	if err != nil {
		return nil, nil, err
	}
	tail, err = journal.after(db.snapshot.storedSize)
	// A writer that came or went has changed the marks. One at work can make a gap appear, which is not damage.
	compared := segmentHeaderBytes
	if err != nil {
		compared = math.MaxInt
	}
	if again, againErr := readJournal(dir); againErr == nil && !again.startsLike(journal, compared) {
		err = errJournalMoved
	}
	if err != nil && !isDamage(err) {
		return nil, nil, errors.Join(err, db.close())
	}
	return &Log{db: db, path: dir, damage: cmp.Or(db.flaw, err), journalLost: db.inUse && !journal.isWhole()}, tail, nil
}

// JournalLost returns Damage if the store was in use and its journal is gone. What is left can still be read.
func (l *Log) JournalLost() error {
	if l.journalLost {
		return errJournalLost
	}
	return nil
}

// syncJournal puts on stable storage what a reader has seen of another process's journal.
func (l *Log) syncJournal() error {
	if l.db.snapshot == nil {
		return nil
	}
	for _, name := range segmentNames {
		err := syncPath(filepath.Join(l.path, name))
		readOnly := errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL)
		if err != nil && !readOnly && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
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

// addTail has the log read the journal's records too. After a failure it reads what it did before.
func (l *Log) addTail(tail []*record) error {
	switch {
	case len(tail) == 0 || l.db.flaw != nil:
		return l.db.flaw
	case l.db.snapshot == nil:
		return l.db.commitRecords(tail) // to the private copy that Salvage made
	}
	longer, err := l.db.snapshot.with(tail)
	if err == nil {
		l.db.snapshot = longer
	}
	return err
}

// Close releases a log that OpenLog returned.
func (l *Log) Close() error { return l.db.close() }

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
