package physics

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestTheCartpoleIsBalancedForTenSeconds(t *testing.T) {
	t.Parallel()
	s := open(harness.NewHome(t).Start("--sync", "interval"), "c", sample("cartpole"))
	state := s.do("reset", object{"keyframe": "tilted"})
	sensor := func(name string) float64 { return state.Number("sensors", name) }
	for state.Number("time") < 10 {
		force := 45*sensor("pole_angle") + 9*sensor("pole_velocity") + 3*sensor("cart_position") + 5*sensor("cart_velocity")
		state = s.do("step", object{"nsteps": 20, "ctrl": object{"slide_motor": force}})
		require.Less(t, math.Abs(sensor("pole_angle")), 0.12)
	}
	require.InDelta(t, 0, sensor("pole_angle"), 0.002)
	require.InDelta(t, 0, sensor("cart_position"), 0.02)
}

func TestAHundredSeededBoxDropsComeToRest(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := open(home.Start("--sync", "interval"), "b", sample("box_drop"))
	observed := map[float64]bool{}
	for seed := range 100 {
		s.do("configure_experiment", object{"config": object{"seed": seed, "force_noise_std": 0.1, "metadata": object{"trial_id": seed}}})
		s.do("set_state", object{"qpos": []float64{0, 0, 0.3 + float64(seed)/200, 1, float64(seed) / 500, 0, 0}})
		rest := s.do("step_guarded", object{"body_name": "box", "force_limit": 1e5, "nsteps": 900})
		require.InDelta(t, 0.1, rest.Number("qpos", 2), 0.001)
		require.InDelta(t, 9.81, rest.Number("wrench", "force_xyz_N", 2), 0.01)
		require.Greater(t, rest.Number("guard", "peak_force_N"), 50.0)
		observed[rest.Number("wrench", "observed_force_xyz_N", 2)-rest.Number("wrench", "force_xyz_N", 2)] = true
	}
	require.Len(t, observed, 100)
	require.EqualValues(t, 100*900, home.Replays())
}

func TestTheSamplesAndTheirRepliesAreAsDocumented(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	require.JSONEq(t, `{"session_id":"p","source":"sample:pendulum","nq":1,"nv":1,"nu":1,"nsensor":2,"nkey":2,"timestep":0.002,
		"joints":["hinge"],"actuators":["hinge_motor"],"sensors":["angle","angular_velocity"],"keyframes":["down","up"]}`,
		server.Call("load_model", object{"sample": "pendulum", "session_id": "p"}).Text)
	pendulum := session{server, "p"}
	require.JSONEq(t, `{"session_id":"p","time":0,"qpos":[3.14],"qvel":[0],"ctrl":[0],"sensors":{"angle":3.14,"angular_velocity":0},
		"viewer_open":false,"running":false,"runtime_error":null}`, pendulum.do("reset", object{"keyframe": 1, "precision": 2}).Text)
	pendulum.do("reset", object{"keyframe": "down"})
	require.Less(t, pendulum.do("step", object{"nsteps": 400, "ctrl": []int{100}}).Number("qpos", 0), 1.0, "the motor is too weak to lift it")

	arm := open(server, "a", sample("arm2"))
	info := arm.do("model_info", nil)
	for path, expected := range map[string]string{
		"sizes":         "map[na:0 nbody:3 ngeom:3 njnt:2 nkey:0 nq:2 nsensor:1 nu:2 nv:2]",
		"options":       "map[gravity:[0 0 0] integrator:Euler timestep:0.002]",
		"actuators":     "[map[controls:force ctrlrange:[-5 5] gear:1 joint:shoulder name:shoulder_motor] map[controls:force ctrlrange:[-5 5] gear:1 joint:elbow name:elbow_motor]]",
		"sensors":       "[map[dim:3 name:tip_position type:framepos]]",
		"bodies":        "[world upper_arm forearm]",
		"contact_pairs": "[]",
	} {
		require.Equal(t, expected, fmt.Sprint(info.Get(path)))
	}
	require.Equal(t, object{"name": "shoulder", "type": "hinge", "range": nil, "qpos_adr": 0.0, "dof_adr": 0.0}, info.Get("joints", 0))

	// Every block describes the state after the step, which mj_step's own outputs do not.
	state := arm.do("step", object{"nsteps": 100, "ctrl": []int{3, -1}, "precision": 17, "include": []string{"qpos", "sensors", "bodies"}})
	q := state.Vector("qpos")
	require.InDelta(t, 0.3*math.Sin(q[0]), state.Number("bodies", "forearm", "pos", 1), 1e-12)
	require.InDelta(t, 0.3*math.Sin(q[0])+0.25*math.Sin(q[0]+q[1]), state.Number("sensors", "tip_position", 1), 1e-12)
	require.Equal(t, []float64{3, 2}, arm.do("step", object{"ctrl": object{"elbow_motor": 2}}).Vector("ctrl"))
	require.JSONEq(t, `{"closed":"a","remaining":["p"]}`, arm.do("close_session", nil).Text)
}

func TestAStateListsTwentyContactsAndCountsThemAll(t *testing.T) {
	t.Parallel()
	s := open(harness.NewHome(t).Start(), "s", object{"xml_string": `<mujoco><worldbody><geom name="floor" type="plane" size="9 9 1"/>
		<replicate count="8" offset=".3 0 0"><body pos="0 0 .1"><freejoint/><geom type="box" size=".1 .1 .1" mass="4"/></body></replicate></worldbody></mujoco>`})
	state := s.do("step", object{"nsteps": 300, "include": []string{"contacts"}})
	require.Equal(t, []float64{32, 20}, []float64{state.Number("contacts", "ncon"), state.Number("contacts", "listed")})
	require.Len(t, state.Get("contacts", "contacts"), 20)
	require.Equal(t, "floor", state.Get("contacts", "contacts", 0, "geom1"))
	require.InDelta(t, 9.81, state.Number("contacts", "contacts", 0, "normal_force"), 0.001)
}

func TestModelInfoSaysWhatEachActuatorControls(t *testing.T) {
	t.Parallel()
	info := open(harness.NewHome(t).Start(), "s", object{"xml_string": `<mujoco><worldbody><body name="b">
		<joint name="j" range="-1 1"/><geom size=".1"/></body></worldbody>
		<tendon><fixed name="t"><joint joint="j" coef="1"/></fixed></tendon>
		<actuator><motor joint="j"/><position tendon="t" kv="1" timeconst=".1"/><velocity joint="j"/>
		<intvelocity joint="j" actrange="-1 1"/><adhesion body="b" ctrlrange="0 1"/><muscle joint="j" lengthrange="-1 1"/>
		<damper joint="j" ctrlrange="0 1"/></actuator></mujoco>`}).do("model_info", nil)
	for i, expected := range strings.Fields("force position velocity velocity adhesion muscle other") {
		require.Equal(t, expected, info.Get("actuators", i, "controls"), i)
	}
	require.NotContains(t, info.Get("actuators", 1), "joint")
}
