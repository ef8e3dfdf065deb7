package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// These tests reach one state by several routes and compare the bits.

const noLimit = 1e9

func randomSchedule(model *engine.Model, seed uint64) (schedule []engine.Segment) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, length := range []int{64, 1, 90, 37, 64, 3, 130, 70} { // some end where the loop pauses
		ctrl := make([]float64, model.NU)
		for _, actuator := range model.Actuators.Items {
			for input, limits := range actuator.Ranges {
				if limits == nil {
					limits = &[2]float64{-0.3, 0.3}
				}
				ctrl[actuator.CtrlAdr+input] = limits[0] + random.Float64()*(limits[1]-limits[0])
			}
		}
		schedule = append(schedule, engine.Segment{NSteps: length, Ctrl: engine.Ctrl{Vector: ctrl}, Ramp: random.IntN(2) == 0})
	}
	return schedule
}

func eachSchedule(t *testing.T, test func(t *testing.T, model *engine.Model, schedule []engine.Segment)) {
	t.Parallel()
	for _, name := range fixtures {
		for seed, integrator := range []string{"Euler", "RK4", "implicit", "implicitfast"} {
			t.Run(fmt.Sprintf("%s/%s/seed %d", name, integrator, seed), func(t *testing.T) {
				// A later option element overrides an earlier one.
				model := compile(t, strings.Replace(fixtureXML(t, name), "</mujoco>", `<option integrator="`+integrator+`"/></mujoco>`, 1))
				require.Equal(t, integrator, model.Integrator)
				test(t, model, randomSchedule(model, uint64(seed)))
			})
		}
	}
}

// oneByOne spells a schedule out as the manual defines it, and returns the peak load.
func oneByOne(t *testing.T, sim *engine.Sim, schedule []engine.Segment, between func()) (peak float64) {
	measure := func(ctrl []float64) {
		apply(t, sim, &engine.SetCtrl{Ctrl: engine.Ctrl{Vector: ctrl}})
		wrench, err := sim.Wrench("subject")
		require.NoError(t, err)
		peak = max(peak, wrench.LoadN)
	}
	for _, segment := range schedule {
		from := slices.Clone(sim.State().Ctrl)
		for i := 1; i <= segment.NSteps; i++ {
			ctrl := slices.Clone(segment.Ctrl.Vector)
			for k := 0; segment.Ramp && k < len(ctrl); k++ {
				ctrl[k] = from[k] + (ctrl[k]-from[k])*float64(i)/float64(segment.NSteps)
			}
			measure(ctrl)
			apply(t, sim, steps(1))
			between()
		}
		measure(segment.Ctrl.Vector)
	}
	return peak
}

func TestAScheduleEqualsItsStepsWithReadsAndReloadsBetween(t *testing.T) {
	testkit.Slow(t)
	eachSchedule(t, func(t *testing.T, model *engine.Model, schedule []engine.Segment) {
		plain, guarded, read, reloaded := start(t, model), start(t, model), start(t, model), start(t, model)
		apply(t, plain, &engine.Step{Segments: schedule})
		outcome := apply(t, guarded, &engine.StepGuarded{BodyName: "subject", ForceLimit: noLimit, Segments: schedule})
		require.Positive(t, outcome.Peak)
		require.Equal(t, outcome.Peak, oneByOne(t, read, schedule, func() {}))
		require.Equal(t, outcome.Peak, oneByOne(t, reloaded, schedule, func() {
			apply(t, reloaded, &engine.Load{State: reloaded.State().Clone()})
		}))
		for route, sim := range map[string]*engine.Sim{"guarded": guarded, "read": read, "reloaded": reloaded} {
			requireSame(t, model, plain.State(), sim.State(), route)
			require.Equal(t, sensors(t, plain), sensors(t, sim), route)
		}
	})
}

func sensors(t *testing.T, sim *engine.Sim) []float64 {
	view, err := sim.Observe()
	require.NoError(t, err)
	return slices.Clone(sim.NoisySensors(view))
}

