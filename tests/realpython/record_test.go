package realpython

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// telltale makes the file "ran" in the home folder whenever it is imported.
var telltale = "import os\nopen(os.environ['HOME'] + '/ran', 'w')\n" + body("sim.step(120, [1])", "sim.mark('swung')", "return 'swung'")

func TestNoCodeRunsUnlessTheUserAsks(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("main.py", telltale)
	writeStudy(home, nil)
	batch := runStudy(home, "study.json", "-o", "b.bundle")
	server := start(t, home, "pendulum")
	ran := server.Call("run_program", underPython(telltale))
	require.NoError(t, os.Remove(home.Path("ran")))

	server.Call("replay", object{"session_id": "a"})
	server.Kill()
	server = home.Start()
	require.Equal(t, ran.StateHash, server.Call("get_state", object{"session_id": "a"}).StateHash)
	server.Call("fork", object{"run": ran.Run, "step": 70})
	server.Call("get_trace", object{"run": ran.Run})
	require.EqualValues(t, 1, server.Call("replay", object{"session_id": "a"}).Number("programs_reported_not_checked"))
	file := object{"session_id": "a", "python": true, "file_path": "main.py"}
	for _, call := range []object{underPython(telltale), file, {"session_id": "a", "python": true, "program_sha256": ran.Get("program_sha256")}} {
		server.Fail("run_program", call, "--python PATH")
		server.Fail("run_trials", object{"session_id": "a", "trials": 1, "calls": []object{{"tool": "run_program", "arguments": call}}}, "--python PATH")
	}
	server.Fail("rerun", object{"batch": batch.Batch}, "--python PATH")
	server.Fail("run_program", object{"session_id": "a", "file_path": "main.py"}, "python: true")
	server.Fail("run_program", object{"session_id": "a", "program": telltale}, "Unsupported", "--python PATH")

	for _, record := range []string{"b.bundle", home.Store} {
		runs := batch.column("run")
		for _, command := range [][]any{
			{"verify", record}, {"replay", record}, {"log", record}, {"diff", record, runs[0], runs[1]},
			{"report", record, "--all", "-o", "page.html"}, {"export", record, "--all", "-o", "steps.csv"},
		} {
			home.MustRun(command...)
		}
		requireExit(home, 2, []any{"rerun", record}, "--python PATH")
		requireExit(home, 2, []any{"replay", record, "--python", ""}, "give an interpreter")
	}
	require.NoFileExists(t, home.Path("ran"))
}

func TestABatchKeepsItsCodeThroughAResumeARerunAndAPrune(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewProject(t) // so the Python is that of a client of the shared process
	home.Write("gain.txt", "first")
	home.Write("helper.py", "def answer(): return open('gain.txt').read()\n")
	home.Write("main.py", "import helper\n"+body("sim.step(3)", "return helper.answer()"))
	server := start(t, home, "pendulum")
	program := object{"python": true, "file_path": "main.py", "files": []string{"*.txt"}}
	study := object{"session_id": "a", "trials": 5, "max_seconds": 0, "calls": []object{{"tool": "run_program", "arguments": program}}}
	begun := server.Send("run_trials", study, harness.Key("once"))
	require.Len(t, begun.Rows(), 1, begun.Text)
	home.Write("gain.txt", "second")
	require.Equal(t, begun.Text, server.Send("run_trials", study, harness.Key("once")).Text)
	batch := begun.Get("batch")

	home.Start().Fail("run_trials", object{"resume": batch}, "--python PATH") // another client, which has not asked
	require.Equal(t, object{"first": 5.0}, server.Call("run_trials", object{"resume": batch}).Get("outcomes"))
	require.Equal(t, object{"first": 5.0}, server.Call("rerun", object{"batch": batch}).Get("outcomes"))
	louder := "import helper\n" + body("return helper.answer().upper()")
	require.Equal(t, object{"FIRST": 5.0}, server.Call("rerun", object{"batch": batch, "program": louder}).Get("outcomes"))

	program["session_id"] = "a"
	single := server.Send("run_program", program, harness.Key("twice"))
	require.Equal(t, single.Seq, server.Send("run_program", program, harness.Key("twice")).Seq)
	hash := single.Get("program_sha256")
	require.Equal(t, object{"second": 5.0}, server.Call("rerun", object{"batch": batch, "program_sha256": hash}).Get("outcomes"))
	home.Write("gain.txt", "third")
	program["program_sha256"] = hash
	server.Fail("run_program", program, "now have")
	require.Equal(t, "second", server.Call("run_program", object{"session_id": "a", "python": true, "program_sha256": hash}).Get("outcome"))
	server.Fail("run_program", object{"session_id": "a", "python": true, "program_sha256": strings.Repeat("a", 64)}, "has no program")

	home.MustRun("backup", home.Store, "copy")
	home.MustRun("prune", "copy", "--run", begun.Rows()[0]["run"], "--reason", "a test")
	require.Contains(t, home.MustRun("replay", "copy", "--python", testkit.Python(t)), "21 programs ran again")
}

