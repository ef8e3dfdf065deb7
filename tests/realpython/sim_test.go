package realpython

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// bothWays runs a program under the built-in Python and under a real one, each from a config's start.
func bothWays(server *harness.Server, config any, source string) (builtIn, ownPython *harness.Reply) {
	run := func(python bool) *harness.Reply {
		server.Call("configure_experiment", object{"session_id": "a", "config": config})
		return server.Send("run_program", object{"session_id": "a", "program": source, "python": python}, nil)
	}
	return run(false), run(true)
}

const gripper = `<mujoco><worldbody>
	<geom name="floor" type="plane" size="1 1 .1"/>
	<body name="marker" mocap="true" pos="1 0 1"/>
	<body name="hand" pos="0 0 .06">
		<joint name="x" type="slide" axis="1 0 0" range="-.5 .5" damping="9"/><joint name="z" type="slide" range="-.2 .3" damping="9"/>
		<geom name="palm" size=".05" mass="2"/><site name="tip"/>
	</body></worldbody>
	<actuator><position name="x" joint="x" kp="200"/><position name="z" joint="z" kp="200" timeconst=".02"/></actuator>
	<sensor><force name="force" site="tip"/></sensor></mujoco>`

// everyMethod uses no arithmetic, so both Pythons must print the same digits.
const everyMethod = `import numpy as np

def show(value):
    print(type(value).__name__, np.shape(value), np.asarray(value).tolist())

def run(sim, params):
    print(sim, sim.time, sim.dt, params)
    for name in ("joint:x.range", "body:hand.mass", "joint:*.range", "actuator:*.kp", "option.timestep", "body:hand.pos", "act"):
        show(sim.read(name))
    names = ["qpos", "sensor:force", "site:tip.jacobian", "load:hand", "time", "act", "body:hand.mass", "qacc[1]"]
    for tick in range(80):
        ctrl = [None, [0.1, 0], {"z": -0.01}, np.array([[0.0], [0.02]]), {"x": np.array([0.2]), "z": 1}, (0, 0)][tick % 6]
        print(sim.step(1, ctrl, ramp=tick % 5 == 0))
        for name in names[tick // 20 : tick % 9]:
            kept = sim.read(name)
            show(kept)
            kept *= 0
            show(sim.read(name))
        sim.metric("tick", tick)
        sim.mark(tick // 40)
        if tick % 7 == 0:
            sim.set_state(joints={"x": np.float64(0.01)}, time=tick)
            show(sim.read("qpos"))
        print(sim.time)
    print(sim.step(500, until=[{"signal": "time", "above": 77.1, "name": "late"}], forces={"hand": np.ones(3)}, mocap={"marker": {"pos": [0, 1, 1]}}))
    print(sim.step(1), sim.step_guarded("hand", 30, 900, [0, -0.2]), sim.read("contact_list"))
    for bad in (lambda: sim.step(), lambda: sim.read("site:top"), lambda: sim.acknowledge_stop(" "), lambda: sim.acknowledge_stop("seen"),
                lambda: sim.acknowledge_stop("again"), lambda: sim.step(0), lambda: sim.step(1, [1]), lambda: sim.step(1, []), lambda: sim.step(1, {"y": 1}),
                lambda: sim.step(1, np.ones((2, 2))), lambda: sim.step(1, [0, np.nan]), lambda: sim.step_guarded("hand", -1), lambda: sim.step(until={"x": 1}),
                lambda: sim.metric("", 1), lambda: sim.record("r", 1), lambda: sim.record("r", [1, 2]), lambda: sim.set_state(qpos=[1]),
                lambda: sim.ik("site:top", [0, 0, 0]), lambda: sim.read("body:foot.mass"), lambda: sim.step()):
        try:
            print(bad())
        except (ValueError, RuntimeError) as error:
            print(type(error).__name__, error)
        show(sim.read("qpos"))
    solution = sim.ik("site:tip", [0.1, 0, 0.2])
    print(solution.reached, solution.error, solution.angle_error, solution.qpos.tolist(), solution.ctrl)
    return np.float64(1) > 0
`

