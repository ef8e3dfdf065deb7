package evidence_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// rewrite copies a store's events through edit into a new store, with every hash and link made
// anew, as someone with the disk and the source code could. It returns the new store.
func rewrite(t *testing.T, from string, edit func(*eventlog.Event)) string {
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
		named := e.Blobs()
		if e.Start != nil {
			sources, err := original.Sources(e.Start.Sources)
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

// withArguments rewrites a store so that one call seems to have had other arguments.
func withArguments(t *testing.T, from string, seq uint64, arguments string) string {
	return rewrite(t, from, func(e *eventlog.Event) {
		if e.Seq == seq {
			e.Arguments = arguments
		}
	})
}

func copyStore(t *testing.T, from string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

// overwrite changes bytes in a file and mends no hash.
func overwrite(t *testing.T, path, old, replacement string) {
	t.Helper()
	data := []byte(read(t, path))
	require.True(t, bytes.Contains(data, []byte(old)), "%s has no %s", path, old)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(old), []byte(replacement)), 0o600))
}
