package eventlog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// bbolt trusts its pages: a damaged one can send it round a cycle, past the end of its map, or to the
// wrong leaf. So pages are read here, where each is checked, and bbolt is given only those that passed.
// A failed check panics with a *Damage, which the transaction turns into its error.

const (
	// A page's header is its id (8 bytes), kind (2), element count (2) and number of further pages (4).
	pageHeaderBytes = 16
	// A branch's element is a position (4), a key's size (4) and a child's id (8). A leaf's is flags,
	// a position, a key's size and a value's size (4 each). A position counts from its element.
	elementBytes = 16
	// A bucket's value is its root's id (8) and a counter (8). With id 0, its one leaf follows inline.
	bucketHeaderBytes = 16

	branchKind   = 0x01
	leafKind     = 0x02
	freelistKind = 0x10
	// bucketFlag marks a leaf's element whose value is a bucket.
	bucketFlag = 1

	firstDataPage = 2
	// maxTreeHeight is more than a tree can reach whose branches have two children or more.
	maxTreeHeight = 48
)

var native = binary.NativeEndian

// pages is the mapped file, as far as a transaction may read it.
type pages struct {
	data     []byte
	pageSize uint64
	// file, if set, is read instead of the map, each time into the same buffer. For pages that
	// are far apart and read once, that costs a third of what mapping and unmapping them does.
	file   io.ReaderAt
	buffer []byte
}

func (f pages) readFrom(file io.ReaderAt) pages {
	f.file, f.buffer = file, make([]byte, f.pageSize)
	return f
}

func (f pages) read(id, size uint64) []byte {
	if f.file == nil {
		return f.data[id*f.pageSize:][:size]
	}
	data := slices.Grow(f.buffer[:0], int(size))[:size]
	if _, err := f.file.ReadAt(data, int64(id*f.pageSize)); err != nil {
		panic(badPage(id, "cannot be read: "+err.Error()))
	}
	return data
}

func (f pages) count() uint64 { return uint64(len(f.data)) / f.pageSize }

func badPage(id uint64, problem string) error {
	return &Damage{Problem: fmt.Sprintf("page %d of %s %s", id, databaseName, problem)}
}

// span is how many pages the one with this id takes, since it may run on into further ones.
func (f pages) span(id uint64) uint64 {
	if id < firstDataPage || id >= f.count() {
		panic(badPage(id, "is referred to, but lies outside the file"))
	}
	header := f.read(id, pageHeaderBytes)
	further := uint64(native.Uint32(header[12:]))
	if native.Uint64(header) != id || further >= f.count()-id {
		panic(badPage(id, "has a changed header"))
	}
	return 1 + further
}

func (f pages) extent(id uint64) []byte { return f.read(id, f.span(id)*f.pageSize) }

// node is a branch or a leaf whose elements lie end to end inside it, with ascending keys.
type node struct {
	data  []byte
	count int
	leaf  bool
}

// node reads a page of a tree whose leaves' elements have the given flags.
func (f pages) node(id uint64, flags uint32) node {
	data := f.extent(id)
	n, used := parseNode(id, data, flags)
	// Zeros follow the last value, so a length that lost some of it shows.
	if spare := data[used:]; uint64(len(spare)) >= f.pageSize || len(spare) > 0 && spare[0] != 0 {
		panic(badPage(id, "has a changed length"))
	}
	return n
}

func parseNode(id uint64, data []byte, flags uint32) (n node, used int) {
	kind := native.Uint16(data[8:])
	n = node{data, int(native.Uint16(data[10:])), kind == leafKind}
	used = pageHeaderBytes + n.count*elementBytes
	if !n.leaf && (kind != branchKind || n.count == 0) || used > len(data) {
		panic(badPage(id, "has a changed header"))
	}
	var previous []byte
	for i := range n.count {
		start, middle, end := n.bounds(i)
		if start != used || middle == start || end > len(data) || n.leaf && native.Uint32(n.element(i)) != flags {
			panic(badPage(id, "has a changed position or length"))
		}
		key := data[start:middle]
		if bytes.Compare(previous, key) >= 0 {
			panic(badPage(id, "has its keys out of order"))
		}
		previous, used = key, end
	}
	return n, used
}

func (n *node) element(i int) []byte { return n.data[pageHeaderBytes+i*elementBytes:][:elementBytes] }

// bounds returns where an element's key starts, where its value starts, and where that ends.
func (n *node) bounds(i int) (start, middle, end int) {
	element, at := n.element(i), pageHeaderBytes+i*elementBytes
	if !n.leaf {
		start = at + int(native.Uint32(element))
		middle = start + int(native.Uint32(element[4:]))
		return start, middle, middle
	}
	start = at + int(native.Uint32(element[4:]))
	middle = start + int(native.Uint32(element[8:]))
	return start, middle, middle + int(native.Uint32(element[12:]))
}

func (n *node) pair(i int) (key, value []byte) {
	start, middle, end := n.bounds(i)
	return n.data[start:middle:middle], n.data[middle:end:end]
}

func (n *node) key(i int) []byte {
	key, _ := n.pair(i)
	return key
}

func (n *node) childID(i int) uint64 { return native.Uint64(n.element(i)[8:]) }

// child reads a branch's child, which must start with the key that the branch has for it. It also returns
// the key that the child's keys stay below. limit is that key for the branch, and nil means none.
func (f pages) child(branch *node, i int, limit []byte, flags uint32) (node, []byte) {
	if i+1 < branch.count {
		limit = branch.key(i + 1)
	}
	n := f.node(branch.childID(i), flags)
	if n.count == 0 || !bytes.Equal(n.key(0), branch.key(i)) || limit != nil && bytes.Compare(n.key(n.count-1), limit) >= 0 {
		panic(badPage(branch.childID(i), "does not hold the keys that its parent says"))
	}
	return n, limit
}

// bucketRoot reads the root of the bucket whose value is given. id is 0 if the bucket is inline.
func (f pages) bucketRoot(name, value []byte) (root node, id uint64) {
	if len(value) == bucketHeaderBytes {
		id = native.Uint64(value)
		return f.node(id, 0), id
	}
	if len(value) >= bucketHeaderBytes+pageHeaderBytes && native.Uint64(value) == 0 {
		inline := value[bucketHeaderBytes:]
		// bbolt would take a nonzero id for a page of the file, and free that one.
		if root, used := parseNode(0, inline, 0); root.leaf && used == len(inline) && native.Uint64(inline) == 0 {
			return root, 0
		}
	}
	panic(damage(0, "the bucket %q is missing or changed", name))
}
