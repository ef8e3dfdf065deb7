package engine_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// equivalence is entries of a set, and the same change as pairs of old and new text in the XML.
type equivalence struct {
	set string
	xml []string
}

func same(set string, xml ...string) equivalence { return equivalence{set, xml} }

// added gives more attributes to the element that has some text.
func added(set, to, attributes string) equivalence { return same(set, to, to+" "+attributes) }

func (e equivalence) rewrite(t *testing.T, xml string) string {
	for pair := range slices.Chunk(e.xml, 2) {
		require.Contains(t, xml, pair[0])
		xml = strings.Replace(xml, pair[0], pair[1], 1)
	}
	return xml
}

// scene is a model, and a motion with many contacts.
type scene struct {
	xml     string
	compile func(xml string) *engine.Model
	start   string // the config's other keys
	ctrl    []float64
	steps   int
}

// trajectory is the positions and velocities along the motion.
func (s *scene) trajectory(t *testing.T, sim *engine.Sim, set string) (states []float64) {
	apply(t, sim, configure(t, `{`+s.start+`"set":{`+set+`}}`))
	contacts := 0
	for range 10 {
		apply(t, sim, &engine.SetCtrl{Ctrl: engine.Ctrl{Vector: s.ctrl}})
		apply(t, sim, steps(s.steps/10))
		states = slices.Concat(states, sim.Qpos(), sim.Qvel())
		view, err := sim.Observe()
		require.NoError(t, err)
		contacts += len(view.Contacts())
	}
	require.Greater(t, contacts, 4, set)
	return states
}

func largestDifference(a, b []float64) (largest float64) {
	for i := range a {
		largest = max(largest, math.Abs(a[i]-b[i]))
	}
	return largest
}

// check runs every case on one simulation, so that each must also undo the one before.
func (s *scene) check(t *testing.T, cases []equivalence) {
	model := s.compile(s.xml)
	compiled, sim := model.MJB(), start(t, model)
	plain := s.trajectory(t, sim, "")
	for _, c := range cases {
		t.Run(c.set[:min(len(c.set), 60)], func(t *testing.T) {
			rewritten := s.compile(c.rewrite(t, s.xml))
			reference := start(t, rewritten)
			defer reference.Close()
			expected := s.trajectory(t, reference, "")
			require.Greater(t, largestDifference(plain, expected), 1e-6, "the change must matter to the motion")
			difference := largestDifference(expected, s.trajectory(t, sim, c.set))
			t.Log(difference)
			require.LessOrEqual(t, difference, 1e-9)
		})
	}
	require.Equal(t, plain, s.trajectory(t, sim, ""), "without the settings, the original bits are back")
	require.True(t, slices.Equal(compiled, model.MJB()), "the shared model is untouched")
}

func optionCases(element string) []equivalence {
	return []equivalence{
		added(`"option.gravity":[1,0,-7]`, element, `gravity="1 0 -7"`),
		added(`"option.viscosity":0.1`, element, `viscosity=".1"`),
		added(`"option.impratio":5`, element, `impratio="5"`),
	}
}

