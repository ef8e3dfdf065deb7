package programs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const retrying = `
def run(sim, params):
    for attempt, x in enumerate([0.0, params["x"]]):
        sim.mark(f"attempt {attempt + 1}")
        sim.step(100, {"ax": x, "az": 0.0}, ramp=True)
        push = sim.step_guarded("peg", params["limit"], 900, {"az": -0.023}, ramp=True)
        if not push.tripped:
            sim.metric("depth", sim.read("joint:z"))
            return True
        try:
            sim.step()
        except RuntimeError:
            print("latched at", push.steps_taken)
        sim.acknowledge_stop("backing out")
    return "jammed"
`

func TestAProgramDoesWhatItsToolCallsWould(t *testing.T) {
	t.Parallel()
	home, server := start(t, "peg")
	config := object{"mocap": object{"socket": object{"pos": []float64{0.004, 0, 0}}}, "params": object{"limit": 20, "x": 9}}
	server.Call("load_model", object{"session_id": "b", "sample": "peg"})
	for _, id := range []string{"a", "b"} {
		server.Call("configure_experiment", object{"session_id": id, "config": config})
		server.Call("step", object{"session_id": id, "nsteps": 7})
	}
	ran := server.Call("run_program", object{"session_id": "a", "program": retrying, "params": object{"x": 0.004}})

	back := object{"session_id": "b", "nsteps": 100, "ctrl": object{"ax": 0, "az": 0}, "ramp": true}
	push := object{"session_id": "b", "body_name": "peg", "force_limit": 20, "nsteps": 900, "ctrl": object{"az": -0.023}, "ramp": true}
	server.Call("step", back)
	trip := server.Call("step_guarded", push)
	server.Call("acknowledge_stop", object{"session_id": "b", "reason": "backing out"})
	back["ctrl"] = object{"ax": 0.004, "az": 0}
	server.Call("step", back)
	last := server.Call("step_guarded", push)
	require.Equal(t, last.StateHash, ran.StateHash)

	tripStep := 107 + trip.Number("steps_taken")
	require.Equal(t, "success", ran.Get("outcome"))
	require.Equal(t, []any{object{"step": 7.0, "label": "attempt 1"}, object{"step": tripStep, "label": "attempt 2"}}, ran.Get("marks"))
	require.Equal(t, []any{object{"step": tripStep, "body_name": "peg", "force_limit": 20.0, "force_N": trip.Get("wrench", "force_N")}}, ran.Get("guard", "trips"))
	require.Equal(t, []any{object{"step": tripStep, "reason": "backing out"}}, ran.Get("guard", "acknowledgements"))
	require.Contains(t, ran.Get("printed"), "latched at")

	ours, theirs := server.Call("get_trace", object{"run": ran.Run}), server.Call("get_trace", object{"run": last.Run})
	for _, key := range []string{"peaks", "trips", "rows", "acknowledgements"} {
		require.Equal(t, theirs.Get(key), ours.Get(key), key)
	}
	require.Equal(t, ran.Get("marks"), ours.Get("marks"))
	for _, step := range []float64{8, 107, tripStep, tripStep + 1, 900} {
		a, b := server.Call("fork", object{"run": ran.Run, "step": step}), server.Call("fork", object{"run": last.Run, "step": step})
		require.Equal(t, b.Get("qpos"), a.Get("qpos"), "step %v", step)
		window := object{"run": ran.Run, "from_step": step, "to_step": step + 2}
		inside := server.Call("get_trace", window).Get("rows")
		window["run"] = last.Run
		require.Equal(t, server.Call("get_trace", window).Get("rows"), inside, "step %v", step)
	}
	require.Nil(t, server.Call("diff", object{"run_a": ran.Run, "run_b": last.Run}).Get("first_difference"))
	runs := server.Call("get_history", object{"view": "runs", "outcome": "success"}).Rows()
	require.Len(t, runs, 1)
	require.Equal(t, ours.Get("peaks", "load:peg", "max"), runs[0]["peak_force_N"])
	home.Replays()
}

func TestSimTakesWhatPythonProgrammersPass(t *testing.T) {
	t.Parallel()
	home, server := start(t, "arm2")
	ran := server.Call("run_program", program(body(
		`assert sim.step(0, (0.1, 0.2)).steps_taken == 0 and list(sim.read("ctrl")) == [0.1, 0.2]`,
		`sim.set_state(qpos=np.array([0.3, 0.4]), qvel=[0, np.float64(0)])`,
		`first = sim.read("qpos")`,
		`first[0] = 9`,
		`assert sim.read("qpos[0]") == 0.3, "a reading is a copy"`,
		`assert sim.read("mass_matrix").shape == (2, 2)`,
		`result = sim.step(np.int64(500), until=[{"signal": "time", "above": 0.0101, "name": "late"}])`,
		`assert result.stopped_by == "late" and not result.tripped`,
		`sim.metric("steps", result.steps_taken)`,
		`sim.metric("none", float("nan"))`,
		`try:`,
		`    sim.step(1, {"nobody": 1})`,
		`except Exception as e:`,
		`    print(e)`,
		`return sim.time > 1`,
	)))
	require.Equal(t, "failure", ran.Get("outcome"))
	require.Equal(t, object{"steps": ran.Get("steps_taken"), "none": nil}, ran.Get("metrics"))
	require.Contains(t, ran.Get("printed"), `unknown actuator "nobody"`)
	require.Nil(t, server.Call("run_program", program("\ufeffdef run(sim, params):\r\n    sim.step()\r\n")).Get("outcome"))
	home.Replays()
}
