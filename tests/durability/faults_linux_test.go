package durability

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var (
	loadPendulum = args{"session_id": "s", "sample": "pendulum"}
	stepOnce     = args{"session_id": "s", "ctrl": []float64{1}}
	readState    = args{"session_id": "s"}
)

func requireNotLogged(t *testing.T, client *harness.Client, tool string, arguments, meta args, phrases ...string) {
	t.Helper()
	reply, err := client.Try(t.Context(), tool, arguments, meta)
	require.NoError(t, err)
	require.True(t, reply.IsError && reply.Seq == 0, reply.Text)
	for _, phrase := range phrases {
		require.Contains(t, reply.Text, phrase)
	}
}

// limitFiles lets no file of a server, or of a process that it starts from now on, grow past a size.
func limitFiles(t *testing.T, s *harness.Server, bytes uint64) {
	require.NoError(t, unix.Prlimit(s.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func TestAFullDiskFailsTheCallAndPasses(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	before := s.Call("load_model", loadPendulum)
	s.Call("list_sessions", args{})

	limitFiles(t, s, 1)
	requireNotLogged(t, s.Client, "step", stepOnce, harness.Key("k"), "changed nothing", "writing the journal", "file too large")
	requireNotLogged(t, s.Client, "close_session", readState, nil, "changed nothing")

	limitFiles(t, s, 600<<10) // room for the journal, and not for the model
	require.Equal(t, before.StateHash, s.Call("get_state", readState).StateHash)
	bulky := args{"session_id": "bulky", "xml_string": bulkyModel(1 << 20)}
	requireNotLogged(t, s.Client, "load_model", bulky, nil, "changed nothing", "writing log.db", "file too large")

	limitFiles(t, s, unix.RLIM_INFINITY)
	s.Call("load_model", bulky)
	require.Equal(t, 0.002, s.Send("step", stepOnce, harness.Key("k")).Number("time"))
	s.Stop()
	require.EqualValues(t, 1, h.Replays())
}

// wasteful makes a tape of several MB, which is stored while it runs, or prints as much. It lets no exception end it.
const wasteful = `import numpy as np

def run(sim, params):
    random = np.random.default_rng(1)
    print("." * params["prints"])
    try:
        for _ in range(params["records"]):
            sim.record("noise", random.random(250))
            sim.step(1)
    except BaseException:
        return "caught"
    return True
`

// A trial that failed for want of room would lower the study's success rate for good, since no resume runs it again.
func TestAFullDiskIsNoResultOfAProgram(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		python          bool
		prints, records int
	}{
		"a built-in program's tape": {false, 0, 1500},
		"a worker's tape":           {true, 0, 1500},
		"a worker's printing":       {true, 1 << 20, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.NewHome(t)
			s := h.Start("--python", testkit.Python(t))
			before := s.Call("load_model", loadPendulum)
			s.Call("list_sessions", args{})
			program := args{"program": wasteful, "python": c.python, "params": args{"prints": c.prints, "records": c.records}}

			limitFiles(t, s, 600<<10)
			require.Equal(t, before.StateHash, s.Fail("run_program", in("s", program), "file too large").StateHash)
			study := args{"trials": 1, "calls": []args{{"tool": "mujoco_run_program", "arguments": program}}}
			stopped := s.Fail("run_trials", in("s", study), "file too large", "resume")

			limitFiles(t, s, unix.RLIM_INFINITY)
			batch := regexp.MustCompile(`"resume":(\d+)`).FindStringSubmatch(stopped.Text)[1]
			require.Equal(t, args{"success": 1.0}, s.Call("run_trials", args{"resume": batch}).Get("outcomes"))
			s.Stop()
			require.EqualValues(t, c.records, h.Replays())
		})
	}
}

func TestAWorkerThatCannotStartIsNoResultOfAProgram(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	h.Env = append(h.Env, "GOMAXPROCS=1")
	python := h.Write("python", "#!/bin/sh\n[ ! -e '"+h.Path("exhausted")+"' ] && exec '"+testkit.Python(t)+`' "$@"`)
	require.NoError(t, os.Chmod(python, 0o755))
	s := h.Start("--python", python)
	s.Call("load_model", loadPendulum)
	// The first trial takes its worker with it, and leaves a machine on which no other starts.
	const source = "import os\ndef run(sim, params):\n    if params:\n        os.mkdir(params['mark'])\n        os._exit(1)\n    return True\n"
	stopped := s.Fail("run_trials", in("s", args{
		"configs": []args{{"params": args{"mark": h.Path("exhausted")}}, {}},
		"calls":   []args{{"tool": "mujoco_run_program", "arguments": args{"program": source, "python": true}}},
	}), "cannot run programs", "resume")

	require.NoError(t, os.Remove(h.Path("exhausted")))
	batch := regexp.MustCompile(`"resume":(\d+)`).FindStringSubmatch(stopped.Text)[1]
	require.Equal(t, args{"error": 1.0, "ok": 1.0, "tripped": 0.0}, s.Call("run_trials", args{"resume": batch}).Get("counts"))
}

func TestAFailedSyncAsksForARestart(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"journal", "log.db"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			h := harness.NewHome(t)
			var armed, due, failed atomic.Bool
			var laterWrites atomic.Int64
			watched := watch(t, h.Store, func(point writePoint) syscall.Errno {
				if matches, _ := filepath.Match(file+"*", filepath.Base(point.path)); !matches || !armed.Load() {
					return 0
				}
				switch {
				case point.call == "write" && failed.Load():
					laterWrites.Add(1)
				case point.call == "write":
					// In log.db the sync that matters is a meta page's, since the commit then shows in the file.
					due.Store(file == "journal" || point.offset < 2*uint64(os.Getpagesize()))
				case point.isSync() && due.Load() && !failed.Swap(true):
					return syscall.EIO
				}
				return 0
			})
			var s *harness.Server
			watched(func() { s = h.Start() })
			s.Call("load_model", loadPendulum)
			s.Call("get_history", args{})
			armed.Store(true)
			testkit.Must(s.Try(t.Context(), "step", stepOnce, harness.Key("k")))
			testkit.Must(s.Try(t.Context(), "get_history", args{}, nil))
			testkit.Must(s.Try(t.Context(), "get_history", args{}, nil))
			requireNotLogged(t, s.Client, "step", stepOnce, nil, "must be restarted", "input/output error")
			require.NoError(t, s.Stdin.Close())
			s.Wait()
			require.Zero(t, laterWrites.Load())

			s = h.Start()
			require.Equal(t, 0.002, s.Send("step", stepOnce, harness.Key("k")).Number("time"))
			require.Equal(t, 0.002, s.Call("get_state", readState).Number("time"))
		})
	}
}

