package eventlog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// writerOptions keep remapping rare, since it waits for this process's readers.
var writerOptions = bolt.Options{
	Timeout: 200 * time.Millisecond, InitialMmapSize: 128 << 20, FreelistType: bolt.FreelistMapType, NoStatistics: true,
}

// draftOptions are for a database that is synced once, when it is installed.
var draftOptions = bolt.Options{NoSync: true, NoStatistics: true}

// fileGrowthBytes is how far the file is extended ahead of its contents.
const fileGrowthBytes = 512 << 10

// Store is the one writer of a store directory. It is safe for concurrent use.
type Store struct {
	dir   string
	log   *Log
	lock  *storeLock
	watch *fileWatch

	draining sync.Mutex // held for a whole move from the journal to bbolt

	mu        sync.Mutex
	segments  [2]journalFile
	unsynced  [2]bool
	active    int
	offset    int64
	otherFree bool // all that the other segment holds is in bbolt
	mark      recordMark
	buffer    []byte

	size, durable uint64
	syncing       bool
	synced        sync.Cond
	// stopped is why nothing more can be appended.
	stopped error

	pending      []*record // in the journal but not yet in bbolt
	pendingBytes int
	pendingKeys  map[string]*Event
	drainSoon    bool
	syncSoon     bool
	drainTimer   *time.Timer
	syncTimer    *time.Timer
}

// Open takes a store, making it if need be, and finishes what its last writer left in the
// journal. It returns a *HeldError if another writer has the store. Only the readers of the
// first release lock the file, and it waits for those until ctx ends.
func Open(ctx context.Context, dir string) (*Store, error) {
	lock, db, err := takeStore(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := &Store{
		dir: dir, lock: lock, log: &Log{db: db, path: dir},
		offset: segmentHeaderBytes, otherFree: true, pendingKeys: map[string]*Event{},
	}
	s.synced.L = &s.mu
	s.drainTimer = time.AfterFunc(time.Hour, func() { _ = s.drain() }) // a failure is met again by a later Append
	s.syncTimer = time.AfterFunc(time.Hour, func() { _ = s.Sync() })   // likewise
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

// takeStore locks a store and opens its database, with the journal drained and removed.
func takeStore(ctx context.Context, dir string) (*storeLock, *database, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	lock, err := lockStore(dir)
	if err != nil {
		return nil, nil, err
	}
	db, err := openOrCreate(dir)
	if errors.Is(err, bolterrors.ErrTimeout) {
		log.Printf("waiting for a command of an earlier release to finish reading %s", dir)
	}
	for errors.Is(err, bolterrors.ErrTimeout) {
		if err = context.Cause(ctx); err != nil {
			err = fmt.Errorf("a command of an earlier release is still reading it: %w", err)
		} else {
			db, err = openOrCreate(dir)
		}
	}
	if err != nil {
		return nil, nil, errors.Join(err, lock.close())
	}
	db.bolt.AllocSize = fileGrowthBytes
	if err := db.absorbJournal(dir); err != nil {
		return nil, nil, errors.Join(err, db.bolt.Close(), lock.close())
	}
	return lock, db, nil
}

func openOrCreate(dir string) (*database, error) {
	if err := removeIfThere(filepath.Join(dir, draftName)); err != nil {
		return nil, err
	}
	if !IsStore(dir) {
		if hasJournal(dir) {
			return nil, damage(0, "%s is gone, though its journal is there", databaseName)
		}
		draft, err := createDraft(dir)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(draft.install(dir), syncPath(filepath.Dir(dir))); err != nil {
			return nil, err
		}
	}
	return writeDatabase(filepath.Join(dir, databaseName), writerOptions)
}

func (s *Store) start() error {
	head, err := s.log.Head()
	if err != nil {
		return err
	}
	s.size, s.durable = head.Size, head.Size
	_, _ = rand.Read(s.mark[:]) // documented never to fail
	for i, name := range segmentNames {
		if s.segments[i], err = createSegment(filepath.Join(s.dir, name), s.mark); err != nil {
			return err
		}
	}
	if err := syncPath(s.dir); err != nil {
		return err
	}
	if s.watch, err = newFileWatch(s.dir, s.log.db); err != nil {
		return err
	}
	return s.log.db.markInUse()
}

// Dir is the store's directory.
func (s *Store) Dir() string { return s.dir }

// Read returns a reader that sees everything appended so far. It stays valid until Close, and is not to be closed.
func (s *Store) Read() (*Log, error) {
	s.stopIfLost() // whenever it last looked, since what is read may be sealed
	return s.log, s.drain()
}

// Committed returns the same reader at once. It may lag behind the latest appends.
func (s *Store) Committed() *Log { return s.log }

// FindKey returns the last event with an idempotency key, or nil.
func (s *Store) FindKey(key string) (*Event, error) {
	s.mu.Lock()
	e := s.pendingKeys[key]
	s.mu.Unlock()
	if e == nil {
		return First(s.log.Events(EventQuery{Key: key, Range: Range{NewestFirst: true}}))
	}
	if e.Completes != 0 || !e.ArgumentsBlob.IsZero() || !e.ReplyBlob.IsZero() {
		return e, s.drain() // so that its arguments and reply can be read
	}
	return e, nil
}

// ErrClosed is returned by a closed Store.
var ErrClosed = errors.New("the store is closed")

// Close drains the journal, so that log.db alone is the whole record, and lets the store go.
func (s *Store) Close() error {
	s.mu.Lock()
	stopped := s.stopped
	s.stopped = ErrClosed
	s.mu.Unlock()
	if stopped == ErrClosed {
		return nil
	}
	if lost := s.watch.checkDatabase(); lost != nil {
		// The folder may be another writer's by now. A store that was moved is left as after a kill.
		_ = s.drain() // into a log.db that was moved without its journal; lost is the failure to report
		return errors.Join(lost, s.release())
	}
	err := s.drain()
	if err == nil {
		err = s.log.db.retireJournal(s.dir)
	}
	if err != nil {
		err = fmt.Errorf("the journal stays for the next start: %w", err)
	}
	return errors.Join(err, s.release())
}

func (s *Store) release() error {
	s.drainTimer.Stop()
	s.syncTimer.Stop()
	s.mu.Lock()
	for s.syncing {
		s.synced.Wait()
	}
	s.mu.Unlock()
	errs := []error{s.log.db.bolt.Close()}
	for _, segment := range s.segments {
		if segment != nil {
			errs = append(errs, segment.Close())
		}
	}
	return errors.Join(append(errs, s.lock.close())...)
}