func TestSimIsTheSameUnderBothPythons(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start("--python", testkit.Python(t))
	server.Call("load_model", object{"session_id": "a", "xml_string": gripper})
	config := json.RawMessage(`{"seed": 3, "set": {"body:hand.mass": 1.5}, "sensor_noise_std": {"force": 0.1}, "params": {"z": 1, "a": [2.0, null]}}`)
	// A reply has only the end of what was printed, so the start is compared in a run of its own.
	beginning := everyMethod[:strings.Index(everyMethod, "    names =")]
	for _, source := range []string{beginning, strings.Replace(everyMethod, "range(80)", "range(30)", 1), everyMethod} {
		builtIn, ownPython := bothWays(server, config, source)
		require.False(t, builtIn.IsError || ownPython.IsError, builtIn.Text+ownPython.Text)
		for _, member := range []string{"printed", "printed_omitted", "outcome", "metrics", "marks", "guard", "steps_taken"} {
			var expected, actual object
			builtIn.Into(&expected)
			ownPython.Into(&actual)
			require.Equal(t, expected[member], actual[member], member)
		}
		require.Equal(t, builtIn.StateHash, ownPython.StateHash)
		if source == beginning {
			require.Contains(t, ownPython.Get("printed"), "ndarray (2,) [-0.5, 0.5]\nfloat () 1.5\nndarray (2, 2) [[-0.5, 0.5], [-0.2, 0.3]]\n")
		} else {
			require.Contains(t, ownPython.Get("printed"), "[{'geom1': 'floor', 'geom2': 'palm', 'body1': 'world', 'body2': 'hand', 'pos': [")
		}
	}
	home.Replays()
	require.Contains(t, home.MustRun("replay", home.Store, "--python", testkit.Python(t)), "3 programs ran again")
}

func TestLimitsAndDivergenceEndAProgramAlikeUnderBothPythons(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := start(t, home, "pendulum")
	for phrase, statements := range map[string][]string{
		"step limit":            {"while True: sim.step(9999)"},
		"mark limit":            {"sim.step(2)", "for _ in range(10001): sim.mark('again')"},
		"metric limit":          {"for i in range(101): sim.metric(f'm{i}', i)"},
		"record limit":          {"sim.record('wide', np.zeros(1001))"},
		"text limit":            {"return 'x' * 201"},
		"run must return":       {"return 3"},
		"diverged":              {"while True:", "    try: sim.step(5, forces={'pole': [1e10, 0, 0]}); sim.read('qacc')", "    except BaseException: pass"},
		"printed text limit":    {"sim.step(2)", "while True: print('x' * 999)"},
		"ZeroDivisionError: di": {"sim.step(3)", "print('last words')", "1 / 0"},
	} {
		builtIn, ownPython := bothWays(server, object{}, body(statements...))
		for _, reply := range []*harness.Reply{builtIn, ownPython} {
			require.True(t, reply.IsError, phrase)
			require.Contains(t, reply.Text, phrase)
		}
		moment := func(reply *harness.Reply) string {
			return reply.Text[strings.Index(reply.Text, "The program failed"):][:45]
		}
		require.Equal(t, moment(builtIn), moment(ownPython), phrase)
	}
	home.Replays()
}

