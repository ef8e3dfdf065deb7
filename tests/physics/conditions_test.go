package physics

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const droppedBall = `<mujoco><option gravity="0 0 -10"/><worldbody><site name="origin"/>
<body name="ball"><joint name="z" type="slide"/><geom name="ball" size=".1" mass="1"/></body></worldbody>
<actuator><position name="z" joint="z" kp="0"/></actuator></mujoco>`

func TestDrawnConditionsHoldThroughForksTrialsSnapshotsAndRestarts(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "s", object{"xml_string": droppedBall})
	config := object{"seed": 3, "set": object{"option.timestep": 0.01, "option.gravity": []any{0, 0, object{"uniform": []any{-2, -1}}}}}
	configured := s.do("configure_experiment", object{"config": config})
	gravity := configured.Number("realised", "drawn", "set.option.gravity[2]")
	require.Equal(t, gravity, configured.Number("realised", "set", "option.gravity", 2))
	require.Equal(t, gravity, s.do("get_provenance", nil).Number("config", "set", "option.gravity", 2))
	require.Equal(t, gravity, s.do("model_info", object{"names": "option"}).Number("parameters", "option.gravity", 2))
	second := object{"nsteps": 100, "precision": 17}
	require.InDelta(t, gravity, s.do("step", second).Number("qvel", 0), 1e-12)

	trials := s.do("run_trials", object{
		"config": config, "seeds": []int{3, 4}, "calls": calls("step", object{"nsteps": 100}), "include": []string{"qvel"}, "precision": 17,
	}).Rows()
	require.InDelta(t, gravity, harness.Numbers(t, trials[0]["qvel"])[0], 1e-12)
	require.NotEqual(t, trials[0]["qvel"], trials[1]["qvel"])

	floating := object{"set": object{"body:ball.gravcomp": 1}}
	server.Call("fork", object{"run": trials[0]["run"], "step": 50, "new_session_id": "fork", "config": floating})
	snapshot := s.do("get_snapshot", nil).Get()
	server.Fail("restore_snapshot", object{"session_id": "fork", "snapshot": snapshot}, "set.body:ball.gravcomp")

	server.Kill()
	server = home.Start()
	require.InDelta(t, gravity/2, session{server, "fork"}.do("step", second).Number("qvel", 0), 1e-12)
	require.InDelta(t, 2*gravity, session{server, "s"}.do("step", second).Number("qvel", 0), 1e-12)
	server.Stop()
	require.EqualValues(t, 500, home.Replays())
}

func TestADiffNamesTheParametersInWhichModelsDiffer(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	var runs []any
	for id, xml := range []string{droppedBall, strings.Replace(droppedBall, "-10", "-1.62", 1)} {
		s := open(server, "ab"[id:id+1], object{"xml_string": xml})
		runs = append(runs, s.do("run_trials", object{"seeds": []int{0}, "calls": calls("step", object{"nsteps": 2})}).Rows()[0]["run"])
	}
	diff := server.Call("diff", object{"run_a": runs[0], "run_b": runs[1]})
	expected := map[string]any{"key": "option.gravity", "a": []any{0.0, 0.0, -10.0}, "b": []any{0.0, 0.0, -1.62}}
	require.Equal(t, []any{expected}, diff.Get("model", "parameters"))
}

func TestIKsReplyCanBeSteppedWith(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "s", object{"file_path": harness.Model(t, "franka_emika_panda/scene.xml")})
	s.do("configure_experiment", object{"config": object{"keyframe": "home", "set": object{"body:*.gravcomp": 1}}})
	solution := s.do("ik", object{"frame": "site:attachment_site", "pos": []float64{0.4, -0.2, 0.3}, "quat": []int{0, 1, 0, 0}})
	require.Equal(t, true, solution.Get("reached"))
	arrived := s.do("step", object{"nsteps": 1500, "ctrl": solution.Get("ctrl"), "include": []string{"site:attachment_site.pos"}})
	require.InDeltaSlice(t, []float64{0.4, -0.2, 0.3}, arrived.Vector("signals", "site:attachment_site.pos"), 1e-4)
	require.Equal(t, false, s.do("ik", object{"frame": "body:link7", "pos": []int{5, 0, 0}}).Get("reached"))
	server.Stop()
	require.EqualValues(t, 1500, home.Replays())
}

func TestAForkGoesBackToTheModelsValueWithAScaleOfOne(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	set := func(mass any) object { return object{"set": object{"body:ball.mass": mass}} }
	run := open(server, "s", object{"xml_string": droppedBall}).do("configure_experiment", object{"config": set(5)}).Run
	massAfter := func(id string, change any) float64 {
		server.Call("fork", object{"run": run, "new_session_id": id, "config": set(change)})
		return session{server, id}.do("model_info", object{"names": "ball"}).Number("parameters", "body:ball.mass")
	}
	require.Equal(t, 5.0, massAfter("kept", nil))
	require.Equal(t, 1.0, massAfter("undone", object{"scale": 1}))
}