func TestAStudyFileStartsAgainWhenAModuleChangesAndItsShardsJoin(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("helper.py", "ANSWER = 'first'\n")
	home.Write("main.py", "import helper\n"+body("sim.step(3)", "return helper.ANSWER"))
	writeStudy(home, nil)
	first := runStudy(home, "study.json")
	require.Equal(t, first.Batch, runStudy(home, "study.json").Batch)
	home.Write("helper.py", "ANSWER = 'other'\n")
	require.Equal(t, map[string]int{"other": 4}, runStudy(home, "study.json").Outcomes)

	for _, shard := range []string{"0", "1"} {
		folder := "machine" + shard
		for _, name := range []string{"study.json", "main.py", "helper.py"} {
			home.Write(folder+"/"+name, string(testkit.Must(os.ReadFile(home.Path(name)))))
		}
		home.MustRun("run", folder+"/study.json", "--store", folder+"/store", "--shard", shard+"/2", "-o", shard+".bundle")
	}
	require.Contains(t, home.MustRun("verify", "0.bundle", "1.bundle", "--whole"), "4 of 4")

	home.Write("main.py", body("sim.step(3)", "return np.__name__"))
	writeStudy(home, object{"python": nil})
	runStudy(home, "study.json", "-o", "built-in.bundle")
	require.Contains(t, home.MustRun("rerun", "built-in.bundle", "--python", testkit.Python(t)), "0 of 4 trials changed")
}

func TestReplayUnderPythonSaysWhereAProgramDoesNotGiveItsTape(t *testing.T) {
	t.Parallel()
	for last, phrase := range map[string]string{
		"sim.step(1, [time.time() % 1])":      "its program does not give its tape: at step 130 of the call, ctrl is",
		"sim.metric('now', time.time())":      "now",
		"return str(time.time())":             "outcome",
		"sim.record('now', time.time())":      `record of "now"`,
		"assert not os.path.exists(FLAG)":     "fail",
		"print(time.time()); open(FLAG, 'w')": "",
	} {
		t.Run(last, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			start(t, home, "pendulum").Call("run_program", underPython("import os, time\nFLAG = os.environ['HOME'] + '/flag'\n"+body("sim.step(130, [1])", last)))
			home.Write("flag", "")
			home.Replays()
			status := min(len(phrase), 1)
			requireExit(home, status, []any{"replay", home.Store, "--python", testkit.Python(t)}, phrase)
		})
	}
}

// forged copies a store through edit, with every hash made anew, as someone with the disk could.
func forged(t *testing.T, from string, edit func(*eventlog.Event)) string {
	original := testkit.Must(eventlog.OpenLog(from))
	defer original.Close()
	dir := filepath.Join(t.TempDir(), "forged")
	store, renamed := testkit.Must(eventlog.Open(t.Context(), dir)), map[content.Hash]content.Hash{}
	for _, e := range testkit.Must(eventlog.Collect(original.Events(eventlog.EventQuery{}))) {
		for _, name := range e.Blobs() {
			e.Attach(testkit.Must(original.Blob(name)))
			if listing, err := original.Sources(name); err == nil {
				for _, file := range listing.Files {
					e.Attach(testkit.Must(original.Blob(file.Hash)))
				}
			}
		}
		before := e.Hash
		if e.Prev = renamed[e.Prev]; e.Program != nil {
			edit(e)
		}
		require.NoError(t, store.Write(e))
		renamed[before] = e.Hash
	}
	require.NoError(t, store.Close())
	return dir
}

