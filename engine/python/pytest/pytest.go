// Package pytest runs test scripts, which assert in Python itself, with our interpreter and with CPython.
package pytest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// interpreterVariable names a CPython 3.12 that has numpy. Without it, nothing is compared.
const interpreterVariable = "MUJOCO_MCP_TEST_PYTHON"

// runStdin runs its input as a module that is not __main__, as the server does. A runaway script ends with a
// MemoryError or after a minute of processor time.
const runStdin = `
import resource, sys, types
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
module = sys.modules["program"] = types.ModuleType("program")
exec(compile(sys.stdin.buffer.read(), "<program>", "exec"), module.__dict__)
`

func language(extra []*object.Library) *python.Language {
	if len(extra) == 0 {
		return python.At(object.Latest)
	}
	return python.New(object.Latest, extra...)
}

// Run runs a script with our interpreter, and returns what it printed. The error is a *python.Error.
func Run(source string, extra ...*object.Library) (printed string, err error) {
	return run(language(extra), source)
}

func run(language *python.Language, source string) (string, error) {
	program, err := language.Compile(source, "")
	if err != nil {
		return "", err
	}
	return program.Run(python.Options{}, nil)
}

// HasCPython reports whether there is a CPython to compare with.
func HasCPython() bool { return os.Getenv(interpreterVariable) != "" }

// NeedCPython returns the path of CPython, and skips the test if there is none.
func NeedCPython(t testing.TB) string {
	t.Helper()
	if !HasCPython() {
		testkit.Missing(t, interpreterVariable, "make python")
	}
	return os.Getenv(interpreterVariable)
}

// CPython runs a script under CPython, and returns what it printed. It fails the test if the script fails, and skips
// it if there is no CPython.
func CPython(t testing.TB, source string) string {
	t.Helper()
	NeedCPython(t)
	interpreter := os.Getenv(interpreterVariable)
	command := exec.CommandContext(t.Context(), interpreter, "-X", "utf8", "-W", "ignore", "-c", runStdin)
	var complaint bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(source), &complaint
	printed, err := command.Output()
	require.NoError(t, err, "under CPython:\n%s", &complaint)
	return string(printed)
}

// Scripts runs each file that matches a pattern. It must succeed, and print what it prints under CPython.
func Scripts(t *testing.T, pattern string, extra ...*object.Library) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	language := language(extra)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".py"), func(t *testing.T) {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			printed, err := run(language, string(source))
			if err != nil {
				t.Fatalf("%s\n%v", path, err)
			}
			if HasCPython() {
				requireSameLines(t, CPython(t, string(source)), printed)
			}
		})
	}
}

func requireSameLines(t *testing.T, theirs, ours string) {
	const mostShown = 25
	want, got, shown := strings.Split(theirs, "\n"), strings.Split(ours, "\n"), 0
	for i := 0; i < min(len(want), len(got)) && shown < mostShown; i++ {
		if want[i] != got[i] {
			t.Errorf("printed line %d\nCPython: %s\n   ours: %s", i+1, want[i], got[i])
			shown++
		}
	}
	require.Equal(t, len(want), len(got), "the number of printed lines")
}
