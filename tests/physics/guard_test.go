package physics

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestWrenchAndGuardAgreeWithTheReference(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	theirs, ours := startReference(t), harness.NewHome(t).Start()
	for path, body := range map[string]string{
		"mujoco/humanoid/humanoid.xml": "thigh_right", "gymnasium/ant.xml": "torso", "wonik_allegro/scene_right.xml": "palm",
	} {
		source := object{"file_path": harness.Model(t, path)}
		a, b := open(theirs, body, source), open(ours, body, source)
		var peak float64
		for range 8 {
			call := object{"body_name": body, "force_limit": 1e9, "nsteps": 40}
			expected, actual := a.do("step_guarded", call), b.do("step_guarded", call)
			peak = max(peak, expected.Number("guard", "peak_force_N"))
			require.InDelta(t, expected.Number("guard", "peak_force_N"), actual.Number("guard", "peak_force_N"), 1e-9, path)
			wrench := b.do("get_wrench", object{"body_name": body})
			require.InDelta(t, expected.Number("wrench", "force_N"), wrench.Number("force_N"), 1e-9, path)
			for _, vector := range []string{"force_xyz_N", "torque_xyz_Nm"} {
				require.InDeltaSlice(t, expected.Vector("wrench", vector), wrench.Vector(vector), 1e-9, path)
			}
		}
		require.Positive(t, peak, path)
		a.do("reset", nil)
		b.do("reset", nil)
		call := object{"body_name": body, "force_limit": peak * 0.9, "nsteps": 320}
		expected, actual := a.do("step_guarded", call), b.do("step_guarded", call)
		require.Equal(t, true, actual.Get("guard", "tripped"))
		require.Equal(t, expected.Number("steps_taken"), actual.Number("steps_taken"), path)
		requireSameBits(t, a.state(), b.state(), filepath.Base(path))
	}
}

type frame struct {
	Step   int
	Time   float64
	Qpos   []float64
	ForceN float64 `json:"force_N"`
}

func TestATraceIsBoundedAndKeepsItsEnds(t *testing.T) {
	t.Parallel()
	s := open(harness.NewHome(t).Start(), "b", sample("box_drop"))
	for _, c := range []struct {
		call          object
		frames, steps int
	}{
		{object{"nsteps": 10, "record_every": 4}, 4, 10},
		{object{"nsteps": 10, "record_every": 50}, 2, 10},
		{object{"nsteps": 1999, "record_every": 1}, 2000, 1999},
		{object{"nsteps": 2000, "record_every": 1}, 1001, 2000},
		{object{"nsteps": 9999, "record_every": 1}, 1251, 9999},
		{object{"segments": []object{{"nsteps": 3}, {"nsteps": 3}}, "record_every": 1}, 7, 6},
		{object{"nsteps": 1000, "record_every": 100, "force_limit": 20}, 3, 143},
	} {
		s.do("reset", nil)
		call := object{"body_name": "box", "force_limit": 1e9, "precision": 9}
		for name, value := range c.call {
			call[name] = value
		}
		reply := s.do("step_guarded", call)
		var got struct{ Trace []frame }
		reply.Into(&got)
		require.Len(t, got.Trace, c.frames, c.call)
		require.Equal(t, frame{Qpos: []float64{0, 0, 0.5, 1, 0, 0, 0}}, got.Trace[0])
		last := got.Trace[c.frames-1]
		require.Equal(t, frame{c.steps, reply.Number("time"), reply.Vector("qpos"), last.ForceN}, last)
		require.InDelta(t, reply.Number("wrench", "force_N"), last.ForceN, 1e-9)
	}

	s.do("acknowledge_stop", object{"reason": "to trip at once"})
	reply := s.do("step_guarded", object{"body_name": "box", "force_limit": 1, "nsteps": 5, "record_every": 1})
	require.Zero(t, reply.Number("steps_taken"))
	require.Len(t, reply.Get("trace"), 1)
	s.do("reset", nil)
	require.NotContains(t, s.do("step_guarded", object{"body_name": "box", "force_limit": 1}).Text, "trace")
}

func TestAJammedPegBacksOutAndGoesIn(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "peg", sample("peg"))
	s.do("set_state", object{"mocap": object{"socket": object{"pos": []float64{0.004, 0, 0}}}})
	insert := object{"body_name": "peg", "force_limit": 20, "segments": []object{{"nsteps": 900, "ctrl": object{"az": -0.023}, "ramp": true}, {"nsteps": 200}}}
	jam := s.do("step_guarded", insert)
	require.Equal(t, true, jam.Get("guard", "tripped"))

	server.Kill()
	server = home.Start()
	s.caller = server
	server.Fail("step", s.with(nil), "latched", "mujoco_acknowledge_stop")
	server.Fail("acknowledge_stop", s.with(object{"reason": " "}), "reason")
	cleared := s.do("acknowledge_stop", object{"reason": "jammed on the rim"})
	require.Equal(t, jam.Vector("qpos"), cleared.Vector("qpos"))
	require.Equal(t, jam.Run, cleared.Run)
	s.do("step", object{"segments": []object{{"nsteps": 200, "ctrl": object{"az": 0}}, {"nsteps": 200, "ctrl": object{"ax": 0.004}}}})
	seated := s.do("step_guarded", insert)
	require.Equal(t, false, seated.Get("guard", "tripped"))
	require.InDelta(t, -0.023, seated.Number("qpos", 2), 0.0005)
	require.Contains(t, string(home.Events()[cleared.Seq-1].Arguments), "jammed on the rim")
	home.Replays()
}
