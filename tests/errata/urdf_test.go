package errata

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// robotLink has 1 kg, and that inertial origin.
func robotLink(name, origin string) string {
	return fmt.Sprintf(`<link name="%s"><inertial><origin %s/><mass value="1"/>`+
		`<inertia ixx=".01" iyy=".03" izz=".025" ixy="0" ixz="0" iyz="0"/></inertial></link>`, name, origin)
}

// robotJoint is named after its child, and holds it to the link "base".
func robotJoint(kind, child, inside string) string {
	return fmt.Sprintf(`<joint name="%s" type="%s"><parent link="base"/><child link="%[1]s"/>%[3]s</joint>`, child, kind, inside)
}

func robotOf(parts ...string) string {
	return `<robot name="r"><link name="base"/>` + strings.Join(parts, "") + `</robot>`
}

func exampleNamed(t *testing.T, file string) example { return examples(t, file)[0] }

// read gives a signal that is a vector, or a matrix row by row.
func (s session) read(signal string) (values []float64) {
	reply := s.do("get_state", object{"include": []string{signal}, "precision": 17})
	switch signal {
	case "qpos", "qvel":
		return reply.Vector(signal)
	case "mass_matrix":
		for i := range reply.Get("signals", signal).([]any) {
			values = append(values, reply.Vector("signals", signal, i)...)
		}
		return values
	}
	return reply.Vector("signals", signal)
}

// parameter reads one field of an object, by its path for set.
func (s session) parameter(path string) any {
	return s.do("model_info", object{"names": []string{path[:strings.LastIndex(path, ".")]}}).Get("parameters", path)
}

var (
	withServos = object{"actuators": "position"}
	withMotors = object{"actuators": "motor"}
	// jammedGripper has a follower whose limits are its leader's, though it turns the other way.
	jammedGripper = robotOf(robotLink("a", ""), robotLink("b", ""),
		robotJoint("revolute", "a", `<limit lower="0" upper=".8" effort="50" velocity="1"/>`),
		robotJoint("revolute", "b", `<limit lower="0" upper=".8" effort="50" velocity="1"/><mimic joint="a" multiplier="-1"/>`))
	limitedPlane = robotOf(robotLink("a", ""),
		robotJoint("planar", "a", `<axis xyz="0 0 1"/><limit lower="-.1" upper=".1" effort="2" velocity="1"/>`))
	weakSlider = robotOf(robotLink("a", ""), robotJoint("prismatic", "a", `<limit lower="-1" upper="1" effort="1" velocity="1"/>`))
)

func TestAnInertiaIsInTheAxesOfItsOrigin(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s, _ := load(server, "quarter_turn", exampleNamed(t, "urdf_inertial_rpy.json").XML, nil)
	require.InDelta(t, 0.01, s.read("mass_matrix")[0], 1e-12)

	// About the axis n, the inertia is uᵀ I u, where u is n in the inertial's axes: Rx(-roll) Ry(-pitch) Rz(-yaw) n.
	const roll, pitch, yaw = 0.3, -0.7, 1.1
	u := [3]float64{2.0 / 7, 3.0 / 7, 6.0 / 7}
	for _, turn := range []struct {
		from, to int
		angle    float64
	}{{0, 1, -yaw}, {2, 0, -pitch}, {1, 2, -roll}} {
		sin, cos := math.Sincos(turn.angle)
		u[turn.from], u[turn.to] = cos*u[turn.from]-sin*u[turn.to], sin*u[turn.from]+cos*u[turn.to]
	}
	link := strings.Replace(robotLink("a", `rpy=".3 -.7 1.1"`), `ixy="0" ixz="0" iyz="0"`, `ixy=".001" ixz="-.002" iyz=".0005"`, 1)
	s, _ = load(server, "any_turn", robotOf(link, robotJoint("continuous", "a", `<axis xyz="2 3 6"/>`)), nil)
	x, y, z := u[0], u[1], u[2]
	require.InDelta(t, .01*x*x+.03*y*y+.025*z*z+2*(.001*x*y-.002*x*z+.0005*y*z), s.read("mass_matrix")[0], 1e-7)
}

