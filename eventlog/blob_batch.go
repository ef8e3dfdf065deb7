package eventlog

import "github.com/mujoco-mcp/mujoco-mcp/eventlog/content"

// BlobBatch is PutBlobs for blobs that come one by one. Each is compressed as it is added,
// and nothing is stored before Put. It is for one goroutine at a time.
type BlobBatch struct {
	store      *Store
	added      map[content.Hash]bool
	compressed []*storedBlob
}

// NewBlobBatch returns an empty batch.
func (s *Store) NewBlobBatch() *BlobBatch {
	return &BlobBatch{store: s, added: map[content.Hash]bool{}}
}

// Add takes the blobs that neither the batch nor the store has.
func (b *BlobBatch) Add(blobs ...Blob) {
	var fresh []Blob
	for _, blob := range blobs {
		if !b.added[blob.Hash] && !b.store.log.HasBlob(blob.Hash) {
			fresh = append(fresh, blob)
			b.added[blob.Hash] = true
		}
	}
	b.compressed = append(b.compressed, compressBlobs(fresh)...)
}

// Put stores the batch durably.
func (b *BlobBatch) Put() error {
	s := b.store
	if err := s.Stopped(); err != nil || len(b.compressed) == 0 {
		return err
	}
	if err := s.log.db.commit(nil, b.compressed); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.commitFailed(err)
	}
	return nil
}
