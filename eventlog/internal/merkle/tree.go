// Package merkle computes the log's RFC 6962 Merkle tree, whose leaves are the events.
package merkle

import (
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	MaxLeaves   = 1 << 62
	BlockBits   = 5
	BlockLeaves = 1 << BlockBits
)

// Block is a subtree of 32 leaves, or of 32 such subtrees, and so on.
// Its root is stored, so that a proof needs nothing inside it.
type Block struct{ Last, Leaves uint64 }

// Tree is a Merkle tree reduced to what extending it needs: the roots of its
// largest complete subtrees, one for each set bit of Size, from the left.
type Tree struct {
	Size  uint64         `msgpack:"size"`
	Peaks []content.Hash `msgpack:"peaks"`
	// First is the first leaf, which names the log.
	First content.Hash `msgpack:"first"`
}

// Fits reports whether a complete subtree of that many leaves can come next.
func (t *Tree) Fits(leaves uint64) bool {
	return bits.OnesCount64(leaves) == 1 && t.Size%leaves == 0 && leaves < MaxLeaves-t.Size
}

// Add appends a complete subtree that fits. It returns the blocks that this completes.
func (t *Tree) Add(root content.Hash, leaves uint64) (completed map[Block]content.Hash) {
	if t.Size == 0 {
		t.First = root
	}
	for carry := leaves; ; carry <<= 1 {
		if carry > 1 && bits.TrailingZeros64(carry)%BlockBits == 0 {
			if completed == nil {
				completed = map[Block]content.Hash{}
			}
			completed[Block{t.Size + leaves, carry}] = root
		}
		if t.Size&carry == 0 {
			t.Size, t.Peaks = t.Size+leaves, append(t.Peaks, root)
			return completed
		}
		last := len(t.Peaks) - 1
		root, t.Peaks = NodeHash(t.Peaks[last], root), t.Peaks[:last]
	}
}

// PeakAfter returns the peak that starts after the given number of leaves, which is below Size, if there is one.
func (t *Tree) PeakAfter(before uint64) (root content.Hash, leaves uint64, found bool) {
	leaves = 1 << (bits.Len64(t.Size-before) - 1)
	if before != t.Size&^(2*leaves-1) {
		return root, 0, false
	}
	return t.Peaks[bits.OnesCount64(before)], leaves, true
}

// Root is the hash of the whole tree.
func (t *Tree) Root() content.Hash {
	if t.Size == 0 {
		return content.Sum(nil)
	}
	root := t.Peaks[len(t.Peaks)-1]
	for i := len(t.Peaks) - 2; i >= 0; i-- {
		root = NodeHash(t.Peaks[i], root)
	}
	return root
}

// NodeHash is the root of two subtrees of equal size.
func NodeHash(left, right content.Hash) content.Hash {
	return content.Hash(tlog.NodeHash(tlog.Hash(left), tlog.Hash(right)))
}

// Head is a log's size and Merkle root.
type Head struct {
	Size uint64       `json:"size"`
	Root content.Hash `json:"root"`
}

// LeafHash is the hash of an event's stored bytes.
func LeafHash(stored []byte) content.Hash { return content.Hash(tlog.RecordHash(stored)) }

// Head is what a seal signs.
func (t *Tree) Head() Head { return Head{t.Size, t.Root()} }
