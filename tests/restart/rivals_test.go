package restart

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// These tests have clients of one folder that use the same keys and the same session id.

// runScript makes the calls of a program that numbers its keys.
func runScript(server *harness.Server) []*harness.Reply {
	return []*harness.Reply{
		server.Send("load_model", args{"session_id": "sim1", "sample": "pendulum"}, harness.Key("1")),
		server.Send("step", steps("sim1", 5), harness.Key("2")),
		server.Send("load_model", args{"sample": "cartpole"}, harness.Key("3")),
		server.Send("run_trials", args{"session_id": "sim1", "trials": 1, "calls": []args{{"tool": "mujoco_step"}}}, harness.Key("4")),
	}
}

func requireAnothers(t *testing.T, replies ...*harness.Reply) {
	t.Helper()
	for _, reply := range replies {
		require.True(t, reply.IsError, reply.Text)
		require.Regexp(t, "idempotency key .* another client", reply.Text)
	}
}

func TestAKeyGivesItsReplyOnlyToItsClientOrItsRestart(t *testing.T) {
	t.Parallel()
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewProject(t)
			first, early := home.Start(), home.Start()
			want := runScript(first)
			requireOwn := func(server *harness.Server) {
				t.Helper()
				for i, reply := range runScript(server) {
					require.False(t, reply.IsError, reply.Text)
					requireRepeat(t, want[i], reply)
				}
			}
			late := home.Start()
			requireAnothers(t, runScript(early)...)
			requireAnothers(t, runScript(late)...)
			requireOwn(first)
			end(first.Process)
			requireAnothers(t, runScript(early)...)

			restarted := home.Start()
			requireOwn(restarted)
			requireAnothers(t, runScript(home.Start())...)
			end(restarted.Process)

			// A restart that has resumed the session has its keys, before it repeats any.
			home.Start().Call("get_state", on("sim1"))
			requireAnothers(t, runScript(home.Start())[:2]...)
		})
	}
}

func TestARestartThatOverlapsItsEarlierServerGetsItsReply(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"end it", "fork"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			home := harness.NewProject(t)
			old, key := home.Start("--sample", "pendulum"), harness.Key("step-1")
			stepped := old.Send("step", steps("main", 5), key)
			restarted := home.Start()
			require.Contains(t, restarted.Send("step", steps("main", 5), key).Text, "end it and repeat the call")
			if way == "fork" {
				restarted.Call("fork", args{"run": stepped.Run, "new_session_id": "main"})
			} else {
				old.Stop()
			}
			requireRepeat(t, stepped, restarted.Send("step", steps("main", 5), key))
		})
	}
}

func TestAKeyNeverGivesTheAnswerOfAnotherClientsSession(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	first, second, key := home.Start(), home.Start(), harness.Key("step-1")
	first.Call("load_model", args{"session_id": "sim1", "sample": "pendulum"})
	second.Call("load_model", args{"session_id": "sim1", "sample": "cartpole"})
	first.Send("step", steps("sim1", 5), key)
	first.Call("close_session", on("sim1"))
	first.Stop()
	second.Stop()

	second = home.Start()
	require.Zero(t, second.Call("get_state", on("sim1")).Number("time"))
	requireAnothers(t, second.Send("step", steps("sim1", 5), key))
}

func TestNothingThatAClientDoesWithItsOwnSessionEndsAnothers(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	pendulum := args{"session_id": "sim1", "sample": "pendulum"}
	for name, each := range map[string]struct {
		hasOwn bool
		act    func(home *harness.Home, other *harness.Server, own uint64) *harness.Server
	}{
		"replace": {true, func(_ *harness.Home, other *harness.Server, _ uint64) *harness.Server {
			other.Call("load_model", args{"session_id": "sim1", "sample": "pendulum", "replace": true})
			return other
		}},
		"close and load": {true, func(_ *harness.Home, other *harness.Server, _ uint64) *harness.Server {
			other.Call("close_session", on("sim1"))
			other.Fail("close_session", on("sim1"), "another client")
			other.Fail("reset", on("sim1"), "another client")
			other.Call("load_model", pendulum)
			return other
		}},
		"first load": {false, func(_ *harness.Home, other *harness.Server, _ uint64) *harness.Server {
			other.Call("load_model", pendulum)
			return other
		}},
		"restart and fork": {true, func(home *harness.Home, other *harness.Server, own uint64) *harness.Server {
			other.Kill()
			other = home.Start()
			other.Call("fork", args{"run": own, "new_session_id": "sim1"})
			return other
		}},
		"restart and load, again and again": {true, func(home *harness.Home, other *harness.Server, _ uint64) *harness.Server {
			for range 3 {
				other.Kill()
				other = home.Start()
				begin(other, "sim1", 1)
			}
			return other
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewProject(t)
			killed, other := home.Start(), home.Start()
			var own uint64
			if each.hasOwn {
				own = begin(other, "sim1", 1).Run
			}
			killed.Call("load_model", args{"session_id": "sim1", "sample": "peg"})
			latched := killed.Call("step_guarded", press("sim1"))
			killed.Kill()
			each.act(home, other, own).Stop()

			back := home.Start()
			require.Len(t, listed(back, "recoverable"), 2)
			back.Fail("step", on("sim1"), "another client", fmt.Sprintf("run %d (sample:peg", latched.Run))
			back.Call("fork", args{"run": latched.Run, "new_session_id": "sim1"})
			back.Fail("step", on("sim1"), "mujoco_acknowledge_stop")
		})
	}
}