func TestEveryCheckpointInsideACallLeadsToTheNext(t *testing.T) {
	eachSchedule(t, func(t *testing.T, model *engine.Model, schedule []engine.Segment) {
		call, whole := &engine.StepGuarded{BodyName: "subject", ForceLimit: noLimit, Segments: schedule}, start(t, model)
		var saved []*engine.Checkpoint
		expected, err := whole.Apply(call, &engine.Watch{PauseEvery: 64, Pause: func(_ int, checkpoint func() []byte) error {
			unpacked, err := engine.UnpackCheckpoint(checkpoint())
			saved = append(saved, unpacked)
			return err
		}})
		require.NoError(t, err)
		require.Greater(t, len(saved), 5)
		for i, checkpoint := range saved {
			sim, watch, goal := start(t, model), &engine.Watch{Resume: checkpoint.Midway}, whole.State()
			if i+1 < len(saved) {
				watch.StopAfter, goal = saved[i+1].Midway.Taken, &saved[i+1].State
			}
			apply(t, sim, &engine.Load{State: &checkpoint.State})
			outcome, err := sim.Apply(call, watch)
			require.NoError(t, err)
			requireSame(t, model, goal, sim.State(), "from checkpoint %d", i)
			if watch.StopAfter == 0 {
				require.Equal(t, expected, outcome)
			}
		}
	})
}

func TestCancellingAndUndoingLeaveNoMark(t *testing.T) {
	eachSchedule(t, func(t *testing.T, model *engine.Model, schedule []engine.Segment) {
		plain, disturbed, cancelled := start(t, model), start(t, model), errors.New("cancelled")
		for _, segment := range schedule {
			call := &engine.Step{Segments: []engine.Segment{segment}}
			_, err := disturbed.Apply(steps(100), &engine.Watch{PauseEvery: 64, Pause: func(int, func() []byte) error { return cancelled }})
			require.Equal(t, cancelled, err)
			before := disturbed.Savepoint()
			apply(t, disturbed, &engine.Reset{})
			apply(t, disturbed, steps(3))
			disturbed.RollBack(before)
			apply(t, plain, call)
			apply(t, disturbed, call)
			requireSame(t, model, plain.State(), disturbed.State())
		}
	})
}

func TestTheSleepFixtureSleepsAndWakes(t *testing.T) {
	t.Parallel()
	sim := start(t, fixture(t, "sleep"))
	subjectAsleep := func() bool { return sim.State().Physics.TreeAsleep[0] >= 0 }
	apply(t, sim, steps(60))
	require.True(t, subjectAsleep())
	apply(t, sim, command(t, calls.Step.Name, `{"nsteps":40,"ctrl":{"push":0.2}}`))
	require.False(t, subjectAsleep())
}

func TestAnEditWakesASleeperOnlyWhenItSteps(t *testing.T) {
	t.Parallel()
	model := fixture(t, "sleep")
	plain, read := start(t, model), start(t, model)
	for _, sim := range []*engine.Sim{plain, read} {
		apply(t, sim, steps(60))
		for _, y := range []string{"-0.08", "-1"} { // the paddle touches the stack, and leaves before any step
			apply(t, sim, command(t, calls.SetState.Name, `{"mocap":{"paddle":{"pos":[0,`+y+`,0.05]}}}`))
			if sim == read {
				sensors(t, sim)
			}
		}
		apply(t, sim, steps(1))
		require.GreaterOrEqual(t, sim.State().Physics.TreeAsleep[0], int32(0))
	}
	requireSame(t, model, plain.State(), read.State())
}

func TestKineticEnergyIsThatOfThePresentState(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, `<mujoco><option><flag energy="enable"/></option><worldbody><body>
		<joint type="slide"/><geom size=".1" mass="2"/></body></worldbody><sensor><e_kinetic/></sensor></mujoco>`))
	apply(t, sim, steps(10))
	require.InEpsilon(t, sim.Qvel()[0]*sim.Qvel()[0], sensors(t, sim)[0], 1e-12)
}
