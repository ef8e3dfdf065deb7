// Package project tests the project as a whole: its layering, its manual, its tool list and its build scripts.
package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func inCheckout(t *testing.T, path string) string {
	t.Helper()
	absolute, err := filepath.Abs(filepath.Join("../..", path))
	require.NoError(t, err)
	return absolute
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// try runs a program in dir, with more in its environment, and returns all that it printed.
func try(dir string, env []string, program string, arguments ...string) (string, error) {
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func run(t *testing.T, dir string, env []string, program string, arguments ...string) string {
	t.Helper()
	output, err := try(dir, env, program, arguments...)
	require.NoError(t, err, "%s %v\n%s", program, arguments, output)
	return output
}