func TestShapesAreWeighedOnlyWhereAMovingBodyHasNoOtherMass(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	slider := exampleNamed(t, "no_inertial.urdf").XML
	s, reply := load(server, "guarded", slider, nil)
	require.Equal(t, []float64{1}, s.read("mass_matrix"))
	require.NotContains(t, reply.Text, "warnings")

	s, _ = load(server, "asked_for", strings.Replace(slider, "</robot>", `<mujoco><compiler inertiafromgeom="auto"/></mujoco></robot>`, 1), nil)
	require.InDelta(t, 9, s.read("mass_matrix")[0], 1e-9)

	const box = `<link name="a"><collision><geometry><box size=".1 .1 .2"/></geometry></collision></link>`
	for name, c := range map[string]struct {
		joint   string
		options object
	}{"sliding": {"prismatic", nil}, "floating": {"fixed", object{"floating_base": true}}} {
		s, reply = load(server, name, robotOf(box, robotJoint(c.joint, "a", "")), c.options)
		require.InDelta(t, 2, s.read("mass_matrix")[0], 1e-9, name)
		require.Contains(t, reply.Get("warnings", 0), `weighed as water: "a"`, name)
	}
}

func TestAMissingLimitIsZeroAndEqualLimitsLock(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s, _ := load(server, "upper_only", exampleNamed(t, "upper_only.urdf").XML, withMotors)
	require.InDelta(t, 0, s.do("step", object{"nsteps": 500}).Number("qpos", 0), 1e-3)
	require.InDelta(t, 0.04, s.do("step", object{"nsteps": 500, "ctrl": []float64{20}}).Number("qpos", 0), 1e-3)

	locked := exampleNamed(t, "locked.urdf").XML
	for limits, position := range map[string]float64{`lower="0" upper="0"`: 0, "": 0, `lower=".3" upper=".3"`: 0.3} {
		s, reply := load(server, fmt.Sprint("locked", len(limits)), strings.Replace(locked, `lower="0" upper="0"`, limits, 1), withMotors)
		require.Contains(t, reply.Get("warnings", 0), "locked", limits)
		for _, force := range []float64{20, -20, 9.81} {
			moved := []object{{"signal": "joint:j", "above": position + 1e-5}, {"signal": "joint:j", "below": position - 1e-5}}
			reply = s.do("step", object{"nsteps": 200, "ctrl": []float64{force}, "until": moved})
			require.Nil(t, reply.Get("stopped_by"), limits)
			require.InDelta(t, 0, reply.Number("qvel", 0), 1e-9, limits)
		}
		s.do("configure_experiment", object{"config": object{"set": object{"joint:j.range": []float64{-1, 1}}}})
		require.InDelta(t, -1, s.do("step", object{"nsteps": 1000}).Number("qpos", 0), 1e-3, "a range frees it")
	}

	s, reply := load(server, "reversed", strings.Replace(locked, `upper="0"`, `upper="-1"`, 1), nil)
	require.Contains(t, reply.Get("warnings", 0), "have no limits")
	require.Less(t, s.do("step", object{"nsteps": 500}).Number("qpos", 0), -4.0)
}

