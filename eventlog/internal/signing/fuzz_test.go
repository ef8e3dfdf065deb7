package signing

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func FuzzSeal(f *testing.F) {
	path := filepath.Join(f.TempDir(), "key") // the same key in each of the fuzzer's processes
	require.NoError(f, os.WriteFile(path, append(bytes.Repeat([]byte("A"), 43), '='), 0o600))
	key := testkit.Must(LoadKey(path))
	genuine := &Seal{Origin: "mujoco-mcp/0123", Head: merkle.Head{Size: 12, Root: content.Sum(nil)}, Signer: key.Public}
	genuine.Text = string(testkit.Must(key.Sign(genuine.body())))
	f.Add(genuine.Text)
	f.Add(" " + string(bytes.ReplaceAll([]byte(genuine.Text), []byte("\n"), []byte("\r\n"))))
	f.Fuzz(func(t *testing.T, text string) {
		if seal, err := ParseSeal(text); err == nil {
			require.Equal(t, genuine, seal)
		} else {
			require.True(t, err == ErrNotSeal || damage.Is(err), err)
		}
	})
}
