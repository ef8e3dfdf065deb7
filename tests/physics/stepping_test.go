package physics

import (
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func norm(values []float64) float64 {
	var length float64
	for _, value := range values {
		length = math.Hypot(length, value)
	}
	return length
}

func TestUntilStopsWhereCheckingAfterSingleStepsDoes(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	a, b := open(server, "a", sample("peg")), open(server, "b", sample("peg"))
	config := object{
		"seed": 5, "mocap": object{"socket": object{"pos": []float64{0.002, 0, 0}}},
		"sensor_noise_std": object{"force": 0.4}, "sensor_bias": object{"force": []float64{0.5, 0, 0}},
	}
	press := object{"az": -0.008}
	for signal, bound := range map[string]float64{"sensor:force": 6, "sensor:force[0]": 1.2, "load:peg": 3, "joint:z.qvel": -0.1} {
		condition, sign := object{"signal": signal, "above": bound}, 1.0
		if bound < 0 {
			condition, sign = object{"signal": signal, "below": bound}, -1
		}
		for _, s := range []session{a, b} {
			s.do("configure_experiment", object{"config": config})
		}
		stopped := a.do("step", object{"nsteps": 900, "ctrl": press, "until": []object{{"signal": "time", "above": 9}, condition}})
		require.Equal(t, signal, stopped.Get("stopped_by"))
		holds := func(state *harness.Reply) bool {
			if vector, isVector := state.Get("signals", signal).([]any); isVector {
				return norm(harness.Numbers(t, vector)) > bound
			}
			return sign*state.Number("signals", signal) > sign*bound
		}
		steps, look := 0, object{"ctrl": press, "include": []string{signal}, "precision": 17}
		for state := b.do("set_state", look); !holds(state); steps++ {
			state = b.do("step", look)
		}
		require.Positive(t, steps, signal)
		require.EqualValues(t, steps, stopped.Number("steps_taken"), signal)
		requireSameBits(t, b.state(), a.state(), signal)
		require.Zero(t, a.do("step", object{"until": condition}).Number("steps_taken"), "it holds at the start")
		require.Nil(t, a.do("step", object{"until": object{"signal": "time", "above": 9}}).Get("stopped_by"), "it does not latch")
	}
	a.do("reset", nil)
	both := a.do("step_guarded", object{
		"body_name": "peg", "force_limit": 3, "nsteps": 900, "ctrl": press, "until": object{"signal": "load:peg", "above": 3, "name": "touch"},
	})
	require.Equal(t, true, both.Get("guard", "tripped"))
	require.Nil(t, both.Get("stopped_by"), "the guard comes first")
	server.Fail("step", b.with(object{"until": object{"signal": "time"}}), "give above or below")
	server.Fail("step", b.with(object{"until": object{"signal": "sensor:force", "below": -5}}), "counts by its norm")
	home.Replays()
}

const weightless = `<mujoco><option gravity="0 0 0"/><worldbody>
<body name="puck"><freejoint/><inertial pos="0 0 0" mass="2" diaginertia=".5 .5 .5"/></body>
<body name="target" mocap="true" pos="0 0 1"/><body name="other" mocap="true" pos=".1 .2 .3"/></worldbody></mujoco>`

func TestForcesActForTheirStepsOnly(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "a", object{"xml_string": weightless})
	push := func(wrench ...float64) object { return object{"puck": wrench} }
	s.do("step", object{"nsteps": 500, "forces": push(4, 0, 0, 0, 0, 1)})
	require.Equal(t, []float64{2, 0, 0, 0, 0, 2}, s.do("step", object{"nsteps": 100}).Vector("qvel"))
	schedule := object{"forces": push(0, 2, 0), "segments": []object{{"nsteps": 500}, {"nsteps": 250, "forces": push(-4, 0, 0)}, {"nsteps": 500}}}
	require.Equal(t, []float64{1, 2, 0, 0, 0, 2}, s.do("step", schedule).Vector("qvel"))
	server.Fail("step", s.with(object{"forces": push(1, 2)}), "not 2 numbers")
	server.Fail("step", s.with(object{"forces": object{"pack": []int{1, 2, 3}}}), `"puck"`)
	home.Replays()
}

