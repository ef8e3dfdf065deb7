package durability

import (
	"encoding/json"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// fixtureScript makes the calls that a wide fixture records: something of everything that a log can hold.
type fixtureScript struct {
	*harness.Server
	t         testing.TB
	snapshots []savedSnapshot
}

// savedSnapshot is a snapshot, with the calls that prepare a new session for it.
type savedSnapshot struct {
	session string
	load    args
	config  args
	text    string
}

var (
	everyBlock = []string{"qpos", "qvel", "ctrl", "sensors", "sensors_raw", "bodies", "contacts"}
	pressPeg   = args{"body_name": "peg", "force_limit": 20, "segments": pegstudy.PegDescent()}
	rigConfig  = args{
		"seed":             11,
		"friction":         args{"crate": []float64{0.2, 0.005, 0.0001}},
		"pair_friction":    args{"slide": []float64{0.1, 0.1, 0.005, 0.0001, 0.0001}},
		"joint_offsets":    args{"swing": 0.05},
		"joint_noise_std":  args{"swing": 0.02, "rail": 0.001},
		"mocap":            args{"paddle": args{"pos": []float64{0, -0.6, 0.05}, "quat": []float64{0.8, 0, 0, 0.6}}},
		"ctrl_bias":        args{"swing": 0.03},
		"sensor_noise_std": args{"angle": 0.01, "imu": 0.2},
		"force_noise_std":  0.3,
		"metadata":         args{"trial_id": "rig-1", "nested": args{"é": []any{1, 2.5, nil, true}}},
	}
)

// in returns the arguments with a session's id.
func in(session string, arguments args) args {
	all := args{"session_id": session}
	for name, value := range arguments {
		all[name] = value
	}
	return all
}

func modelText(name string) args {
	return args{"xml_string": string(testkit.Must(os.ReadFile(filepath.Join("testdata/models", name))))}
}

func (s *fixtureScript) snapshot(session string, load, config args) json.RawMessage {
	text := s.Call("get_snapshot", in(session, nil)).Text
	s.snapshots = append(s.snapshots, savedSnapshot{session, load, config, text})
	return json.RawMessage(text)
}

func (s *fixtureScript) conditionsAndReads() {
	load := modelText("rig.xml")
	s.Call("load_model", in("rig", load))
	s.Call("reset", in("rig", args{"keyframe": 0}))
	s.Call("step", in("rig", args{"nsteps": 5}))
	s.Call("configure_experiment", in("rig", args{"config": rigConfig}))
	s.Call("reset", in("rig", nil))
	s.Call("step", in("rig", args{"nsteps": 40, "ctrl": args{"rail": 0.2}}))
	s.Call("reset", in("rig", args{"keyframe": "home", "precision": 17}))
	s.Call("step", in("rig", args{"segments": []args{{"nsteps": 30, "ctrl": []float64{0.2, 0.3}, "ramp": true}, {"nsteps": 30}}}))
	for i, block := range everyBlock {
		s.Call("get_state", in("rig", args{"include": []string{block}, "precision": 17 - i}))
	}
	for precision := range 11 {
		s.Call("get_state", in("rig", args{"include": []string{"sensors"}, "precision": precision}))
	}
	s.Call("get_state", in("rig", args{"include": []string{}}))
	s.Call("get_state", in("rig", args{"include": everyBlock, "precision": 17}))
	s.Call("get_wrench", in("rig", args{"body_name": "crate"}))
	s.Call("model_info", in("rig", nil))
	s.Call("get_provenance", in("rig", args{"seal": true}))
	snapshot := s.snapshot("rig", load, rigConfig)
	s.Call("set_state", in("rig", args{"time": 2.5, "ctrl": args{"swing": -0.4}, "mocap": args{"paddle": args{"pos": []float64{0.3, 0.07, 0.05}}}}))
	s.Call("step", in("rig", args{"nsteps": 10, "include": everyBlock}))
	s.Call("restore_snapshot", in("rig", args{"snapshot": snapshot}))
	s.Call("step_guarded", in("rig", args{"body_name": "crate", "force_limit": 1e4, "nsteps": 20, "record_every": 7, "precision": 17}))

	home := []args{
		{"tool": "mujoco_reset", "arguments": args{"keyframe": "home"}},
		{"tool": "mujoco_set_state", "arguments": args{"ctrl": args{"rail": 0.1}}},
		{"tool": "mujoco_step", "arguments": args{"nsteps": 20}},
	}
	s.Call("run_trials", in("rig", args{"config": rigConfig, "seeds": []int{1, 2}, "calls": home, "include": everyBlock, "precision": 17}))
	failing := s.Call("run_trials", in("rig", args{"configs": []args{{}, {"ctrl_bias": args{"rail": 9e9}}}, "calls": home}))
	require.Equal(s.t, "error", failing.Rows()[1]["status"])
}

func (s *fixtureScript) tripsAndForks() {
	load := args{"sample": "peg"}
	s.Call("load_model", in("peg", load))
	run := s.Call("configure_experiment", in("peg", args{"config": pegConfig})).Run
	tripped := s.Send("step_guarded", in("peg", pressPeg), harness.Key("press"))
	require.Equal(s.t, true, tripped.Get("guard", "tripped"))
	s.Send("step_guarded", in("peg", pressPeg), harness.Key("press"))
	require.True(s.t, s.Send("step", in("peg", nil), harness.Key("press")).IsError)
	for range 2 {
		require.True(s.t, s.Send("step", in("peg", nil), harness.Key("latched")).IsError)
	}
	s.snapshot("peg", load, pegConfig)
	s.Call("acknowledge_stop", in("peg", args{"reason": "backing out"}))
	// The load rises far above the trip's before the peg backs out, with no guard to see it.
	s.Call("step", in("peg", args{"segments": []args{{"nsteps": 60, "ctrl": args{"az": -0.03}}, {"nsteps": 200, "ctrl": args{"az": 0}}}}))
	s.Call("step_guarded", in("peg", pressPeg))
	batch := []args{{"tool": "mujoco_step_guarded", "arguments": pressPeg}}
	s.Call("run_trials", in("peg", args{"configs": []args{pegConfig, {}}, "calls": batch}))

	s.Call("fork", args{"seq": tripped.Seq, "new_session_id": "twin"})
	s.Call("acknowledge_stop", in("twin", args{"reason": "a copy"}))
	s.Call("step", in("twin", args{"nsteps": 5}))
	s.Call("close_session", in("twin", nil))
	changed := args{"friction": args{"peg": []float64{0.9, 0.005, 0.0001}}, "sensor_noise_std": args{"force": 0.5}, "seed": 8}
	branch := s.Call("fork", args{"run": run, "step": 2, "new_session_id": "branch", "config": changed}).Run
	s.Call("step", in("branch", args{"nsteps": 1500}))

	s.Call("get_trace", args{"run": run, "max_points": 3})
	s.Call("diff", args{"run_a": run, "run_b": branch})
	s.Call("replay", args{"run": run})
	s.Call("get_history", args{"view": "runs", "limit": 2})
	s.Call("list_sessions", nil)
}

func (s *fixtureScript) looseAndRefusedCalls() {
	s.Call("load_model", args{"session_id": "loose", "sample": "arm2", "file_path": nil})
	s.Call("configure_experiment", in("loose", args{"config": `{"seed": "5", "joint_noise_std": "{\"shoulder\": \"0.1\"}", "friction": null}`}))
	s.Call("step", json.RawMessage(`{"session_id": "loose", "nsteps": 5.0, "ctrl": "[0.5, \"-0.25\"]", "precision": "17", "segments": null}`))
	s.Call("step", in("loose", args{"segments": `[{"nsteps": "1e1", "ctrl": [1, 0], "ramp": "true"}]`, "include": `["qpos"]`}))
	s.Call("set_state", in("loose", args{"qpos": "[0.1, 0.2]", "qvel": []any{"0", 1}, "time": "1.5"}))
	s.Call("run_trials", in("loose", args{"config": "{}", "seeds": `["1"]`, "calls": `[{"tool": "mujoco_step", "arguments": "{\"nsteps\": \"3\"}"}]`}))

	s.Fail("step", in("loose", args{"nstep": 1}))
	s.Fail("step", in("loose", args{"nsteps": 0}))
	s.Fail("step", in("loose", args{"ctrl": []float64{1}}))
	s.Fail("reset", in("loose", args{"keyframe": "nowhere"}))
	s.Fail("configure_experiment", in("loose", args{"config": args{"friction": args{"nothing": []float64{1, 0, 0}}}}))
	s.Fail("restore_snapshot", in("loose", args{"snapshot": json.RawMessage(s.snapshots[0].text)}))
	s.Fail("load_model", in("loose", args{"sample": "arm2"}))
	s.Fail("load_model", args{"xml_string": "<mujoco><nonsense/></mujoco>"})
	s.Fail("step", in("nobody", nil))

	spin := args{"qvel": []float64{1e4, 1e4}}
	diverging := []args{{"tool": "mujoco_set_state", "arguments": spin}, {"tool": "mujoco_step", "arguments": args{"nsteps": 20}}}
	require.Equal(s.t, "error", s.Call("run_trials", in("loose", args{"configs": []args{{}}, "calls": diverging})).Rows()[0]["status"])
	s.Call("set_state", in("loose", spin))
	s.Fail("step", in("loose", args{"nsteps": 20}), "diverged")
	s.Call("set_state", in("loose", args{"qvel": []float64{0, 0}}))
	s.Call("step", in("loose", args{"nsteps": 3}))
}

func (s *fixtureScript) unusualModels() {
	load := modelText("gripper.urdf")
	s.Call("load_model", in("urdf", load))
	s.Call("model_info", in("urdf", nil))
	s.Call("step", in("urdf", args{"nsteps": 50, "include": everyBlock}))
	s.snapshot("urdf", load, nil)
	s.Call("step_guarded", in("urdf", args{"body_name": "arm", "force_limit": 1e6, "nsteps": 10}))

	s.Call("load_model", in("hand", modelText("held_part.xml")))
	s.Call("step_guarded", in("hand", args{"body_name": "hand", "force_limit": 50, "nsteps": 200, "ctrl": []float64{-1000}}))
	s.Call("get_wrench", in("hand", args{"body_name": "hand"}))

	load = args{"file_path": writeAbsoluteModel(s.t)}
	s.Call("load_model", in("absolute", load))
	s.Call("step", in("absolute", args{"nsteps": 10}))
	s.Call("get_provenance", in("absolute", nil))
	s.snapshot("absolute", load, nil)

	load = modelText("sleep.xml")
	s.Call("load_model", in("sleep", load))
	asleep := s.Call("step", in("sleep", args{"nsteps": 200, "precision": 17}))
	require.Equal(s.t, make([]float64, 6), asleep.Vector("qvel")[:6])
	s.Call("get_state", in("sleep", args{"include": everyBlock}))
	snapshot := s.snapshot("sleep", load, nil)
	s.Call("step", in("sleep", args{"nsteps": 100, "ctrl": []float64{0.2}}))
	s.Call("restore_snapshot", in("sleep", args{"snapshot": snapshot}))
	s.Call("step", in("sleep", args{"nsteps": 5}))
}

func (s *fixtureScript) playback(display *viewertest.Display) {
	until := func(what string, holds func(qpos []float64) bool) {
		testkit.Await(s.t, what, func() bool {
			return holds(s.Call("get_state", in("played", args{"include": []string{"qpos"}})).Vector("qpos"))
		})
	}
	s.Call("load_model", in("played", args{"sample": "peg"}))
	s.Call("open_viewer", in("played", nil))
	var peg image.Rectangle
	display.Await("the peg at rest", func(screen image.Image) bool {
		last := peg
		peg = viewertest.Find(screen, viewertest.Orange)
		return !peg.Empty() && peg == last
	})
	s.Call("set_running", in("played", args{"running": true, "ctrl": args{"az": 0.0001}}))
	grip := viewertest.Centre(peg)
	release := display.Drag(viewertest.Right, grip, grip.Add(image.Pt(300, 0)), "ctrl")
	until("the push to move the peg", func(qpos []float64) bool { return math.Hypot(qpos[0], qpos[1]) > 1e-4 })
	release()
	display.Keys("period", "space", "Right", "BackSpace")
	until("a key to reset", func(qpos []float64) bool { return qpos[2] == 0 })
	s.Call("set_running", in("played", args{"running": true}))
	s.Call("close_viewer", in("played", nil))
}

// writeAbsoluteModel writes a model that includes a file by its absolute path. The paths are part of a
// fixture, so every test uses the same files, and leaves them for the next.
func writeAbsoluteModel(t testing.TB) (top string) {
	part := filepath.Join(fixtureFolder, "parts/ball.xml")
	top = filepath.Join(fixtureFolder, "model/top.xml")
	for path, text := range map[string]string{
		part: `<mujoco><worldbody><body name="ball" pos="0 0 1"><freejoint/><geom size=".1"/></body></worldbody></mujoco>`,
		top:  strings.ReplaceAll(`<mujoco><include file="PART"/></mujoco>`, "PART", part),
	} {
		if found, _ := os.ReadFile(path); string(found) != text {
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return top
}
