package interactive

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestTheRulesOfTheWindow(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, display := homeWithDisplay(t)
	server := home.Start("--sample", "box_drop")
	server.Call("load_model", args{"session_id": "other", "sample": "pendulum"})
	server.Fail("set_running", running("main", true), "mujoco_open_viewer")
	server.Call("open_viewer", on("main"))
	window := display.WindowPID()
	server.Call("open_viewer", on("main"))
	require.Equal(t, window, display.WindowPID())
	server.Fail("open_viewer", on("other"), `"main"`, "mujoco_close_viewer")
	server.Call("close_viewer", on("other"))
	server.Fail("configure_experiment", args{"session_id": "main", "config": args{}}, "mujoco_close_viewer")
	server.Fail("set_running", args{"session_id": "main", "running": true, "ctrl": []int{1}})
	require.Equal(t, false, server.Call("step", on("main")).Get("running"))
	snapshot := server.Call("get_snapshot", on("main")).Text

	server.Call("set_running", running("main", true))
	guarded := args{"session_id": "main", "body_name": "box", "force_limit": 1, "nsteps": 1000}
	for tool, arguments := range map[string]args{
		"step": on("main"), "step_guarded": guarded, "get_snapshot": on("main"), "restore_snapshot": {"session_id": "main", "snapshot": snapshot},
	} {
		server.Fail(tool, arguments, "pause it first")
	}
	server.Call("step", on("other"))
	server.Call("set_state", args{"session_id": "main", "time": 100})
	awaitState(t, server, "playback to go on", later(100))
	require.Equal(t, true, server.Call("list_sessions", nil).Get("sessions", 0, "running"))
	reset := server.Call("reset", on("main"))
	require.Equal(t, []any{true, false, 0.0}, []any{reset.Get("viewer_open"), reset.Get("running"), reset.Get("time")})

	tripped := server.Call("step_guarded", guarded)
	require.Equal(t, true, tripped.Get("guard", "tripped"))
	server.Fail("set_running", running("main", true), "mujoco_acknowledge_stop")
	display.Keys("Right", "space")
	testkit.Await(t, "the space bar's refusal", func() bool {
		events := home.Events()
		return events[len(events)-1].Client == "viewer" && events[len(events)-1].IsError
	})
	require.Equal(t, tripped.StateHash, server.Call("get_state", on("main")).StateHash)

	server.Call("acknowledge_stop", args{"session_id": "main", "reason": "a test"})
	server.Call("set_running", running("main", true))
	server.Call("close_session", on("main"))
	require.ErrorIs(t, syscall.Kill(window, 0), syscall.ESRCH)
	server.Call("open_viewer", on("other"))
	home.Replays()
}

func TestAFrozenWindowHoldsNothingUp(t *testing.T) {
	t.Parallel()
	home, display := homeWithDisplay(t)
	server := home.Start("--viewer")
	require.Equal(t, "sample:pendulum", server.Call("model_info", on("main")).Get("source"))
	require.Equal(t, false, server.Call("get_state", on("main")).Get("running"))
	require.NoError(t, syscall.Kill(display.WindowPID(), syscall.SIGSTOP))
	server.Call("set_running", running("main", true))
	awaitState(t, server, "playback", later(0.3))
	require.Equal(t, false, server.Call("close_viewer", on("main")).Get("viewer_open"))
}

func TestWithNoDisplayTheErrorPointsToRender(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start("--sample", "pendulum")
	server.Call("load_model", args{"session_id": "other", "sample": "pendulum"})
	for _, id := range []string{"main", "other"} {
		server.Fail("open_viewer", on(id), "no display", "mujoco_render")
		require.Equal(t, false, server.Call("step", on(id)).Get("viewer_open"))
	}
	server.Stop()
	out := home.Run("--store", home.Store, "--viewer")
	require.Equal(t, 2, out.Status)
	require.Contains(t, out.Stderr, "no display")
}
