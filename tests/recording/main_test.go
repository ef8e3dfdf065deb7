// Package recording records scripts under real Python with the real binary, and checks what docs/record.md promises.
package recording

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

var scripts = testkit.Must(filepath.Abs("testdata/scripts.py"))

// pythonWith is an interpreter with another version of MuJoCo. That with 3.6.0 has Gymnasium too.
func pythonWith(t *testing.T, version string) string {
	t.Helper()
	const setting = "MUJOCO_MCP_TEST_MUJOCOS"
	python := filepath.Join(os.Getenv(setting), "mujoco-"+version, "bin/python")
	if _, err := os.Stat(python); err != nil {
		testkit.Missing(t, setting, "make mujocos")
	}
	return python
}

// record runs one of the scripts, and expects nothing of it.
func record(h *harness.Home, python string, arguments ...any) harness.Output {
	return h.Run(append([]any{"record", "--store", h.Store, "--", python, scripts}, arguments...)...)
}

// recorded requires that the recorder has checked all of a script's episodes, and found them to reproduce.
func recorded(h *harness.Home, python string, arguments ...any) harness.Output {
	h.T.Helper()
	out := record(h, python, arguments...)
	require.Zero(h.T, out.Status, out.Stderr)
	require.Contains(h.T, out.Stderr, "reproduce bit for bit\n")
	require.NotContains(h.T, out.Stderr, "warning")
	return out
}

type run struct {
	Run     uint64
	Steps   int64
	Outcome string
	Metrics map[string]float64
}

func runsOf(h *harness.Home) (runs []run) {
	for line := range strings.Lines(h.MustRun("log", h.Store, "--runs", "--json")) {
		var r run
		require.NoError(h.T, json.Unmarshal([]byte(line), &r))
		runs = append(runs, r)
	}
	return runs
}

func stepsOf(h *harness.Home) (steps []int64) {
	for _, r := range runsOf(h) {
		steps = append(steps, r.Steps)
	}
	return steps
}
