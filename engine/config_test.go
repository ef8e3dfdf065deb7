package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

const bench = `<mujoco><worldbody><geom name="floor" type="plane" size="9 9 .1" friction=".2"/>
<body name="subject" pos="0 0 .1"><joint name="x" type="slide" axis="1 0 0"/><joint name="z" type="slide" axis="0 0 1"/>
<geom name="box" type="box" size=".1 .1 .1" mass="1" friction="1"/></body>
<body name="paired" pos="0 1 .1"><freejoint name="free"/><geom name="paired" size=".1" contype="0" conaffinity="0"/></body>
<body name="target" mocap="true" pos="0 0 5"><geom name="ghost" size=".1" contype="0" conaffinity="0"/></body></worldbody>
<contact><pair name="pair" geom1="floor" geom2="paired" condim="3"/></contact>
<actuator><motor name="push" joint="x"/></actuator><sensor><jointpos name="x" joint="x"/><jointpos name="z" joint="z"/></sensor>
<keyframe><key name="aside" qpos="2 0 0 1 .1 1 0 0 0" ctrl=".25"/></keyframe></mujoco>`

func configure(t testing.TB, config string) engine.Command {
	return command(t, calls.Configure.Name, `{"config":`+config+`}`)
}

func TestFrictionAndBiasActAndThenReturnToTheModels(t *testing.T) {
	t.Parallel()
	model := compile(t, bench)
	sim, untouched := start(t, model), start(t, model)
	push := command(t, calls.Step.Name, `{"nsteps":500,"ctrl":[2]}`)
	apply(t, sim, configure(t, `{"friction":{"box":[0.2,0.005,0.0001]},"ctrl_bias":{"push":3}}`))
	apply(t, sim, push)
	require.InDelta(t, 5-0.2*g, sim.Qvel()[0], 0.15, "a second of sliding")
	require.Equal(t, []float64{2}, sim.State().Ctrl)

	apply(t, untouched, push)
	require.Less(t, untouched.Qvel()[0], 0.05, "sessions share a model but not its friction")
	apply(t, sim, configure(t, `{}`))
	apply(t, sim, push)
	require.Equal(t, untouched.Hash(), sim.Hash())
}

func TestPairFrictionActs(t *testing.T) {
	t.Parallel()
	sim, speeds := start(t, compile(t, bench)), []float64{}
	for _, friction := range []string{"1,1", "0.001,0.001"} {
		apply(t, sim, configure(t, `{"pair_friction":{"pair":[`+friction+`,0.005,0.0001,0.0001]}}`))
		apply(t, sim, &engine.SetState{Qvel: []float64{0, 0, 1, 0, 0, 0, 0, 0}})
		apply(t, sim, steps(300))
		speeds = append(speeds, sim.Qvel()[2])
	}
	require.InDeltaSlice(t, []float64{5.0 / 7, 1}, speeds, 0.02, "a ball that grips rolls at 5/7 of its speed")
}

func TestResetsReturnToTheSeededStart(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, bench))
	const config = `{"seed":%d,"joint_offsets":{"x":0.5},"joint_noise_std":{"x":0.01},"mocap":{"target":{"pos":[1,2,3]}}}`
	apply(t, sim, configure(t, fmt.Sprintf(config, 1)))
	other := sim.Qpos()[0]
	apply(t, sim, configure(t, fmt.Sprintf(config, 2)))
	first := sim.Hash()
	require.InDelta(t, 0.5, sim.Qpos()[0], 0.05)
	require.NotEqual(t, other, sim.Qpos()[0])
	require.Equal(t, map[string]float64{"x": sim.Qpos()[0]}, sim.Realised().JointOffsets)

	apply(t, sim, command(t, calls.Reset.Name, `{"keyframe":"aside"}`))
	view, err := sim.Observe()
	require.NoError(t, err)
	pos, _ := view.Pose(3)
	require.Equal(t, []float64{1, 2, 3}, pos)
	require.Equal(t, 2+sim.Realised().JointOffsets["x"], sim.Qpos()[0])
	require.Equal(t, []float64{0.25}, sim.State().Ctrl)
	apply(t, sim, steps(10))
	apply(t, sim, &engine.Reset{})
	require.Equal(t, first, sim.Hash())
}

