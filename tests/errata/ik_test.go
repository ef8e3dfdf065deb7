package errata

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// weightless makes a model of some bodies and what follows them, with no gravity or contacts.
func weightless(bodies, rest string) string {
	return `<mujoco><compiler angle="radian"/><option gravity="0 0 0" integrator="implicitfast"><flag contact="disable"/></option>
<default><joint axis="0 0 1" damping="1" armature=".01"/><geom type="capsule" size=".01" fromto="0 0 0 .2 0 0"/><position kp="50"/></default>
<worldbody>` + bodies + `</worldbody>` + rest + `</mujoco>`
}

// planarArm has the joints a, b and c, with further attributes for the last two, and the site t at its tip.
func planarArm(b, c string) string {
	return `<site name="origin"/><body><joint name="a"/><geom/><site name="s1" pos=".1 .04 0"/><site name="r1" pos=".1 -.04 0"/>
<body pos=".2 0 0"><joint name="b" ` + b + `/><geom/><site name="s2" pos=".1 .04 0"/><site name="r2" pos=".1 -.04 0"/>
<body name="tip" pos=".2 0 0"><joint name="c" ` + c + `/><geom/><site name="t" pos=".2 0 0"/></body></body></body>`
}

// servos declares a position servo for each joint, and some other actuators.
func servos(joints, others string) string {
	text := "<actuator>"
	for _, joint := range strings.Fields(joints) {
		text += fmt.Sprintf(`<position name=%q joint=%q/>`, joint, joint)
	}
	return text + others + "</actuator>"
}

const (
	cFollowsB = `<equality><joint joint1="c" joint2="b"/></equality>`
	bPlusC    = `<tendon><fixed name="k"><joint joint="b" coef=".01"/><joint joint="c" coef=".01"/></fixed></tendon>`
	fiveBar   = `<body><joint name="a"/><geom fromto="0 0 0 0 .2 0"/><body name="left" pos="0 .2 0"><joint damping=".05"/>
<geom fromto="0 0 0 .15 .2 0"/><site name="t" pos=".15 .2 0"/></body></body>
<body pos=".3 0 0"><joint name="b"/><geom fromto="0 0 0 0 .2 0"/><body name="right" pos="0 .2 0"><joint damping=".05"/>
<geom fromto="0 0 0 -.15 .2 0"/></body></body>`
	closesFiveBar = `<equality><connect body1="left" body2="right" anchor=".15 .2 0"/></equality>`
	ballArm       = `<body><joint name="ball" type="ball"/><geom/><site name="t" pos=".2 0 0"/></body>`
)

// mechanism is a model whose site t the servos move.
type mechanism struct {
	xml string
	// ctrl gives controls from three numbers between -1 and 1. If it is nil, they are the controls.
	ctrl func(x, y, z float64) []float64
	// isOriented asks for the site's orientation too.
	isOriented bool
}

func firstTwo(x, y, _ float64) []float64 { return []float64{x, y} }

