package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup makes a new store in dir, with all that the store at from holds now. A server may be writing that one.
// The copy is verified before it appears. dir must be absent or empty.
func Backup(ctx context.Context, from, dir string) (*Verification, error) {
	l, err := OpenLog(from)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	if l.bundle != nil {
		return nil, fmt.Errorf("%s is a bundle, which can be copied like any file", from)
	}
	head, err := l.Head()
	if err = cmp.Or(err, l.JournalLost(), l.syncJournal(), makeEmptyDir(dir)); err != nil {
		return nil, err
	}
	draft, err := createDraft(dir)
	if err != nil {
		return nil, err
	}
	defer draft.discard()
	if err := l.copyInto(ctx, draft.database, func(*Event) bool { return false }); err != nil {
		return nil, err
	}
	verification, err := draft.verify(ctx, head)
	if err != nil {
		return nil, err
	}
	return verification, errors.Join(draft.install(dir), syncPath(filepath.Dir(dir)))
}

// makeEmptyDir accepts a folder that has only the draft of a backup that was killed.
func makeEmptyDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() != draftName {
			return fmt.Errorf("%s is not empty; give a new folder for the backup", dir)
		}
	}
	return err
}

// draft is a database that is being made in a store's folder, to be installed there.
type draft struct {
	*database
	path string
}

func createDraft(dir string) (*draft, error) {
	path := filepath.Join(dir, draftName)
	if err := removeIfThere(path); err != nil {
		return nil, err
	}
	db, err := createDatabase(path, draftOptions)
	if err != nil {
		return nil, errors.Join(err, removeIfThere(path))
	}
	db.bolt.AllocSize = 4096 // the file is no larger than it must be
	return &draft{db, path}, nil
}

// verify checks the draft, and that it starts with the log that had this head.
func (d *draft) verify(ctx context.Context, original Head) (*Verification, error) {
	var seal *Seal
	if original.Size > 0 {
		seal = &Seal{Head: original}
	}
	return (&Log{db: d.database}).Verify(ctx, seal, nil)
}

// discard does nothing to a draft that was installed.
func (d *draft) discard() {
	_ = d.close()
	_ = os.Remove(d.path)
}

// copyInto fills an empty database with the log's events and their blobs, and derives the rest anew.
// Of an event that it is told to remove, only the hash is kept.
func (l *Log) copyInto(ctx context.Context, to *database, remove func(*Event) bool) error {
	needed := newBlobSet(l)
	return l.db.scanOpened(ctx, func(batch []entry) error {
		blobs := blobCopier{from: l.db, to: to}
		for i, next := range batch {
			switch e := next.event; {
			case e == nil:
			case remove(e):
				batch[i] = entry{seq: next.seq, hash: next.hash}
			default:
				if err := blobs.add(needed, e); err != nil {
					return err
				}
			}
		}
		return to.commit(batch, blobs.held)
	})
}

// blobCopier gathers blobs, so that many small ones share a commit.
type blobCopier struct {
	from, to  *database
	held      []*storedBlob
	heldBytes int64
}

func (c *blobCopier) add(needed *blobSet, e *Event) error {
	const maxHeldBytes = 8 << 20
	hashes, err := needed.add(e)
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		blob, err := c.from.storedBlob(hash)
		if err != nil {
			return err
		}
		c.held, c.heldBytes = append(c.held, blob), c.heldBytes+blob.size
		if c.heldBytes > maxHeldBytes {
			if err := c.to.commit(nil, c.held); err != nil {
				return err
			}
			c.held, c.heldBytes = nil, 0
		}
	}
	return nil
}
