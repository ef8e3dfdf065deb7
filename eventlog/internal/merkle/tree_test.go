package merkle

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestTreeAgreesWithTlog(t *testing.T) {
	t.Parallel()
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	node := func(level int, n uint64) content.Hash {
		return content.Hash(stored[tlog.StoredHashIndex(level, int64(n))])
	}
	var byLeaves Tree
	for n := range uint64(600) {
		require.Equal(t, content.Hash(testkit.Must(tlog.TreeHash(int64(n), reader))), byLeaves.Root(), "size %d", n)
		data := fmt.Append(nil, "event ", n)
		stored = append(stored, testkit.Must(tlog.StoredHashes(int64(n), data, reader))...)
		if blocks := byLeaves.Add(LeafHash(data), 1); byLeaves.Size%32 == 0 {
			require.Equal(t, map[Block]content.Hash{{n + 1, 32}: node(5, n/32)}, blocks)
		} else {
			require.Zero(t, blocks)
		}
	}

	var bySubtrees Tree
	for random := rand.New(rand.NewPCG(1, 0)); bySubtrees.Size < byLeaves.Size; {
		level := random.IntN(8)
		leaves := uint64(1) << level
		require.Equal(t, bySubtrees.Size%leaves == 0, bySubtrees.Fits(leaves))
		if bySubtrees.Fits(leaves) && bySubtrees.Size+leaves <= byLeaves.Size {
			bySubtrees.Add(node(level, bySubtrees.Size>>level), leaves)
		}
	}
	require.Equal(t, byLeaves.Peaks, bySubtrees.Peaks)
	require.False(t, new(Tree).Fits(3))
	require.False(t, new(Tree).Fits(0))
}
