package evidence_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAStartWhoseOriginIsAbsentIsUnchecked(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "a", "peg")
	origin := s.Call("configure_experiment", args{"session_id": "a", "config": socketAt(0.004, 0, 0.3, nil)}).Run
	moved := s.Call("set_state", args{"session_id": "a", "mocap": args{"socket": args{"pos": []float64{0, 0, 0}}}})
	snapshot := s.Call("get_snapshot", args{"session_id": "a"})
	fork := s.Call("fork", args{"seq": moved.Seq, "new_session_id": "b"}).Run
	inserted := s.Call("step_guarded", args{"session_id": "b", "body_name": "peg", "force_limit": forceLimit, "segments": pegstudy.PegDescent()})
	require.Equal(t, false, inserted.Get("guard", "tripped"))
	again := s.Call("fork", args{"run": fork}).Run
	restored := s.Call("restore_snapshot", args{"session_id": "a", "snapshot": snapshot.Text}).Run
	s.Stop()

	home.MustRun("export", home.Store, "--run", fork, again, restored, "-o", "alone.bundle")
	home.MustRun("export", home.Store, "--run", origin, fork, again, restored, "-o", "whole.bundle")
	for _, command := range []string{"verify", "replay"} {
		refused(t, home.Run(command, "alone.bundle"), 0,
			fmt.Sprintf("run %d is unchecked: it was forked from run %d, which is not in this log", fork, origin),
			fmt.Sprintf("run %d is unchecked: it goes on from run %d", again, fork),
			fmt.Sprintf("run %d is unchecked: it came from a snapshot", restored))
		require.Contains(t, home.MustRun(command, "alone.bundle", "--json"), `"unchecked_start_count":3`)
		require.NotContains(t, home.MustRun(command, "whole.bundle"), "unchecked")
		require.Contains(t, format1Home(t).MustRun(command, "runs.bundle"), "run 2 is unchecked: it was moved here from another store")
	}
	require.Contains(t, home.MustRun("log", "alone.bundle", "--runs"), "the start state is unchecked")
	require.Contains(t, home.MustRun("log", "whole.bundle", "--runs", "--run", again),
		fmt.Sprintf("mocap.socket is no condition: event %d moved it", moved.Seq))
}

const placedModel = `<mujoco><worldbody>
<body name="table" pos="0 0 -1"><geom size=".1"/></body>
<body name="hand" mocap="true" pos="1 0 0"><geom size=".1"/></body>
<body name="part" pos="2 0 0"><freejoint name="part"/><geom size=".1"/></body>
<body pos="3 0 0"><joint name="a"/><joint name="b" axis="1 0 0"/><geom size=".1"/></body>
</worldbody><keyframe><key name="home"/><key name="away" qpos="5 0 0 1 0 0 0 1 1"/></keyframe></mujoco>`

func TestAStartPositionThatNoLongerHoldsIsNoCondition(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": placedModel})
	hand := args{"hand": args{"pos": []float64{1, 1, 0}}}
	config := args{
		"keyframe": "home", "joint_offsets": args{"a": 0.1}, "joint_noise_std": args{"b": 0.1}, "mocap": hand,
		"set": args{"body:part.pos": []float64{2, 1, 0}, "body:table.pos": []float64{0, 0, -2}},
	}
	type expectation struct {
		run    uint64
		lapsed []string
	}
	var expected []expectation
	after := func(tool string, arguments args, lapsed ...string) *harness.Reply {
		s.Call("configure_experiment", args{"session_id": "a", "config": config})
		arguments["session_id"] = "a"
		reply := s.Call(tool, arguments)
		expected = append(expected, expectation{reply.Run, lapsed})
		return reply
	}
	after("step", args{"nsteps": 3})
	after("set_state", args{"qvel": make([]float64, 8)})
	after("step", args{"segments": []args{{"nsteps": 1, "mocap": hand}}}, "mocap.hand")
	after("set_state", args{"joints": args{"a": 0}}, "keyframe", "joint_offsets.a")
	after("set_state", args{"qpos": []float64{2, 0, 0, 1, 0, 0, 0, 0, 0}}, "keyframe", "joint_offsets.a", "joint_noise_std.b", "set.body:part.pos")
	after("reset", args{"keyframe": "away"}, "keyframe", "set.body:part.pos")
	moved := after("run_program", args{"program": "def run(sim, params):\n    sim.set_state(joints={'b': 0})\n"}, "keyframe", "joint_noise_std.b")
	expected = append(expected,
		expectation{s.Call("fork", args{"seq": moved.Seq}).Run, []string{"keyframe", "joint_noise_std.b"}},
		expectation{s.Call("fork", args{"seq": moved.Run}).Run, nil})
	s.Stop()
	home.Replays()
	for _, e := range expected {
		require.ElementsMatch(t, e.lapsed, lapsedKeys(t, home, e.run), "run %d", e.run)
	}
	// Under format 1's rules, a reset to a keyframe dropped the offsets and the noise.
	require.Subset(t, lapsedKeys(t, format1Home(t), 13), []string{"joint_offsets.swing", "joint_noise_std.rail"})
}

func lapsedKeys(t *testing.T, home *harness.Home, run uint64) (keys []string) {
	var listed struct {
		Lapsed []struct{ Key string } `json:"lapsed_start_positions"`
	}
	require.NoError(t, json.Unmarshal([]byte(home.MustRun("log", home.Store, "--empty", "--run", run, "--json")), &listed))
	for _, lapse := range listed.Lapsed {
		keys = append(keys, lapse.Key)
	}
	return keys
}
