// Package later makes a stand-in for the next release of MuJoCo.
package later

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

//go:embed testdata/later.c
var laterSource string

// MuJoCo returns the variable under which commands run on the stand-in.
// changes are macros of testdata/later.c.
func MuJoCo(t testing.TB, changes ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		testkit.Missing(t, "LD_PRELOAD", "run it on Linux")
	}
	// The server takes the stand-in for the library, and looks for the plugins beside it.
	folder, installed := t.TempDir(), filepath.Dir(filepath.Dir(mujoco.LibraryPath()))
	require.NoError(t, os.Mkdir(filepath.Join(folder, "lib"), 0o755))
	require.NoError(t, os.Symlink(filepath.Join(installed, "bin"), filepath.Join(folder, "bin")))
	library := filepath.Join(folder, "lib/later.so")
	compiler := exec.Command("cc", "-shared", "-fPIC", "-I", filepath.Join(installed, "include"), "-o", library, "-xc", "-")
	for _, change := range changes {
		compiler.Args = append(compiler.Args, "-D"+change)
	}
	compiler.Stdin = strings.NewReader(laterSource)
	output, err := compiler.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return "LD_PRELOAD=" + library
}
