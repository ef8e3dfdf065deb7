package errata

import (
	"image"
	"image/png"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func (s session) set(entries string) *harness.Reply {
	return s.do("configure_experiment", object{"config": setOf(entries)})
}

func (s session) present(path string) []float64 {
	reply := s.do("model_info", object{"names": []string{path}})
	if number, isOne := reply.Get("parameters", path).(float64); isOne {
		return []float64{number}
	}
	return reply.Vector("parameters", path)
}

// rewriting is an example whose edited model has some text in place of other.
func rewriting(name, xml string, set object, pairs ...string) example {
	return example{Name: name, XML: xml, Edited: strings.NewReplacer(pairs...).Replace(xml), Set: set, Steps: 200}
}

const tumbler = `<mujoco><compiler inertiafromgeom="true"/><worldbody><geom type="plane" size="1 1 .1"/><body name="b" pos="0 0 .06" euler="20 30 0">
<freejoint/><inertial pos="0 0 0" mass="9" diaginertia="1 1 1"/><geom name="g" type="box" size=".02 .03 .04" mass="1"/></body></worldbody></mujoco>`

const weldedToAFrame = `<mujoco><worldbody><body><joint axis="0 1 0"/><geom size=".05" pos=".1 0 0" mass="1"/><body name="frame" pos=".3 0 0"/></body>
<body name="load" pos=".4 0 0"><freejoint/><geom size=".02" mass="1"/></body></worldbody><equality><weld body1="frame" body2="load"/></equality></mujoco>`

func moreSets() []example {
	muscle := rewriting("muscle", muscleArm, object{"joint:j.range": []float64{-math.Pi / 18, math.Pi / 9}}, "-30 60", "-10 20")
	muscle.Ctrl = []float64{0.5}
	return []example{
		muscle,
		rewriting("massless frame", weldedToAFrame, object{"body:*.mass": object{"scale": 2}}, `mass="1"`, `mass="2"`),
		rewriting("inertiafromgeom", strings.Replace(tumbler, "<freejoint/>", `<joint type="free" damping=".01"/>`, 1),
			object{"body:b.mass": 3, "geom:g.size": []float64{0.05, 0.03, 0.02}}, `.02 .03 .04" mass="1"`, `.05 .03 .02" mass="3"`),
		rewriting("sleeping mesh", sleepingWedge, object{"body:wedge.pos": []float64{0, 0, 0.05}}, `"0 0 .01"`, `"0 0 .05"`),
	}
}

func TestSetGivesTheMotionOfTheEditedXML(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	for _, e := range slices.Concat(examples(t, "set_*"), examples(t, "wildcard_*"), moreSets()) {
		s, _ := load(server, "set", e.XML, e.Load)
		edited, _ := load(server, "edited", e.Edited, e.Load)
		s.do("configure_experiment", object{"config": object{"set": e.Set}})
		require.Less(t, edited.move(e.Steps, e.Ctrl).distance(s.move(e.Steps, e.Ctrl)), 1e-9, e.Name)
		s.do("close_session", nil)
		edited.do("close_session", nil)
	}
	server.Stop()
	require.Positive(t, home.Replays())
	require.NotContains(t, home.MustRun("replay", home.Store), "met a fault")
}

func TestPresentValuesAreThoseOfTheXML(t *testing.T) {
	t.Parallel()
	s, _ := load(harness.NewHome(t).Start(), "s", readText("testdata/set/derived.xml"), nil)
	for path, written := range map[string][]float64{
		"body:hand.mass": {0.06}, "body:hand.inertia": {3e-5, 5e-5, 4e-5}, "body:hand.pos": {0.1, 0, 0}, "body:arm.pos": {0, 0, 0},
		"body:held.pos": {0, 0.4, 0.2}, "body:held.ipos": {0.02, 0, 0}, "body:fitted.mass": {0.4},
		"geom:wedge.pos": {0, 0, 0}, "geom:fused.pos": {0, 0, 0}, "geom:arm.pos": {0.15, 0, 0.05},
	} {
		require.InDeltaSlice(t, written, s.present(path), 1e-15, path)
	}
	mass, kv := s.present("body:held.mass")[0], s.present("actuator:lift.kv")[0]
	s.set(`"actuator:lift.kp":80,"actuator:lift.kv":{"scale":1},"joint:shoulder.range":[-0.3,0.7]`)
	require.InEpsilon(t, 2*kv, s.present("actuator:lift.kv")[0], 1e-12, "a scale of 1 leaves kv to dampratio")
	require.Equal(t, []float64{-0.3, 0.7}, s.present("joint:shoulder.range"))
	require.InDeltaSlice(t, []float64{-0.3, 0.7}, s.present("actuator:lift.ctrlrange"), 1e-15)

	reply := s.set(`"geom:*.size":{"scale":2},"body:hand.mass":{"add":1},"joint:wrist.range":[0,1]`)
	require.InEpsilon(t, 8*mass, s.present("body:held.mass")[0], 1e-12, "a geom keeps its density")
	require.InDelta(t, 1.06, reply.Number("realised", "set", "body:hand.mass"), 1e-15)
	require.Contains(t, reply.Text, "settotalmass")
	require.Contains(t, reply.Text, `limited=\"false\"`)
}

func TestPatternsPassOverFreeJointsAndMadeUpNames(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s, _ := load(server, "s", examples(t, "wildcard_unnamed*")[0].XML, nil)
	reached := func(s session, entries string) (paths []string) {
		for path := range s.set(entries).Get("realised", "set").(map[string]any) {
			paths = append(paths, path)
		}
		return paths
	}
	require.Equal(t, []string{"joint:joint1.armature"}, reached(s, `"joint:*.armature":0.5`))
	require.Equal(t, []string{"joint:joint1_.armature"}, reached(s, `"joint:joint1_.armature":0.5`))
	require.Len(t, reached(s, `"geom:*.friction":0.5`), 2)
	require.Len(t, s.do("model_info", object{"names": []string{"joint:joint*.armature"}}).Get("parameters"), 1)
	s.Fail("configure_experiment", s.with(object{"config": setOf(`"geom:geom*.friction":0.5`)}), "has no name in the XML")
	onlyFree, _ := load(server, "free", tumbler, nil)
	require.Equal(t, []string{"joint:joint0.damping"}, reached(onlyFree, `"joint:*.damping":0.5`))
}

const (
	mount = `<mujoco><worldbody><body name="table" pos="0 0 .3"><geom size=".02"/><site name="top" pos="0 .5 0"/></body>
<body name="link" pos="0 0 1"><joint name="j" axis="0 1 0"/><geom size=".05" pos=".1 0 0"/><site name="flange" pos=".2 0 0" euler="0 30 0"/></body>
<body name="cube" pos="1 0 0"><freejoint/><geom size=".1"/></body></worldbody><keyframe><key name="bent" qpos=".4"/></keyframe></mujoco>`
	tool = `<mujoco><compiler angle="radian" boundmass=".3"/><asset><mesh name="m" vertex="0 0 0  .1 0 0  0 .07 0  0 0 .05"/></asset>
<worldbody><body name="tool" pos="0 0 .1"><joint name="k" axis="0 1 0" range="-2 2"/><geom name="m" type="mesh" mesh="m" pos=".1 0 0" mass="1"/></body></worldbody>
<actuator><position name="k" joint="k" kp="5" dampratio="1" inheritrange="1"/></actuator><keyframe><key name="own" qpos=".2"/></keyframe></mujoco>`
	loose = `<mujoco><worldbody><body name="ball" pos="0 0 .2"><freejoint/><geom size=".02"/></body></worldbody></mujoco>`
)

func TestSetReachesAttachedPartsWhereverARunGoes(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	open := func(id string, edits ...string) session {
		r := strings.NewReplacer(edits...)
		s, _ := load(server, id, r.Replace(mount), object{"attach": []object{
			{"to": "flange", "prefix": "t_", "xml_string": r.Replace(tool)}, {"to": "top", "prefix": "l_", "xml_string": r.Replace(loose)},
		}})
		return s
	}
	edited := open("edited", `mass="1"`, `mass=".1"`, `kp="5"`, `kp="20"`, `"-2 2"`, `"-.2 .3"`, `m" pos=".1 0 0"`, `m" pos=".2 0 0"`,
		`"0 0 .2"`, `".1 0 .2"`, `"1 0 0"`, `"2 0 0"`)
	edited.do("configure_experiment", object{"config": object{"keyframe": "bent"}})
	half, whole := edited.move(50, []float64{1}), edited.move(50, nil)
	config := setOf(`"body:t_tool.mass":0.1,"actuator:t_k.kp":20,"joint:t_k.range":[-0.2,0.3],"geom:t_m.pos":[0.2,0,0],
		"body:l_ball.pos":[0.1,0,0.2],"body:cube.pos":[2,0,0]`)
	config["keyframe"] = "bent"
	s := open("s")
	require.Contains(t, s.do("configure_experiment", object{"config": config}).Text, "boundmass")
	require.Less(t, half.distance(s.move(50, []float64{1})), 1e-9)
	snapshot := s.do("get_snapshot", nil).Get()
	trials := s.do("run_trials", object{
		"trials": 16, "config": config, "include": []string{"qpos", "qvel"}, "precision": 17,
		"calls": []object{{"tool": "mujoco_step", "arguments": object{"nsteps": 100, "ctrl": []float64{1}}}},
	}).Rows()
	for _, trial := range trials {
		require.InDeltaSlice(t, whole.Qpos, harness.Numbers(t, trial["qpos"]), 1e-9)
	}

	server.Kill()
	server = home.Start() // the model now comes from the disk cache
	s.Server = server
	require.Less(t, whole.distance(s.move(50, nil)), 1e-9, "resumed")
	s.do("restore_snapshot", object{"snapshot": snapshot})
	require.Less(t, whole.distance(s.move(50, nil)), 1e-9, "restored")
	server.Call("fork", object{"run": trials[3]["run"], "step": 50, "new_session_id": "fork"})
	require.Less(t, whole.distance(session{server, "fork"}.move(50, nil)), 1e-9, "forked")
	server.Stop()
	home.MustRun("export", home.Store, "--all", "-o", home.Path("all.bundle"))
	harness.NewHome(t).MustRun("replay", home.Path("all.bundle"))
}

func TestSetKeepsWhatOurRulesMadeOfAURDF(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s := session{server, "s"}
	s.do("load_model", object{"file_path": harness.Model(t, "so_arm100/so100.urdf"), "actuators": "position", "floating_base": true})
	ctrl := slices.Repeat([]float64{0.1}, 6)
	plain := s.move(100, ctrl)
	s.set(`"body:*.gravcomp":1e-300`) // this compiles the model again, and changes nothing
	require.Less(t, plain.distance(s.move(100, ctrl)), 1e-9)
	s.set(`"body:*.mass":{"scale":3}`)
	require.Greater(t, plain.distance(s.move(100, ctrl)), 1e-4)
}

func TestAnMJBTakesOnlyWhatNothingIsDerivedFrom(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	path := home.Path("m.mjb")
	const save = "import mujoco, sys; mujoco.mj_saveModel(mujoco.MjModel.from_xml_string(sys.argv[1]), sys.argv[2])"
	require.NoError(t, exec.Command(testkit.Python(t), "-c", save, tumbler, path).Run())
	s := session{home.Start(), "s"}
	s.do("load_model", object{"file_path": path})
	s.Fail("configure_experiment", s.with(object{"config": setOf(`"body:b.mass":2`)}), "body:b.mass", "load the model's XML")
	s.set(`"option.gravity":[0,0,1],"option.timestep":0.01,"geom:g.friction":0.2,"body:b.mass":{"scale":1}`)
	require.InDelta(t, 0.1, s.move(10, nil).Qvel[2], 1e-12)
}

// Compiling happens in the server, so the most extreme values must give a model or an error.
func TestExtremeValuesLeaveTheServerWhole(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	for _, xml := range []string{readText(everyField), readText("testdata/set/derived.xml"), muscleArm, sleepingWedge} {
		s, _ := load(server, "s", xml, nil)
		plain := s.move(5, nil)
		for _, path := range strings.Fields(`option.timestep body:*.pos body:*.mass body:*.ipos body:*.inertia geom:*.size geom:*.pos
			joint:*.armature joint:*.range actuator:*.kp actuator:*.gear tendon:*.stiffness flex:*.stiffness`) {
			for _, change := range []object{{"scale": 1e-300}, {"scale": 1e-7}, {"scale": 1e7}, {"add": 9e9}} {
				s.Send("configure_experiment", s.with(object{"config": object{"set": object{path: change}}}), nil)
			}
		}
		s.set("")
		require.Equal(t, plain, s.move(5, nil))
		s.do("close_session", nil)
	}
}

func TestAnOldSessionGoesOnAsItWasUntilItsNextRun(t *testing.T) {
	t.Parallel()
	home := openOldStore(t, oldStore)
	s := session{home.Start(), "set_derived"}
	require.InDelta(t, 2.72, s.present("actuator:a.kv")[0], 0.01)
	s.do("step", nil)
	s.Call("fork", object{"seq": s.do("step", nil).Seq, "new_session_id": "fork"})
	s.do("reset", nil)
	for _, next := range []session{s, {s.Server, "fork"}} {
		require.InDelta(t, 7.68, next.present("actuator:a.kv")[0], 0.01)
		next.do("step", object{"nsteps": 10})
	}
	s.Stop()
	require.Positive(t, home.Replays())
}

func TestSetTakesAModelWhoseAssetsAreNamedAfterTheirFiles(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	var picture strings.Builder
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	home.Write("wood.png", picture.String())
	home.Write("hills.png", picture.String())
	path := home.Write("m.xml", `<mujoco><asset><texture type="2d" file="wood.png"/><material name="m" texture="wood"/>
<hfield file="hills.png" size="1 1 .1 .1"/></asset><worldbody><geom type="hfield" hfield="hills"/>
<body name="b" pos="0 0 1"><joint type="slide"/><geom size=".1" material="m"/></body></worldbody></mujoco>`)
	s := session{home.Start(), "s"}
	s.do("load_model", object{"file_path": path, "attach": []object{{"to": "world", "prefix": "p_", "file_path": path}}})
	s.set(`"body:b.mass":2,"body:p_b.mass":3`)
	require.Equal(t, []float64{2, 0, 0, 3}, s.read("mass_matrix"))
}

func TestSetOfATurnedInertiaIsInTheAxesOfTheFile(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	written := robotOf(strings.Replace(robotLink("a", `xyz=".1 0 0" rpy=".3 -.7 1.1"`), `ixy="0"`, `ixy=".002"`, 1),
		robotJoint("continuous", "a", `<axis xyz="0 1 0"/>`))
	open := func(id, xml string) session {
		s, _ := load(server, id, "<mujoco/>", object{"attach": []object{{"to": "world", "prefix": "p_", "xml_string": xml}}})
		return s
	}
	s, edited := open("s", written), open("edited", strings.Replace(written, `ixx=".01"`, `ixx=".04"`, 1))
	require.Equal(t, []float64{0.01, 0.03, 0.025}, s.present("body:p_a.inertia"))
	s.set(`"body:p_a.inertia":[0.04,0.03,0.025]`)
	require.Equal(t, edited.read("mass_matrix"), s.read("mass_matrix"))
}