var primitiveCases = append(optionCases("<option"),
	added(`"option.timestep":0.001`, "<option", `timestep=".001"`),
	added(`"option.wind":[9,0,0]`, "<option", `wind="9 0 0"`),
	same(`"option.density":{"scale":50}`, `density="1"`, `density="50"`),

	same(`"body:subject.mass":4`, `.07" mass="1"`, `.07" mass="4"`),
	same(`"body:ball.mass":{"scale":2},"body:ball.inertia":{"scale":[2,1,1]}`, `".5" diaginertia=".001 .002 .002"`, `"1" diaginertia=".004 .004 .004"`),
	same(`"body:hand.mass":{"scale":2}`, `size=".03" pos=".03 0 0"`, `size=".03" pos=".03 0 0" density="2000"`),
	same(`"body:flange.mass":0.3`, `pos=".26 0 0"/>`, `pos=".26 0 0"><inertial pos="0 0 0" mass=".3" diaginertia="0 0 0"/></body>`),
	same(`"body:kit.inertia":[0.02,0.015,0.01]`, `".01 .01 .01"`, `".02 .015 .01"`),
	same(`"body:ball.ipos":[0.02,0,0]`, `<inertial pos="0 0 0"`, `<inertial pos=".02 0 0"`),
	same(`"body:kit.ipos":[0,0,0]`, `<inertial pos=".01 0 0"`, `<inertial pos="0 0 0"`),
	same(`"body:puck.ipos":[0,0,0]`, `<inertial pos="0 0 .01"`, `<inertial pos="0 0 0"`),
	added(`"body:lower.gravcomp":1`, `name="lower"`, `gravcomp="1"`),
	same(`"body:table.pos":[0,-0.5,0]`, `"table" pos="0 1 0"`, `"table" pos="0 -.5 0"`),
	added(`"body:table.quat":[9,1,0,0]`, `name="table"`, `quat="9 1 0 0"`),
	same(`"body:lower.pos":{"add":[0.25,0,0]}`, `"lower" pos=".25 0 0"`, `"lower" pos=".5 0 0"`),
	same(`"body:tethered.pos":[0.2,1,0.4]`, `pos=".3 1 .3"`, `pos=".2 1 .4"`),
	same(`"body:kit.quat":[1,1,0,0]`, `quat="1 .2 0 .1"`, `quat="1 1 0 0"`),
	same(`"body:paddle.pos":[-0.1,-0.5,0.06]`, `pos=".1 -.5 .05"`, `pos="-.1 -.5 .06"`),
	added(`"body:paddle.quat":[5,0,1,0]`, `name="paddle"`, `quat="5 0 1 0"`),
	same(`"body:framed.pos":[0.3,0,0.2]`, `pos=".1 0 .1"`, `pos=".3 0 .2"`),
	added(`"body:aligned.quat":[1,0,0.3,0]`, `name="aligned"`, `quat="1 0 .3 0"`),

	same(`"geom:floor.friction":2`, `friction=".3"`, `friction="2"`),
	added(`"geom:cube.solref":[-900,-20]`, `name="cube"`, `solref="-900 -20"`),
	added(`"geom:cube.solimp":[0.5,0.7,0.01]`, `name="cube"`, `solimp=".5 .7 .01"`),
	added(`"geom:top.margin":0.03`, `name="top"`, `margin=".03"`),
	same(`"geom:kerb.pos":[0,0,0.02]`, `pos="5 0 .02"`, `pos="0 0 .02"`),
	same(`"geom:leg.pos":[0.08,-1,0]`, `pos="4 0 .05"`, `pos=".08 -1 0"`),
	added(`"geom:sphere.pos":[0.03,0,0]`, `name="sphere"`, `pos=".03 0 0"`),
	added(`"geom:cube.pos":[0.03,0,0.02]`, `name="cube"`, `pos=".03 0 .02"`),
	same(`"geom:left.pos":[-0.2,0.05,0.01]`, `"capsule" pos="-.1 0 0"`, `"capsule" pos="-.2 .05 .01"`),
	added(`"geom:right.quat":[2,1,0,1]`, `name="right"`, `quat="2 1 0 1"`),
	added(`"geom:mesh.pos":[0,0.1,0.05],"geom:mesh.quat":[3,1,0,0]`, `name="mesh"`, `pos="0 .1 .05" quat="3 1 0 0"`),
	added(`"geom:floor.quat":[30,1,0,0]`, `name="floor"`, `quat="30 1 0 0"`),
	same(`"geom:kerb.size":[5.1,0.3,0.02]`, `".05 .3 .02"`, `"5.1 .3 .02"`),
	same(`"geom:sphere.size":{"scale":2}`, `"sphere" size=".04"`, `"sphere" size=".08"`),
	same(`"geom:pill.size":[0.04,0.12],"geom:can.size":0.11`, `".03 .05"`, `".04 .12"`, `".04 .03"/>`, `".11 .03"/>`),
	same(`"geom:egg.size":[0.1,0.05,0.12],"geom:brick.size":{"scale":2}`,
		`".03 .04 .05" pos`, `".1 .05 .12" pos`, `".03 .02 .04"`, `".06 .04 .08"`),

	same(`"joint:loose.damping":0.01`, `<freejoint name="loose"`, `<joint type="free" name="loose" damping=".01"`),
	added(`"joint:elbow.frictionloss":0.3`, `name="elbow"`, `frictionloss=".3"`),
	added(`"joint:shoulder.armature":0.1`, `name="shoulder"`, `armature=".1"`),
	added(`"joint:elbow.stiffness":3`, `name="elbow"`, `stiffness="3"`),
	added(`"joint:elbow.range":[-0.1,0.1]`, `name="elbow"`, `range="-.1 .1"`),
	added(`"joint:wrist.range":[0,0.01]`, `name="wrist"`, `range="0 .01"`),
	same(`"joint:shoulder.range":[-0.2,0.4]`, `range="-2 2"`, `range="-.2 .4"`),

	same(`"actuator:lift.kp":50`, `kp="20"`, `kp="50"`),
	same(`"actuator:lift.kv":0.1`, `dampratio=".7"`, `kv=".1"`),
	same(`"actuator:*.kp":{"scale":2}`, `kp="20"`, `kp="40"`, `"2" biasprm="0 -8`, `"4" biasprm="0 -16`, `kp="30"`, `kp="60"`),
	same(`"actuator:*.kv":1,"actuator:lift.kv":3`, `dampratio=".7"`, `kv="3"`, `-8 -.2`, `-8 -1`, `kv=".5"`, `kv="1"`, `kv="2"`, `kv="1"`),
	same(`"actuator:press.gear":-30`, `gear="-3"`, `gear="-30"`),
	added(`"actuator:lift.gear":2`, `name="lift"`, `gear="2"`),
	added(`"actuator:spin.forcerange":[-0.1,0.1]`, `name="spin"`, `forcerange="-.1 .1"`),
	added(`"actuator:spin.ctrlrange":[-1,1]`, `name="spin"`, `ctrlrange="-1 1"`),

	same(`"tendon:leash.stiffness":50`, `stiffness="5"`, `stiffness="50"`),
	added(`"tendon:leash.damping":2`, `name="leash"`, `damping="2"`),
	added(`"tendon:leash.friction":0.5`, `name="leash"`, `frictionloss=".5"`),
	added(`"tendon:leash.solref":[0.1,0.5]`, `name="leash"`, `solreflimit=".1 .5"`),
	added(`"tendon:leash.solimp":[0.2,0.3]`, `name="leash"`, `solimplimit=".2 .3"`),
	added(`"pair:grip.friction":[0.1,0.1]`, `name="grip"`, `friction=".1 .1"`),
	added(`"pair:grip.solref":0.05`, `name="grip"`, `solref=".05"`),
	added(`"pair:grip.solimp":[0.2,0.3]`, `name="grip"`, `solimp=".2 .3"`),
	added(`"equality:weld.solref":[0.1,0.5]`, `name="weld"`, `solref=".1 .5"`),
	added(`"equality:weld.solimp":[0.2,0.3]`, `name="weld"`, `solimp=".2 .3"`),
	same(`"flex:rope.stiffness":80,"flex:rope.damping":0.3`, `stiffness="20" damping=".1"`, `stiffness="80" damping=".3"`),
	same(`"flex:jelly.stiffness":1500,"flex:jelly.damping":0.002`, `young="1000" damping=".001"`, `young="1500" damping=".002"`),
	same(`"flex:rope.friction":2`, `<contact friction=".3"`, `<contact friction="2"`),
	added(`"flex:jelly.solref":0.05`, `internal="false"`, `solref=".05"`),
	added(`"flex:jelly.solimp":[0.2,0.3]`, `internal="false"`, `solimp=".2 .3"`),
)