func TestWhatAForgerCanAndCannotChange(t *testing.T) {
	t.Parallel()
	home, python := harness.NewHome(t), testkit.Python(t)
	server := start(t, home, "pendulum")
	server.Call("run_program", underPython(telltale))
	server.Stop()
	require.NoError(t, os.Remove(home.Path("ran")))
	rename := func(path string) func(*eventlog.Event) {
		return func(e *eventlog.Event) {
			file := content.SourceFile{Path: path, Hash: content.Sum([]byte(telltale)), Size: int64(len(telltale))}
			old, listing := e.Code[0].String(), e.Attach(content.Pack(&content.Sources{Files: []content.SourceFile{file}}))
			e.Code[0], e.Arguments, e.Reply = listing, strings.Replace(e.Arguments, old, listing.String(), 1), strings.Replace(e.Reply, old, listing.String(), 1)
		}
	}
	for phrase, edit := range map[string]func(*eventlog.Event){
		"outside its folder": rename("../../escaped.py"),
		"lies outside":       rename(home.Path("escaped.py")),
		"marks": func(e *eventlog.Event) {
			e.Program.Marks[0].Step--
			e.Reply = strings.Replace(e.Reply, `"step":120`, `"step":119`, 1)
		},
		"outcome":              func(e *eventlog.Event) { e.Program.Outcome = "success" },
		"not as its call asks": func(e *eventlog.Event) { e.Python = content.Hash{} },
		"another program":      func(e *eventlog.Event) { e.Arguments = strings.Replace(e.Arguments, "[1]", "[2]", 1) },
	} {
		store := forged(t, home.Store, edit)
		requireExit(home, 1, []any{"verify", store}, phrase)
		requireExit(home, 1, []any{"replay", store, "--python", python}, phrase)
	}
	escaping := forged(t, home.Store, rename("../../escaped.py"))
	requireExit(home, 2, []any{"export", escaping, "--all", "--format", "model", "-o", "exported"}, "outside its folder")
	requireExit(home, 2, []any{"rerun", escaping, "--run", 2, "--python", python}, "outside its folder")
	require.NoFileExists(t, home.Path("ran"))

	boastful := forged(t, home.Store, func(e *eventlog.Event) {
		e.Program.Outcome, e.Reply = "success", strings.Replace(e.Reply, `"outcome":"swung"`, `"outcome":"success"`, 1)
	})
	requireExit(home, 0, []any{"replay", boastful}, "as reported, not checked")
	requireExit(home, 1, []any{"replay", boastful, "--python", python}, "success", "swung")
}

// Its tape is replayed in pieces, so the piece that checks the reply has not seen the trip or the mark.
func TestTheReplyOfALongProgramIsChecked(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := start(t, home, "peg")
	server.Call("run_program", underPython(body(
		`assert sim.step_guarded("peg", 1, 900, {"ax": 0.01, "az": -0.03}).tripped`,
		`sim.acknowledge_stop("backing out")`,
		"sim.mark('touched')",
		"for _ in range(30): sim.step(1000, {'az': 0})",
		"return 'withdrawn'",
	)))
	server.Stop()
	requireExit(home, 0, []any{"replay", home.Store}, "identical")
	moved := forged(t, home.Store, func(e *eventlog.Event) {
		require.Contains(t, e.Reply, `"qpos":[0.`)
		e.Reply = strings.Replace(e.Reply, `"qpos":[0.`, `"qpos":[1.`, 1)
	})
	requireExit(home, 1, []any{"replay", moved}, "reply")
}

func TestAStudyIsJudgedWithoutItsPython(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("main.py", body("sim.step(5)", `sim.metric("k", params["k"])`, `return "success"`))
	writeStudy(home, object{
		"trials": 2, "params": object{"k": object{"uniform": []int{1, 2}}},
		"require": object{"success.low": ">= 0.9", "k.min": "> 1", "time.min": "> 0"},
	})
	for _, command := range [][]any{{"run", "study.json", "-o", "a.bundle"}, {"verify", "a.bundle"}, {"rerun", "a.bundle", "--python", testkit.Python(t)}} {
		requireExit(home, 1, command, "FAILED  success.low", "has 0.3424", "passed  k.min", "passed  time.min")
	}
}
