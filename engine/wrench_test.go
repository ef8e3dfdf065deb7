package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
)

const g = 9.81

func settled(t *testing.T, model *engine.Model, body string) (*engine.Sim, engine.Wrench) {
	t.Helper()
	sim := start(t, model)
	apply(t, sim, steps(2000))
	wrench, err := sim.Wrench(body)
	require.NoError(t, err)
	return sim, wrench
}

func TestWrenchAgreesWithStatics(t *testing.T) {
	t.Parallel()
	const stack = restingBox + `<body name="top" pos="0 0 .25"><freejoint/><geom type="box" size=".05 .05 .05" mass="2"/></body>`
	const offset = `<body name="subject" pos="0 0 .1"><freejoint/><geom type="box" pos=".3 0 0" size=".1 .1 .1" mass="1"/></body>`
	const child = `<body name="subject" pos="0 0 .5"><freejoint/><inertial pos="0 0 0" mass="1" diaginertia=".1 .1 .1"/>
		<body pos="0 0 -.4"><geom type="box" size=".3 .3 .1" mass="1"/></body></body>`
	const table = `<body name="table" mocap="true" pos="0 0 .5"><geom type="box" size=".5 .5 .1"/></body>
		<body pos="0 0 .7"><freejoint/><geom type="box" size=".1 .1 .1" mass="1"/></body>`
	feet := `<body name="subject" pos="0 0 .02"><freejoint/>`
	for i := range 49 {
		feet += fmt.Sprintf(`<geom size=".02" pos="%g %g 0" mass=".1"/>`, float64(i%7-3)/20, float64(i/7-3)/20)
	}
	for name, c := range map[string]struct {
		model          *engine.Model
		body           string
		load, up, tipY float64
	}{
		"a resting box":                    {compile(t, world(restingBox)), "subject", g, g, 0},
		"a pinch does not cancel":          {compile(t, world(stack)), "subject", 5 * g, g, 0},
		"torque is about the origin":       {compile(t, world(offset)), "subject", g, g, -0.3 * g},
		"descendants count":                {compile(t, world(child)), "subject", 2 * g, 2 * g, 0},
		"a mocap body bears a load":        {compile(t, world(table)), "table", g, -g, 0},
		"more contacts than a state lists": {compile(t, world(feet+"</body>")), "subject", 4.9 * g, 4.9 * g, 0},
		"adhesion pulls":                   {fixture(t, "ceiling"), "subject", g, g, 0},
		"an interpolated flex":             {compile(t, strings.Replace(fixtureXML(t, "flex"), `dim="3"`, `dim="3" dof="trilinear"`, 1)), "soft", g / 2, g / 2, 0},
		"under a flex":                     {fixture(t, "flex"), "subject", g / 2, -g / 2, 0},
		"a flex's own bodies":              {fixture(t, "flex"), "soft", g / 2, g / 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			_, w := settled(t, c.model, c.body)
			tolerance := 0.02
			if len(c.model.Flexes.Names) > 0 {
				tolerance = 0.15 // the soft block never quite stops trembling
			}
			require.InDeltaSlice(t, []float64{0, 0, c.up, 0, c.tipY, 0}, append(w.ForceN[:], w.TorqueNm[:]...), tolerance)
			require.InEpsilon(t, c.load, w.LoadN, 0.03)
			require.Equal(t, w.ForceN, w.ObservedN)
		})
	}
}

func TestASleepingBodyHasItsRestingLoad(t *testing.T) {
	t.Parallel()
	sim, w := settled(t, fixture(t, "sleep"), "subject")
	require.GreaterOrEqual(t, sim.State().Physics.TreeAsleep[0], int32(0))
	require.InDelta(t, 2*g, w.LoadN, 0.5) // 1.5 kg from below and 0.5 kg from above
	require.InDelta(t, g, w.ForceN[2], 0.3)
	outcome := apply(t, sim, &engine.StepGuarded{BodyName: "subject", ForceLimit: 5})
	require.Equal(t, engine.Outcome{Guarded: true, Tripped: true, Peak: w.LoadN}, outcome)
}

func TestAPassiveContactIsRefusedRatherThanReadAsZero(t *testing.T) {
	t.Parallel()
	const cloth = `<body name="%s" pos="0 0 %g"><flexcomp name="%[1]s" type="grid" count="3 3 1" spacing=".05 .05 .05" dim="2" radius=".01" mass=".1">
		<edge equality="true"/><contact passive="true" selfcollide="none"/></flexcomp></body>`
	sim := start(t, compile(t, `<mujoco><option integrator="implicitfast" solver="CG" jacobian="sparse"/><worldbody><geom type="plane" size="1 1 .1"/>`+
		fmt.Sprintf(cloth, "lower", 0.01)+fmt.Sprintf(cloth, "upper", 0.04)+`</worldbody></mujoco>`))
	_ = refuse(t, sim, &engine.StepGuarded{BodyName: "upper", ForceLimit: noLimit, NSteps: new(300)}, "passive contact")
}

