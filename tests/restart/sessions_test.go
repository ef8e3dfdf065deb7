package restart

import (
	"fmt"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestASessionGoesOnFromItsExactState(t *testing.T) {
	t.Parallel()
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			server := home.Start()
			drop := func(id string) *harness.Reply {
				server.Call("load_model", args{"session_id": id, "sample": "box_drop"})
				server.Call("configure_experiment", args{"session_id": id, "config": args{"seed": 7, "sensor_noise_std": args{"box_position": 0.1}}})
				return server.Call("step_guarded", args{"session_id": id, "body_name": "box", "force_limit": 5, "nsteps": 1000})
			}
			goOn := func(id string) *harness.Reply {
				server.Fail("step", on(id), "mujoco_acknowledge_stop")
				server.Call("acknowledge_stop", args{"session_id": id, "reason": "a test"})
				return server.Call("step", args{"session_id": id, "nsteps": 100, "precision": 17})
			}
			drop("unbroken")
			want := goOn("unbroken")
			server.Call("close_session", on("unbroken"))
			tripped := drop("a")
			end(server.Process)

			server = home.Start()
			require.Empty(t, listed(server, "sessions"))
			require.Equal(t, []string{"a"}, listed(server, "recoverable"))
			server.Fail("get_state", on("unbroken"), "unknown session")
			resumed := server.Call("get_state", on("a"))
			require.Equal(t, tripped.StateHash, resumed.StateHash)
			require.Equal(t, tripped.Run, resumed.Run)
			require.Equal(t, []string{"a"}, listed(server, "sessions"))
			require.Empty(t, listed(server, "recoverable"))
			got := goOn("a")
			require.Equal(t, want.StateHash, got.StateHash)
			require.Equal(t, want.Get("sensors"), got.Get("sensors"))
			home.Replays()
		})
	}
}

func TestAnyToolResumesASession(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_MAX_SESSIONS=32")
	server := home.Start("--sample", "box_drop")
	calls := map[string]args{
		"model_info": {}, "reset": {}, "step": {}, "get_state": {}, "set_state": {"time": 1}, "close_session": {}, "close_viewer": {},
		"get_wrench": {"body_name": "box"}, "step_guarded": {"body_name": "box", "force_limit": 5},
		"configure_experiment": {"config": args{}}, "get_provenance": {}, "get_snapshot": {},
		"restore_snapshot": {"snapshot": server.Call("get_snapshot", on("main")).Text},
		"replay":           {}, "get_history": {}, "get_trace": {"signals": []string{"qpos"}},
		"run_trials": {"seeds": []int{1}, "calls": []args{{"tool": "mujoco_step"}}},
	}
	for tool := range calls {
		server.Call("load_model", args{"session_id": tool, "sample": "box_drop"})
		server.Call("step", steps(tool, 5))
	}
	server.Kill()
	server = home.Start()
	for tool, arguments := range calls {
		arguments["session_id"] = tool
		server.Call(tool, arguments)
	}
	server.Kill()
	require.NotContains(t, listed(home.Start(), "recoverable"), "close_session")
	home.Replays()
}

func TestRecoverableSessionsAreListedAndDoNotCount(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_MAX_SESSIONS=23")
	server := home.Start()
	for n := range 23 {
		begin(server, fmt.Sprint("s", n), 1)
	}
	last := server.Call("step", on("s0"))
	server.Kill()

	home.Env = append(home.Env, "MUJOCO_MCP_MAX_SESSIONS=1")
	server = home.Start()
	newest := listed(server, "recoverable")
	require.Len(t, newest, 20)
	require.Equal(t, []string{"s0", "s22", "s21"}, newest[:3])
	require.Equal(t, 23.0, server.Call("list_sessions", nil).Number("recoverable_count"))

	begin(server, "new", 1)
	server.Fail("get_state", on("s0"), "cannot be resumed", "MUJOCO_MCP_MAX_SESSIONS", "new")
	server.Call("close_session", on("s5"))
	server.Call("close_session", on("new"))
	require.Equal(t, last.StateHash, server.Call("get_state", on("s0")).StateHash)
	require.Equal(t, 21.0, server.Call("list_sessions", nil).Number("recoverable_count"))
}

