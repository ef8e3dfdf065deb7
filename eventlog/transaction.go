package eventlog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"unsafe"

	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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

// transaction is one of bbolt's, with every page checked before it is read or rewritten.
type transaction struct {
	bolt   *bolt.Tx
	pages  pages
	root   cursor
	opened [bucketCount]*bucket
}

func (db *database) begin(tx *bolt.Tx) *transaction {
	// The map stays where it is until the transaction ends or commits.
	info := db.bolt.Info()
	mapped := unsafe.Slice((*byte)(unsafe.Add(nil, info.Data)), min(tx.Size(), db.readable))
	return &transaction{bolt: tx, pages: pages{data: mapped, pageSize: uint64(info.PageSize)}}
}

func (tx *transaction) rootID() uint64 { return uint64(tx.bolt.Cursor().Bucket().Root()) }

// buckets is the cursor over the buckets' names.
func (tx *transaction) buckets() *cursor {
	if tx.root.path == nil {
		tx.root = cursor{pages: tx.pages, flags: bucketFlag, path: []place{{node: tx.pages.node(tx.rootID(), bucketFlag)}}}
	}
	return &tx.root
}

// cursor returns a new cursor over a bucket. It does not see the transaction's own writes.
func (tx *transaction) cursor(id bucketID) *cursor {
	name := []byte(layout[id].name)
	key, value := tx.buckets().seek(name)
	if !bytes.Equal(key, name) {
		value = nil
	}
	root, _ := tx.pages.bucketRoot(name, value)
	c := &cursor{pages: tx.pages, path: append(make([]place, 0, 4), place{node: root})}
	if layout[id].checksummed {
		c.checksummed = layout[id].name
	}
	return c
}

// bucket reads and writes single keys. Its cursor goes ahead of bbolt, to check the pages that bbolt will use.
type bucket struct {
	cursor *cursor
	// bolt is nil in a transaction that only reads.
	bolt *bolt.Bucket
}

func (tx *transaction) bucket(id bucketID) *bucket {
	if tx.opened[id] == nil {
		b := &bucket{cursor: tx.cursor(id)}
		if tx.bolt.Writable() {
			b.bolt = tx.bolt.Bucket([]byte(layout[id].name))
			b.bolt.FillPercent = layout[id].fill
		}
		tx.opened[id] = b
	}
	return tx.opened[id]
}

// get returns nil for a key that is absent.
func (b *bucket) get(key []byte) []byte {
	found, value := b.cursor.seek(key)
	if b.bolt != nil {
		if stored := b.bolt.Get(key); stored != nil {
			return b.cursor.checked(key, stored)
		}
	} else if bytes.Equal(found, key) {
		return value
	}
	return nil
}

// put keeps value, and may append to it.
func (b *bucket) put(key, value []byte) error {
	if b.cursor.seek(key); b.cursor.checksummed != "" {
		value = withChecksum(key, value)
	}
	return b.bolt.Put(key, value)
}

func (b *bucket) delete(key []byte) error {
	// bbolt may merge the leaf with either neighbour.
	for _, by := range [...]int{-1, 1} {
		b.cursor.seek(key)
		leaf := b.cursor.top()
		leaf.at = max(0, by*(leaf.count-1))
		b.cursor.move(by)
	}
	return b.bolt.Delete(key)
}

func (tx *transaction) putTree(t *tree) error {
	return tx.bucket(metaBucket).put(treeKey, content.Pack(t))
}

func (tx *transaction) tree() (*tree, error) {
	var t tree
	if content.Unpack(tx.bucket(metaBucket).get(treeKey), &t) != nil || len(t.Peaks) != bits.OnesCount64(t.Size) || t.Size >= maxLeaves {
		return nil, damage(0, "the record of the log's size and root hash is unreadable")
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
		panic(damage(0, "a number's key has %d bytes", len(key)))
	}
	return binary.BigEndian.Uint64(key)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func withChecksum(key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(value, checksum(key, value))
}

func checked(key, stored []byte) (value []byte, intact bool) {
	if len(stored) < crc32.Size {
		return nil, false
	}
	value = stored[:len(stored)-crc32.Size]
	return value, checksum(key, value) == binary.LittleEndian.Uint32(stored[len(value):])
}
