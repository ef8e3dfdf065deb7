package restart

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestARefusedLoadDoesNotResumeTheSessionThatItWouldReplace(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	begin(server, "a", 5)
	server.Kill()
	server = home.Start()
	server.Fail("load_model", args{"session_id": "a", "sampel": "peg"}, "sample")
	server.Call("load_model", args{"session_id": "a", "sample": "peg"})
	server.Fail("load_model", args{"session_id": "trial-9.0", "sample": "peg"}, "mujoco_run_trials")
}

func TestAForkResumesThoughItsConfigCouldNotStart(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	run := server.Call("load_model", args{"session_id": "a", "xml_string": `<mujoco><worldbody><body><joint name="j"/><geom size=".01"/></body></worldbody>
		<actuator><motor name="m" joint="j"/></actuator></mujoco>`}).Run
	server.Call("fork", args{"run": run, "new_session_id": "f", "config": args{"ctrl_bias": args{"m": 1e8}}})
	last := server.Call("step", args{"session_id": "f", "ctrl": []float64{-1e8}})
	server.Kill()
	require.Equal(t, last.StateHash, home.Start().Call("get_state", on("f")).StateHash)
	home.Replays()
}

func TestARepeatMaySpellItsArgumentsLeniently(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start("--sample", "pendulum")
	first := server.Send("step", steps("main", 5), harness.Key("k"))
	require.Equal(t, first.Receipt, server.Send("step", args{"session_id": "main", "nsteps": "5", "ctrl": nil}, harness.Key("k")).Receipt)
}

func TestASignalEndsAServerThatWaitsForAnEarlierReleasesReader(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Start("--sample", "pendulum").Stop()
	reader, err := os.Open(home.Store + "/log.db")
	require.NoError(t, err)
	defer reader.Close()
	require.NoError(t, syscall.Flock(int(reader.Fd()), syscall.LOCK_SH))
	waiting := home.Spawn()
	require.Eventually(t, func() bool { return fileSize(home.Store+"/server.lock") > 0 }, harness.Patience, time.Millisecond)
	require.NoError(t, waiting.Cmd.Process.Signal(syscall.SIGTERM))
	require.Equal(t, 2, waiting.Wait())
	require.Contains(t, waiting.Stderr(), "still reading")
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
