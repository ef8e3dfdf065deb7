package durability

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// standInBundle has episodes from an older MuJoCo, of models that the one which recorded the fixture could not load.
const standInBundle = "stand-ins.bundle"

// rewardsBundle has a Gymnasium environment's episodes, from an older MuJoCo too.
const rewardsBundle = "rewards.bundle"

// format3Script makes the calls that format 2 could not hold.
type format3Script struct {
	fixtureScript
	// readings and resumptions are for later releases to call.
	readings, resumptions []expectedCall
}

func recordFormat3(h *harness.Home) *format3Script {
	writeSources(h)
	for _, name := range []string{"scripts.py", "arm.xml"} {
		h.Write(name, string(testkit.Must(os.ReadFile("../recording/testdata/"+name))))
	}
	allowed := withPython(h, testkit.Python(h.T))
	allowed.MustRun("record", "--store", h.Store, "python", "scripts.py", "edits,references,calls,writes,control,planner,results")
	h.Write("gains.csv", "1\n")
	h.Write("study.json", `{"name": "Shoves", "model": "slider.xml", "program": "main.py", "python": "python", "files": ["*.csv"],
		"params": {"force": {"uniform": [1, 3]}}, "trials": 3, "require": {"errors": "== 0", "success.rate": "> 0"}}`)
	allowed.MustRun("run", "study.json", "--store", h.Store)

	s := &format3Script{fixtureScript: fixtureScript{Server: allowed.Start("--python", "python"), t: h.T}}
	s.programs()
	s.episodes(slices.DeleteFunc(h.Events(), func(e harness.Event) bool { return e.Tool != "script" }))
	s.studies()
	s.readings = append(s.readings, newCall("get_history", args{"view": "batches", "limit": 100, "max_bytes": 100_000}))
	s.Stop()
	return s
}

// withPython is the same home, in which an interpreter is "python". Its own path would be logged.
func withPython(h *harness.Home, python string) *harness.Home {
	other := *h
	other.Env = append(slices.Clip(h.Env), "PATH="+filepath.Dir(python))
	return &other
}

func recordOnOlderMuJoCo(h *harness.Home, version, script, bundle string) *fstest.MapFile {
	python := filepath.Join(os.Getenv("MUJOCO_MCP_TEST_MUJOCOS"), "mujoco-"+version, "bin/python")
	withPython(h, python).MustRun("record", "--store", "older", "-o", bundle, "python", "scripts.py", script)
	return &fstest.MapFile{Data: testkit.Must(os.ReadFile(h.Path(bundle)))}
}

func (s *format3Script) trace(seq uint64, signals ...string) {
	s.readings = append(s.readings, newCall("get_trace", args{"seq": seq, "signals": signals, "max_points": 6, "precision": 17}))
}

func (s *format3Script) programs() {
	load := args{"xml_string": slider}
	config := args{"set": args{"body:puck.mass": args{"expr": "2 * k"}}, "params": args{"k": 0.75}}
	for session, program := range map[string]func(args) args{"taped": builtIn, "real": underPython} {
		s.Call("load_model", in(session, load))
		s.Call("configure_experiment", in(session, args{"config": config}))
		s.trace(s.Call("run_program", in(session, program(args{"force": 1}))).Seq, "qpos", "record:speed")
		s.Call("run_program", in(session, program(args{"force": args{"uniform": []int{1, 2}}, "steps": 5})))
		s.snapshot(session, load, config)
		s.trace(s.Fail("run_program", in(session, program(args{"force": 1, "divisor": 0})), "ZeroDivisionError").Seq, "qpos", "ctrl")
	}
	const ofTwoPieces = "def run(sim, params):\n    sim.step(10_100, [params['force']])\n"
	long := s.Call("run_program", in("taped", args{"program": ofTwoPieces, "params": args{"force": 0}}))
	s.trace(long.Seq, "qpos")
	s.Call("fork", args{"run": long.Run, "step": 10_123, "new_session_id": "inside"})
	s.Fail("run_program", in("inside", args{"program": ofTwoPieces, "params": args{"force": 9e9}}), "diverged")
}

// episodes reads those of the recording. The first has edited its model.
func (s *format3Script) episodes(scripts []harness.Event) {
	for _, e := range scripts {
		s.trace(e.Seq, "qpos[0]", "ctrl")
	}
	s.Call("fork", args{"run": scripts[0].Run, "step": 160, "new_session_id": "episode"})
	s.Call("restore_snapshot", in("episode", args{"snapshot": json.RawMessage(s.Call("get_snapshot", in("episode", nil)).Text)}))
}