func TestNoiseIsNormalIndependentAndOnlyObserved(t *testing.T) {
	t.Parallel()
	model := compile(t, bench)
	noisy, clean := start(t, model), start(t, model)
	apply(t, noisy, configure(t, `{"seed":7,"sensor_noise_std":{"x":2},"force_noise_std":3}`))
	const count = 2000
	var sum, sensorSquares, forceSquares, product float64
	for range count {
		apply(t, noisy, steps(1))
		apply(t, clean, steps(1))
		observed, exact := sensors(t, noisy), sensors(t, clean)
		require.Equal(t, observed, sensors(t, noisy))
		require.Equal(t, exact[1], observed[1])
		w, err := noisy.Wrench("subject")
		require.NoError(t, err)
		a, b := observed[0]-exact[0], w.ObservedN[0]-w.ForceN[0]
		sum, sensorSquares, forceSquares, product = sum+a, sensorSquares+a*a, forceSquares+b*b, product+a*b
	}
	require.Equal(t, clean.Hash(), noisy.Hash())
	require.InDeltaSlice(t, []float64{0, 2, 3, 0},
		[]float64{sum / count, math.Sqrt(sensorSquares / count), math.Sqrt(forceSquares / count), product / count / 6}, 0.15)
}

func TestAConfigIsAppliedWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	model := compile(t, bench)
	sim, twin := start(t, model), start(t, model)
	for rest, phrase := range map[string]string{
		`"joint_offsets":{"xx":1}`:                             `did you mean "x"`,
		`"joint_offsets":{"free":1}`:                           "only hinge and slide",
		`"joint_offsets":{"x":1e11}`:                           `the position of joint "x" is huge`,
		`"mocap":{"subject":{"pos":[0,0,0]}}`:                  "not a mocap body",
		`"mocap":{"target":{"quat":[0,0,0,0]}}`:                "cannot be zero",
		`"sensor_noise_std":{"y":1}`:                           "unknown sensor",
		`"pair_friction":{"box":[1,1,1,1,1]}`:                  "unknown pair",
		`"metadata":{"a":"` + strings.Repeat("a", 9000) + `"}`: "the limit is 8192",
	} {
		_ = refuse(t, sim, configure(t, `{"friction":{"box":[0,0,0]},"ctrl_bias":{"push":9},`+rest+`}`), phrase)
		push := command(t, calls.Step.Name, `{"nsteps":20,"ctrl":[4]}`)
		apply(t, sim, push)
		apply(t, twin, push)
		require.Equal(t, twin.Hash(), sim.Hash(), rest)
	}
}

func TestFrictionThatCannotActIsReported(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ from, to, config, phrase string }{
		{"", "", `"friction":{"box":[0.5,0.005,0.0001]}`, ""},
		{"", "", `"friction":{"box":[0.1,0.005,0.0001],"floor":[0.1,0.005,0.0001]}`, "explicit contact pair"},
		{"", "", `"friction":{"box":[0.1,0.005,0.0001]}`, "larger friction"},
		{"", "", `"friction":{"box":[0.5,0.1,0.0001]}`, "torsional friction of \"box\" has no effect against floor: the contact's condim is 3"},
		{"", "", `"friction":{"ghost":[1,0.005,0.0001]}`, "can touch nothing"},
		{"", "", `"pair_friction":{"pair":[1,1,0.005,0.2,0.2]}`, "rolling pair_friction"},
		{`friction=".2"`, `priority="1"`, `"friction":{"box":[2,0.005,0.0001]}`, "higher priority"},
		{`<worldbody>`, `<option><flag override="enable"/></option><worldbody>`, `"friction":{"box":[2,0.005,0.0001]}`, "o_friction"},
	} {
		sim := start(t, compile(t, strings.Replace(bench, c.from, c.to, 1)))
		apply(t, sim, configure(t, "{"+c.config+"}"))
		if notes := sim.Warnings(); c.phrase == "" {
			require.Empty(t, notes)
		} else {
			require.Len(t, notes, 1, c.config)
			require.Contains(t, notes[0], c.phrase)
		}
	}
}

func TestOffsetsApplyOnTopOfAKeyframe(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, bench))
	apply(t, sim, configure(t, `{"keyframe":"aside","joint_offsets":{"x":0.5},"sensor_bias":{"x":10}}`))
	require.Equal(t, 2.5, sim.Qpos()[0])
	require.Equal(t, []float64{0.25}, sim.State().Ctrl)
	require.Equal(t, []float64{12.5, 0}, sensors(t, sim))
	first := sim.Hash()
	apply(t, sim, steps(3))
	apply(t, sim, &engine.Reset{})
	require.Equal(t, first, sim.Hash())
	_ = refuse(t, sim, configure(t, `{"keyframe":"asid"}`), `config.keyframe: unknown keyframe "asid"`)
	_ = refuse(t, sim, configure(t, `{"sensor_bias":{"x":[1,2]}}`), "reads 1 number(s), not 2")
}

func template(t testing.TB, config string) configs.Template {
	return configure(t, config).(*engine.Configure).Config
}

func TestAForkCannotChangeAStartPosition(t *testing.T) {
	t.Parallel()
	changes := template(t, `{"force_noise_std":0,"joint_offsets":{"b":3}}`)
	require.ErrorContains(t, start(t, compile(t, bench)).Change(changes), "joint_offsets sets a start position")
}
