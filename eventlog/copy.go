package eventlog

import "context"

// copyInto fills an empty database with the log's events and their blobs, and derives the rest anew.
// Of an event that it is told to remove, only the hash is kept.
func (l *Log) copyInto(ctx context.Context, to *database, remove func(*Event) bool) error {
	needed := newBlobSet(l)
	return l.db.scanOpened(ctx, func(batch []entry) error {
		for i, next := range batch {
			if e := next.event; e != nil && remove(e) {
				batch[i] = entry{seq: next.seq, hash: next.hash}
			} else if e != nil {
				if err := l.copyBlobs(to, needed, e); err != nil {
					return err
				}
			}
		}
		return to.commit(batch, nil)
	})
}

func (l *Log) copyBlobs(to *database, needed *blobSet, e *Event) error {
	hashes, err := needed.add(e)
	if err != nil || len(hashes) == 0 {
		return err
	}
	blobs := make([]*storedBlob, len(hashes))
	for i, hash := range hashes {
		if blobs[i], err = l.db.storedBlob(hash); err != nil {
			return err
		}
	}
	return to.commit(nil, blobs)
}