func (s *format3Script) studies() {
	brief := shoves(builtIn(args{"force": 0.5, "steps": 5}), 2)
	grid := with(brief, args{"name": "A grid", "grid": args{"params.divisor": []int{1, 0}, "set.option.gravity[0]": []int{0, 1}}})
	judged := s.Call("run_trials", in("taped", with(grid, args{"require": args{"errors": "<= 2"}})))
	require.Equal(s.t, args{"error": 4.0, "ok": 4.0, "tripped": 0.0}, judged.Get("counts"))
	require.Equal(s.t, true, judged.Get("verdict", "passed"))
	s.Call("rerun", args{"batch": judged.Get("batch"), "config": args{"params": args{"force": 3}}, "require": args{"changed": "<= 2"}})
	hidden := args{"params": args{"force": args{"uniform": []int{1, 2}}}}
	require.EqualValues(s.t, 1, s.Call("run_trials", in("taped", with(brief, args{"config": hidden}))).Number("success", "distinct_trials"))
	s.Call("search", in("taped", with(brief, quickestShove(16))))
	limit := args{"vary": args{"params.force": []float64{0.5, 4}}, "budget": 16, "limit": "params.force", "require": args{"success.rate": "== 1"}}
	s.Call("search", in("taped", with(brief, limit)))

	unjudged := args{"vary": limit["vary"], "budget": 12, "maximize": "seconds.mean", "max_seconds": 0}
	stoppedSearch := s.Call("search", in("real", with(brief, unjudged)))
	stoppedGrid := s.Call("run_trials", in("real", with(grid, args{"max_seconds": 0})))
	s.resumptions = []expectedCall{
		newCall("search", args{"resume": stoppedSearch.Get("search")}), newCall("run_trials", args{"resume": stoppedGrid.Get("batch")}),
	}
}

// The other tests of fixtures take what they find. This one says what must be there.
func TestTheFixtureOfFormat3HasAllThatCameWithIt(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	f := openWideFixture(t, "testdata/format-3-wide.zip")
	for _, path := range []string{f.Store, f.Path(bundleName)} {
		requireEvents(t, path, map[string]func(*eventlog.Event) bool{
			"a built-in program's tape": func(e *eventlog.Event) bool { return e.Tape != nil && e.Tool != "script" && e.Python.IsZero() },
			"a real Python's tape":      func(e *eventlog.Event) bool { return e.Tape != nil && !e.Python.IsZero() },
			"a script's tape":           func(e *eventlog.Event) bool { return e.Tool == "script" && len(e.Program.Writes) > 0 },
			"a tape of two pieces":      func(e *eventlog.Event) bool { return e.Tape != nil && len(e.Tape.Pieces) == 2 },
			"a failed trial's tape":     func(e *eventlog.Event) bool { return e.Attempt != nil && e.Final },
			"a tape that diverges":      func(e *eventlog.Event) bool { return e.Attempt != nil && e.Attempt.InPhysics },
			"a grid":                    func(e *eventlog.Event) bool { return e.Batch != nil && e.Batch.Lists != "" },
			"a search":                  func(e *eventlog.Event) bool { return e.Search != nil },
			"a search's round":          func(e *eventlog.Event) bool { return e.Batch != nil && e.Batch.Round != nil },
		})
	}
	require.Contains(t, f.MustRun("verify", bundleName, "--json"), `"verdict":{"passed":true`)

	testkit.Must(verifyBundle(testkit.Must(os.ReadFile(f.Path(standInBundle)))))
	f.MustRun("verify", standInBundle, "--whole")
	require.EqualValues(t, 240, requireReplay(f.Home, standInBundle, true))
	require.Contains(t, f.MustRun("export", standInBundle, "--all", "-o", "all.csv"), "MuJoCo 3.3.7 then")

	testkit.Must(verifyBundle(testkit.Must(os.ReadFile(f.Path(rewardsBundle)))))
	f.Write("require.json", `{"success.rate": "== 0.5", "return.min": "== 6", "return.max": "== 10", "terminated.mean": "== 0.5"}`)
	require.Contains(t, f.MustRun("verify", rewardsBundle, "--whole", "--require", "require.json"), "1 unfinished")
	require.EqualValues(t, 2*(6+10+3), requireReplay(f.Home, rewardsBundle, true))
	f.MustRun("export", rewardsBundle, "--all", "--signal", "record:reward", "-o", "rewards.csv")
	require.Contains(t, string(testkit.Must(os.ReadFile(f.Path("rewards.csv")))), "record:reward")
}