func TestAJointStartsAtRestWithinItsRange(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s, _ := load(server, "knee", exampleNamed(t, "urdf_start_outside_range.json").XML, withServos)
	require.Equal(t, []float64{-0.84}, s.read("qpos"))
	require.InDeltaSlice(t, []float64{0.4 * math.Cos(0.84), 0, 0.4 * math.Sin(0.84)}, s.read("body:tool0.pos"), 1e-12)
	require.Nil(t, s.do("step", object{"nsteps": 500, "until": []object{{"signal": "qvel", "above": 0.1}}}).Get("stopped_by"))

	s, _ = load(server, "follower", robotOf(robotLink("a", ""), robotLink("b", ""), robotJoint("continuous", "a", ""),
		robotJoint("revolute", "b", `<limit lower="-2" upper="-.5" effort="1" velocity="1"/><mimic joint="a" multiplier="-2" offset=".5"/>`)), nil)
	require.Equal(t, []float64{0.5, -0.5}, s.read("qpos"))
	require.InDeltaSlice(t, []float64{0.5, -0.5}, s.do("step", object{"nsteps": 100}).Vector("qpos"), 1e-9)
}

func TestAFollowersLimitsDoNotJamItsLeader(t *testing.T) {
	t.Parallel()
	s, reply := load(harness.NewHome(t).Start(), "s", jammedGripper, withServos)
	require.Contains(t, reply.Get("warnings", 0), `could not move within them: "b"`)
	require.InDeltaSlice(t, []float64{0.6, -0.6}, s.do("step", object{"nsteps": 500, "ctrl": []float64{0.6}}).Vector("qpos"), 1e-3)
}

func TestAPlanarJointHasAnActuatorForEachAxis(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s, _ := load(server, "servos", exampleNamed(t, "planar.urdf").XML, withServos)
	reply := s.do("step", object{"nsteps": 500, "ctrl": object{"j_TX": 0.3, "j_TY": -0.2, "j_RZ": 1}})
	require.InDeltaSlice(t, []float64{0.3, -0.2, 1}, reply.Vector("qpos"), 1e-4)

	s, _ = load(server, "motors", limitedPlane, withMotors)
	reply = s.do("step", object{"nsteps": 500, "ctrl": []float64{9, -9, 0}})
	require.InDeltaSlice(t, []float64{2, -2, 0}, reply.Vector("qvel"), 1e-6, "both keep to the effort, and neither to a range")
}

func TestAServoReachesARangeThatSetWidened(t *testing.T) {
	t.Parallel()
	s, _ := load(harness.NewHome(t).Start(), "s", strings.Replace(weakSlider, `effort="1"`, `effort="1e4"`, 1), withServos)
	for _, limits := range [][]float64{{-2, 2}, {0, 0}} {
		s.do("configure_experiment", object{"config": object{"set": object{"joint:a.range": limits}}})
		require.InDelta(t, 1.5, s.do("step", object{"nsteps": 1000, "ctrl": []float64{1.5}}).Number("qpos", 0), 1e-3, limits)
	}
}

func TestSetRaisesTheLimitsOfAURDFsActuator(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	e := exampleNamed(t, "urdf_limit_stays.json")
	s, _ := load(server, "raised", e.XML, e.Load)
	step := object{"nsteps": e.Steps, "ctrl": e.Ctrl, "include": []string{"qpos", "actuator:j.force"}}
	weak := s.do("step", step)
	require.Equal(t, -1.0, weak.Number("signals", "actuator:j.force"))
	require.Greater(t, weak.Number("qpos", 0), -0.5)
	s.do("configure_experiment", object{"config": object{"set": e.Set}})
	strong := s.do("step", step)
	require.InDelta(t, -1, strong.Number("qpos", 0), 0.005)
	require.InDelta(t, -9.81*0.2*math.Cos(strong.Number("qpos", 0)), strong.Number("signals", "actuator:j.force"), 1e-3)

	for path, value := range map[string]any{"actuator:a.ctrlrange": []float64{-5, 5}, "actuator:a.gear": 5} {
		s, _ = load(server, strings.TrimPrefix(path, "actuator:"), weakSlider, withMotors)
		s.do("configure_experiment", object{"config": object{"set": object{path: value}}})
		require.InDelta(t, 5*0.2, s.do("step", object{"nsteps": 100, "ctrl": []float64{9}}).Number("qvel", 0), 1e-6, path)
	}
}

