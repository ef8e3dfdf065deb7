// Package studies tests batches of trials through the real binary: outcomes, resuming, reruns, shards and what a record lacks.
package studies

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type object = harness.Args

// slider is a puck that a force of 1 N pushes for as long as a program steps.
const slider = `<mujoco><option gravity="0 0 0"/><worldbody>
	<geom name="wall" type="box" size=".1 1 1" pos="3 0 0"/>
	<body name="puck"><joint name="x" type="slide" axis="1 0 0"/><geom name="puck" size=".1" mass="1"/></body>
	</worldbody><actuator><motor name="push" joint="x"/></actuator></mujoco>`

// race succeeds if the puck weighs less than about 1 kg.
const race = `def run(sim, params):
    sim.step(params.get("steps", 50), {"push": 1.0})
    speed = sim.read("joint:x.qvel") / sim.time
    sim.metric("speed", speed)
    return "success" if speed > params.get("goal", 1.0) else "timeout"
`

const massPlace = "set.body:puck.mass"

var drawnMass = object{"set": object{"body:puck.mass": object{"uniform": []float64{0.5, 1.5}}}}

func programCall(source string, params object) []object {
	return []object{{"tool": "mujoco_run_program", "arguments": object{"program": source, "params": params}}}
}

// races is a call of mujoco_run_trials in the session that start loads.
func races(trials int, more object) object {
	return with(object{"session_id": "s", "config": drawnMass, "trials": trials, "calls": programCall(race, nil)}, more)
}

func with(base, more object) object {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func start(t *testing.T) (*harness.Home, *harness.Server) {
	home := harness.NewHome(t)
	server := home.Start("--sync", "interval")
	server.Call("load_model", object{"session_id": "s", "xml_string": slider})
	return home, server
}

func batchOf(reply *harness.Reply) int { return int(reply.Number("batch")) }

func trialsOf(server *harness.Server, batch int, more object) []object {
	return server.Call("get_history", with(object{"view": "trials", "batch": batch, "limit": 10_000}, more)).Rows()
}

// without drops columns, such as the run numbers, which depend on what else the log has.
func without(rows []object, columns ...string) []object {
	for _, row := range rows {
		for _, column := range columns {
			delete(row, column)
		}
	}
	return rows
}

// advised returns the arguments of the call of a tool that a text advises.
func advised(t *testing.T, text any, tool string) (arguments object) {
	t.Helper()
	found := regexp.MustCompile(tool + ` with (\{[^ ]*\})`).FindStringSubmatch(fmt.Sprint(text))
	require.NotNil(t, found, "no call of %s in %v", tool, text)
	require.NoError(t, json.Unmarshal([]byte(found[1]), &arguments))
	return arguments
}

// table is what "run --json" prints.
type table struct {
	Batch   int
	Columns []string
	Rows    [][]any
}

func runStudy(home *harness.Home, arguments ...any) (parsed table, rows []object) {
	home.T.Helper()
	printed := home.MustRun(append([]any{"run", "--json"}, arguments...)...)
	require.NoError(home.T, json.Unmarshal([]byte(printed), &parsed))
	for _, cells := range parsed.Rows {
		row := object{}
		for i, column := range parsed.Columns {
			row[column] = cells[i]
		}
		rows = append(rows, row)
	}
	return parsed, rows
}

// writeStudy writes the race as a study file, in a folder of its own.
func writeStudy(home *harness.Home, more object) string {
	home.Write("study/slider.xml", slider)
	home.Write("study/race.py", race)
	keys := with(object{"model": "slider.xml", "program": "race.py", "config": drawnMass, "trials": 20}, more)
	return home.Write("study/race.json", string(testkit.Must(json.MarshalIndent(keys, "", "  "))))
}

func inCheckout(path string) string { return testkit.Must(filepath.Abs(filepath.Join("../..", path))) }

func read(path string) string { return string(testkit.Must(os.ReadFile(path))) }

// tags matches what lies between the pieces of a page's text.
var tags = regexp.MustCompile(`(<[^>]*>\s*)+`)

func withoutPictures(home *harness.Home) {
	home.Env = append(home.Env, "MUJOCO_GL=egl", "__EGL_VENDOR_LIBRARY_FILENAMES="+home.Path("none.json"))
}
