package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/storelock"
)

// Store is the one writer of a store directory. It is safe for concurrent use.
type Store struct {
	dir   string
	log   *Log
	lock  *storelock.Lock
	watch *fileWatch

	draining sync.Mutex // held for a whole move from the journal to bbolt

	mu     sync.Mutex
	writer *journal.Writer

	size, durable uint64
	syncing       bool
	synced        sync.Cond
	// stopped is why nothing more can be appended.
	stopped error

	pending      []*journal.Record // in the journal but not yet in bbolt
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
	s := &Store{dir: dir, lock: lock, log: &Log{db: db, path: dir}, pendingKeys: map[string]*Event{}}
	s.synced.L = &s.mu
	s.drainTimer = time.AfterFunc(time.Hour, func() { _ = s.drain() }) // a failure is met again by a later Append
	s.syncTimer = time.AfterFunc(time.Hour, func() { _ = s.Sync() })   // likewise
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

// takeStore locks a store and opens its database, with the journal drained and removed.
func takeStore(ctx context.Context, dir string) (*storelock.Lock, *database.DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	lock, err := storelock.Take(dir)
	if err != nil {
		return nil, nil, err
	}
	db, err := openOrCreate(dir)
	if errors.Is(err, database.ErrLocked) {
		log.Printf("waiting for a command of an earlier release to finish reading %s", dir)
	}
	for errors.Is(err, database.ErrLocked) {
		if err = context.Cause(ctx); err != nil {
			err = fmt.Errorf("a command of an earlier release is still reading it: %w", err)
		} else {
			db, err = openOrCreate(dir)
		}
	}
	if err != nil {
		return nil, nil, errors.Join(err, lock.Close())
	}
	if err := db.AbsorbJournal(dir); err != nil {
		return nil, nil, errors.Join(err, db.Close(), lock.Close())
	}
	return lock, db, nil
}

func openOrCreate(dir string) (*database.DB, error) {
	if err := disk.RemoveIfThere(filepath.Join(dir, database.DraftName)); err != nil {
		return nil, err
	}
	if !IsStore(dir) {
		if journal.Exists(dir) {
			return nil, damage.At(0, "%s is gone, though its journal is there", database.FileName)
		}
		draft, err := database.CreateDraft(dir)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(draft.Install(dir), disk.SyncPath(filepath.Dir(dir))); err != nil {
			return nil, err
		}
	}
	return database.OpenForWriting(filepath.Join(dir, database.FileName))
}

func (s *Store) start() error {
	head, err := s.log.Head()
	if err != nil {
		return err
	}
	s.size, s.durable = head.Size, head.Size
	if s.writer, err = journal.Create(s.dir); err != nil {
		return err
	}
	if s.watch, err = newFileWatch(s.dir, s.log.db); err != nil {
		return err
	}
	return s.log.db.MarkInUse()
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
		err = s.log.db.RetireJournal(s.dir)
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
	errs := []error{s.log.db.Close()}
	if s.writer != nil {
		errs = append(errs, s.writer.Close())
	}
	return errors.Join(append(errs, s.lock.Close())...)
}
