package programs

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const failing = `def gain(n):
    return 1 / n

def run(sim, params):
    for tick in range(30):
        print("tick", tick)
        sim.step(10, [gain(params.get("zero_at", 20) - tick)])
    return "done"
`

func TestAFailedProgramChangesNothingAndCanBeTraced(t *testing.T) {
	t.Parallel()
	home, server := start(t, "pendulum")
	before := server.Call("step", object{"session_id": "a", "nsteps": 5})
	failed := server.Fail("run_program", program(failing),
		"Traceback (most recent call last):", "line 7, in run", "line 2, in gain", "return 1 / n", "ZeroDivisionError: division by zero",
		"at time 0.41, after 200 steps", "tick 20")
	require.NotContains(t, failed.Text, "tick 3\n")
	require.Equal(t, before.StateHash, failed.StateHash)
	trace := server.Call("get_trace", object{"seq": failed.Seq, "signals": "ctrl"})
	require.Equal(t, []float64{5, 205}, []float64{trace.Number("from_step"), trace.Number("to_step")})
	require.Equal(t, 1.0, trace.Number("peaks", "ctrl", "max"))

	configs := []object{{"params": object{"zero_at": 40}}, {}, {"params": object{"zero_at": 50}}}
	batch := server.Call("run_trials", object{"session_id": "a", "configs": configs, "calls": object{"tool": "run_program", "arguments": object{"program": failing}}})
	require.Equal(t, object{"ok": 2.0, "tripped": 0.0, "error": 1.0}, batch.Get("counts"))
	require.Contains(t, batch.Get("errors", 0, "error"), "ZeroDivisionError")
	home.Replays()
}

func TestDivergenceEndsAProgramWhateverItCatches(t *testing.T) {
	t.Parallel()
	home, server := start(t, "pendulum")
	shove := body(`try:`, `    sim.step(3)`, `    sim.set_state(qvel=[1e11])`, `except BaseException:`, `    return "caught"`)
	server.Fail("run_program", program(shove), "line 6", "diverged", `joint "hinge"`)
	home.Replays()
}

func TestWhatIsLackingIsRefusedBeforeTheFirstStep(t *testing.T) {
	t.Parallel()
	_, server := start(t, "pendulum")
	for source, phrases := range map[string][]string{
		"import time\n" + body("sim.step()"):              {"line 1, column", "sim.time"},
		body("sim.step()", "open('/etc/hostname')"):       {"line 5, column 5", "open"},
		body("sim.step()", "np.float32([1])"):             {"line 5, column", "float32"},
		body("sim.step(", "return 1"):                     {"SyntaxError", "line"},
		"def main(sim):\n    pass\n":                      {"def run(sim, params)"},
		body("return {'ok': 1}"):                          {"run must return a short string", "sim.metric"},
		body("sim.stepp()"):                               {"AttributeError", "stepp"},
		body("np.random.default_rng().normal()"):          {"seed"},
		body("sim.step(1, [float('nan')])"):               {"ValueError", "NaN"},
		body("sim.step(forces={'pole': [0, np.nan, 0]})"): {"ValueError", "forces.pole: must be finite, not nan"},
		body("sim.step(until={'above': np.inf})"):         {"ValueError", "until.above: must be finite, not inf"},
		body("sim.step(mocap={'a': {'pos': {1}}})"):       {"TypeError", "mocap.a.pos: must be a number", "not set"},
		body("sim.step(forces={'pole': [1e99, 0, 0]})"):   {"ValueError", "forces"},
	} {
		server.Fail("run_program", program(source), phrases...)
	}
	require.Zero(t, server.Call("get_state", object{"session_id": "a"}).Number("time"))
}

func TestLimitsAreNamedAndCannotBeCaught(t *testing.T) {
	t.Parallel()
	home, server := start(t, "pendulum")
	limits := map[string]string{
		"sim.step(1000)":    "step limit",
		"sim.mark('again')": "mark limit",
		"sim.metric(str(sim.step(1)) + str(sim.time), 1)": "metric limit",
		"sim.mark('x' * 201)":                             "text limit",
		"np.zeros(10**10)":                                "memory limit",
		"run(sim, params)":                                "recursion limit",
		"print('x' * 10**6)":                              "printed text limit",
	}
	if testkit.Torture() {
		limits["pass"], limits["sim.set_state(qpos=[1])"], limits["sim.read('qacc')"] = "work limit", "work limit", "work limit"
	}
	for statement, limit := range limits {
		server.Fail("run_program", program(body("while True:", "    try:", "        "+statement, "    except BaseException:", "        pass")), limit)
	}
	require.Zero(t, server.Call("get_state", object{"session_id": "a"}).Number("time"))
	home.Replays()
}

func TestACancelledProgramStopsAndStarvesNobody(t *testing.T) {
	t.Parallel()
	home, server := start(t, "pendulum")
	server.Call("load_model", object{"session_id": "b", "sample": "pendulum"})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		endless := body("sim.step(10)", "while True:", "    try:", "        while True: pass", "    finally:", "        continue")
		_, err := server.Try(ctx, "run_program", program(endless), nil)
		ended <- err
	}()
	time.Sleep(100 * time.Millisecond)
	server.Call("step", object{"session_id": "b"})
	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	require.Zero(t, server.Call("get_state", object{"session_id": "a"}).Number("time"))
	require.Contains(t, server.Call("get_history", object{"tool": "run_program"}).Rows()[0]["error"], "cancelled")
	require.EqualValues(t, 1, home.Replays())
}

func TestTheTraceOfAFailedProgramHasItsMarksAndItsLastTrip(t *testing.T) {
	t.Parallel()
	_, server := start(t, "box_drop")
	forgetful := body(`sim.mark("fall")`, `sim.step_guarded("box", 1, 1000)`, `sim.mark("landed")`, `sim.step()`)
	for _, isResting := range []bool{false, true} {
		failed := server.Fail("run_program", program(forgetful), "latched")
		trace := server.Call("get_trace", object{"seq": failed.Seq})
		require.Greater(t, trace.Number("peaks", "load:box", "max"), 1.0)
		first, last := trace.Number("from_step"), trace.Number("to_step")
		require.Equal(t, isResting, first == last)
		require.Equal(t, last, trace.Number("trips", 0, "step"))
		require.Len(t, trace.Get("marks"), 2)
		require.Equal(t, []float64{first, last}, []float64{trace.Number("marks", 0, "step"), trace.Number("marks", 1, "step")})
		server.Call("step", object{"session_id": "a", "nsteps": 1000})
	}
}

func TestAForkInsideAProgramRunsNoneOfItsCleanup(t *testing.T) {
	t.Parallel()
	_, server := start(t, "pendulum")
	tidy := body(`try:`, `    sim.step(100, [1])`, `except BaseException:`, `    sim.set_state(time=7)`, `finally:`, `    sim.step(10)`)
	ran := server.Call("run_program", program(tidy))
	fork := server.Call("fork", object{"run": ran.Run, "step": 50})
	require.Equal(t, 0.1, fork.Number("time"))
}
