// Package disk has the operations on files that several parts of the log need.
package disk

import (
	"errors"
	"io/fs"
	"os"
)

// SyncPath puts a file, or the list of names in a directory, on stable storage.
func SyncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// RemoveIfThere removes a file, which may be absent.
func RemoveIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// FileSize is 0 for a file that cannot be found.
func FileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}