var mechanisms = map[string]mechanism{
	"follower_limit": {
		xml:  weightless(planarArm("", `range="-.3 .3"`), cFollowsB+servos("a b", "")),
		ctrl: func(x, y, _ float64) []float64 { return []float64{x, 0.3 * y} },
	},
	"servo_on_follower": {xml: weightless(planarArm("", ""), cFollowsB+servos("a c", "")), ctrl: firstTwo},
	"servos_on_leader_and_follower": {
		xml:  weightless(planarArm("", ""), cFollowsB+servos("a b c", "")),
		ctrl: func(x, y, _ float64) []float64 { return []float64{x, y, y} },
	},
	"driven_from_elsewhere": {
		xml: weightless(planarArm("", "")+`<body pos="0 1 0"><joint name="d"/><geom/></body>`,
			`<equality><joint joint1="c" joint2="d" polycoef="0 .5 .2 0 0"/></equality>`+servos("a b d", "")),
		isOriented: true,
	},
	"sprung_servo": {xml: weightless(planarArm(`stiffness="30"`, `stiffness="5" springref=".4"`), servos("a b c", "")), isOriented: true},
	"passive_joint": {
		xml: weightless(planarArm("", ""), servos("a b", "")),
		// At full stretch, what can be reached depends on how the loose joint swings on the way.
		ctrl: func(x, y, _ float64) []float64 { return []float64{x, 1.2 + 0.6*y} },
	},
	"spring_at_stop": {xml: weightless(planarArm("", `stiffness="2" springref="1" range="-.2 .2"`), servos("a b", "")), ctrl: firstTwo},
	"underactuated_finger": {
		xml:  weightless(planarArm(`stiffness="6"`, `stiffness="15"`), bPlusC+servos("a", `<position name="k" tendon="k" kp="1e5"/>`)),
		ctrl: func(x, y, _ float64) []float64 { return []float64{x, 0.02 * y} },
	},
	"tendon_limit": {
		xml:  weightless(planarArm("", ""), strings.Replace(bPlusC, `name="k"`, `name="k" range="-.002 .002"`, 1)+servos("a b c", "")),
		ctrl: func(x, y, z float64) []float64 { return []float64{x, y, 0.2*z - y} },
	},
	"pulling_cables": {
		xml: weightless(planarArm(`stiffness="4"`, ""), `<tendon><spatial name="s"><site site="s1"/><site site="s2"/></spatial>
<spatial name="r"><site site="r1"/><site site="r2"/></spatial></tendon>`+servos("a c",
			`<position name="s" tendon="s" kp="2e4" forcerange="-900 0"/><position name="r" tendon="r" kp="2e4" forcerange="-900 0"/>`)),
		ctrl: func(x, y, z float64) []float64 { return []float64{x, z, 0.2 + 0.01*y, 0.2 - 0.01*y} }, isOriented: true,
	},
	"site_servos": {
		xml: weightless(planarArm(`stiffness=".5" springref="1"`, `stiffness="9"`), `<actuator>
<position name="x" site="t" refsite="origin" gear="1 0 0 0 0 0" kp="900"/><position name="y" site="t" refsite="origin" gear="0 1 0 0 0 0" kp="900"/></actuator>`),
		ctrl: func(x, y, _ float64) []float64 { return []float64{0.4 + 0.05*x, 0.2 + 0.1*y} },
	},
	"gears_and_ctrlrange": {xml: weightless(planarArm("", ""), servos("a", `<position name="b" joint="b" gear="-3" ctrlrange="-1 1"/>
<position name="c" joint="c" gear="2" ctrlrange="-1 1" timeconst=".05" delay=".3" nsample="150"/>`))},
	"weak_servo": {xml: weightless(planarArm("", `stiffness="10"`), servos("a b", `<position name="c" joint="c" forcerange="-1 1"/>`))},
	"closed_loop": {
		xml:  weightless(fiveBar, closesFiveBar+servos("a b", "")),
		ctrl: func(x, y, _ float64) []float64 { return []float64{0.25 * x, 0.25 * y} },
	},
	"welded_tool": {
		xml: weightless(strings.Replace(planarArm("", ""), `"t"`, `"flange"`, 1)+
			`<body name="tool" pos=".6 0 0"><joint type="free" damping=".1"/><geom/><site name="t" pos=".1 .1 0"/></body>`,
			`<equality><weld body1="tip" body2="tool"/></equality>`+servos("a b c", "")),
		isOriented: true,
	},
	"pid_and_dcmotor": {
		xml: weightless(planarArm(`stiffness="5"`, ""), `<actuator><pid name="a" joint="a" kp="50" kv="1" input="pos vel ff"/>
<pid name="b" joint="b" kp="50" ki="200" input="pos"/>
<dcmotor name="c" joint="c" motorconst=".5" resistance="1" input="pos" controller="50 0 1"/></actuator>`),
		ctrl: func(x, y, z float64) []float64 { return []float64{x, 0, 0, y, z} }, isOriented: true,
	},
	"pid_plugin": {xml: weightless(planarArm("", `stiffness="5"`), `<extension><plugin plugin="mujoco.pid"><instance name="p">
<config key="kp" value="40"/></instance></plugin></extension>`+servos("a b", `<plugin name="c" joint="c" plugin="mujoco.pid" instance="p"/>`))},
	"ball_with_three_servos": {xml: weightless(ballArm, `<actuator><position joint="ball" gear="1 0 0"/>
<position joint="ball" gear="0 1 0"/><position joint="ball" gear="0 0 1"/></actuator>`), isOriented: true},
	"ball_with_orientation_servo": {
		xml:  weightless(ballArm, `<actuator><orientation joint="ball" kp="50" input="quat"/></actuator>`),
		ctrl: func(x, y, z float64) []float64 { return []float64{1, x, y, z} }, isOriented: true,
	},
}

