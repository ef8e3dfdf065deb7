package physics

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func testCase(name string) object {
	return object{"file_path": testkit.Must(filepath.Abs("testdata/cases/" + name + ".xml"))}
}

func TestTheGuardSeesAHeldPart(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "a", testCase("held_part"))
	press := object{"body_name": "hand", "force_limit": 1e6, "nsteps": 1500, "ctrl": -1000}
	require.InDelta(t, 1019.62, s.do("step_guarded", press).Number("wrench", "force_N"), 0.1, "the push and both weights")
	s.do("reset", nil)
	press["force_limit"] = 50
	require.Equal(t, true, s.do("step_guarded", press).Get("guard", "tripped"))
	s.do("acknowledge_stop", object{"reason": "letting go"})
	s.do("set_state", object{"equalities": object{"equality0": false}})
	require.Zero(t, s.do("get_wrench", object{"body_name": "hand"}).Number("force_N"))
	require.Positive(t, s.do("get_wrench", object{"body_name": "part"}).Number("force_N"))

	gripper := open(server, "b", testCase("weld_toggle"))
	lower := object{"body_name": "hand", "force_limit": 5, "nsteps": 300, "mocap": object{"hand": object{"pos": []float64{0, 0, 0.05}}}, "ramp": true}
	require.Contains(t, gripper.do("step_guarded", lower).Get("warnings", 0), "while it holds no part")
	gripper.do("reset", nil)
	gripper.do("set_state", object{"equalities": object{"suction": true}})
	require.Equal(t, true, gripper.do("step_guarded", lower).Get("guard", "tripped"))
	home.Replays()
}

func TestAGuardSaysWhatItCannotSee(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s := open(server, "a", testCase("mocap_vs_wall"))
	require.Contains(t, s.do("step_guarded", object{"body_name": "probe", "force_limit": 1}).Get("warnings", 0), `cannot see "probe" meet floor`)
	require.NotContains(t, s.do("step_guarded", object{"body_name": "cube", "force_limit": 9}).Text, "warnings")
	require.NotContains(t, open(server, "b", sample("peg")).do("get_wrench", object{"body_name": "socket"}).Text, "warnings")
}

func TestARunsPeakCoversUnguardedStepsAfterTheGuard(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "a", sample("peg"))
	run := s.do("configure_experiment", object{"config": object{"mocap": object{"socket": object{"pos": []float64{0.004, 0, 0}}}}}).Run
	schedule := []object{{"nsteps": 900, "ctrl": object{"az": -0.023}, "ramp": true}}
	trip := s.do("step_guarded", object{"body_name": "peg", "force_limit": 20, "segments": schedule})
	require.InDelta(t, 20, trip.Number("guard", "peak_force_N"), 1)
	s.do("acknowledge_stop", object{"reason": "going on"})
	server.Kill()
	server = home.Start()
	s = session{server, "a"}
	s.do("step", object{"segments": []object{{"nsteps": 300, "ctrl": object{"az": -0.03}}, {"nsteps": 300, "ctrl": object{"az": 0}}}})
	highest := server.Call("get_trace", object{"run": run}).Number("peaks", "load:peg", "max")
	require.Greater(t, highest, 100.0)
	runs := object{"view": "runs", "run": run}
	require.Equal(t, highest, server.Call("get_history", runs).Rows()[0]["peak_force_N"])
	s.do("reset", nil)
	runs["run"] = s.do("step", object{"nsteps": 900, "ctrl": object{"az": -0.03}}).Run
	require.Nil(t, server.Call("get_history", runs).Rows()[0]["peak_force_N"], "a new run has guarded nothing")
	home.Replays()
}
