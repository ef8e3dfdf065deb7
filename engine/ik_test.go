package engine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
)

// poseAt is where a frame is under qpos, by the signals of a simulation.
func poseAt(t *testing.T, sim *engine.Sim, frame string, qpos []float64) engine.Target {
	apply(t, sim, &engine.SetState{Qpos: qpos})
	signal, err := sim.Signal(frame)
	require.NoError(t, err)
	pose, err := sim.Read(signal)
	require.NoError(t, err)
	return engine.Target{Frame: frame, Pos: [3]float64(pose), Quat: new([4]float64(pose[3:]))}
}

// separation is the distance between two poses in metres, and their angle in degrees.
func separation(a, b engine.Target) (distance, degrees float64) {
	dot := 0.0
	for i := range 4 {
		dot += a.Quat[i] * b.Quat[i]
	}
	distance = math.Hypot(math.Hypot(a.Pos[0]-b.Pos[0], a.Pos[1]-b.Pos[1]), a.Pos[2]-b.Pos[2])
	return distance, 2 * math.Acos(min(math.Abs(dot), 1)) * 180 / math.Pi
}

func solve(t *testing.T, sim *engine.Sim, target engine.Target) *engine.Solution {
	solution, err := sim.IK(target)
	require.NoError(t, err)
	return solution
}

func TestIKReachesRandomPosesOfThePanda(t *testing.T) {
	t.Parallel()
	s := robot(t, "franka_emika_panda/panda.xml")
	model := s.compile(s.xml)
	sim, judge := start(t, model), start(t, model)
	apply(t, sim, configure(t, `{"keyframe":"home"}`))
	random, reached, work := rand.New(rand.NewPCG(1, 2)), 0, int64(0)
	for range 200 {
		qpos := slices.Clone(sim.Qpos())
		for id, joint := range model.Joints.Items[:7] {
			qpos[id] = joint.Range[0] + random.Float64()*(joint.Range[1]-joint.Range[0])
		}
		target := poseAt(t, judge, "body:hand", qpos)
		solution := solve(t, sim, target)
		for id, joint := range model.Joints.Items[:7] {
			require.True(t, solution.Qpos[id] >= joint.Range[0] && solution.Qpos[id] <= joint.Range[1])
			require.Equal(t, engine.ServoInput{Actuator: model.Actuators.Names[id], Inputs: lookup.Inputs{solution.Qpos[id]}}, solution.Ctrl[id])
		}
		require.Len(t, solution.Ctrl, 7, "the gripper is left alone")
		require.Equal(t, sim.Qpos()[7:], solution.Qpos[7:])
		distance, degrees := separation(target, poseAt(t, judge, "body:hand", solution.Qpos))
		require.InDelta(t, distance, solution.Error, 1e-12)
		if work += solution.Work; solution.Reached {
			require.True(t, distance < 1e-4 && degrees < 0.1)
			reached++
		}
	}
	t.Logf("reached %d of 200, with a mean work of %d", reached, work/200)
	require.GreaterOrEqual(t, reached, 190)
}

func TestIKSoonGivesUpOnlyBeyondTheArmsFullStretch(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, `<mujoco><worldbody><body pos="0 0 1"><joint range="-170 170"/><geom size=".1"/>
<body pos="1 0 0"><joint pos="-.2 0 0" range="-90 90"/><geom size=".1"/><site name="tip" pos="1 0 0"/></body></body></worldbody></mujoco>`))
	at := func(y float64) *engine.Solution {
		return solve(t, sim, engine.Target{Frame: "site:tip", Pos: [3]float64{0, y, 1}})
	}
	stretched, beyond, tooNear := at(1.9999), at(2.5), at(0.5)
	require.True(t, stretched.Reached)
	require.InDelta(t, 0.5, beyond.Error, 1e-5)
	require.InDelta(t, math.Hypot(0.8, 1.2)-0.5, tooNear.Error, 1e-5)
	require.Less(t, 2*beyond.Work, tooNear.Work)
}

