package eventlog

import (
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
)

// BlobGroup is PutBlobs for blobs that come one by one. Each is compressed as it is added,
// and nothing is stored before Put. It is for one goroutine at a time.
type BlobGroup struct {
	store      *Store
	added      map[content.Hash]bool
	compressed []*database.StoredBlob
}

// NewBlobGroup returns an empty group.
func (s *Store) NewBlobGroup() *BlobGroup {
	return &BlobGroup{store: s, added: map[content.Hash]bool{}}
}

// Add takes the blobs that neither the group nor the store has.
func (b *BlobGroup) Add(blobs ...Blob) {
	var fresh []Blob
	for _, blob := range blobs {
		if !b.added[blob.Hash] && !b.store.log.HasBlob(blob.Hash) {
			fresh = append(fresh, blob)
			b.added[blob.Hash] = true
		}
	}
	b.compressed = append(b.compressed, database.CompressBlobs(fresh)...)
}

// Put stores the group durably.
func (b *BlobGroup) Put() error {
	s := b.store
	if err := s.Stopped(); err != nil || len(b.compressed) == 0 {
		return err
	}
	if err := s.log.db.Commit(nil, b.compressed); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.commitFailed(err)
	}
	return nil
}

// PutBlobs stores blobs durably, for events that are about to name them.
func (s *Store) PutBlobs(blobs []Blob) error {
	group := s.NewBlobGroup()
	group.Add(blobs...)
	return group.Put()
}

// PutAttached stores what is attached to events ahead of them, and frees its memory.
func (s *Store) PutAttached(events ...*Event) error {
	var blobs []Blob
	for _, e := range events {
		blobs = append(blobs, e.TakeAttached()...)
	}
	return s.PutBlobs(blobs)
}
