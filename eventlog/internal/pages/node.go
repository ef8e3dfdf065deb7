package pages

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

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

// node is a branch or a leaf whose elements lie end to end inside it, with ascending keys.
type node struct {
	data  []byte
	count int
	leaf  bool
}

// node reads a page of a tree whose leaves' elements have the given flags.
func (c *Commit) node(id uint64, flags uint32) node {
	if c.file != nil {
		// A leaf is cached only as the list of buckets, so it must not be taken for another.
		if n, found := c.file.cached(id); found && (!n.leaf || flags == bucketFlag) {
			return n
		}
	}
	data := c.extent(id)
	n, used := parseNode(id, data, flags)
	// Zeros follow the last value, so a length that lost some of it shows. So does a count that lost every element.
	spare := data[used:]
	var zeros [elementBytes]byte
	if uint64(len(spare)) >= c.pageSize || !bytes.HasPrefix(zeros[:], spare[:min(len(spare), elementBytes)]) {
		panic(badPage(id, "has a changed length"))
	}
	if c.file != nil && (!n.leaf || flags == bucketFlag) {
		n.data = bytes.Clone(data) // it may lie among pages that were read ahead
		c.file.cache(id, n)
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
func (c *Commit) child(branch *node, i int, limit []byte, flags uint32) (node, []byte) {
	if i+1 < branch.count {
		limit = branch.key(i + 1)
	}
	n := c.node(branch.childID(i), flags)
	if n.count == 0 || !bytes.Equal(n.key(0), branch.key(i)) ||
		limit != nil && bytes.Compare(n.key(n.count-1), limit) >= 0 {
		panic(badPage(branch.childID(i), "does not hold the keys that its parent says"))
	}
	return n, limit
}

// bucketRoot reads the root of the bucket whose value is given. id is 0 if the bucket is inline.
func (c *Commit) bucketRoot(name, value []byte) (root node, id uint64) {
	if len(value) == bucketHeaderBytes {
		id = native.Uint64(value)
		return c.node(id, 0), id
	}
	if len(value) >= bucketHeaderBytes+pageHeaderBytes && native.Uint64(value) == 0 {
		inline := value[bucketHeaderBytes:]
		// bbolt would take a nonzero id for a page of the file, and free that one.
		if root, used := parseNode(0, inline, 0); root.leaf && used == len(inline) && native.Uint64(inline) == 0 {
			return root, 0
		}
	}
	panic(Flaw(fmt.Sprintf("has lost its bucket %q, or has a changed one", name)))
}