func TestAStepThatCannotMeanWhatItSaysIsRefused(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s := open(server, "a", testCase("weld_toggle"))
	for _, body := range []string{"world", "hand"} {
		server.Fail("step", s.with(object{"forces": object{body: []int{0, 0, 5}}}), "a force on it does nothing")
	}
	for phrase, condition := range map[string]object{
		"holds outside them": {"signal": "body:part.pos[2]", "above": 0.1, "below": 0.2},
		"always above -0.1":  {"signal": "body:part.pos", "above": -0.1},
		"never below -0.1":   {"signal": "body:part.pos", "below": -0.1},
		"has no numbers":     {"signal": "ctrl", "below": 1},
	} {
		server.Fail("step", s.with(object{"until": condition}), phrase)
	}
	outside := object{"signal": "body:part.pos[2]", "above": 0.1, "below": 0}
	lifted := s.do("step", object{"nsteps": 500, "forces": object{"part": []int{0, 0, 5}}, "until": outside})
	require.Equal(t, "body:part.pos[2]", lifted.Get("stopped_by"))
}

func TestARampedMocapBodyMovesEvenlyAndResumesInsideACall(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "a", object{"xml_string": weightless})
	const steps = 100_000 // long enough for checkpoints inside the call
	goal := object{"target": object{"pos": []float64{2, 0, 1}, "quat": []float64{0, 0, 0, 3}}}
	end := s.do("step", object{"nsteps": steps, "mocap": goal, "ramp": true, "include": []string{"bodies"}, "precision": 17})
	require.Equal(t, []float64{2, 0, 1}, end.Vector("bodies", "target", "pos"))
	require.Equal(t, []float64{0.1, 0.2, 0.3}, end.Vector("bodies", "other", "pos"))
	server.Call("fork", object{"run": end.Run, "step": steps / 2, "new_session_id": "half"})
	half := session{server, "half"}.do("get_state", object{"include": []string{"body:target"}}).Vector("signals", "body:target")
	require.Equal(t, []float64{1, 0, 1, 0.70711, 0, 0}, half[:6])
	jump := s.do("step", object{"mocap": object{"target": object{"pos": []int{5, 5, 5}}}, "include": "body:target.pos"})
	require.Equal(t, []float64{5, 5, 5}, jump.Vector("signals", "body:target.pos"))
	require.EqualValues(t, steps+1, home.Replays())
}

func TestAWeldHoldsItsBodiesAsTheyStand(t *testing.T) {
	t.Parallel()
	bySites := `<mujoco><worldbody><geom type="plane" size="1 1 .1"/><body name="hand" mocap="true" pos="0 0 .1"><site name="a" pos=".01 0 0"/></body>
	<body name="part" pos="0 0 .02"><freejoint/><geom type="box" size=".02 .02 .02"/><site name="b" pos="0 0 .02" euler="10 20 30"/></body>
	</worldbody><equality><weld name="suction" site1="a" site2="b" active="false"/></equality></mujoco>`
	for _, source := range []object{testCase("weld_toggle"), {"xml_string": bySites}} {
		home := harness.NewHome(t)
		server := home.Start()
		s := open(server, "a", source)
		hand := func(x, z float64) object {
			return object{"hand": object{"pos": []float64{x, 0, z}, "quat": []float64{1, 0.3, 0, 0.5}}}
		}
		part := func(s session, arguments object) []float64 {
			arguments["include"] = "body:part"
			return s.do("step", arguments).Vector("signals", "body:part")
		}
		rest := part(s, object{"nsteps": 200, "mocap": hand(0.05, 0.3)})
		s.do("set_state", object{"equalities": object{"suction": true}})
		snapshot := s.do("get_snapshot", nil).Get()
		require.InDeltaSlice(t, rest, part(s, object{"nsteps": 100}), 1e-3, "nothing jumps")
		lift := object{"segments": []object{{"nsteps": 300, "mocap": hand(0.15, 0.5), "ramp": true}, {"nsteps": 300}}}
		lifted := part(s, lift)
		require.InDeltaSlice(t, slices.Concat([]float64{rest[0] + 0.1, rest[1], rest[2] + 0.2}, rest[3:]), lifted, 2e-3)

		server.Kill()
		server = home.Start()
		resumed, restored := session{server, "a"}, open(server, "b", source)
		restored.do("restore_snapshot", object{"snapshot": snapshot})
		part(restored, object{"nsteps": 100})
		require.Equal(t, lifted, part(restored, lift))
		require.Equal(t, resumed.do("step", nil).StateHash, restored.do("step", nil).StateHash)
		resumed.do("set_state", object{"equalities": object{"suction": false}})
		require.InDelta(t, 0.02, part(resumed, object{"nsteps": 800})[2], 1e-3, "it is dropped")
		require.Equal(t, open(server, "c", source).do("step", nil).StateHash, func() string {
			restored.do("reset", nil)
			return restored.do("step", nil).StateHash
		}(), "a reset forgets the grip")
		home.Replays()
	}
}

