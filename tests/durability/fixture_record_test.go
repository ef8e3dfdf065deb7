package durability

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// fixtureFolder is where fixtures are recorded. Logs hold paths, and this one says nothing of anyone's machine.
const fixtureFolder = "/tmp/mujoco-mcp-fixture"

var newFixture = flag.String("new-fixture", "", "record a wide fixture into this new `file`, such as testdata/format-4-wide.zip")

// recordFixture records with the build that MUJOCO_MCP_TEST_BINARY names, or else with this one.
// It needs Xvfb, xdotool and "make python mujocos", and never replaces a file:
//
//	make test SHORT= TESTS='./tests/durability -run TestWideFixtures -new-fixture testdata/format-4-wide.zip'
func recordFixture(t *testing.T) {
	display := viewertest.StartDisplay(t)
	viewertest.BuildWindow(t, filepath.Dir(harness.Binary))
	h := harness.NewHome(t)
	h.Dir, h.Store = filepath.Join(fixtureFolder, "home"), ""
	require.NoError(t, os.RemoveAll(h.Dir))
	require.NoError(t, os.MkdirAll(h.Dir, 0o755))
	defer os.RemoveAll(h.Dir)
	h.Env = append(h.Env, "HOME="+h.Dir, "DISPLAY="+display.Name)

	s := &fixtureScript{Server: h.Start(), t: t}
	stores := slices.Compact([]string{s.Store(), moveASession(h, s.Server)})
	h.Store = stores[0]
	pruned := s.Call("load_model", in("gone", args{"sample": "box_drop"})).Run
	s.Call("close_session", in("gone", nil))
	s.conditionsAndReads()
	s.tripsAndForks()
	s.looseAndRefusedCalls()
	s.unusualModels()
	recordFormat2(t, s.Server)
	recordArithmetic(t, s.Server)
	s.playback(display)
	files := fstest.MapFS{"seal.txt": {Data: []byte(h.MustRun("seal", h.Store))}}
	s.Stop()
	h.AwaitHosts()
	h.MustRun("prune", h.Store, "--run", pruned)

	format3 := recordFormat3(h)
	s.snapshots = append(s.snapshots, format3.snapshots...)
	files[standInBundle] = recordOnOlderMuJoCo(h, "3.3.7", "foreign", standInBundle)
	files[rewardsBundle] = recordOnOlderMuJoCo(h, "3.6.0", "rewarded", rewardsBundle)

	// The last server is killed, so the store has a journal, and events that no checkpoint follows.
	s.Server = h.Start()
	s.Call("load_model", in("killed", args{"sample": "cartpole"}))
	s.Call("step", in("killed", args{"nsteps": 7, "ctrl": []float64{0.5}}))
	s.Call("step", in("rig", args{"nsteps": 3}))
	s.Call("run_program", in("taped", builtIn(args{"force": -1})))
	s.Kill()
	for i, store := range stores {
		for name, data := range readFiles(store) {
			files[filepath.Join([]string{"store", "sibling"}[i], name)] = &fstest.MapFile{Data: data}
		}
	}
	h.MustRun("export", h.Store, "--all", "-o", bundleName)
	files[bundleName] = &fstest.MapFile{Data: testkit.Must(os.ReadFile(h.Path(bundleName)))}

	want := expectations{Engine: presentEngine(), Steps: h.Replays()}
	want.Reading = recordCalls(h.Start(), format3.readings)
	want.Resuming = recordCalls(h.Start(), append(resumingCalls(), format3.resumptions...))
	want.Restoring = recordCalls(h.Start(), restoringCalls(s.snapshots, false))
	want.Elsewhere = recordCalls(harness.NewHome(t).Start(), restoringCalls(s.snapshots, true))
	files["expected.json"] = &fstest.MapFile{Data: testkit.Must(json.MarshalIndent(want, "", " "))}

	file, err := os.OpenFile(*newFixture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(files))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}

