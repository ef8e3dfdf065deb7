package errata

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// oldSets has runs of 0.2.0 that set every field, in the sessions "fields", "derived", "muscle" and "sleep".
const oldSets = "testdata/format-2-set.zip"

// everyField is a model with an object for each field that set can change.
const everyField = "../../engine/testdata/parameters.xml"

const muscleArm = `<mujoco><worldbody><site name="a" pos="0 0 .1"/><geom name="pulley" type="cylinder" size=".02 .05" euler="90 0 0"/>
<body name="b"><joint name="j" axis="0 1 0" range="-30 60" damping=".1"/><geom size=".03" pos=".2 0 0"/><site name="b" pos=".1 0 0"/></body></worldbody>
<tendon><spatial name="t"><site site="a"/><geom geom="pulley"/><site site="b"/></spatial></tendon><actuator><muscle name="m" tendon="t"/></actuator></mujoco>`

const sleepingWedge = `<mujoco><option><flag sleep="enable"/></option>
<asset><mesh name="m" vertex="0 0 0  .2 0 0  0 .1 0  .2 .1 0  0 0 .08  0 .1 .08"/></asset>
<worldbody><geom name="floor" type="plane" size="1 1 .1"/><body name="wedge" pos="0 0 .01"><freejoint/><geom type="mesh" mesh="m"/></body>
<body name="box" pos=".5 0 .06"><freejoint/><geom name="box" type="box" size=".05 .05 .05"/></body></worldbody></mujoco>`

// settingsOfEveryField has one set to a line.
const settingsOfEveryField = `"option.gravity":[1,0,-7],"option.wind":[9,0,0],"option.density":{"scale":50},"option.viscosity":0.1,"option.impratio":5
"option.timestep":0.001
"body:subject.mass":4,"body:flange.mass":0.3,"body:hand.mass":{"scale":2}
"body:ball.mass":{"scale":2},"body:ball.inertia":{"scale":[2,1,1]},"body:kit.inertia":[0.02,0.015,0.01]
"body:ball.ipos":[0.02,0,0],"body:kit.ipos":[0,0,0],"body:puck.ipos":[0,0,0]
"body:lower.gravcomp":1,"body:table.pos":[0,-0.5,0],"body:table.quat":[9,1,0,0],"body:flange.pos":{"add":0.1},"body:flange.mass":1
"body:tethered.pos":[0.2,1,0.4],"body:kit.quat":[1,1,0,0],"body:paddle.pos":[-0.1,-0.5,0.06],"body:paddle.quat":[5,0,1,0]
"body:framed.pos":[0.3,0,0.2],"body:aligned.quat":[1,0,0.3,0],"body:lower.pos":{"add":[0.25,0,0]}
"geom:floor.friction":2,"geom:cube.solref":[-900,-20],"geom:cube.solimp":[0.5,0.7,0.01]
"geom:top.margin":0.03,"geom:kerb.pos":[0,0,0.02],"geom:left.pos":[-0.2,0.05,0.01],"geom:right.quat":[2,1,0,1]
"geom:mesh.pos":[0,0.1,0.05],"geom:mesh.quat":[3,1,0,0],"geom:floor.quat":[30,1,0,0],"geom:floor.size":[1,1,1]
"geom:*.size":{"scale":1.3},"geom:can.size":0.11,"geom:egg.size":[0.1,0.05,0.12]
"joint:*.damping":0.01,"joint:joint*.frictionloss":0.03,"joint:elbow.stiffness":3
"joint:*.armature":{"add":0.1},"joint:wrist.damping":0.01
"joint:elbow.range":[-0.1,0.1],"joint:wrist.range":[0,0.01],"joint:shoulder.range":[0,0]
"actuator:*.kp":{"scale":2},"actuator:*.kv":1,"actuator:lift.kv":{"scale":1},"actuator:press.gear":-30
"actuator:spin.forcerange":[-0.1,0.1],"actuator:*.ctrlrange":[-0.5,0.5],"actuator:lift.ctrlrange":[0,0]
"tendon:leash.stiffness":50,"tendon:leash.damping":2
"tendon:leash.friction":0.5,"tendon:leash.solref":[0.1,0.5],"tendon:leash.solimp":[0.2,0.3]
"pair:grip.friction":[0.1,0.1],"pair:grip.solref":0.05,"pair:grip.solimp":[0.2,0.3],"equality:*.solref":[0.1,0.5],"equality:weld.solimp":[0.2,0.3]
"flex:*.stiffness":80,"flex:*.damping":0.003
"flex:rope.friction":2,"flex:jelly.solref":0.05,"flex:jelly.solimp":[0.2,0.3]
"body:*.mass":{"scale":1},"body:*.pos":{"scale":1},"geom:*.quat":{"scale":1}
"body:*.mass":{"scale":{"uniform":[1,2]}},"body:*.ipos":{"add":0.001},"geom:*.pos":{"add":0.001},"body:*.pos":{"add":0.002}`

func setOf(entries string) object { return object{"set": jsontext.Value("{" + entries + "}")} }

func readText(path string) string { return string(testkit.Must(os.ReadFile(path))) }