func TestLoadingReplacesARecoverableSessionButNotALiveOne(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	old := begin(server, "sim1", 10)
	server.Kill()

	server = home.Start()
	server.Fail("load_model", args{"session_id": "sim1", "xml_string": "<broken"})
	require.Equal(t, []string{"sim1"}, listed(server, "recoverable"))
	fresh := server.Call("load_model", args{"session_id": "sim1", "sample": "cartpole"})
	require.Empty(t, listed(server, "recoverable"))
	server.Fail("load_model", args{"session_id": "sim1", "sample": "pendulum"}, "already exists")
	require.Equal(t, old.StateHash, server.Call("fork", args{"seq": old.Seq, "new_session_id": "past"}).StateHash)
	server.Kill()
	require.Equal(t, fresh.StateHash, home.Start().Call("get_state", on("sim1")).StateHash)
}

func TestAGeneratedIDIsNeverUsedTwice(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	used := map[any]bool{}
	for range 3 {
		server := home.Start()
		// The user takes the ids that would come next.
		size := server.Call("list_sessions", nil).Seq
		for n := range uint64(2) {
			id := fmt.Sprint("sim-", size+5+n)
			server.Call("load_model", args{"session_id": id, "sample": "pendulum"})
			server.Call("close_session", on(id))
			used[id] = true
		}
		for range 3 {
			id := server.Call("load_model", args{"sample": "pendulum"}).Get("session_id")
			require.NotContains(t, used, id)
			used[id] = true
			server.Call("close_session", args{"session_id": id})
		}
		server.Kill()
	}
}

func TestMainResumesOnlyWithTheSameModel(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	model := func(size string) string {
		return home.Write("ball.xml", `<mujoco><worldbody><body><freejoint/><geom size="`+size+`"/></body></worldbody></mujoco>`)
	}
	timeAfterAStep := func(flags ...string) float64 {
		server := home.Start(flags...)
		defer server.Kill()
		require.Equal(t, []string{"main"}, listed(server, "sessions"))
		require.Empty(t, listed(server, "recoverable"))
		return server.Call("step", on("main")).Number("time")
	}
	require.Equal(t, 0.002, timeAfterAStep("--sample", "pendulum"))
	require.Equal(t, 0.004, timeAfterAStep("--sample", "pendulum"))
	require.Equal(t, 0.002, timeAfterAStep("--sample", "cartpole"))
	require.Equal(t, 0.002, timeAfterAStep("--model", model("1")))
	require.Equal(t, 0.004, timeAfterAStep("--model", "ball.xml"))
	require.Equal(t, 0.002, timeAfterAStep("--model", model("2")))

	require.NoError(t, os.Remove(home.Path("ball.xml")))
	failed := home.Spawn("--model", "ball.xml")
	require.Equal(t, 2, failed.Wait())
	require.Contains(t, failed.Stderr(), "ball.xml")
	require.Equal(t, 0.004, home.Start().Call("step", on("main")).Number("time"))
}

func TestAnHTTPClientKeepsWorkingAcrossRestarts(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	server := home.StartHTTP()
	address, err := url.Parse(server.URL())
	require.NoError(t, err)
	require.Contains(t, server.Store(), "http-"+address.Port())
	last := begin(server, "a", 10)
	for _, end := range endings {
		end(server.Process)
		server.Process = home.Spawn("--transport", "streamable-http", "--port", address.Port())
		server.URL()
		require.Equal(t, last.StateHash, server.Call("get_state", on("a")).StateHash)
		last = server.Call("step", on("a"))
	}
	home.StartHTTP().Fail("get_state", on("a"), "unknown session")
	home.Start().Fail("get_state", on("a"), "unknown session")
}
