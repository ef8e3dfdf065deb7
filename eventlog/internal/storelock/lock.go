// Package storelock keeps a store to one writer, with a lock file that says who that is. Readers take no lock.
package storelock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	lockName = "server.lock"
	// A writer that has just been killed may take this long to let go.
	lockPatience = 300 * time.Millisecond
)

// HeldError says that another process is writing the store.
type HeldError struct {
	Dir string
	Holder
}

// Holder describes a store's writer.
type Holder struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	// SinceMicros is when it took the store.
	SinceMicros int64 `json:"since"`
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("the store %s is held by process %d (%s); stop it, or choose another store", e.Dir, e.PID, e.Command)
}

func readHolder(dir string) (h Holder) {
	data, _ := os.ReadFile(filepath.Join(dir, lockName)) // an absent or half-written file describes nobody
	_ = json.Unmarshal(data, &h)
	return h
}

// IsHeld reports whether a writer has the store now.
func IsHeld(dir string) bool {
	lock, err := os.Open(filepath.Join(dir, lockName))
	if err != nil {
		return false
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		return true
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) // a child that is being started may share the descriptor
	return false
}

// IsHeldSince reports whether the writer that had the store at a time still has it.
func IsHeldSince(dir string, micros int64) bool {
	since := readHolder(dir).SinceMicros
	return since != 0 && since <= micros && IsHeld(dir)
}

// Lock is the lock file of a store that this process writes.
type Lock struct{ file *os.File }

// Take locks the store in dir. It returns a *HeldError if another writer has it.
func Take(dir string) (*Lock, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(5 * time.Millisecond) {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != syscall.EWOULDBLOCK || time.Now().After(deadline) {
			break
		}
	}
	if err == syscall.EWOULDBLOCK {
		err = &HeldError{dir, readHolder(dir)}
	}
	l := &Lock{lock}
	if err == nil {
		err = l.publish(Holder{PID: os.Getpid(), Command: strings.Join(os.Args, " "), SinceMicros: time.Now().UnixMicro()})
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return l, nil
}

func (l *Lock) publish(self Holder) error {
	data, err := json.Marshal(self, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = l.file.WriteAt(data, 0)
	}
	return errors.Join(err, l.file.Truncate(int64(len(data))))
}

func (l *Lock) Close() error { return errors.Join(l.file.Truncate(0), l.file.Close()) }