func TestABodyThatCanTouchNothingIsRefused(t *testing.T) {
	t.Parallel()
	const ball = `<geom name="ball" size=".1"/></body>`
	before := func(section, xml string) string { return strings.Replace(xml, "<worldbody>", section+"<worldbody>", 1) }
	for name, xml := range map[string]string{
		"no geom":      world(`<body name="subject"><freejoint/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body>`),
		"filtered out": world(`<body name="subject"><freejoint/><geom size=".1" contype="0" conaffinity="0"/></body>`),
		"static":       world(`<body name="subject">` + ball),
		"mocap":        world(`<body name="subject" mocap="true">` + ball),
		"static pair":  before(`<contact><pair geom1="floor" geom2="ball"/></contact>`, world(`<body name="subject" mocap="true">`+ball)),
		"excluded":     before(`<contact><exclude body1="world" body2="subject"/></contact>`, world(restingBox)),
		"contacts off": before(`<option><flag contact="disable"/></option>`, world(restingBox)),
		"only its parent": `<mujoco><worldbody><body><joint/><geom size=".1"/><body name="subject"><joint axis="1 0 0"/>` +
			ball + `</body></worldbody></mujoco>`,
	} {
		t.Run(name, func(t *testing.T) {
			sim := start(t, compile(t, xml))
			_, err := sim.Wrench("subject")
			require.ErrorContains(t, err, "can touch nothing")
			_ = refuse(t, sim, &engine.StepGuarded{BodyName: "subject"}, "could never trip")
			_ = refuse(t, sim, &engine.StepGuarded{BodyName: "world"}, "holds every body")
		})
	}
}

func TestTheGuardStopsAtTheFirstLoadAboveItsLimitAndLatches(t *testing.T) {
	t.Parallel()
	model := compile(t, world(strings.Replace(restingBox, "0 0 .1", "0 0 .3", 1)))
	watched, taken, load := start(t, model), 0, 0.0
	for ; load <= 50; taken++ {
		apply(t, watched, steps(1))
		w, err := watched.Wrench("subject")
		require.NoError(t, err)
		load = w.LoadN
	}
	drop := &engine.StepGuarded{BodyName: "subject", ForceLimit: 50, NSteps: new(1000)}
	untripped := start(t, model).Snapshot()
	for name, release := range map[string]engine.Command{
		"reset": &engine.Reset{}, "configure": &engine.Configure{}, "restore": &engine.Restore{Snapshot: *untripped},
		"acknowledge": &engine.Acknowledge{Reason: "checked"},
	} {
		sim := start(t, model)
		require.Equal(t, engine.Outcome{Taken: taken, Guarded: true, Tripped: true, Peak: load}, apply(t, sim, drop))
		require.Equal(t, watched.Qpos(), sim.Qpos())
		require.NotEqual(t, watched.Hash(), sim.Hash(), "the hash covers the latch")
		apply(t, sim, &engine.SetState{Time: new(3.0)})
		apply(t, sim, &engine.Restore{Snapshot: *sim.Snapshot()})
		for _, stepping := range []engine.Command{steps(1), drop, &engine.Playback{Spans: []engine.PlaybackSpan{{NSteps: 1}}}} {
			_ = refuse(t, sim, stepping, "latched")
		}
		apply(t, sim, release)
		require.Equal(t, 1, apply(t, sim, steps(1)).Taken, name)
		_ = refuse(t, sim, &engine.Acknowledge{Reason: "again"}, "has not tripped")
	}
	require.False(t, apply(t, watched, &engine.StepGuarded{BodyName: "subject", ForceLimit: noLimit}).Tripped)
	exact := apply(t, start(t, model), &engine.StepGuarded{BodyName: "subject", ForceLimit: load, NSteps: &taken})
	require.Equal(t, engine.Outcome{Taken: taken, Guarded: true, Peak: load}, exact, "a load at the limit is not above it")
}

func TestABoundaryIsMeasuredUnderTheNewControlBeforeItSteps(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, `<mujoco><worldbody><geom type="plane" size="1 1 .1"/><body name="subject" pos="0 0 .1">
		<joint name="z" type="slide" axis="0 0 -1"/><geom size=".1" mass="1"/></body></worldbody><actuator><motor joint="z"/></actuator></mujoco>`))
	outcome := apply(t, sim, command(t, calls.StepGuarded.Name,
		`{"body_name":"subject","force_limit":100,"segments":[{"nsteps":64},{"nsteps":5,"ctrl":[500]}]}`))
	require.True(t, outcome.Tripped)
	require.Equal(t, 64, outcome.Taken)
	require.Equal(t, []float64{500}, sim.State().Ctrl)
}

func TestARunUnderTheFirstRulesSaysThatItsGuardMissesAHeldPart(t *testing.T) {
	t.Parallel()
	const hand = `<body name="hand" pos="0 0 1"><joint type="slide"/><geom size=".1"/></body>`
	held := strings.Replace(world(restingBox+hand), "</mujoco>", `<equality><weld body1="hand" body2="subject"/></equality></mujoco>`, 1)
	sim := start(t, compile(t, held))
	_, err := sim.Apply(&engine.Branch{}, &engine.Watch{Rules: &engine.Rules{}})
	require.NoError(t, err)
	require.Contains(t, strings.Join(sim.GuardNotes("hand"), "\n"), `does not count the part that "hand" holds`)
	apply(t, sim, &engine.Reset{})
	require.Empty(t, sim.GuardNotes("hand"))
}
