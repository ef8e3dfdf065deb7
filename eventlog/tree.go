package eventlog

import (
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// tree is a Merkle tree reduced to what extending it needs: the roots of its
// largest complete subtrees, one for each set bit of Size, from the left.
type tree struct {
	Size  uint64         `msgpack:"size"`
	Peaks []content.Hash `msgpack:"peaks"`
}

// fits reports whether a complete subtree of that many leaves can come next.
func (t *tree) fits(leaves uint64) bool {
	return bits.OnesCount64(leaves) == 1 && t.Size%leaves == 0 && leaves < 1<<62-t.Size
}

// add appends a complete subtree that fits.
func (t *tree) add(root content.Hash, leaves uint64) {
	for carry := leaves; t.Size&carry != 0; carry <<= 1 {
		last := len(t.Peaks) - 1
		root, t.Peaks = nodeHash(t.Peaks[last], root), t.Peaks[:last]
	}
	t.Size, t.Peaks = t.Size+leaves, append(t.Peaks, root)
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
