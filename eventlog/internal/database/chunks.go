package database

import (
	"crypto/sha256"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
)

const (
	// Blobs are cut into chunks, kept in a bucket of their own, because bbolt rewrites a value's neighbours.
	chunkBytes   = 256 << 10
	MaxBlobBytes = 2 << 30
)

// The codecs are made on first use, and their options are valid.
var (
	compressor      = lazyCompressor(false)
	smallCompressor = lazyCompressor(true)
	expander        = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(chunkBytes), zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

func lazyCompressor(withoutHuffman bool) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(chunkBytes),
			zstd.WithEncoderCRC(false), zstd.WithNoEntropyCompression(withoutHuffman))
		return encoder
	})
}

func compress(chunk []byte) []byte {
	// For a small model's checkpoint, a Huffman table takes two thirds of the time and saves almost nothing.
	const smallBytes = 2 << 10
	encoder := compressor
	if len(chunk) < smallBytes {
		encoder = smallCompressor
	}
	return format.WithChecksum(nil, encoder().EncodeAll(chunk, nil))
}

// StoredBlob is a blob as it lies on disk: zstd frames, each with a checksum.
type StoredBlob struct {
	Hash   content.Hash
	Size   int64
	Chunks [][]byte
}

// ChunkCount is how many chunks a blob of that many bytes has.
func ChunkCount(size int64) int { return int((size + chunkBytes - 1) / chunkBytes) }

// CompressBlobs gives blobs their stored form, on all cores.
func CompressBlobs(blobs []event.Blob) []*StoredBlob {
	stored := make([]*StoredBlob, len(blobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, blob := range blobs {
		size := int64(len(blob.Data))
		stored[i] = &StoredBlob{blob.Hash, size, make([][]byte, ChunkCount(size))}
		for n := range stored[i].Chunks {
			chunk := blob.Data[n*chunkBytes : min(size, int64(n+1)*chunkBytes)]
			if len(chunk) < chunkBytes/8 {
				stored[i].Chunks[n] = compress(chunk)
				continue
			}
			group.Go(func() error {
				stored[i].Chunks[n] = compress(chunk)
				return nil
			})
		}
	}
	_ = group.Wait() // compressing cannot fail
	return stored
}

// expand passes the blob's bytes to sink, a chunk at a time, and then checks them against its hash.
func (b *StoredBlob) expand(sink func([]byte)) error {
	sum := sha256.New()
	var plain []byte
	for n, chunk := range b.Chunks {
		frame, intact := format.CutChecksum(nil, chunk)
		var err error
		if intact {
			plain, err = expander().DecodeAll(frame, plain[:0])
		}
		if !intact || err != nil || int64(len(plain)) != min(chunkBytes, b.Size-int64(n)*chunkBytes) {
			return damage.At(0, "blob %s is changed in its chunk %d", b.Hash.Short(), n)
		}
		sum.Write(plain)
		sink(plain)
	}
	if content.Hash(sum.Sum(nil)) != b.Hash {
		return damage.At(0, "blob %s does not match its hash", b.Hash.Short())
	}
	return nil
}

// Bytes expands the blob, and checks it against its hash.
func (b *StoredBlob) Bytes() (data []byte, err error) {
	err = b.expand(func(plain []byte) { data = append(data, plain...) })
	return data, err
}
