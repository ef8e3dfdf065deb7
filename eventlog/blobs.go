package eventlog

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	// Blobs are cut into chunks, kept in a bucket of their own, because bbolt rewrites a value's neighbours.
	chunkBytes   = 256 << 10
	maxBlobBytes = 2 << 30
)

// The codecs are made on first use, and their options are valid.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(chunkBytes), zstd.WithEncoderCRC(false))
		return encoder
	})
	expander = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(chunkBytes), zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

// storedBlob is a blob as it lies on disk: zstd frames, each with a checksum.
type storedBlob struct {
	hash   content.Hash
	size   int64
	chunks [][]byte
}

// blobHeader is the value of the blobs bucket. The chunks have consecutive keys from First.
type blobHeader struct {
	Size  int64  `msgpack:"size"`
	First uint64 `msgpack:"first"`
}

func chunkCount(size int64) int { return int((size + chunkBytes - 1) / chunkBytes) }

func compressBlobs(blobs []Blob) []*storedBlob {
	stored := make([]*storedBlob, len(blobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, blob := range blobs {
		size := int64(len(blob.Data))
		stored[i] = &storedBlob{blob.Hash, size, make([][]byte, chunkCount(size))}
		for n := range stored[i].chunks {
			chunk := blob.Data[n*chunkBytes : min(size, int64(n+1)*chunkBytes)]
			compress := func() error {
				stored[i].chunks[n] = withChecksum(nil, compressor().EncodeAll(chunk, nil))
				return nil
			}
			if len(chunk) < chunkBytes/8 {
				_ = compress()
			} else {
				group.Go(compress)
			}
		}
	}
	_ = group.Wait() // compressing cannot fail
	return stored
}

// expand passes the blob's bytes to sink, a chunk at a time, and then checks them against its hash.
func (b *storedBlob) expand(sink func([]byte)) error {
	sum := sha256.New()
	var plain []byte
	for n, chunk := range b.chunks {
		frame, intact := checked(nil, chunk)
		var err error
		if intact {
			plain, err = expander().DecodeAll(frame, plain[:0])
		}
		if !intact || err != nil || int64(len(plain)) != min(chunkBytes, b.size-int64(n)*chunkBytes) {
			return damage(0, "blob %s is changed in its chunk %d", b.hash.Short(), n)
		}
		sum.Write(plain)
		sink(plain)
	}
	if content.Hash(sum.Sum(nil)) != b.hash {
		return damage(0, "blob %s does not match its hash", b.hash.Short())
	}
	return nil
}

func (b *storedBlob) bytes() (data []byte, err error) {
	err = b.expand(func(plain []byte) { data = append(data, plain...) })
	return data, err
}

// putBlobs skips the blobs that are already there.
func putBlobs(tx *transaction, blobs []*storedBlob) error {
	if len(blobs) == 0 {
		return nil
	}
	headers, chunks := tx.bucket(blobsBucket), tx.bucket(chunksBucket)
	last, err := keySeeker(chunks.cursor)(math.MaxUint64, true)
	for _, blob := range blobs {
		if err != nil || headers.get(blob.hash[:]) != nil {
			continue
		}
		err = headers.put(blob.hash[:], content.Pack(&blobHeader{Size: blob.size, First: last + 1}))
		for _, chunk := range blob.chunks {
			last++
			err = errors.Join(err, chunks.put(numberKey(last), chunk))
		}
	}
	return err
}

func (db *database) journaledBlobs() map[content.Hash]*storedBlob {
	if db.snapshot == nil {
		return nil
	}
	return db.snapshot.blobs
}

func (db *database) storedBlob(hash content.Hash) (*storedBlob, error) {
	blob := &storedBlob{hash: hash}
	return blob, db.view(func(tx *transaction) error {
		packed := tx.bucket(blobsBucket).get(hash[:])
		if journaled := db.journaledBlobs()[hash]; packed == nil && journaled != nil {
			*blob = *journaled
			return nil
		}
		var header blobHeader
		if content.Unpack(packed, &header) != nil || header.Size < 0 || header.Size > maxBlobBytes {
			return damage(0, "blob %s is missing", hash.Short())
		}
		blob.size = header.Size
		for n := len(blob.chunks); n < chunkCount(header.Size); n++ {
			chunk := tx.bucket(chunksBucket).get(numberKey(header.First + uint64(n)))
			if len(chunk) == 0 || len(chunk) > 2*chunkBytes {
				return damage(0, "blob %s has lost its chunk %d", hash.Short(), n)
			}
			blob.chunks = append(blob.chunks, bytes.Clone(chunk))
		}
		return nil
	})
}

func (db *database) checkedBlob(hash content.Hash) (*storedBlob, error) {
	blob, err := db.storedBlob(hash)
	if err == nil {
		err = blob.expand(func([]byte) {})
	}
	return blob, err
}

// blobNames lists every blob. It may include some that were stored after the snapshot.
func (db *database) blobNames() ([]content.Hash, error) {
	journaled := db.journaledBlobs()
	names := slices.Collect(maps.Keys(journaled))
	err := db.scan(blobsBucket, func(_ *transaction, key, _ []byte) error {
		if len(key) != len(content.Hash{}) {
			return damage(0, "a blob's name has %d bytes", len(key))
		}
		if journaled[content.Hash(key)] == nil {
			names = append(names, content.Hash(key))
		}
		return nil
	})
	return names, err
}

// HasBlob reports whether a blob is stored. It may miss one that has only just been appended.
func (l *Log) HasBlob(hash content.Hash) (found bool) {
	_ = l.db.view(func(tx *transaction) error { // an unreadable blob is not there
		found = tx.bucket(blobsBucket).get(hash[:]) != nil
		return nil
	})
	return found || l.db.journaledBlobs()[hash] != nil
}

// Blob returns a blob's bytes, checked against its hash.
func (l *Log) Blob(hash content.Hash) ([]byte, error) {
	blob, err := l.db.storedBlob(hash)
	if err != nil {
		return nil, err
	}
	return blob.bytes()
}

// Sources returns a model's list of files.
func (l *Log) Sources(hash content.Hash) (*content.Sources, error) {
	data, err := l.Blob(hash)
	if err != nil {
		return nil, err
	}
	var sources content.Sources
	if content.Unpack(data, &sources) != nil || len(sources.Files) == 0 {
		return nil, damage(0, "blob %s is not a list of model files", hash.Short())
	}
	return &sources, nil
}

// CheckSources checks a model's list of files, and each of the files, against their hashes.
func (l *Log) CheckSources(hash content.Hash) error {
	sources, err := l.Sources(hash)
	for i := 0; err == nil && i < len(sources.Files); i++ {
		_, err = l.db.checkedBlob(sources.Files[i].Hash)
	}
	return err
}

// blobSet gathers the blobs that events need, each once. A list of sources comes before its files.
type blobSet struct {
	log    *Log
	seen   map[content.Hash]bool
	listed map[content.Hash]content.Hash // each list of sources that was opened, with its model hash
}

func newBlobSet(log *Log) *blobSet {
	return &blobSet{log, map[content.Hash]bool{}, map[content.Hash]content.Hash{}}
}

// add returns the blobs that e needs and that no earlier event did.
func (s *blobSet) add(e *Event) ([]content.Hash, error) {
	needed := e.blobs()
	if e.Start != nil {
		if _, opened := s.listed[e.Start.Sources]; !opened {
			sources, err := s.log.Sources(e.Start.Sources)
			if err != nil {
				return nil, err
			}
			s.listed[e.Start.Sources] = sources.ModelHash()
			for _, file := range sources.Files {
				needed = append(needed, file.Hash)
			}
		}
		if s.listed[e.Start.Sources] != e.Start.Model {
			return nil, damage(e.Seq, "its model hash is not that of its sources")
		}
	}
	return slices.DeleteFunc(needed, func(hash content.Hash) bool {
		seen := s.seen[hash]
		s.seen[hash] = true
		return seen
	}), nil
}