func TestSetIsTheSameAsXMLOnPrimitives(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := &scene{
		xml: fixtureXML(t, "parameters"), compile: func(xml string) *engine.Model { return compile(t, xml) },
		start: `"keyframe":"moving",`, ctrl: []float64{0.7, 2, 5, 1, -0.1, 0}, steps: 250,
	}
	s.check(t, primitiveCases)
	for _, field := range variant.Fields {
		tests := func(c equivalence) bool {
			return strings.HasPrefix(c.set, `"`+field.Kind) &&
				(strings.Contains(c.set, "."+field.Name+`"`) || strings.Contains(c.set, "."+field.Alias+`"`))
		}
		require.True(t, slices.ContainsFunc(primitiveCases, tests), "no case for %s %s", field.Kind, field.Name)
	}
}

// robot is a third-party model, whose top file can be rewritten.
func robot(t testing.TB, path string) *scene {
	top := testkit.Model(t, path)
	xml, err := os.ReadFile(top)
	require.NoError(t, err)
	return &scene{xml: string(xml), compile: func(xml string) *engine.Model { return compileAt(t, top, xml) }}
}

func TestSetIsTheSameAsXMLOnTheHumanoid(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := robot(t, "mujoco/humanoid/humanoid.xml")
	s.ctrl, s.steps = slices.Repeat([]float64{0.3, -0.2, 0.5}, 7), 300
	const shin = `<body name="shin_left" pos="0 -.01 -.4">`
	s.xml = strings.Replace(s.xml, shin, shin+`<inertial pos="0 0 -.15" mass="2.7" diaginertia=".03 .03 .003"/>`, 1)
	s.check(t, append(optionCases("<option"),
		same(`"option.timestep":0.004`, `timestep="0.005"`, `timestep="0.004"`),
		added(`"option.wind":[9,0,0],"option.density":1.2`, "<option", `wind="9 0 0" density="1.2"`),
		added(`"body:thigh_right.mass":{"scale":2}`, `<geom name="thigh_right"`, `density="2000"`),
		same(`"body:shin_left.inertia":[0.05,0.04,0.02]`, `".03 .03 .003"`, `".05 .04 .02"`),
		same(`"body:shin_left.ipos":[0.02,0,-0.1]`, `pos="0 0 -.15"`, `pos=".02 0 -.1"`),
		added(`"body:torso.gravcomp":1`, `<body name="torso"`, `gravcomp="1"`),
		same(`"body:torso.pos":[0,0,1.4],"body:head.pos":[0.1,0,0.2]`, `pos="0 0 1.282"`, `pos="0 0 1.4"`, `pos="0 0 .19"`, `pos=".1 0 .2"`),
		added(`"body:foot_left.quat":[4,1,0,0]`, `<body name="foot_left"`, `quat="4 1 0 0"`),
		added(`"geom:floor.friction":2`, `<geom name="floor"`, `friction="2"`),
		added(`"geom:floor.solref":[0.05,0.7]`, `<geom name="floor"`, `solref=".05 .7"`),
		added(`"geom:floor.solimp":[0.5,0.6,0.01]`, `<geom name="floor"`, `solimp=".5 .6 .01"`),
		added(`"geom:foot1_left.margin":0.02`, `name="foot1_left"`, `margin=".02"`),
		added(`"geom:head.pos":[0.05,0,0.1]`, `<geom name="head"`, `pos=".05 0 .1"`),
		added(`"geom:floor.quat":[40,1,0,0]`, `<geom name="floor"`, `quat="40 1 0 0"`),
		added(`"geom:shin_left.size":0.09`, `<geom name="shin_left"`, `size=".09"`),
		added(`"joint:knee_left.damping":3`, `name="knee_left"`, `damping="3"`),
		added(`"joint:knee_left.frictionloss":3`, `name="knee_left"`, `frictionloss="3"`),
		same(`"joint:*.armature":0.05`, `armature=".01"`, `armature=".05"`),
		added(`"joint:knee_left.stiffness":30`, `name="knee_left"`, `stiffness="30"`),
		same(`"joint:abdomen_z.range":{"scale":0.125}`, `range="-45 45"`, `range="-5.625 5.625"`),
		same(`"actuator:abdomen_z.gear":100`, `gear="40"`, `gear="100"`),
		added(`"actuator:knee_left.forcerange":[-0.1,0.1]`, `<motor name="knee_left"`, `forcerange="-.1 .1"`),
		same(`"actuator:*.ctrlrange":[-0.25,0.25]`, `ctrlrange="-1 1"`, `ctrlrange="-.25 .25"`),
		added(`"tendon:*left.stiffness":9,"tendon:*left.damping":2,"tendon:*left.frictionloss":1`,
			`name="hamstring_left"`, `stiffness="9" damping="2" frictionloss="1"`),
	))
}