const crane = `<mujoco><compiler angle="radian"/><option gravity="0 0 0" integrator="implicitfast"/><default><geom size=".05" contype="0"/></default>
<worldbody><body name="fixed" pos="0 0 9"/>
<body><joint name="turn"/><geom/><body pos="1 0 0"><joint name="reach" type="slide" axis="1 0 0" range="0 .5"/><geom/><site name="hook"/></body></body>
<body pos="0 5 0"><joint name="first" range="-1 1"/><geom/><body pos="1 0 0"><joint name="second"/><geom/><site name="linked" pos="1 0 0"/></body></body>
<body name="base" pos="5 0 0"><freejoint/><geom/><body><joint type="ball" range="0 .5"/><geom/><site name="wand" pos="0 0 1"/></body></body>
</worldbody><equality><joint joint1="second" joint2="first" polycoef="0 -1 0 0 0"/></equality>
<actuator><position name="turn" joint="turn" gear="2" kp="900" dampratio="1"/>
<general name="reach" joint="reach" biastype="affine" gainprm="5" biasprm="20 -500 -40"/><motor joint="first"/></actuator></mujoco>`

func TestIKsCtrlBringsServosThere(t *testing.T) {
	t.Parallel()
	model := compile(t, crane)
	sim, twin := start(t, model), start(t, model)
	target := engine.Target{Frame: "site:hook", Pos: [3]float64{0, -1.2, 0}}
	solution := solve(t, sim, target)
	require.True(t, solution.Reached)
	require.Equal(t, solution, solve(t, sim, target))
	ctrl := map[string]lookup.Inputs{}
	for _, input := range solution.Ctrl {
		ctrl[input.Actuator] = input.Inputs
	}
	for _, s := range []*engine.Sim{sim, twin} {
		apply(t, s, &engine.SetCtrl{Ctrl: engine.Ctrl{Named: ctrl}})
		apply(t, s, steps(1500))
	}
	require.InDeltaSlice(t, []float64{-math.Pi / 2, 0.2}, sim.Qpos()[:2], 1e-6)
	require.Equal(t, twin.Hash(), sim.Hash(), "asking changed nothing")
}

func TestIKGivesTheNearestPoseWithinLimitsAndCouplings(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, crane))
	behind := engine.Target{Frame: "site:hook", Pos: [3]float64{-3, 0, 0}}
	solution := solve(t, sim, behind)
	require.False(t, solution.Reached)
	require.InDelta(t, 1.5, solution.Error, 1e-5)

	linked := solve(t, sim, engine.Target{Frame: "site:linked", Pos: [3]float64{1 + math.Cos(0.5), 5 + math.Sin(0.5), 0}})
	require.True(t, linked.Reached)
	require.InDeltaSlice(t, []float64{0.5, -0.5}, linked.Qpos[2:4], 1e-6)

	wand := solve(t, sim, engine.Target{Frame: "site:wand", Pos: [3]float64{6, 0, 0}})
	require.InDelta(t, 2*math.Sin((math.Pi/2-0.5)/2), wand.Error, 1e-4, "the ball stops at its limit")
	require.Equal(t, sim.Qpos()[:11], wand.Qpos[:11], "a floating base stays")
	require.True(t, solve(t, sim, engine.Target{Frame: "body:base", Pos: [3]float64{1, 2, 3}, Quat: &[4]float64{0, 2, 0, 0}}).Reached)

	apply(t, sim, setting(t, `"joint:reach.range":[0,3]`))
	require.True(t, solve(t, sim, behind).Reached)

	for frame, phrase := range map[string]string{"hook": "write site:NAME", "site:hoop": "unknown site", "body:fixed": "no joint"} {
		_, err := sim.IK(engine.Target{Frame: frame})
		require.ErrorContains(t, err, phrase)
	}
}

func BenchmarkIK(b *testing.B) {
	s := robot(b, "franka_emika_panda/panda.xml")
	sim := start(b, s.compile(s.xml))
	for name, x := range map[string]float64{"reachable": 0.5, "unreachable": 2} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				solution, _ := sim.IK(engine.Target{Frame: "body:hand", Pos: [3]float64{x, 0.1, 0.3}, Quat: &[4]float64{0, 1, 0, 0}})
				b.ReportMetric(float64(solution.Work), "work")
			}
		})
	}
}
