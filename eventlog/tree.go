package eventlog

import (
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	maxLeaves   = 1 << 62
	blockBits   = 5
	blockLeaves = 1 << blockBits
)

// block is a subtree of 32 leaves, or of 32 such subtrees, and so on.
// Its root is stored, so that a proof needs nothing inside it.
type block struct{ last, leaves uint64 }

func (b block) key() []byte {
	if b.leaves == blockLeaves {
		return numberKey(b.last)
	}
	return append(numberKey(b.last), byte(bits.TrailingZeros64(b.leaves)))
}

// tree is a Merkle tree reduced to what extending it needs: the roots of its
// largest complete subtrees, one for each set bit of Size, from the left.
type tree struct {
	Size  uint64         `msgpack:"size"`
	Peaks []content.Hash `msgpack:"peaks"`
	// First is the first leaf, which names the log.
	First content.Hash `msgpack:"first"`
}

// fits reports whether a complete subtree of that many leaves can come next.
func (t *tree) fits(leaves uint64) bool {
	return bits.OnesCount64(leaves) == 1 && t.Size%leaves == 0 && leaves < maxLeaves-t.Size
}

// add appends a complete subtree that fits. It returns the blocks that this completes.
func (t *tree) add(root content.Hash, leaves uint64) (completed map[block]content.Hash) {
	if t.Size == 0 {
		t.First = root
	}
	for carry := leaves; ; carry <<= 1 {
		if carry > 1 && bits.TrailingZeros64(carry)%blockBits == 0 {
			if completed == nil {
				completed = map[block]content.Hash{}
			}
			completed[block{t.Size + leaves, carry}] = root
		}
		if t.Size&carry == 0 {
			t.Size, t.Peaks = t.Size+leaves, append(t.Peaks, root)
			return completed
		}
		last := len(t.Peaks) - 1
		root, t.Peaks = nodeHash(t.Peaks[last], root), t.Peaks[:last]
	}
}

// peakAfter returns the peak that starts after the given number of leaves, which is below Size, if there is one.
func (t *tree) peakAfter(before uint64) (root content.Hash, leaves uint64, found bool) {
	leaves = 1 << (bits.Len64(t.Size-before) - 1)
	if before != t.Size&^(2*leaves-1) {
		return root, 0, false
	}
	return t.Peaks[bits.OnesCount64(before)], leaves, true
}

func (t *tree) root() content.Hash {
	if t.Size == 0 {
		return content.Sum(nil)
	}
	root := t.Peaks[len(t.Peaks)-1]
	for i := len(t.Peaks) - 2; i >= 0; i-- {
		root = nodeHash(t.Peaks[i], root)
	}
	return root
}

func nodeHash(left, right content.Hash) content.Hash {
	return content.Hash(tlog.NodeHash(tlog.Hash(left), tlog.Hash(right)))
}