var pandaCases = append(optionCases("<option"),
	added(`"option.timestep":0.0025`, "<option", `timestep=".0025"`),
	added(`"option.wind":[9,0,0],"option.density":1.2`, "<option", `wind="9 0 0" density="1.2"`),
	same(`"body:hand.mass":{"scale":4}`, `mass="0.73"`, `mass="2.92"`, `"0.001 0.0025 0.0017"`, `"0.004 0.01 0.0068"`),
	same(`"body:left_finger.inertia":[1e-3,1e-3,1e-3]`, `"2.375e-6 2.375e-6 7.5e-7"`, `"1e-3 1e-3 1e-3"`),
	same(`"body:hand.ipos":[0.1,0,0.1]`, `pos="-0.01 0 0.03"`, `pos="0.1 0 0.1"`),
	added(`"body:link4.gravcomp":1`, `<body name="link4"`, `gravcomp="1"`),
	added(`"body:link0.pos":[0,0,0.02],"body:link0.quat":[40,1,0,0]`, `<body name="link0"`, `pos="0 0 .02" quat="40 1 0 0"`),
	same(`"body:link7.pos":[0.1,0.01,0]`, `pos="0.088 0 0"`, `pos="0.1 0.01 0"`),
	added(`"geom:finger.friction":3,"geom:finger.solref":0.01,"geom:finger.solimp":0.5`, `name="finger"`, `friction="3" solref=".01" solimp=".5"`),
	added(`"geom:pad.margin":0.01`, `name="pad"`, `margin=".01"`),
	added(`"geom:finger.pos":[0,0.01,0.03],"geom:finger.quat":[5,1,0,0]`, `name="finger"`, `pos="0 .01 .03" quat="5 1 0 0"`),
	added(`"geom:pad.size":[0.03,0.004,0.04]`, `name="pad"`, `size=".03 .004 .04"`),
	added(`"joint:joint2.damping":30,"joint:joint2.frictionloss":4`, `name="joint2"`, `damping="30" frictionloss="4"`),
	added(`"joint:joint3.armature":1,"joint:joint3.stiffness":90`, `name="joint3"`, `armature="1" stiffness="90"`),
	added(`"joint:joint1.range":[-0.1,0.1]`, `name="joint1"`, `range="-.1 .1"`),
	same(`"actuator:actuator1.kp":900,"actuator:actuator1.kv":50`, `"4500" biasprm="0 -4500 -450"`, `"900" biasprm="0 -900 -50"`),
	same(`"actuator:actuator8.kp":400`, `"0.01568627451 0 0" biasprm="0 -100`, `"0.06274509804 0 0" biasprm="0 -400`),
	added(`"actuator:actuator3.gear":2,"actuator:actuator3.forcerange":[-40,40]`, `name="actuator3"`, `gear="2" forcerange="-40 40"`),
	added(`"actuator:actuator7.ctrlrange":[-0.5,0.5]`, `name="actuator7"`, `ctrlrange="-.5 .5"`),
	added(`"tendon:split.stiffness":30,"tendon:split.damping":3,"tendon:split.frictionloss":0.2`, `name="split"`, `stiffness="30" damping="3" frictionloss=".2"`),
	same(`"equality:*.solref":[0.05,1],"equality:*.solimp":[0.5,0.6]`, `solimp="0.95 0.99 0.001" solref="0.005 1"`, `solimp=".5 .6 .001" solref=".05 1"`),
)

