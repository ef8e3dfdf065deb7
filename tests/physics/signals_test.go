package physics

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// requireClose compares numbers, lists and lists of lists, and so their shapes too.
func requireClose(t *testing.T, expected, actual any, what string) {
	t.Helper()
	list, isList := expected.([]any)
	if !isList {
		require.IsType(t, expected, actual, what)
		require.InDelta(t, expected, actual, 1e-9, what)
		return
	}
	require.IsType(t, list, actual, what)
	require.Len(t, actual, len(list), what)
	for i := range list {
		requireClose(t, list[i], actual.([]any)[i], what)
	}
}

func TestEverySignalAgreesWithPythonsMuJoCo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	python, server := harness.Setting(t, harness.PythonSetting), harness.NewHome(t).Start()
	script := testkit.Must(filepath.Abs("testdata/signals.py"))
	for _, robot := range []string{"connector/scene.xml", "mujoco/humanoid/humanoid.xml", "dm_control/quadruped.xml"} {
		path := harness.Model(t, robot)
		var expected object
		require.NoError(t, json.Unmarshal([]byte(filter(t, "", python, script, path, "150", "0.2")), &expected))
		names := slices.Sorted(maps.Keys(expected))
		s := open(server, strings.Split(robot, "/")[0], object{"file_path": path})
		ctrl := slices.Repeat([]float64{0.2}, len(s.do("get_state", nil).Vector("ctrl")))
		actual := s.do("step", object{"nsteps": 150, "ctrl": ctrl, "include": names, "precision": 17}).Get("signals").(object)
		require.Greater(t, len(names), 200)
		for _, name := range names {
			requireClose(t, expected[name], actual[name], robot+" "+name)
		}
	}
}

const oddNames = `<mujoco><worldbody><geom type="plane" size="1 1 .1"/>
<body name="arm:1.pos" pos="0 0 1"><joint name="a.b" axis="0 1 0"/><geom type="capsule" size=".02" fromto="0 0 0 .3 0 0"/>
<site name="tip[0]" pos=".3 0 0"/></body></worldbody><actuator><motor name="m" joint="a.b"/></actuator>
<sensor><framepos name="where" objtype="site" objname="tip[0]"/></sensor></mujoco>`

func TestOneVocabularyServesStatesTrialsTracesAndExports(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "a", object{"xml_string": oddNames})
	config := object{"seed": 3, "sensor_noise_std": object{"where": 0.1}}
	run := s.do("configure_experiment", object{"config": config}).Run
	names := []string{"joint:a.b", "joint:a.b.qvel", "site:tip[0].pos[2]", "body:arm:1.pos.angvel[1]", "sensor:where[1]", "sensor:where.raw[0]", "actuator:m.force"}
	motion := object{"nsteps": 40, "ctrl": []float64{0.5}}
	state := s.do("step", object{"nsteps": 40, "ctrl": motion["ctrl"], "include": append(names, "body:arm:1.pos", "qpos"), "precision": 17})
	require.Len(t, state.Vector("signals", "body:arm:1.pos"), 7, "the whole name is a body's")
	require.Equal(t, state.Get("qpos", 0), state.Get("signals", "joint:a.b"))
	require.NotZero(t, state.Number("signals", "sensor:where[1]"), "it has noise")

	calls := []object{{"tool": "step", "arguments": motion}}
	row := s.do("run_trials", object{"configs": []object{config}, "calls": calls, "include": names, "precision": 17}).Rows()[0]
	trace := server.Call("get_trace", object{"run": run, "signals": append(names, "qpos", "bodies", "sensors_raw", "contacts"), "precision": 17, "max_points": 41})
	last := trace.Rows()[40]
	for _, name := range names {
		require.Equal(t, state.Get("signals", name), row[name], name)
		require.Equal(t, state.Get("signals", name), last[name], name)
		require.Equal(t, state.Get("signals", name), trace.Get("ranges", name, "last"), name)
	}
	require.Equal(t, last["joint:a.b"], last["qpos.a.b"])
	require.Equal(t, last["site:tip[0].pos[2]"], last["sensor:where.raw[2]"])
	require.Equal(t, 1.0, trace.Number("ranges", "site:tip[0].pos[2]", "max"))
	require.Equal(t, "body:arm:1.pos.z", trace.Get("peaks", "body:arm:1.pos", "column"))

	home.MustRun("export", home.Store, "--run", run, "--signal", "site:tip[0].mat", "-o", "steps.csv")
	require.Contains(t, filter(t, "", "head", "-1", home.Path("steps.csv")), `"site:tip[0].mat[2,2]"`)

	for name, phrase := range map[string]string{
		"site:tip[0].pos[3]": "from 0 to 2", "joint:a.b.qvl": `did you mean "qvel"`, "site:top.pos": `unknown site "top"`, "jiont:a": "unknown signal",
	} {
		server.Fail("step", s.with(object{"include": []string{name}}), phrase)
	}
}

func TestATraceHasEachColumnOnce(t *testing.T) {
	t.Parallel()
	const unnamed = `<mujoco><worldbody><body name="b">
		<joint type="slide" axis="1 0 0"/><joint type="slide"/><geom size=".1"/></body></worldbody></mujoco>`
	s := open(harness.NewHome(t).Start(), "s", object{"xml_string": unnamed})
	s.do("step", object{"nsteps": 5})
	plain := s.do("get_trace", object{"signals": []string{"body:b.pos", "qvel"}})
	require.Len(t, plain.Get("columns"), 2+3+2)
	overlapping := s.do("get_trace", object{"signals": []string{"body:b.pos", "body:b.pos.z", "qvel"}})
	for _, member := range []string{"columns", "ranges", "rows"} {
		require.Equal(t, plain.Get(member), overlapping.Get(member))
	}
	require.Negative(t, overlapping.Number("peaks", "body:b.pos.z", "max"))
}
