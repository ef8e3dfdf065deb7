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

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
)

// Writes to an open file succeed after the file is deleted, so a writer has to look whether its files are still there.
// It looks as it is used, and so an idle server costs nothing and refuses its very next call.

// watchPeriod is how long a look at the files is trusted. A look is a few system calls, too many for every append.
const watchPeriod = 100 * time.Millisecond

// fileWatch knows the files that a Store opened.
type fileWatch struct {
	dir      string
	db       *database.DB
	database fs.FileInfo
	segments [len(journal.SegmentNames)]fs.FileInfo

	mu     sync.Mutex
	looked time.Time
}

func newFileWatch(dir string, db *database.DB) (*fileWatch, error) {
	w := &fileWatch{dir: dir, db: db}
	var err error
	for i, name := range journal.SegmentNames {
		if w.segments[i], err = os.Stat(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	w.database, err = os.Stat(filepath.Join(dir, database.FileName))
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
	for i, name := range journal.SegmentNames {
		if err == nil {
			err = w.checkName(name, w.segments[i])
		}
	}
	return err
}

func (w *fileWatch) checkDatabase() error {
	if err := w.checkName(database.FileName, w.database); err != nil {
		return err
	}
	return w.db.CheckNotOverwritten(w.lost(database.FileName, "overwritten"))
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
