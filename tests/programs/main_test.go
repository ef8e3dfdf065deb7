// Package programs holds mujoco_run_program to what it promises: CPython's answers, helpful errors,
// limits that hold, and a record that replays.
package programs

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type object = harness.Args

// programCase is a program of testdata, with the model and the config that it is written for.
type programCase struct {
	Program, Model string
	Config         json.RawMessage
}

func readCases(t *testing.T, list string) (cases []programCase) {
	require.NoError(t, json.Unmarshal(testkit.Must(os.ReadFile("testdata/"+list)), &cases))
	return cases
}

func (c programCase) source() string {
	return string(testkit.Must(os.ReadFile("testdata/" + c.Program)))
}

func (c programCase) modelPath(t *testing.T) string {
	if name, isSample := strings.CutPrefix(c.Model, "sample:"); isSample {
		return testkit.Must(os.Getwd()) + "/../../samples/" + name + ".xml"
	}
	return harness.Model(t, c.Model)
}

// result is what the reference prints.
type result struct {
	Outcome    *string
	StepsTaken int     `json:"steps_taken"`
	PeakN      float64 `json:"peak_force_N"`
	Metrics    map[string]float64
	Marks      [][2]any
	printed    string
}

// underCPython runs the case with the reference.
func (c programCase) underCPython(t *testing.T) (r result) {
	var stderr strings.Builder
	command := exec.Command(harness.Setting(t, harness.PythonSetting), "testdata/reference.py", c.modelPath(t), "testdata/"+c.Program, string(c.Config))
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, stderr.String())
	last := strings.LastIndex(strings.TrimSpace(string(output)), "\n") + 1
	require.NoError(t, json.Unmarshal(output[last:], &r))
	r.printed = string(output[:last])
	return r
}

// body makes a program of the statements of its run function.
func body(statements ...string) string {
	return "import numpy as np\n\ndef run(sim, params):\n    " + strings.Join(statements, "\n    ") + "\n"
}

// start loads a sample as the session "a".
func start(t *testing.T, sample string) (*harness.Home, *harness.Server) {
	home := harness.NewHome(t)
	server := home.Start()
	server.Call("load_model", object{"session_id": "a", "sample": sample})
	return home, server
}

func program(source string) object { return object{"session_id": "a", "program": source} }