// oldRobots has a session for each further fault of URDFs, attachments and forces, and some that meet none.
const (
	oldRobots    = "testdata/format-2-robots.zip"
	oldSnapshots = "testdata/format-2-snapshots.json"
)

// snapshotLoads are the models of oldSnapshots.
func snapshotLoads(t *testing.T) map[string]object {
	return map[string]object{
		"urdf":     {"xml_string": exampleNamed(t, "no_inertial.urdf").XML, "actuators": "motor"},
		"attached": {"xml_string": weighedHost, "attach": []object{{"to": "l", "prefix": "g_", "xml_string": offsetPart}}},
	}
}

// futureOfSnapshot is a snapshot that 0.2.0 took, and the qpos that 100 more steps gave there.
type futureOfSnapshot struct {
	Snapshot json.RawMessage
	Qpos     []float64
}

var hundredSteps = object{"nsteps": 100, "precision": 17}

func meetRobotFaults(t *testing.T, server *harness.Server) {
	run := func(id, xml string, options, set object, tool string, arguments object) {
		s, _ := load(server, id, xml, options)
		if set != nil {
			s.do("configure_experiment", object{"config": object{"set": set}})
		}
		s.do(tool, arguments)
		s.do("close_session", nil)
	}
	run("jammed", jammedGripper, withServos, nil, "step", object{"nsteps": 100, "ctrl": []float64{0.6}})
	run("limited_plane", limitedPlane, nil, nil, "step", object{"nsteps": 300, "forces": object{"a": []float64{2, 2, 0}}})
	push := object{"nsteps": 100, "ctrl": []float64{9}}
	run("wider_range", weakSlider, withServos, object{"joint:a.range": []float64{-2, 2}}, "step", push)
	run("stronger_motor", weakSlider, withMotors, object{"actuator:a.gear": 5}, "step", push)
	run("sound_weaker_servo", weakSlider, withServos, object{"actuator:a.forcerange": []float64{-0.5, 0.5}}, "step", push)
	run("adapter", radianHost, object{"attach": throughAdapter}, nil, "step", hundredSteps)
	run("hosts_total_mass", weighedHost, attaching("l", offsetPart), nil, "step", hundredSteps)
	run("sound_attached", radianHost, attaching("l", offsetPart), nil, "step", hundredSteps)
	run("programs_force", armWithFrame, nil, nil, "run_program", object{"program": pushingProgram})
	run("sound_force_on_a_mass", armWithFrame, nil, nil, "step_guarded", object{
		"body_name": "arm", "force_limit": 1, "forces": object{"arm": []float64{0, 0, -10}, "tool": []float64{0, 0, 0, 0, 1, 0}},
	})
	futures := map[string]futureOfSnapshot{}
	for id, arguments := range snapshotLoads(t) {
		s := session{server, "snapshot_of_" + id}
		s.do("load_model", arguments)
		s.do("set_state", object{"qvel": []float64{1}})
		var future futureOfSnapshot
		s.do("get_snapshot", nil).Into(&future.Snapshot)
		future.Qpos = s.do("step", object{"nsteps": 100, "precision": 17, "forces": snapshotForces[id]}).Vector("qpos")
		futures[id] = future
	}
	require.NoError(t, os.WriteFile(oldSnapshots, testkit.Must(json.Marshal(futures)), 0o644))
}

// snapshotForces make each future depend on the fault of its model.
var snapshotForces = map[string]object{"urdf": {"a": []float64{0, 0, 5}}, "attached": {"g_p": []float64{0, 0, 0, 0, 0, 0.1}}}

func TestOldRobotsReplayAsTheyDid(t *testing.T) {
	t.Parallel()
	recordOldStore(t, oldRobots, func(s *harness.Server) { meetRobotFaults(t, s) })
	require.Positive(t, openOldStore(t, oldRobots).Replays())
}