// The Panda takes seconds to compile, so its cases are made all at once, and one by one only in the long tests.
func TestSetIsTheSameAsXMLOnThePanda(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := robot(t, "franka_emika_panda/panda.xml")
	s.xml = same("", `<worldbody>`, `<worldbody><geom type="plane" size="1 1 .1"/>`,
		`<geom mesh="finger_0" class="collision"`, `<geom name="finger" mesh="finger_0" class="collision"`,
		`<geom class="fingertip_pad_collision_1"`, `<geom name="pad" class="fingertip_pad_collision_1"`).rewrite(t, s.xml)
	s.start, s.ctrl, s.steps = `"keyframe":"home",`, []float64{0.4, 1.1, 0.1, -1.7, 0, 2.5, -0.8, 40}, 600
	var all equivalence
	for _, c := range pandaCases {
		all = equivalence{all.set + "," + c.set, slices.Concat(all.xml, c.xml)}
	}
	cases := []equivalence{{all.set[1:], all.xml}}
	if testkit.Torture() {
		cases = append(cases, pandaCases...)
	}
	s.check(t, cases)
}

// The start of a trial, whose cost must not grow with the model's meshes.
func BenchmarkConfigureThePanda(b *testing.B) {
	s := robot(b, "franka_emika_panda/panda.xml")
	sim := start(b, s.compile(s.xml))
	for name, set := range map[string]string{
		"plain": ``,
		"set":   `"body:*.mass":{"scale":{"uniform":[1,2]}},"body:*.ipos":{"add":0.001},"actuator:*.kp":{"scale":2},"geom:*.pos":{"add":0.001}`,
	} {
		r := template(b, `{"keyframe":"home","set":{`+set+`}}`)
		b.Run(name, func(b *testing.B) {
			for seed := int64(0); b.Loop(); seed++ {
				apply(b, sim, &engine.Configure{Config: r.WithSeed(seed)})
			}
		})
	}
}
