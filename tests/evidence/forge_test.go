package evidence_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/forge"
)

var rewrite = forge.Rewrite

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
