package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/storelock"
)

// Log reads a store or a bundle. It is safe for concurrent use.
type Log struct {
	db   *database.DB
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

// OpenLog opens a store (its directory, or its log.db) or a bundle for reading, and writes nothing
// to it. It takes no lock, and sees a store as of this moment, whatever a writer does later. A bundle is verified.
func OpenLog(path string) (*Log, error) {
	return openLog(path, func(l *Log, tail []*journal.Record) error {
		if l.damage != nil {
			return l.damage
		}
		return l.db.AddTail(tail)
	})
}

// openLog passes a store to finish with the records that are only in its journal, and with any damage noted.
func openLog(path string, finish func(l *Log, tail []*journal.Record) error) (*Log, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("no store or bundle: %w", err)
	case !info.IsDir() && filepath.Base(path) != database.FileName:
		return openBundle(path)
	case !info.IsDir():
		path = filepath.Dir(path)
	}
	if !IsStore(path) {
		return nil, fmt.Errorf("%s is not a store: it has no %s", path, database.FileName)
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
func readStore(dir string) (l *Log, tail []*journal.Record, err error) {
	image, err := journal.Read(dir)
	if err != nil {
		return nil, nil, err
	}
	db, err := database.OpenForReading(filepath.Join(dir, database.FileName))
	if err != nil {
		return nil, nil, err
	}
	tail, err = image.After(db.StoredSize())
	// A writer at work can make a gap appear in what was read, which is not damage. So a gap counts only if nothing changed.
	again, againErr := journal.Read(dir)
	if againErr == nil && (!again.HasSameMarks(image) || err != nil && !again.Equal(image)) {
		err = errJournalMoved
	}
	if err != nil && !damage.Is(err) {
		return nil, nil, errors.Join(err, db.Close())
	}
	return &Log{db: db, path: dir, damage: cmp.Or(db.Flaw, err), journalLost: db.InUse && !image.IsWhole()}, tail, nil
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
	if !l.db.IsReader() {
		return nil
	}
	for _, name := range journal.SegmentNames {
		err := disk.SyncPath(filepath.Join(l.path, name))
		readOnly := errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL)
		if err != nil && !readOnly && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// IsStore reports whether dir has a log.
func IsStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, database.FileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// LastWritten is when the store's files last changed.
func LastWritten(dir string) (last time.Time) {
	for _, name := range append(journal.SegmentNames[:], database.FileName) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// Close releases a log that OpenLog returned.
func (l *Log) Close() error { return l.db.Close() }

// Path is the store's directory or the bundle's file.
func (l *Log) Path() string { return l.path }

// HasWriterOf reports whether the process that logged an event is still writing the store.
func (l *Log) HasWriterOf(e *Event) bool { return storelock.IsHeldSince(l.path, e.Micros) }

// BundleSeal is a bundle's own seal, or nil for a store. Its signature is valid, but says nothing of who the signer is.
func (l *Log) BundleSeal() *Seal { return l.bundle }

// Head returns the log's size and root as recorded. Verify checks them.
func (l *Log) Head() (Head, error) { return l.db.Head() }

var errJournalLost = damage.At(0, "the store was in use and its journal is gone, so acknowledged events may be missing "+
	"from its end; put journal.0 and journal.1 back, or start a server on it, which records the loss and goes on "+
	"(to copy a store that is in use, use mujoco-mcp backup)")

// Seal signs the log's head, once that is on stable storage. A bundle answers with the seal that it carries.
func (l *Log) Seal(key *Key) (*Seal, error) {
	if l.bundle != nil {
		return l.bundle, nil
	}
	if err := l.syncJournal(); err != nil {
		return nil, err
	}
	t, err := l.db.Tree()
	if err != nil {
		return nil, err
	}
	return key.Seal(t)
}
