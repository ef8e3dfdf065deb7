package database

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/pages"
)

type bucketID int

const (
	metaBucket bucketID = iota
	eventsBucket
	blobsBucket
	chunksBucket
	runsBucket
	indexBucket
	blocksBucket
	bucketCount
)

var layout = [bucketCount]struct {
	name string
	// checksummed is for values that no hash covers.
	checksummed bool
	// fill is how full bbolt leaves a page that it splits: wholly, where keys only grow.
	fill float64
}{
	metaBucket:   {"meta", true, bolt.DefaultFillPercent},
	eventsBucket: {"events", false, 1},
	blobsBucket:  {"blobs", true, bolt.DefaultFillPercent},
	chunksBucket: {"chunks", false, 1},
	runsBucket:   {"runs", true, 0.9},
	indexBucket:  {"index", true, bolt.DefaultFillPercent},
	blocksBucket: {"blocks", true, 1},
}

var treeKey = []byte("tree")

// transaction reads one commit, and may write the next. Every page is checked before it is read or rewritten.
type transaction struct {
	commit *pages.Commit
	// writer is nil in a transaction that only reads.
	writer *bolt.Tx
	// moment is that of a reader in another process than the writer's.
	moment *moment
	opened [bucketCount]*bucket
}

// cursor returns a new cursor over a bucket. It does not see the transaction's own writes.
func (tx *transaction) cursor(id bucketID) *pages.Cursor {
	c := tx.commit.Bucket(layout[id].name)
	if layout[id].checksummed {
		c.Open = func(key, stored []byte) []byte {
			value, intact := format.CutChecksum(key, stored)
			if !intact {
				panic(pages.Abort{Err: damage.At(0, "an entry of the %s bucket is changed", layout[id].name)})
			}
			return value
		}
	}
	return c
}

// bucket reads and writes single keys. Its cursor goes ahead of bbolt, to check the pages that bbolt will use.
type bucket struct {
	cursor *pages.Cursor
	// bolt is nil in a transaction that only reads.
	bolt *bolt.Bucket
}

func (tx *transaction) bucket(id bucketID) *bucket {
	if tx.opened[id] == nil {
		b := &bucket{cursor: tx.cursor(id)}
		if tx.writer != nil {
			b.bolt = tx.writer.Bucket([]byte(layout[id].name))
			b.bolt.FillPercent = layout[id].fill
		}
		tx.opened[id] = b
	}
	return tx.opened[id]
}

// get returns nil for a key that is absent.
func (b *bucket) get(key []byte) []byte {
	found, value := b.cursor.Seek(key)
	if b.bolt == nil {
		if !bytes.Equal(found, key) {
			return nil
		}
		return value
	}
	stored := b.bolt.Get(key)
	if stored == nil || b.cursor.Open == nil {
		return stored
	}
	return b.cursor.Open(key, stored)
}

// put keeps value, and may append to it.
func (b *bucket) put(key, value []byte) error {
	b.cursor.Seek(key)
	if b.cursor.Open != nil {
		value = format.WithChecksum(key, value)
	}
	return b.bolt.Put(key, value)
}

func (b *bucket) delete(key []byte) error {
	b.cursor.CheckAround(key)
	return b.bolt.Delete(key)
}

func (tx *transaction) putTree(t *merkle.Tree) error {
	return tx.bucket(metaBucket).put(treeKey, content.Pack(t))
}

func (tx *transaction) storedTree() (*merkle.Tree, error) {
	var t merkle.Tree
	err := content.Unpack(tx.bucket(metaBucket).get(treeKey), &t)
	if err != nil || len(t.Peaks) != bits.OnesCount64(t.Size) || t.Size >= merkle.MaxLeaves {
		return nil, damage.At(0, "the record of the log's size and root hash is unreadable")
	}
	return &t, nil
}

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// keyNumber is 0 for no key.
func keyNumber(key []byte) uint64 {
	if key == nil {
		return 0
	}
	if len(key) != 8 {
		panic(pages.Abort{Err: damage.At(0, "a number's key has %d bytes", len(key))})
	}
	return binary.BigEndian.Uint64(key)
}

// blockKey is the key of a block's root in the blocks bucket.
func blockKey(b merkle.Block) []byte {
	if b.Leaves == merkle.BlockLeaves {
		return numberKey(b.Last)
	}
	return append(numberKey(b.Last), byte(bits.TrailingZeros64(b.Leaves)))
}
