// Package harness runs the real binary for the end-to-end tests, each in a home of its own.
package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// The environment variables that the tests read.
const (
	// BinarySetting names a built mujoco-mcp. Without it, Main builds one.
	BinarySetting = "MUJOCO_MCP_TEST_BINARY"
	// PythonSetting names a Python that has the mujoco and mcp packages.
	PythonSetting = "MUJOCO_MCP_TEST_PYTHON"
	// ControllersSetting names a Python 3.10 with scipy, onnx and onnxruntime, and TorchSetting one with torch.
	ControllersSetting = "MUJOCO_MCP_TEST_CONTROLLERS"
	TorchSetting       = "MUJOCO_MCP_TEST_TORCH"
	// NodeSetting names a folder in which tests/protocol/testdata/package.json is installed.
	NodeSetting = "MUJOCO_MCP_TEST_NODE"
)

// remedies say how to get what each setting names.
var remedies = map[string]string{
	PythonSetting: "make python", ControllersSetting: "make controllers", TorchSetting: "make torch", NodeSetting: "make node",
}

// Binary is the program under test, and cacheHome a model cache that a package's tests share.
var Binary, cacheHome string

// Main is TestMain for a package that uses the harness.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "e2e-")
	if Binary = os.Getenv(BinarySetting); Binary == "" && err == nil {
		Binary = filepath.Join(dir, "mujoco-mcp")
		build := exec.Command("go", "build", "-o", Binary, "github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	status := 1
	if cacheHome = filepath.Join(dir, "cache"); err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "building the server:", err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// Setting returns an environment variable that the test needs. Without it the test is skipped.
func Setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		testkit.Missing(t, name, remedies[name])
	}
	return value
}

// Model is the path of a third-party model, such as "mujoco/humanoid/humanoid.xml".
func Model(t testing.TB, path string) string {
	t.Helper()
	return testkit.Model(t, path)
}

// Home is a user's home and working directory, with nothing in them.
type Home struct {
	T testing.TB
	// Dir is the working directory. Store is the --store that Start passes, unless it is made empty.
	Dir, Store string
	// Env may be appended to; a later value wins.
	Env []string
	// Damaged says that the test spoils Store on purpose. Otherwise it must verify when the test ends.
	Damaged bool
	// isDefault says that Store is where servers record without being told to.
	isDefault bool
	// temp is the TMPDIR.
	temp string
}

// NewHome makes a Home that is checked and removed when the test ends.
func NewHome(t testing.TB) *Home {
	t.Helper()
	dir := t.TempDir()
	// A socket's path must be short, and a killed server leaves its socket behind.
	temp, err := os.MkdirTemp("", "t")
	require.NoError(t, err)
	h := &Home{T: t, Dir: dir, Store: filepath.Join(dir, "store"), temp: temp}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "MUJOCO_MCP_") && !strings.HasPrefix(variable, "XDG_") && !strings.Contains(variable, "DISPLAY=") {
			h.Env = append(h.Env, variable)
		}
	}
	h.Env = append(h.Env, "HOME="+dir, "XDG_CACHE_HOME="+cacheHome, "TMPDIR="+temp, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	t.Cleanup(func() {
		defer os.RemoveAll(temp)
		awaitHosts(t, dir)
		if _, err := os.Stat(filepath.Join(h.Store, "log.db")); err == nil && !h.Damaged && !t.Failed() {
			out := h.Run("verify", h.Store, "--json") // its status is also 1 for a batch that misses its criteria
			require.Contains(t, out.Stdout, `"ok":true`, out.Stderr)
			require.Less(t, out.Status, 2, out.Stderr)
		}
	})
	return h
}

// AwaitNoTemporaryFiles waits until the home's TMPDIR is empty.
func (h *Home) AwaitNoTemporaryFiles() {
	h.T.Helper()
	testkit.Await(h.T, "the temporary files to go", func() bool { return len(testkit.Must(os.ReadDir(h.temp))) == 0 })
}

// Path is a path in the working directory.
func (h *Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// Write makes a file in the working directory, with its folders, and returns its path.
func (h *Home) Write(name, text string) string {
	h.T.Helper()
	require.NoError(h.T, os.MkdirAll(filepath.Dir(h.Path(name)), 0o755))
	require.NoError(h.T, os.WriteFile(h.Path(name), []byte(text), 0o644))
	return h.Path(name)
}

// Command prepares the binary to run in this home.
func (h *Home) Command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(Binary, arguments...)
	cmd.Dir, cmd.Env = h.Dir, h.Env
	return cmd
}

// Output is what a finished command gave.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Run runs the binary to its end. Arguments are printed with fmt.Sprint.
func (h *Home) Run(arguments ...any) Output {
	h.T.Helper()
	words := make([]string, len(arguments))
	for i, argument := range arguments {
		words[i] = fmt.Sprint(argument)
	}
	var stdout, stderr bytes.Buffer
	cmd := h.Command(words...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(h.T, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// MustRun is Run for a command that must succeed. It returns stdout.
func (h *Home) MustRun(arguments ...any) string {
	h.T.Helper()
	out := h.Run(arguments...)
	require.Zero(h.T, out.Status, "%v\n%s%s", arguments, out.Stdout, out.Stderr)
	return out.Stdout
}

// Event is a line of "log --json".
type Event struct {
	Seq       uint64          `json:"seq"`
	Hash      string          `json:"hash"`
	Tool      string          `json:"tool"`
	Client    string          `json:"client"`
	SessionID string          `json:"session_id"`
	Run       uint64          `json:"run"`
	Arguments json.RawMessage `json:"arguments"`
	Reply     string          `json:"reply"`
	IsError   bool            `json:"is_error"`
	StateHash string          `json:"state_hash"`
	Repeats   uint64          `json:"repeats"`
}

// Events lists the store's events. filters are flags of "log".
func (h *Home) Events(filters ...any) (events []Event) {
	h.T.Helper()
	for line := range strings.Lines(h.MustRun(append([]any{"log", h.Store, "--json"}, filters...)...)) {
		var e Event
		require.NoError(h.T, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

// Replays requires that the whole store replays identically, and returns the number of steps.
func (h *Home) Replays() int64 {
	h.T.Helper()
	var result struct {
		Verdict string
		Steps   int64
	}
	require.NoError(h.T, json.Unmarshal([]byte(h.MustRun("replay", h.Store, "--json")), &result))
	require.Equal(h.T, "identical", result.Verdict)
	return result.Steps
}

// Scale is quick in "make test", and long in "make torture".
func Scale[T any](quick, long T) T {
	if testkit.Torture() {
		return long
	}
	return quick
}