func TestASnapshotOfAnOldModelKeepsItsFutureAfterANewLoad(t *testing.T) {
	t.Parallel()
	var futures map[string]futureOfSnapshot
	require.NoError(t, json.Unmarshal(testkit.Must(os.ReadFile(oldSnapshots)), &futures))
	h := harness.NewHome(t)
	server := h.Start()
	for id, arguments := range snapshotLoads(t) {
		s, step := session{server, id}, object{"nsteps": 100, "precision": 17, "forces": snapshotForces[id]}
		s.do("load_model", arguments)
		s.do("set_state", object{"qvel": []float64{1}})
		require.Greater(t, math.Abs(futures[id].Qpos[0]-s.do("step", step).Number("qpos", 0)), 1e-3, id)
		s.do("restore_snapshot", object{"snapshot": futures[id].Snapshot})
		require.InDeltaSlice(t, futures[id].Qpos, s.do("step", step).Vector("qpos"), 1e-12, id)
	}
	server.Stop()
	h.Replays()
}

func TestAnExportSaysThatAnOldModelLoadsDifferently(t *testing.T) {
	t.Parallel()
	h := openOldStore(t, oldRobots)
	h.MustRun("export", h.Store, "--run", h.Events("--session", "jammed")[0].Run, "--format", "model", "-o", h.Path("out"))
	require.Contains(t, string(testkit.Must(os.ReadFile(filepath.Join(h.Path("out"), "HOW-TO-LOAD.txt")))), "since been corrected")
}

func TestOldRunsSayWhichFaultOfARobotTheyMet(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	sessionsOf := map[string][]string{
		"wrong mass or inertia": {"no_inertial", "urdf_inertial_rpy", "snapshot_of_urdf"},
		"wrong limits":          {"locked", "upper_only", "jammed", "limited_plane"},
		"start outside":         {"urdf_start_outside_range"},
		"got no actuators":      {"planar"},
		"own limit still held":  {"urdf_limit_stays", "wider_range", "stronger_motor"},
		"an attached part":      {"attach_total_mass", "attach_fromto", "adapter", "hosts_total_mass", "snapshot_of_attached"},
		"a force on a body":     {"force_on_frame", "programs_force"},
		"body:NAME.com":         {"force_on_frame"},
	}
	found := map[string][]string{}
	for _, store := range []string{oldStore, oldRobots} {
		h := openOldStore(t, store)
		sessions := map[uint64]string{}
		for _, e := range h.Events() {
			sessions[e.Run] = e.SessionID
		}
		var result struct {
			Errata []struct {
				Fault string
				Runs  []uint64
			}
		}
		require.NoError(t, json.Unmarshal([]byte(h.MustRun("replay", h.Store, "--json")), &result))
		for _, notice := range result.Errata {
			for phrase := range sessionsOf {
				for _, run := range notice.Runs {
					if strings.Contains(notice.Fault, phrase) && !slices.Contains(found[phrase], sessions[run]) {
						found[phrase] = append(found[phrase], sessions[run])
					}
				}
			}
		}
	}
	for phrase, sessions := range sessionsOf {
		require.ElementsMatch(t, sessions, found[phrase], phrase)
	}
}

func TestAPointMassAndAThinRodSwingAsWritten(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	pendulum := robotOf(robotLink("a", `xyz=".2 0 0"`), robotJoint("continuous", "a", `<axis xyz="0 1 0"/>`))
	for id, own := range map[string]float64{"point": 0, "rod": 0.1} {
		moments := fmt.Sprintf(`ixx="0" iyy="%g" izz="%[1]g"`, own)
		s, reply := load(server, id, strings.Replace(pendulum, `ixx=".01" iyy=".03" izz=".025"`, moments, 1), nil)
		require.NotContains(t, reply.Text, "warnings")
		require.InDelta(t, own+0.2*0.2, s.read("mass_matrix")[0], 1e-8, id)
	}
}
