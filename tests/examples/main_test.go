// Package examples runs the example clients, and the commands that the manual marks as tested.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const root = "../.."

// newReader is a home as the manual assumes it: mujoco-mcp is on PATH, and docs is in the working directory.
func newReader(t *testing.T) *harness.Home {
	t.Helper()
	h := harness.NewHome(t)
	docs, err := filepath.Abs(filepath.Join(root, "docs"))
	require.NoError(t, err)
	programs := t.TempDir()
	require.NoError(t, os.Symlink(docs, h.Path("docs")))
	require.NoError(t, os.Symlink(harness.Binary, filepath.Join(programs, "mujoco-mcp")))
	path := []string{programs, filepath.Dir(os.Getenv(harness.PythonSetting)), os.Getenv("PATH")}
	h.Env = append(h.Env, "PATH="+strings.Join(path, ":"), "PYTHONDONTWRITEBYTECODE=1")
	return h
}

// shell runs a script that stops at its first failure, and returns all that it printed.
func shell(h *harness.Home, script string) (string, error) {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = h.Dir, h.Env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustShell(h *harness.Home, script string) string {
	h.T.Helper()
	output, err := shell(h, script)
	require.NoError(h.T, err, "%s\n%s", script, output)
	return output
}
