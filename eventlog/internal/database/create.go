package database

import (
	"errors"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// draftOptions are for a database that is synced once, when it is installed.
var draftOptions = bolt.Options{NoSync: true, NoStatistics: true}

// createDatabase makes an empty database at path, which must be absent or empty.
func createDatabase(path string, options bolt.Options) (*DB, error) {
	file, err := bolt.Open(path, 0o600, &options)
	if err != nil {
		return nil, err
	}
	err = file.Update(func(tx *bolt.Tx) error {
		for _, bucket := range layout {
			if _, err := tx.CreateBucket([]byte(bucket.name)); err != nil {
				return err
			}
		}
		return nil
	})
	db := &DB{Bolt: file}
	if err == nil {
		err = db.update(func(tx *transaction) error { return errors.Join(tx.putTree(&merkle.Tree{}), tx.putFormat()) })
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return db, nil
}

// CreateScratch makes a private database in a file that has no name, and so vanishes with the process.
func CreateScratch() (*DB, error) {
	if err := os.MkdirAll(os.TempDir(), 0o700); err != nil { // a cleaner may have removed it
		return nil, err
	}
	file, err := os.CreateTemp("", "mujoco-mcp-view-")
	if err != nil {
		return nil, err
	}
	if err := disk.RemoveIfThere(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return createDatabase(file.Name(), bolt.Options{
		NoSync: true, NoGrowSync: true, NoStatistics: true,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
}

// Draft is a database that is being made in a store's folder, to be installed there.
type Draft struct {
	*DB
	Path string
}

// CreateDraft makes an empty draft in dir, in place of any that a killed process left.
func CreateDraft(dir string) (*Draft, error) {
	path := filepath.Join(dir, DraftName)
	if err := disk.RemoveIfThere(path); err != nil {
		return nil, err
	}
	db, err := createDatabase(path, draftOptions)
	if err != nil {
		return nil, errors.Join(err, disk.RemoveIfThere(path))
	}
	db.Bolt.AllocSize = 4096 // the file is no larger than it must be
	return &Draft{db, path}, nil
}

// Discard does nothing to a draft that was installed.
func (d *Draft) Discard() {
	_ = d.Close()
	_ = os.Remove(d.Path)
}

// Install puts the draft in place of the store's, so that a crash leaves one or the other.
func (d *Draft) Install(dir string) error {
	d.Bolt.NoSync = false // the commit below then syncs the whole file
	if err := errors.Join(d.settle(), d.Close()); err != nil {
		return err
	}
	if err := os.Rename(d.Path, filepath.Join(dir, FileName)); err != nil {
		return err
	}
	return disk.SyncPath(dir)
}
