package protocol

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

// Each tool is called with no arguments, which most refuse, and with a session, which many accept.
func TestEveryResultHasItsReceipt(t *testing.T) {
	onEachTransport(t, func(t *testing.T, home *harness.Home, start func(...string) *harness.Server) {
		server := start("--sample", "peg")
		tools, err := server.Session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		replies := []*harness.Reply{server.UnknownTool("stepp", nil, "mujoco_step")}
		for _, tool := range tools.Tools {
			replies = append(replies, server.Send(tool.Name, nil, nil))
			if tool.Name != "mujoco_close_session" && tool.Name != "mujoco_render" {
				replies = append(replies, server.Send(tool.Name, args{"session_id": "main"}, nil))
			}
		}
		replies = append(replies, server.Call("close_session", args{"session_id": "main"}))
		events := home.Events()
		require.Len(t, events, 2+len(replies))
		for _, reply := range replies {
			e := events[reply.Seq-1]
			require.Equal(t, harness.Receipt{Seq: e.Seq, Hash: e.Hash, Run: e.Run, StateHash: e.StateHash}, reply.Receipt)
			require.Equal(t, e.IsError, reply.IsError)
			require.Equal(t, e.SessionID != "", reply.StateHash != "", e.Tool)
			require.NotContains(t, reply.Text, reply.Hash)
			if e.Reply != "" {
				require.Equal(t, e.Reply, reply.Text)
			}
		}
	})
}

func TestLongCallsReportProgressWhenAsked(t *testing.T) {
	onEachTransport(t, func(t *testing.T, _ *harness.Home, start func(...string) *harness.Server) {
		server := start("--sample", "pendulum")
		trials := args{"session_id": "main", "seeds": []int{1, 2, 3}, "calls": []args{{"tool": "mujoco_step"}}}
		server.Call("run_trials", trials)
		server.Call("step", args{"session_id": "main", "nsteps": 100})
		require.Zero(t, server.Progress.Load())
		for _, call := range []struct {
			tool      string
			arguments args
		}{{"run_trials", trials}, {"replay", args{"session_id": "main"}}} {
			before := server.Progress.Load()
			require.False(t, server.Send(call.tool, call.arguments, args{"progressToken": call.tool}).IsError)
			require.Eventually(t, func() bool { return server.Progress.Load() > before }, harness.Patience, time.Millisecond, call.tool)
		}
	})
}
