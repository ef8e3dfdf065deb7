// Package realpython holds programs under the user's own Python to what the manual promises: the same sim, a record that
// needs no Python, workers that fail alone and leave nothing behind, and no code run unless it is asked for.
package realpython

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type object = harness.Args

// body makes a program of the statements of its run function. The first of them is on line 4.
func body(statements ...string) string {
	return "import numpy as np\n\ndef run(sim, params):\n    " + strings.Join(statements, "\n    ") + "\n"
}

// start allows real Python, and loads a sample as the session "a".
func start(t *testing.T, home *harness.Home, sample string) *harness.Server {
	server := home.Start("--python", testkit.Python(t))
	server.Call("load_model", object{"session_id": "a", "sample": sample})
	return server
}

func underPython(source string) object {
	return object{"session_id": "a", "python": true, "program": source}
}

// writeStudy writes study.json: four trials of main.py on the pendulum, but for what changes says.
func writeStudy(home *harness.Home, changes object) {
	study := object{"model": "sample:pendulum", "program": "main.py", "python": testkit.Python(home.T), "trials": 4}
	for key, value := range changes {
		if study[key] = value; value == nil {
			delete(study, key)
		}
	}
	home.Write("study.json", string(testkit.Must(json.Marshal(study))))
}

// table is what "run --json" prints.
type table struct {
	Batch    uint64
	Outcomes map[string]int
	Columns  []string
	Rows     [][]any
}

func (t table) column(name string) (cells []any) {
	for _, row := range t.Rows {
		cells = append(cells, row[slices.Index(t.Columns, name)])
	}
	return cells
}

// runStudy runs a study file into the home's store.
func runStudy(home *harness.Home, file string, flags ...any) (result table) {
	home.T.Helper()
	printed := home.MustRun(append([]any{"run", file, "--store", home.Store, "--json"}, flags...)...)
	require.NoError(home.T, json.Unmarshal([]byte(printed), &result))
	return result
}

// requireExit runs a command that must end with a status, and say each of the phrases.
func requireExit(home *harness.Home, status int, command []any, phrases ...string) {
	home.T.Helper()
	out := home.Run(command...)
	require.Equal(home.T, status, out.Status, out.Stdout+out.Stderr)
	for _, phrase := range phrases {
		require.Contains(home.T, out.Stdout+out.Stderr, phrase)
	}
}
