package durability

import (
	"os"
	"path/filepath"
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

func TestAFullDiskFailsTheCallAndPasses(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	limitFiles := func(bytes uint64) {
		require.NoError(t, unix.Prlimit(s.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	before := s.Call("load_model", loadPendulum)
	s.Call("list_sessions", args{})

	limitFiles(1)
	requireNotLogged(t, s.Client, "step", stepOnce, harness.Key("k"), "changed nothing", "writing the journal", "file too large")
	requireNotLogged(t, s.Client, "close_session", readState, nil, "changed nothing")

	limitFiles(600 << 10) // room for the journal, and not for the model
	require.Equal(t, before.StateHash, s.Call("get_state", readState).StateHash)
	bulky := args{"session_id": "bulky", "xml_string": bulkyModel(1 << 20)}
	requireNotLogged(t, s.Client, "load_model", bulky, nil, "changed nothing", "writing log.db", "file too large")

	limitFiles(unix.RLIM_INFINITY)
	s.Call("load_model", bulky)
	require.Equal(t, 0.002, s.Send("step", stepOnce, harness.Key("k")).Number("time"))
	s.Stop()
	require.EqualValues(t, 1, h.Replays())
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