// rest steps with some controls for 6 s, and returns the pose in which a frame ends.
func (s session) rest(frame string, ctrl any) (pos, quat []float64) {
	reply := s.do("step", object{"nsteps": 3000, "ctrl": ctrl, "include": []string{frame + ".pos", frame + ".quat"}, "precision": 12})
	return reply.Vector("signals", frame+".pos"), reply.Vector("signals", frame+".quat")
}

// arrives asks for a pose, and requires that it is reached, and that stepping with the answer ends there. quat may be nil.
func (s session) arrives(t *testing.T, frame string, pos, quat []float64) {
	question := object{"frame": frame, "pos": pos}
	if quat != nil {
		question["quat"] = quat
	}
	solution := s.do("ik", question)
	require.Equal(t, true, solution.Get("reached"), "%v: %s", question, solution.Text)
	endPos, endQuat := s.rest(frame, solution.Get("ctrl"))
	require.InDeltaSlice(t, pos, endPos, 2e-5, solution.Text)
	if quat != nil {
		cosine := quat[0]*endQuat[0] + quat[1]*endQuat[1] + quat[2]*endQuat[2] + quat[3]*endQuat[3]
		require.Less(t, 2*math.Acos(min(math.Abs(cosine), 1)), 2e-4, solution.Text)
	}
}

func TestIKArrivesOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	for _, e := range examples(t, "ik_*") {
		s, _ := load(server, e.Name, e.XML, nil)
		if e.Reachable {
			s.arrives(t, "site:t", e.Pos, nil)
			continue
		}
		nearest := s.do("ik", object{"frame": "site:t", "pos": e.Pos})
		require.Equal(t, false, nearest.Get("reached"), e.Name)
		require.InDelta(t, 0.3, math.Abs(nearest.Vector("qpos")[2]), 1e-4, "the follower stops at its limit")
		end, _ := s.rest("site:t", nearest.Get("ctrl"))
		require.InDelta(t, nearest.Get("error"), math.Hypot(end[0]-e.Pos[0], end[1]-e.Pos[1]), 1e-5)
	}
	server.Stop()
	require.Positive(t, home.Replays())
}

// Each target is where random controls bring a second copy of the model, and each question starts from the last answer.
func TestIKArrivesAtRandomPosesOfMechanisms(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, m := range mechanisms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := harness.NewHome(t).Start()
			s, _ := load(server, "asked", m.xml, nil)
			judge, _ := load(server, "judge", m.xml, nil)
			random := rand.New(rand.NewPCG(7, 23))
			for range harness.Scale(6, 100) {
				ctrl := []float64{2*random.Float64() - 1, 2*random.Float64() - 1, 2*random.Float64() - 1}
				if m.ctrl != nil {
					ctrl = m.ctrl(ctrl[0], ctrl[1], ctrl[2])
				}
				pos, quat := judge.rest("site:t", ctrl)
				if !m.isOriented {
					quat = nil
				}
				s.arrives(t, "site:t", pos, quat)
			}
		})
	}
}

