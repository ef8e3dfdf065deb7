package eventlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/pages"
)

// Writes to an open file succeed after the file is deleted, so a writer has to look whether its files are still there.
// It looks as it is used, and so an idle server costs nothing and refuses its very next call.

// watchPeriod is how long a look at the files is trusted. A look is a few system calls, too many for every append.
const watchPeriod = 100 * time.Millisecond

// fileWatch knows the files that a Store opened.
type fileWatch struct {
	dir      string
	db       *database
	database fs.FileInfo
	segments [len(segmentNames)]fs.FileInfo

	mu     sync.Mutex
	looked time.Time
}

func newFileWatch(dir string, db *database) (*fileWatch, error) {
	w := &fileWatch{dir: dir, db: db}
	var err error
	for i, name := range segmentNames {
		if w.segments[i], err = os.Stat(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	w.database, err = os.Stat(filepath.Join(dir, databaseName))
	return w, err
}

// isDue reports, to one caller in each watchPeriod, that it is time to look.
func (w *fileWatch) isDue() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.looked) < watchPeriod {
		return false
	}
	w.looked = time.Now()
	return true
}

// check returns an error if any of the files is not the one that was opened.
func (w *fileWatch) check() error {
	err := w.checkDatabase()
	for i, name := range segmentNames {
		if err == nil {
			err = w.checkName(name, w.segments[i])
		}
	}
	return err
}

func (w *fileWatch) checkDatabase() error {
	if err := w.checkName(databaseName, w.database); err != nil {
		return err
	}
	return w.checkContents()
}

func (w *fileWatch) checkName(name string, opened fs.FileInfo) error {
	now, err := os.Stat(filepath.Join(w.dir, name))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ESTALE):
		return w.lost(name, "deleted or moved")
	case err == nil && !os.SameFile(opened, now):
		return w.lost(name, "replaced")
	}
	return nil // any other failure says nothing of where the file is
}

// checkContents finds a log.db that was overwritten where it lies, as cp does. After that nothing is written to it.
func (w *fileWatch) checkContents() error {
	db := w.db
	if !db.writing.TryLock() {
		return nil // the commit under way checks that it continues what is in the file
	}
	defer db.writing.Unlock()
	if db.unsynced != nil {
		return nil
	}
	id, err := pages.LastCommitID(filepath.Join(w.dir, databaseName))
	if errors.As(err, new(pages.Flaw)) || err == nil && id != db.lastCommit {
		db.overwritten = w.lost(databaseName, "overwritten")
	}
	return db.overwritten
}

func (w *fileWatch) lost(name, how string) error {
	return fmt.Errorf("%s was %s while this process was recording to it, so it records nothing more; restart it",
		filepath.Join(w.dir, name), how)
}

// stopIfLost stops the store if its files are no longer in place. The caller does not hold mu.
func (s *Store) stopIfLost() {
	if err := s.watch.check(); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stopped == nil {
			s.stopped = err
		}
	}
}

// watchFiles is stopIfLost for what happens on every call.
func (s *Store) watchFiles() {
	if s.watch.isDue() {
		s.stopIfLost()
	}
}