func TestTheSharedProgramsGiveTheSameOutcomesAndStepsBothWays(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const folder = "../programs/testdata/"
	var cases []struct {
		Program, Model string
		Config         json.RawMessage
	}
	require.NoError(t, json.Unmarshal(testkit.Must(os.ReadFile(folder+"cases.json")), &cases))
	for _, c := range cases {
		t.Run(c.Program, func(t *testing.T) {
			t.Parallel()
			load := object{"session_id": "a", "sample": strings.TrimPrefix(c.Model, "sample:")}
			if load["sample"] == c.Model {
				load = object{"session_id": "a", "file_path": harness.Model(t, c.Model)}
			}
			server := harness.NewHome(t).Start("--python", testkit.Python(t))
			server.Call("load_model", load)
			builtIn, ownPython := bothWays(server, c.Config, string(testkit.Must(os.ReadFile(folder+c.Program))))
			require.False(t, ownPython.IsError, ownPython.Text)
			for _, member := range []string{"outcome", "steps_taken", "marks"} {
				require.Equal(t, builtIn.Get(member), ownPython.Get(member), member)
			}
		})
	}
}

func TestARecordIsASignalOfThePastUnderBothPythons(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := start(t, home, "pendulum")
	source := body("sim.step(2)", "for i in range(300):", "    sim.record('count', -1)", "    sim.record('count', i)", "    sim.step(2, [1])",
		"    sim.record('pair', [sim.read('qpos[0]'), np.inf])", "raise ValueError('at the end')")
	builtIn, ownPython := bothWays(server, object{}, source)
	for _, failed := range []*harness.Reply{builtIn, ownPython} {
		signals := []string{"record:count", "qpos[0]+record:pair[0]", "record:pair[1]"}
		trace := server.Call("get_trace", object{"seq": failed.Seq, "signals": signals, "max_points": 1000, "precision": 17, "plot": true})
		rows := trace.Rows()
		require.Len(t, rows, 603)
		require.Nil(t, rows[1]["record:count"])
		for step := 4; step < 602; step++ {
			require.EqualValues(t, step/2-1, rows[step]["record:count"])
			require.Equal(t, rows[step/2*2]["qpos[0]"], rows[step]["record:pair[0]"])
			require.Nil(t, rows[step]["record:pair[1]"])
		}
		require.Equal(t, rows[602]["qpos[0]"], rows[602]["record:pair[0]"])
		require.Equal(t, object{"min": 0.0, "max": 299.0, "last": 299.0}, trace.Get("ranges", "record:count"))
		require.EqualValues(t, 299, trace.Number("peaks", "record:count", "max"))
		late := server.Call("get_trace", object{"seq": failed.Seq, "signals": "record:count", "from_step": 501, "to_step": 501})
		require.EqualValues(t, 249, late.Rows()[0]["record:count"])
	}
	server.Fail("get_trace", object{"seq": ownPython.Seq, "signals": "qpos+record:cuont"}, `"record:cuont"`, "count")
	server.Fail("get_state", object{"session_id": "a", "include": "record:count"}, "a trace")
}

func TestAStudyExportsAndReportsARecordThatOnlySomeTrialsHave(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("main.py", body("sim.step(2, [1])", "if params['keep']: sim.record('rig', 0.5)", "sim.step(2)"))
	configs := []object{{"params": object{"keep": false}}, {"params": object{"keep": true}}}
	writeStudy(home, object{"python": nil, "trials": nil, "configs": configs})
	runStudy(home, "study.json", "-o", "b.bundle")
	home.MustRun("export", "b.bundle", "--signal", "ctrl+record:rig", "-o", "steps.csv")
	var cells []string
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(home.Path("steps.csv"))))) {
		cells = append(cells, strings.Split(line, ",")[5])
	}
	require.Equal(t, []string{"record:rig", "", "", "", "", "", "nan", "nan", "0.5", "0.5", "0.5"}, cells)
	home.MustRun("report", "b.bundle", "--signal", "ctrl+record:rig", "-o", "page.html")
	require.Contains(t, string(testkit.Must(os.ReadFile(home.Path("page.html")))), "ctrl + record:rig")
	requireExit(home, 2, []any{"export", "b.bundle", "--signal", "record:rag", "-o", "x.csv"}, "record:rag")
	requireExit(home, 2, []any{"report", "b.bundle", "--signal", "record:rag", "-o", "x.html"}, "record:rag")
}
