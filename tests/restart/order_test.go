package restart

import (
	"bufio"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// pipeline writes calls to a new server without waiting for replies, and returns those by id.
func pipeline(t *testing.T, home *harness.Home, calls ...string) map[int]string {
	server := home.Spawn()
	text := initialize
	for _, call := range calls {
		text += call
	}
	testkit.Must(server.Stdin.WriteString(text))
	require.NoError(t, server.Stdin.Close())
	replies := map[int]string{}
	lines := bufio.NewScanner(server.Stdout)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		var response struct {
			ID     int
			Result struct{ Content []struct{ Text string } }
		}
		require.NoError(t, json.Unmarshal(lines.Bytes(), &response))
		if len(response.Result.Content) > 0 {
			replies[response.ID] = response.Result.Content[0].Text
		}
	}
	require.Zero(t, server.Wait())
	return replies
}

func TestACallThatNamesARunWaitsForItsSession(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, c := range []struct{ tool, arguments, want string }{
		{"fork", `{"run":%[1]d}`, `"time":40.0,`},
		{"fork", `{"run":%[1]d,"new_session_id":"a"}`, `already exists`},
		{"get_trace", `{"run":%[1]d}`, `"to_step":20000`},
		{"render", `{"run":%[1]d,"width":16,"height":16}`, `"step":20000`},
		{"replay", `{"run":%[1]d}`, `"steps":20000`},
		{"get_history", `{"run":%[1]d,"view":"runs"}`, `,20000,`},
		{"diff", `{"run_a":%[2]d,"run_b":%[1]d}`, `20000`},
		{"diff", `{"run_a":%[1]d,"run_b":%[1]d}`, `20000`},
	} {
		t.Run(c.tool, func(t *testing.T) {
			t.Parallel()
			if c.tool == "render" {
				viewertest.NeedRendering(t)
			}
			home := harness.NewHome(t)
			server := home.Start()
			a := server.Call("load_model", args{"session_id": "a", "sample": "pendulum"}).Run
			b := server.Call("load_model", args{"session_id": "b", "sample": "pendulum"}).Run
			server.Stop()
			replies := pipeline(t, home, rawCall(1, "step", `{"session_id":"a","nsteps":20000}`), rawCall(2, c.tool, fmt.Sprintf(c.arguments, a, b)))
			require.Contains(t, replies[2], c.want)
		})
	}
}

func TestCallsThatNameEachOthersRunsDoNotDeadlock(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).StartHTTP()
	a, b := begin(server, "a", 1).Run, begin(server, "b", 1).Run
	var replies []func() *harness.Reply
	for range 10 {
		replies = append(replies,
			later(t, server, "step", steps("a", 100)), later(t, server, "diff", args{"run_a": a, "run_b": b}),
			later(t, server, "step", steps("b", 100)), later(t, server, "diff", args{"run_a": b, "run_b": a}),
			later(t, server, "get_history", args{"session_id": "a", "run": b}))
	}
	for _, reply := range replies {
		require.False(t, reply().IsError, reply().Text)
	}
}

func TestALoadMayReplaceALiveSession(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_MAX_SESSIONS=1")
	server := home.Start()
	before := begin(server, "a", 5)
	server.Fail("load_model", args{"session_id": "a", "sample": "peg"}, "replace")
	server.Fail("load_model", args{"session_id": "a", "xml_string": "<mujoco><nothing/></mujoco>", "replace": true}, "nothing")
	kept := server.Call("get_state", on("a"))
	require.Equal(t, before.StateHash, kept.StateHash)
	require.Equal(t, before.Run, kept.Run)

	server.Call("load_model", args{"session_id": "a", "sample": "peg", "replace": true})
	after := server.Call("step", on("a"))
	require.Len(t, after.Vector("ctrl"), 3)
	server.Kill()
	server = home.Start()
	require.Equal(t, []string{"a"}, listed(server, "recoverable"))
	require.Equal(t, after.StateHash, server.Call("get_state", on("a")).StateHash)
	require.EqualValues(t, 6, home.Replays())
}