func TestJointsAreSetByName(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s := open(server, "a", sample("peg"))
	require.Equal(t, []float64{0.1, 0.5, 0.3}, s.do("set_state", object{"qpos": []float64{0.1, 0.2, 0.3}, "joints": object{"y": 0.5}}).Vector("qpos"))
	require.Equal(t, []float64{0, 0.5, 0.3}, s.do("set_state", object{"joints": object{"x": 0}}).Vector("qpos"))
	server.Fail("set_state", s.with(object{"joints": object{"x": []int{1, 2}}}), "has 1 number(s), not 2")
	server.Fail("set_state", s.with(object{"equalities": object{"grip": true}}), `unknown equality "grip"`)
}

func TestADivergedCallCanBeExamined(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "a", testCase("explode"))
	s.do("step", object{"nsteps": 2})
	motion := object{"nsteps": 2000, "ctrl": []float64{0.5, 0.5}}
	failed := server.Fail("step", s.with(motion), "at step ", `joint "j2" is too stiff`)
	require.NotContains(t, failed.Text, "implicit")
	s.do("reset", nil)

	trace := server.Call("get_trace", object{"seq": failed.Seq, "signals": "joint:j2.qvel"})
	require.EqualValues(t, 2, trace.Number("from_step"))
	require.Greater(t, trace.Number("to_step"), 4.0)
	require.Less(t, trace.Number("peaks", "joint:j2.qvel", "max"), -1e3)
	whole := server.Call("get_trace", object{"seq": failed.Seq, "from_step": 0, "to_step": 3})
	require.Len(t, whole.Rows(), 4)

	batch := s.do("run_trials", object{"seeds": []int{1}, "calls": []object{{"tool": "step", "arguments": motion}}})
	trial := server.Call("get_history", object{"run": batch.Rows()[0]["run"], "status": "error"}).Rows()[0]
	require.Less(t, server.Call("get_trace", object{"seq": trial["seq"], "signals": "qvel"}).Number("peaks", "qvel", "max"), -1e3)

	s.do("configure_experiment", object{"config": object{"set": object{"option.timestep": 0.0005}}})
	s.do("step", motion)
	overdamped := `<mujoco><worldbody><body><joint name="j"/><geom size=".02" pos=".1 0 0"/></body></worldbody><actuator><velocity joint="j" kv="5"/></actuator></mujoco>`
	server.Fail("step", open(server, "b", object{"xml_string": overdamped}).with(object{"nsteps": 500, "ctrl": 1}), "implicitfast")
	home.Replays()
}

func TestALongScheduleReplays(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	segments := make([]object, harness.Scale(5_000, 100_000))
	for i := range segments {
		segments[i] = object{"nsteps": 1, "ctrl": object{[]string{"ax", "az"}[i%2]: -1e-7 * float64(i)}}
	}
	open(home.Start(), "a", sample("peg")).do("step", object{"segments": segments})
	require.EqualValues(t, len(segments), home.Replays())
}

// No timestep cures this model under these controls, and neither does a lower kp on its first joint.
func TestTheAdviceAfterADivergenceCuresIt(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s := open(server, "a", testCase("explode"))
	motion := object{"nsteps": 4000, "ctrl": []float64{1, 1}}
	advice := regexp.MustCompile(`joint "(\w+)"[^"]* a damping of about ([0-9.]*[0-9])`)
	for _, timestep := range []float64{0.005, 0.0023} {
		set := object{"option.timestep": timestep}
		s.do("configure_experiment", object{"config": object{"set": set}})
		failed := server.Fail("step", s.with(motion), "diverged")
		given := advice.FindStringSubmatch(failed.Text)
		require.NotNil(t, given, failed.Text)
		set["joint:"+given[1]+".damping"] = given[2]
		s.do("configure_experiment", object{"config": object{"set": set}})
		s.do("step", motion)
	}
	loaded := server.Call("load_model", testCase("explode"))
	require.Regexp(t, `actuator "a2" on joint "j2".* a damping of about 0.1\.`, loaded.Get("warnings", 0))
}
