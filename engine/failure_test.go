package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
)

func TestDivergenceIsAFailureAndNotAQuietReset(t *testing.T) {
	t.Parallel()
	for _, integrator := range []string{"Euler", "RK4", "implicit", "implicitfast"} {
		sim := start(t, compile(t, `<mujoco><option timestep=".1" integrator="`+integrator+`"/><worldbody><body>
			<joint type="slide" stiffness="1e5"/><geom size=".1" mass="1"/></body></worldbody></mujoco>`))
		apply(t, sim, steps(1))
		require.ErrorAs(t, refuse(t, sim, steps(500), "diverged"), new(*engine.Failure), integrator)
		apply(t, sim, &engine.Reset{})
		apply(t, sim, steps(1))
	}
}

// crowd is balls that fall onto the floor together.
func crowd(memory string) string {
	return `<mujoco><size memory="` + memory + `"/><worldbody><geom type="plane" size="9 9 .1"/>
		<replicate count="40" offset=".3 0 0"><body pos="0 0 .11"><freejoint/><geom type="box" size=".1 .1 .1"/></body></replicate></worldbody></mujoco>`
}

// Depending on where the memory runs out, MuJoCo warns and drops contacts, or raises an error.
func TestRunningOutOfMemoryIsAFailureOnEveryThread(t *testing.T) {
	t.Parallel()
	var group sync.WaitGroup
	causes := make([]string, 8)
	for i := range causes {
		sim := start(t, compile(t, crowd(fmt.Sprint(60+30*i, "K"))))
		group.Go(func() {
			for range 20 {
				_, err := sim.Apply(steps(100), nil)
				if _, failed := errors.AsType[*engine.Failure](err); !failed || sim.State().Steps != 0 {
					t.Errorf("model %d: %v", i, err)
					return
				}
				causes[i] = err.Error()
			}
			if _, err := sim.Apply(steps(1), nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	require.Contains(t, strings.Join(causes, "\n"), "would have dropped some")
	require.Contains(t, strings.Join(causes, "\n"), "MuJoCo stopped with an error")
}

func TestWhatMuJoCoWouldQuietlyReplaceIsRefused(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, bench))
	apply(t, sim, configure(t, `{"ctrl_bias":{"push":9e9}}`))
	for _, c := range [][3]string{
		{calls.Step.Name, `{"ctrl":[1e11]}`, "ctrl for push"},
		{calls.Step.Name, `{"ctrl":[9e9]}`, "would have zeroed every control"},
		{calls.Reset.Name, `{"keyframe":1}`, "keyframe 1 does not exist"},
		{calls.Reset.Name, `{"keyframe":-1}`, "aside"},
		{calls.SetState.Name, `{"qpos":[0,0,0,0,0,0,0,0,0]}`, "cannot be zero"},
		{calls.SetState.Name, `{"qvel":[1e11,0,0,0,0,0,0,0]}`, `the velocity of joint "x"`},
		{calls.SetState.Name, `{"qvel":[1,0,0,0,0,0,0,0],"ctrl":[1,2]}`, "in this order: push"},
		{calls.Step.Name, `{"segments":[]}`, "between 1 and 100000"},
		{calls.Step.Name, `{"segments":[{"nsteps":100000},{"nsteps":1}]}`, "not 100001"},
		{calls.Step.Name, `{"segments":[{"nsteps":1},{"nsteps":1,"ctrl":{"pish":1}}]}`, "segments[1]"},
		{calls.Step.Name, `{"nsteps":2,"segments":[{"nsteps":1}]}`, "takes the place"},
	} {
		_ = refuse(t, sim, command(t, c[0], c[1]), c[2])
	}
}

func TestAnActuatorMayHaveSeveralInputs(t *testing.T) {
	t.Parallel()
	sim := start(t, fixture(t, "inputs"))
	require.Equal(t, strings.Fields("aim[0] aim[1] aim[2] aim[3] lift[0] lift[1] spin grip"), sim.Model.InputNames())
	require.Equal(t, []float64{1, 0, 0, 0, 0, 0, 0, 0}, sim.State().Ctrl, "neutral is the identity quaternion")
	apply(t, sim, command(t, calls.Step.Name, `{"ctrl":{"lift":[0.1,0.2],"spin":0.3}}`))
	require.Equal(t, []float64{1, 0, 0, 0, 0.1, 0.2, 0.3, 0}, sim.State().Ctrl)
	_ = refuse(t, sim, command(t, calls.Step.Name, `{"ctrl":{"lift":1}}`), "takes 2 value(s)")
}

func TestUnnamedThingsGetNamesThatDoNotClash(t *testing.T) {
	t.Parallel()
	model := compile(t, world(`<body><freejoint/><geom size=".1"/></body><body name="body1" pos="1 0 1"><freejoint/><geom size=".1"/></body>`))
	require.Equal(t, []string{"world", "body1_", "body1"}, model.Bodies.Names)
	w, err := start(t, model).Wrench("body1_")
	require.NoError(t, err)
	require.Positive(t, w.LoadN)
}
