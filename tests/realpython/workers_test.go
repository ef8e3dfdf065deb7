package realpython

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAWorkerThatGoesWrongFailsOnlyItsTrialWhoseTapeIsKept(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_MAX_PYTHON_SECONDS=3")
	home.Write("main.py", "from rig.faults import FAULTS\n"+body("sim.step(7, [1])", "print('so far')", "FAULTS[params['fault']](sim)", "return True"))
	home.Write("rig/faults.py", `import ctypes, os, sys, time

def fails(sim): raise KeyError("no such gain")
def crashes(sim): ctypes.string_at(0)
def exits(sim): sys.exit(3)
def quits(sim): os._exit(4)
def hangs(sim): ctypes.PyDLL(None).sleep(999)
def polls(sim):
    while True: sim.read("qpos"), sim.set_state(time=1), time.sleep(0.01)
def floods(sim):
    while True: os.write(2, b"again\n" * 9999)
def forks(sim): time.sleep(999) if os.fork() == 0 else os._exit(5)
def works(sim): pass
FAULTS = globals()
`)
	faults := [][]string{
		{"fails", `File "main.py", line 7, in run`, `File "rig/faults.py", line 3, in fails`, "KeyError: 'no such gain'", "so far"},
		{"crashes", `File "rig/faults.py", line 4, in crashes`, "segmentation fault", "so far"},
		{"exits", "SystemExit: 3"},
		{"quits", "exited with status 4", "so far"},
		{"hangs", `File "rig/faults.py", line 7, in hangs`, "went 3s without a step"},
		{"polls", "went 3s without a step"},
		{"floods", "printed text limit"},
		{"forks", "exited with status 5"},
	}
	var configs []object
	for _, fault := range faults {
		configs = append(configs, object{"params": object{"fault": fault[0]}}, object{"params": object{"fault": "works"}})
	}
	server := start(t, home, "pendulum")
	call := object{"tool": "run_program", "arguments": object{"python": true, "file_path": "main.py"}}
	rows := server.Call("run_trials", object{"session_id": "a", "configs": configs, "calls": []object{call}, "max_bytes": 100_000}).Rows()
	for i, fault := range faults {
		require.Equal(t, "success", rows[2*i+1]["outcome"])
		events := home.Events("--run", rows[2*i]["run"])
		failure := events[len(events)-1]
		for _, phrase := range append(fault[1:], "after 7 steps") {
			require.Contains(t, failure.Reply, phrase)
		}
		require.NotContains(t, failure.Reply, "mujoco_mcp_worker")
		require.EqualValues(t, 7, server.Call("get_trace", object{"seq": failure.Seq}).Number("to_step"))
	}
	home.Replays()
}

func TestATrialDoesNotDependOnWhatItsWorkerRanBefore(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "PYTHONPATH="+home.Path("libraries"), "GOMAXPROCS=2")
	home.Write("libraries/heavy.py", "import os, random\nrandom.random()\nopen(os.environ['HOME'] + '/imports', 'a').write('x')\n")
	home.Write("src/state/counter.py", "import random\ncalls, drawn = [], random.random()\n")
	home.Write("src/main.py", "import heavy, random\nfrom state import counter\n"+body(
		"counter.calls.append(np.float64(0) / 0)", "np.seterr(all='raise')",
		"sim.step(len(counter.calls), [(counter.drawn + random.random() + np.random.rand() + hash('text') % 7) / 10])", "return repr(sim.read('qvel[0]'))"))
	writeStudy(home, object{"program": "src/main.py", "trials": nil, "seeds": []int64{1, 2, -5, 1 << 40, 1, 2, -5, 1 << 40, 2, 1}})
	result := runStudy(home, "study.json")
	outcomes := result.column("outcome")
	require.Len(t, result.Outcomes, 4)
	require.Equal(t, outcomes[:4], outcomes[4:8])
	require.Equal(t, []any{outcomes[1], outcomes[0]}, outcomes[8:])
	require.LessOrEqual(t, len(testkit.Must(os.ReadFile(home.Path("imports")))), 2, "a library is imported once for each core")
}

func TestNoWorkerOutlivesACancellationOrAKilledServer(t *testing.T) {
	t.Parallel()
	// It sleeps in C with the interpreter's lock held, so no Python runs again. So does a child of it, under another name.
	stuck := "import ctypes, os, subprocess\n" + body("child = subprocess.Popen(['sleep', '999'])",
		"print(os.getpid(), child.pid, os.getcwd(), file=open(params['note'] + '~', 'w'), flush=True)",
		"os.rename(params['note'] + '~', params['note'])", "ctypes.PyDLL(None).sleep(999)")
	for _, ending := range []string{"cancel", "stop", "kill"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			home.Env = append(home.Env, "MUJOCO_MCP_MAX_PYTHON_SECONDS=999")
			server := start(t, home, "pendulum")
			call := underPython(stuck)
			call["params"] = object{"note": home.Path("note")}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() { _, _ = server.Try(ctx, "run_program", call, nil) }()
			var note []string
			testkit.Await(t, "the program", func() bool {
				text, _ := os.ReadFile(home.Path("note"))
				note = strings.Fields(string(text))
				return len(note) == 3
			})
			require.True(t, isRunning(note[0]) && isRunning(note[1]))
			map[string]func(){"cancel": cancel, "stop": server.Stop, "kill": server.Kill}[ending]()
			testkit.Await(t, "the end of the worker, its child and its copy", func() bool {
				_, err := os.Stat(filepath.Dir(note[2]))
				return !isRunning(note[0]) && !isRunning(note[1]) && err != nil
			})
		})
	}
}

func TestAServerThatIsKilledWithNoWorkerLeavesNoFiles(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := start(t, home, "pendulum")
	server.Fail("run_program", underPython("import os\n"+body("os._exit(3)")), "exited with status 3")
	server.Kill()
	home.AwaitNoTemporaryFiles()
}

// isRunning is false for a zombie, which stays where no process adopts orphans.
func isRunning(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}
