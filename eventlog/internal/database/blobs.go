package database

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
)

// blobHeader is the value of the blobs bucket. The chunks have consecutive keys from First.
type blobHeader struct {
	Size  int64  `msgpack:"size"`
	First uint64 `msgpack:"first"`
}

// putBlobs skips the blobs that are already there.
func putBlobs(tx *transaction, blobs []*StoredBlob) error {
	if len(blobs) == 0 {
		return nil
	}
	headers, chunks := tx.bucket(blobsBucket), tx.bucket(chunksBucket)
	last, err := keySeeker(chunks.cursor)(math.MaxUint64, true)
	for _, blob := range blobs {
		if err != nil || headers.get(blob.Hash[:]) != nil {
			continue
		}
		err = headers.put(blob.Hash[:], content.Pack(&blobHeader{Size: blob.Size, First: last + 1}))
		for _, chunk := range blob.Chunks {
			last++
			err = errors.Join(err, chunks.put(numberKey(last), chunk))
		}
	}
	return err
}

func (db *DB) journaledBlobs() map[content.Hash]*StoredBlob {
	if db.moment == nil {
		return nil
	}
	return db.moment.blobs
}

// StoredBlob reads a blob without expanding or checking it.
func (db *DB) StoredBlob(hash content.Hash) (*StoredBlob, error) {
	blob := &StoredBlob{Hash: hash}
	return blob, db.view(func(tx *transaction) error {
		packed := tx.bucket(blobsBucket).get(hash[:])
		if journaled := db.journaledBlobs()[hash]; packed == nil && journaled != nil {
			*blob = *journaled
			return nil
		}
		var header blobHeader
		if content.Unpack(packed, &header) != nil || header.Size < 0 || header.Size > MaxBlobBytes {
			return damage.At(0, "blob %s is missing", hash.Short())
		}
		blob.Size = header.Size
		for n := len(blob.Chunks); n < ChunkCount(header.Size); n++ {
			chunk := tx.bucket(chunksBucket).get(numberKey(header.First + uint64(n)))
			if len(chunk) == 0 || len(chunk) > 2*chunkBytes {
				return damage.At(0, "blob %s has lost its chunk %d", hash.Short(), n)
			}
			blob.Chunks = append(blob.Chunks, bytes.Clone(chunk))
		}
		return nil
	})
}

// CheckedBlob is StoredBlob, with the blob checked against its hash.
func (db *DB) CheckedBlob(hash content.Hash) (*StoredBlob, error) {
	blob, err := db.StoredBlob(hash)
	if err == nil {
		err = blob.expand(func([]byte) {})
	}
	return blob, err
}

// BlobNames lists every blob. It may include some that were stored after the moment.
func (db *DB) BlobNames() ([]content.Hash, error) {
	journaled := db.journaledBlobs()
	names := slices.Collect(maps.Keys(journaled))
	err := db.scan(blobsBucket, func(_ *transaction, key, _ []byte) error {
		if len(key) != len(content.Hash{}) {
			return damage.At(0, "a blob's name has %d bytes", len(key))
		}
		if journaled[content.Hash(key)] == nil {
			names = append(names, content.Hash(key))
		}
		return nil
	})
	return names, err
}

// HasBlob reports whether a blob is stored.
func (db *DB) HasBlob(hash content.Hash) (found bool) {
	_ = db.view(func(tx *transaction) error { // an unreadable blob is not there
		found = tx.bucket(blobsBucket).get(hash[:]) != nil
		return nil
	})
	return found || db.journaledBlobs()[hash] != nil
}