func setEveryField(server *harness.Server) {
	try := func(id, xml, sets string, keyframe any, step object) session {
		s, _ := load(server, id, xml, nil)
		for entries := range strings.Lines(sets) {
			config := setOf(entries)
			config["keyframe"] = keyframe
			s.do("configure_experiment", object{"config": config})
			s.do("step", step)
		}
		return s
	}
	step := object{"nsteps": 150, "ctrl": []float64{0.7, 2, 5, 1, -0.1, 0}}
	s := try("fields", readText(everyField), settingsOfEveryField, "moving", step)
	s.do("model_info", object{"names": []string{"framed", "mesh", "dumbbell", "flex:*", "joint:joint*.armature"}})
	for _, holds := range []bool{false, true} {
		s.do("set_state", object{"equalities": object{"weld": holds}})
		s.do("step", object{"nsteps": 20})
	}
	s.do("restore_snapshot", object{"snapshot": s.do("get_snapshot", nil).Get()})
	s.do("step", step)
	s.do("run_trials", object{
		"trials": 120, "config": setOf(`"actuator:lift.kp":{"uniform":[30,60]}`), "calls": []object{{"tool": "mujoco_step"}},
	})
	trials := s.do("run_trials", object{
		"trials": 3, "config": setOf(`"actuator:lift.kp":{"uniform":[30,60]},"body:ball.ipos":{"add":{"normal":[0,0.01]}}`),
		"calls": []object{{"tool": "mujoco_step", "arguments": step}},
	}).Rows()
	for i, entries := range []string{`"body:subject.mass":3,"geom:cube.size":{"scale":1.1}`, `"body:ball.ipos":{"scale":1}`} {
		fork := session{server, fmt.Sprint("fork", i)}
		server.Call("fork", object{"run": trials[i]["run"], "step": 70, "new_session_id": fork.id, "config": setOf(entries)})
		fork.do("step", step)
	}

	try("derived", readText("testdata/set/derived.xml"), `"body:hand.mass":0.01,"body:hand.inertia":{"scale":2},"joint:wrist.range":[-0.1,0.1]
"geom:wedge.pos":{"add":0.02},"geom:fitted.size":{"scale":1.2},"geom:arm.size":0.04,"geom:hills.pos":{"add":0.01},"body:held.pos":{"add":0.1}
"joint:shoulder.range":[-0.1,0.1],"body:arm.quat":[1,0,0,0]`, "short", object{"nsteps": 150, "ctrl": []float64{0.5}})
	try("muscle", muscleArm, `"joint:j.range":[-0.2,0.4],"geom:pulley.size":0.04
"actuator:m.gear":2,"option.timestep":0.001`, nil, object{"nsteps": 150, "ctrl": []float64{0.5}})
	s = try("sleep", sleepingWedge, `"body:*.ipos":{"add":0.005},"geom:box.size":{"scale":1.1}`, nil, object{"nsteps": 900})
	server.Call("fork", object{"seq": s.do("step", nil).Seq, "new_session_id": "woken", "config": setOf(`"geom:floor.pos":[0,0,-0.1]`)})
	session{server, "woken"}.do("step", object{"nsteps": 200})
}

func TestEveryFieldThatWasSetReplaysAsItDid(t *testing.T) {
	t.Parallel()
	recordOldStore(t, oldSets, setEveryField)
	require.Greater(t, openOldStore(t, oldSets).Replays(), int64(5000))
}

func TestOldRunsSayWhetherTheirSetWasWrong(t *testing.T) {
	t.Parallel()
	const phrase = "config.set gave another model"
	faults := openOldStore(t, oldStore)
	for _, e := range slices.Concat(examples(t, "set_*"), examples(t, "wildcard_*"), moreFaults[1:]) {
		require.Equal(t, 1, noticeOf(faults, phrase, "--session", e.Name).RunCount, e.Name)
	}

	// Line n of settingsOfEveryField is run 2n+1. The release was right on the options (lines 1 and 2),
	// on the inertials of free bodies (4 and 5), and on contacts (9).
	wrong := []uint64{7, 13, 15, 17, 21, 23, 25, 27, 29, 31}
	all := noticeOf(openOldStore(t, oldSets), phrase)
	require.Equal(t, wrong, all.Runs)
	require.Greater(t, all.RunCount, len(wrong)+120, "each trial that drew a kp")
}

// oldSweeps has two batches of 0.2.0, each with 110 trials of one kp and then 5 of another. Only 80 differs from the model's.
const oldSweeps = "testdata/format-2-sweeps.zip"

func TestEachTrialOfASweepIsJudgedOnItsOwnValues(t *testing.T) {
	t.Parallel()
	recordOldStore(t, oldSweeps, func(server *harness.Server) {
		s, _ := load(server, "s", exampleNamed(t, "set_derived.json").XML, nil)
		own, other := []object{setOf(`"actuator:a.kp":10`)}, []object{setOf(`"actuator:a.kp":80`)}
		for _, sweep := range [][2][]object{{own, other}, {other, own}} {
			configs := slices.Concat(slices.Repeat(sweep[0], 110), slices.Repeat(sweep[1], 5))
			s.do("run_trials", object{"configs": configs, "calls": []object{{"tool": "mujoco_step"}}})
		}
	})
	found := noticeOf(openOldStore(t, oldSweeps), "config.set gave another model")
	require.Equal(t, 115, found.RunCount)
	require.Less(t, found.Runs[4], found.Runs[5]-2, "the last five of the first batch")
}
