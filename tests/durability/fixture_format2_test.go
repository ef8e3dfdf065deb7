package durability

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

const (
	retryProgram = `
def run(sim, params):
    for attempt, x in enumerate([0.0, params["retry"]]):
        sim.mark(f"attempt {attempt + 1}")
        sim.step(50, {"ax": x, "az": 0.0}, ramp=True)
        push = sim.step_guarded("peg", 20, 400, {"az": -0.023}, ramp=True)
        sim.metric("peak", push.peak_force_N)
        print(attempt, push.steps_taken)
        if not push.tripped:
            return "success"
        sim.acknowledge_stop("backing out")
    if sim.read("body:socket.pos[0]") > 0.0035:
        raise ValueError("too far")
    return "jammed"
`
	gripModel = `<mujoco><worldbody><geom type="plane" size="1 1 .1"/>
<body name="hand" pos="0 0 .3"><joint name="lift" type="slide"/><geom size=".05"/><site name="palm"/></body>
<body name="part" pos=".2 0 .05"><freejoint/><geom size=".05"/></body></worldbody>
<equality><weld name="grip" body1="hand" body2="part" active="false"/></equality>
<actuator><position name="lift" joint="lift" kp="500"/></actuator></mujoco>`
)

// recordFormat2 makes calls that format 1 could not hold, and returns a batch with trials that ended in several ways.
func recordFormat2(t testing.TB, s *harness.Server) (batch *harness.Reply) {
	tool := args{"to": "hand", "prefix": "tool_", "xml_string": `<mujoco><worldbody><body name="tip"><geom size=".01"/></body></worldbody></mujoco>`}
	s.Call("load_model", in("grip", args{"xml_string": gripModel, "attach": []args{tool}}))
	s.Call("configure_experiment", in("grip", args{"config": json.RawMessage(`{"seed": 2, "ctrl_bias": {"lift": 0},
		"set": {"body:part.mass": {"scale": {"uniform": [1, 2]}}}, "params": {"z": [1.0, -0.0, 1e-7], "a": {"y": 1, "x": 2.50}}}`)}))
	s.Call("set_state", in("grip", args{"equalities": args{"grip": true}, "joints": args{"lift": 0.01}}))
	s.Call("step_guarded", in("grip", args{"body_name": "hand", "force_limit": 1e4, "nsteps": 20, "forces": args{"part": []float64{1, 0, 0}}}))
	s.Call("step", in("grip", args{"nsteps": 50, "until": []args{{"signal": "time", "above": 0.08}}, "include": []string{"site:palm.pos"}}))
	s.Call("ik", in("grip", args{"frame": "site:palm", "pos": []float64{0, 0, 0.4}}))
	s.Call("model_info", in("grip", args{"names": []string{"part"}}))
	s.Call("model_info", in("grip", args{"file": "xml_string"}))
	gripped := s.Call("get_snapshot", in("grip", nil))
	fork := s.Call("fork", args{"seq": gripped.Seq, "new_session_id": "heavier", "config": args{"set": args{"option.gravity": []float64{0, 0, -20}}}})
	s.Call("step", in("heavier", args{"nsteps": 5}))
	s.Call("rerun", args{"run": fork.Run})

	s.Call("load_model", in("retry", args{"sample": "peg"}))
	socketAt := func(x any) args {
		return args{"mocap": args{"socket": args{"pos": []any{x, 0, 0}}}, "params": args{"retry": 0.002}}
	}
	program := args{"program": retryProgram}
	s.Call("configure_experiment", in("retry", args{"config": socketAt(0.002)}))
	require.Equal(t, "success", s.Call("run_program", in("retry", program)).Get("outcome"))
	s.Fail("run_program", in("retry", args{"program": "def run(sim, params):\n    sim.step(2)\n    return 1 / 0\n"}), "ZeroDivisionError")
	s.Call("get_snapshot", in("retry", nil))
	configs := []args{socketAt(0), socketAt(args{"uniform": []float64{-0.004, -0.003}}), socketAt(0.005), socketAt(0.002)}
	calls := []args{{"tool": "mujoco_run_program", "arguments": program}}
	batch = s.Call("run_trials", in("retry", args{"configs": configs, "calls": calls, "include": []string{"qpos"}, "max_seconds": 0}))
	batch = s.Call("run_trials", args{"resume": batch.Get("batch")})
	s.Call("run_trials", args{"resume": batch.Get("batch")})
	s.Call("annotate", args{"batch": batch.Get("batch"), "note": "the third socket is out of tolerance"})
	s.Call("rerun", args{"batch": batch.Get("batch"), "config": args{"params": args{"retry": -0.0035}}})
	return batch
}
