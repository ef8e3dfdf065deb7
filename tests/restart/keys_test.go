package restart

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func requireRepeat(t *testing.T, first, again *harness.Reply) {
	t.Helper()
	require.Equal(t, first.Text, again.Text)
	require.Equal(t, first.IsError, again.IsError)
	require.Equal(t, first.Receipt, again.Receipt)
}

func TestARepeatGetsTheRecordedReplyAndRunsNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	begin(server, "a", 10)
	begin(server, "closed", 10)
	calls := []struct {
		key, tool string
		arguments args
	}{
		{"step", "step", steps("a", 5)},
		{"failure", "step", args{"session_id": "a", "ctrl": []int{1, 2}}},
		{"generated id", "load_model", args{"sample": "cartpole"}},
		{"long arguments", "load_model", args{"xml_string": "<mujoco/><!--" + strings.Repeat("x", 40_000) + "-->"}},
		{"long reply", "step_guarded", args{"session_id": "a", "body_name": "pole", "force_limit": 1, "nsteps": 500, "record_every": 1}},
		{"two events", "run_trials", args{"session_id": "a", "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_step"}}}},
		{"close", "close_session", on("closed")},
	}
	var firsts []*harness.Reply
	for _, call := range calls {
		first := server.Send(call.tool, call.arguments, harness.Key(call.key))
		require.Equal(t, call.key == "failure", first.IsError, first.Text)
		requireRepeat(t, first, server.Send(call.tool, call.arguments, harness.Key(call.key)))
		firsts = append(firsts, first)
	}
	state, taken := server.Call("get_state", on("a")).StateHash, home.Replays()
	for _, end := range endings {
		end(server.Process)
		server = home.Start()
		for i, call := range calls {
			requireRepeat(t, firsts[i], server.Send(call.tool, call.arguments, harness.Key(call.key)))
		}
	}
	events := home.Events()
	for i, pointer := range events[len(events)-len(calls):] {
		require.Equal(t, firsts[i].Seq, pointer.Repeats)
		require.Empty(t, pointer.Reply)
	}
	require.Equal(t, state, server.Call("get_state", on("a")).StateHash)
	require.Equal(t, taken, home.Replays())
}

func TestAKeyStandsForOneCall(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start("--sample", "pendulum")
	key := harness.Key("k")
	first := server.Send("step", json.RawMessage(`{"session_id":"main","nsteps":5}`), key)
	requireRepeat(t, first, server.Send("step", json.RawMessage(`{"nsteps":5.0,"session_id":"m\u0061in"}`), key))
	for tool, arguments := range map[string]args{"step": steps("main", 6), "reset": on("main")} {
		refused := server.Send(tool, arguments, key)
		require.True(t, refused.IsError)
		require.Contains(t, refused.Text, "other arguments")
	}
	for _, bad := range []any{7, "", strings.Repeat("k", 257)} {
		require.Contains(t, server.Send("step", on("main"), args{"mujoco-mcp/idempotency-key": bad}).Text, "must be a string")
	}
	requireRepeat(t, first, server.Send("step", steps("main", 5), key))

	// Reads neither heed a key nor use one up.
	require.Equal(t, 0.01, server.Send("get_state", on("main"), key).Number("time"))
	server.Send("get_state", on("main"), harness.Key("read"))
	server.Send("step", on("main"), harness.Key("read"))
	require.Equal(t, 0.012, server.Send("get_state", on("main"), harness.Key("read")).Number("time"))
}

func TestARepeatOfACallInFlightWaitsForIt(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP("--sample", "cartpole")
	for tool, arguments := range map[string]args{"step": steps("main", 20_000), "load_model": {"xml_string": `<mujoco model="in flight"/>`}} {
		replies := make([]*harness.Reply, 6)
		var calls errgroup.Group
		for i := range replies {
			calls.Go(func() (err error) {
				replies[i], err = server.Try(t.Context(), tool, arguments, harness.Key(tool))
				return err
			})
		}
		require.NoError(t, calls.Wait())
		require.False(t, replies[0].IsError, replies[0].Text)
		for _, reply := range replies {
			requireRepeat(t, replies[0], reply)
		}
	}
	require.Len(t, listed(server, "sessions"), 2)
	require.EqualValues(t, 20_000, home.Replays())
}

func TestABatchThatWasKilledIsNotRunAgain(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "GOMAXPROCS=1")
	server := home.Start("--sample", "box_drop")
	batch := args{"session_id": "main", "seeds": []int{1}, "calls": slices.Repeat([]args{{"tool": "mujoco_step", "arguments": args{"nsteps": 100_000}}}, 500)}
	go func(server *harness.Server) {
		_, _ = server.Try(context.Background(), "run_trials", batch, harness.Key("k")) // it is never answered
	}(server)
	require.Eventually(t, func() bool { return strings.Contains(home.Run("log", home.Store).Stdout, "run_trials") }, harness.Patience, pollInterval)
	server.Kill()
	again := home.Start().Send("run_trials", batch, harness.Key("k"))
	require.True(t, again.IsError)
	require.Contains(t, again.Text, `{"resume":`)
}