// moveASession starts a session in a second server of the same folder, and goes on with it in the first.
// It returns the second one's store, which under format 1 is a sibling of the first one's.
func moveASession(h *harness.Home, to *harness.Server) (fromStore string) {
	from := h.Start()
	from.Call("load_model", in("moved", args{"sample": "arm2"}))
	from.Call("configure_experiment", in("moved", args{"config": armConfig}))
	step := in("moved", args{"nsteps": 10, "ctrl": []float64{1, 0}})
	from.Send("step", step, harness.Key("before the move"))
	from.Stop()
	to.Call("step", in("moved", args{"nsteps": 4}))
	to.Send("step", step, harness.Key("before the move"))
	return from.Store()
}

// resumingCalls go on with each session that the script left open, within its run.
func resumingCalls() (calls []expectedCall) {
	add := func(tool string, arguments args) { calls = append(calls, newCall(tool, arguments)) }
	sessions := []string{"moved", "rig", "peg", "branch", "loose", "urdf", "hand", "absolute", "sleep", "played", "killed", "taped", "real", "episode"}
	for _, session := range sessions {
		add("get_state", in(session, args{"precision": 17}))
		add("step", in(session, args{"nsteps": 25, "precision": 17}))
	}
	add("acknowledge_stop", in("peg", args{"reason": "resumed"}))
	add("step", in("peg", args{"nsteps": 25, "ctrl": args{"az": 0}, "precision": 17}))
	add("step", in("sleep", args{"nsteps": 100, "ctrl": []float64{0.2}, "precision": 17}))
	repeat := newCall("step_guarded", in("peg", pressPeg))
	repeat.Key = "press"
	return append(calls, repeat)
}

// restoringCalls restore each snapshot and step on, in the session that it came from or in a new one.
func restoringCalls(snapshots []savedSnapshot, inNewSessions bool) (calls []expectedCall) {
	for _, snapshot := range snapshots {
		add := func(tool string, arguments args) {
			calls = append(calls, newCall(tool, in(snapshot.session, arguments)))
		}
		if inNewSessions {
			add("load_model", snapshot.load)
			if snapshot.config != nil {
				add("configure_experiment", args{"config": snapshot.config})
			}
		}
		add("restore_snapshot", args{"snapshot": json.RawMessage(snapshot.text)})
		add("get_state", args{"precision": 17})
		// A later release may compile the same URDF into other physics.
		if !inNewSessions || snapshot.session != "urdf" {
			add("step", args{"nsteps": 5, "precision": 17})
		}
	}
	return calls
}

func newCall(tool string, arguments args) expectedCall {
	return expectedCall{Tool: tool, Arguments: testkit.Must(json.Marshal(arguments))}
}

// recordCalls makes the calls, notes what each gave, and stops the server.
func recordCalls(s *harness.Server, calls []expectedCall) []expectedCall {
	for i, call := range calls {
		reply := call.send(s)
		calls[i].Fails, calls[i].StateHash = reply.IsError, reply.StateHash
		if !reply.IsError && slices.Contains([]string{"get_state", "step"}, call.Tool) {
			calls[i].State = new(physicalState)
			reply.Into(calls[i].State)
		}
		if !reply.IsError && slices.Contains([]string{"get_trace", "get_history"}, call.Tool) {
			calls[i].Rows = reply.Rows()
		}
	}
	s.Stop()
	return calls
}

// recordArithmetic runs real controllers, whose tapes then pin the bits of the language's maths and of numpy's.
// Each adds about 60 KB, so they are few.
func recordArithmetic(t *testing.T, s *harness.Server) {
	const folder = "../programs/testdata/"
	var cases []struct {
		Program, Model string
		Config         json.RawMessage
	}
	require.NoError(t, json.Unmarshal(testkit.Must(os.ReadFile(folder+"unseen.json")), &cases))
	for _, c := range cases {
		if slices.Contains([]string{"cartpole_kalman.py", "pendulum_mppi.py", "peg_coroutines.py"}, c.Program) {
			s.Call("load_model", in("controller", args{"sample": strings.TrimPrefix(c.Model, "sample:")}))
			s.Call("configure_experiment", in("controller", args{"config": c.Config}))
			s.Call("run_program", in("controller", args{"program": string(testkit.Must(os.ReadFile(folder + c.Program)))}))
			s.Call("close_session", in("controller", nil))
		}
	}
}