func TestIKArrivesAtRandomPosesOfSharedArms(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	pandaHome := []float64{0, 0, 0, -1.57, 0, 1.57, -0.78, 128}
	for _, arm := range []struct {
		path, frame string
		load        object
		// Controls within spread of middle keep the robot from touching itself.
		middle []float64
		spread float64
	}{
		{"franka_emika_panda/panda.xml", "body:hand", nil, pandaHome, 0.7},
		{"franka_emika_panda/panda.xml", "body:left_finger", nil, pandaHome, 0.7},
		{"wonik_allegro/right_hand.xml", "body:ff_tip", nil, []float64{0.1, 0.4, 0.4, 0.4, 0, 0, 0, 0, 0, 0, 0, 0, 0.4, 0, 0, 0}, 0.1},
		{"so_arm100/so100.urdf", "body:gripper", object{"actuators": "position"}, []float64{0, 1.5, -1.5, -0.5, 0, 0.5}, 0.4},
	} {
		t.Run(arm.frame, func(t *testing.T) {
			t.Parallel()
			server := harness.NewHome(t).Start()
			s, judge := session{server, "asked"}, session{server, "judge"}
			for _, each := range []session{s, judge} {
				arguments := each.with(arm.load)
				arguments["file_path"] = harness.Model(t, arm.path)
				each.Call("load_model", arguments)
				each.do("configure_experiment", object{"config": object{"set": object{"option.gravity": []int{0, 0, 0}}}})
				each.rest(arm.frame, arm.middle)
			}
			random := rand.New(rand.NewPCG(7, 23))
			for range harness.Scale(3, 50) {
				var ctrl []float64
				for _, middle := range arm.middle {
					ctrl = append(ctrl, middle+arm.spread*(2*random.Float64()-1))
				}
				pos, quat := judge.rest(arm.frame, ctrl)
				if solution := s.do("ik", object{"frame": arm.frame, "pos": pos, "quat": quat}); solution.Get("reached") == true {
					s.arrives(t, arm.frame, pos, quat)
				} else { // a jump can leave the Panda's wrist chattering at its force limit
					require.Less(t, solution.Number("error"), 1e-5, solution.Text)
					speeds := s.do("step", object{"nsteps": 3000, "ctrl": solution.Get("ctrl")}).Vector("qvel")
					require.Greater(t, max(slices.Max(speeds), -slices.Min(speeds)), 0.01, "it came to rest after all: %s", solution.Text)
				}
				// Else a spare joint would wander, and the jumps would grow.
				s.do("step", object{"nsteps": 1000, "ctrl": arm.middle, "ramp": true})
			}
		})
	}
}

func TestIKSaysWhatItsAnswerRestsOn(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	arm := planarArm("", "")
	for name, c := range map[string]struct {
		xml, warning string
		reached      bool
	}{
		"loose":     {weightless(arm, servos("a b", "")), "move the frame: c", true},
		"undamped":  {weightless(planarArm("", `damping="0"`), servos("a b", "")), "come to rest", false},
		"no_servos": {weightless(arm, ""), "qpos alone", true},
		"floating": {
			weightless(`<body><freejoint/><geom/>`+planarArm("", `stiffness="5"`)+`</body>`, servos("a b", "")), "floating base", true,
		},
	} {
		s, _ := load(server, name, c.xml, nil)
		solution := s.do("ik", object{"frame": "site:t", "pos": bentTarget})
		require.Equal(t, c.reached, solution.Get("reached"), solution.Text)
		require.Contains(t, solution.Text, c.warning)
	}
}

func TestIKKeepsALoopClosedWithoutServos(t *testing.T) {
	t.Parallel()
	s, _ := load(harness.NewHome(t).Start(), "loop", weightless(fiveBar, closesFiveBar), nil)
	target := []float64{0.22, 0.33, 0}
	solution := s.do("ik", object{"frame": "site:t", "pos": target})
	require.Equal(t, true, solution.Get("reached"))
	s.do("set_state", object{"qpos": solution.Get("qpos")})
	end, _ := s.rest("site:t", nil)
	require.InDeltaSlice(t, target, end, 1e-5, "an open loop would have snapped shut")
}

func TestIKLeavesACarriedObjectOutOfItsSearch(t *testing.T) {
	t.Parallel()
	s, _ := load(harness.NewHome(t).Start(), "carrying", weightless(
		planarArm("", "")+`<body name="part" pos=".6 0 0"><joint type="free" damping=".1"/><geom/></body>`,
		`<equality><weld body1="tip" body2="part"/></equality>`+servos("a b c", "")), nil)
	require.Equal(t, []float64{0.6, 0, 0}, s.do("ik", object{"frame": "site:t", "pos": bentTarget}).Vector("qpos")[3:6])
	s.arrives(t, "site:t", bentTarget, nil)
}
