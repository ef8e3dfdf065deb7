package eventlog

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
)

// copyInto fills an empty database with the log's events and their blobs, and derives the rest anew.
// Of an event that it is told to remove, only the hash is kept.
func (l *Log) copyInto(ctx context.Context, to *database.DB, remove func(*Event) bool) error {
	needed := newBlobSet(l)
	const commitBytes = 1 << 20
	return l.db.ScanOpened(ctx, commitBytes, func(entries []event.Entry) error {
		blobs := blobCopier{from: l.db, to: to}
		for i, next := range entries {
			switch e := next.Event; {
			case e == nil:
			case remove(e):
				entries[i] = event.Entry{Seq: next.Seq, Hash: next.Hash}
			default:
				if err := blobs.add(needed, e); err != nil {
					return err
				}
			}
		}
		return to.Commit(entries, blobs.held)
	})
}

// blobCopier gathers blobs, so that many small ones share a commit.
type blobCopier struct {
	from, to  *database.DB
	held      []*database.StoredBlob
	heldBytes int64
}

func (c *blobCopier) add(needed *blobSet, e *Event) error {
	const maxHeldBytes = 8 << 20
	hashes, err := needed.add(e)
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		blob, err := c.from.StoredBlob(hash)
		if err != nil {
			return err
		}
		c.held, c.heldBytes = append(c.held, blob), c.heldBytes+blob.Size
		if c.heldBytes > maxHeldBytes {
			if err := c.to.Commit(nil, c.held); err != nil {
				return err
			}
			c.held, c.heldBytes = nil, 0
		}
	}
	return nil
}
