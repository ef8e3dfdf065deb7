// Package forge makes false records, for the tests of what must refuse them.
package forge

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Rewrite copies a store's events through edit into a new store, with every hash and link made
// anew, as someone with the disk and the source code could. It returns the new store.
func Rewrite(t testing.TB, from string, edit func(*eventlog.Event)) string {
	t.Helper()
	original, err := eventlog.OpenLog(from)
	require.NoError(t, err)
	defer original.Close()
	dir := filepath.Join(t.TempDir(), "rewritten")
	forged, err := eventlog.Open(t.Context(), dir)
	require.NoError(t, err)
	next := uint64(1)
	renamed := map[content.Hash]content.Hash{}
	for e, err := range original.Events(eventlog.EventQuery{}) {
		require.NoError(t, err)
		for ; next < e.Seq; next++ { // a pruned event keeps its number
			require.NoError(t, forged.Write(&eventlog.Event{Tool: "pruned"}))
		}
		next++
		named, lists := e.Blobs(), slices.Clone(e.Code)
		if e.Start != nil {
			lists = append(lists, e.Start.Sources)
		}
		for _, list := range lists {
			sources, err := original.Sources(list)
			require.NoError(t, err)
			for _, file := range sources.Files {
				named = append(named, file.Hash)
			}
		}
		for _, hash := range named {
			data, err := original.Blob(hash)
			require.NoError(t, err)
			e.Attach(data)
		}
		before := e.Hash
		e.Prev = renamed[e.Prev]
		edit(e)
		require.NoError(t, forged.Write(e))
		renamed[before] = e.Hash
	}
	require.NoError(t, forged.Close())
	return dir
}