func TestAReadOnlyStoreIsReadAndNotServed(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	run := s.Call("load_model", loadPendulum).Run
	last := s.Call("step", stepOnce)
	s.Kill()
	chmod := func(folder, file os.FileMode) {
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(h.Store, "*"))) {
			require.NoError(t, os.Chmod(path, file))
		}
		require.NoError(t, os.Chmod(h.Store, folder))
	}
	chmod(0o500, 0o400)
	defer chmod(0o700, 0o600)
	if os.Geteuid() == 0 {
		runtime.LockOSThread() // for good, since this thread's children must now obey permissions
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0); err != nil {
			testkit.Missing(t, "a user who obeys file permissions", "do not test as root")
		}
	}
	before := readFiles(h.Store)
	for _, command := range [][]any{{"--store", h.Store}, {"prune", h.Store, "--older-than", "0s"}} {
		out := h.Run(command...)
		require.Equal(t, 2, out.Status)
		require.Contains(t, out.Stderr, "permission denied")
		require.Contains(t, out.Stderr, h.Store)
	}
	require.EqualValues(t, 1, h.Replays())
	h.MustRun("export", h.Store, "--run", run, "-o", "run.bundle")
	require.Equal(t, before, readFiles(h.Store))

	chmod(0o700, 0o600)
	require.Equal(t, last.StateHash, h.Start().Call("get_state", readState).StateHash)
}
