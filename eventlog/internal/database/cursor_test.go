package database

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// The checks on pages must hold for every shape that bbolt gives a tree, as it grows tall and shrinks again.
func TestCursorAgreesWithASortedMap(t *testing.T) {
	t.Parallel()
	random, model := rand.New(rand.NewPCG(3, 0)), map[string][]byte{}
	noise := rand.NewChaCha8([32]byte{})
	db := testkit.Must(CreateDraft(t.TempDir()))
	defer db.Discard()
	randomKey := func() []byte { return fmt.Appendf(nil, "%03d%0300d", random.IntN(600), 0) }
	const rounds = 24
	for round := range rounds {
		require.NoError(t, db.update(func(tx *transaction) error {
			for b, i := tx.bucket(indexBucket), 0; i < 300; i++ {
				key := randomKey()
				require.Equal(t, model[string(key)], b.get(key))
				if round < rounds/3 && random.IntN(4) > 0 {
					model[string(key)] = make([]byte, []int{1, 30, 30, 30, 5000}[random.IntN(5)])
					_, _ = noise.Read(model[string(key)])
					require.NoError(t, b.put(key, bytes.Clone(model[string(key)])))
				} else {
					delete(model, string(key))
					require.NoError(t, b.delete(key))
				}
			}
			return nil
		}))
		keys := slices.Sorted(maps.Keys(model))
		keyAt := func(i int) string {
			if i < 0 || i >= len(keys) {
				return ""
			}
			return keys[i]
		}
		read := testkit.Must(OpenForReading(db.Path))
		defer read.Close()
		require.NoError(t, read.Flaw)
		require.NoError(t, read.view(func(tx *transaction) error {
			c, count := tx.cursor(indexBucket), 0
			for key, value := range c.From(nil) {
				require.True(t, keyAt(count) == string(key) && bytes.Equal(model[string(key)], value))
				count++
			}
			require.Len(t, keys, count)
			for range 50 {
				target := randomKey()
				i, _ := slices.BinarySearch(keys, string(target))
				found, _ := c.Seek(target)
				before, _ := c.Previous()
				require.Equal(t, []string{keyAt(i), keyAt(i - 1)}, []string{string(found), string(before)})
			}
			return nil
		}))
	}
}
