package protocol

import (
	"context"
	"math"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestProgressIncreasesWhileNothingFinishes(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const thinker = "def run(sim, params):\n    sim.step(7)\n    while True:\n        sum(range(1000))\n"
	for name, c := range map[string]struct {
		tool      string
		arguments args
		most      float64
	}{
		"a program that computes": {"mujoco_run_program", args{"session_id": "a", "program": thinker}, 7},
		"a long trial": {"mujoco_run_trials", args{
			"session_id": "a", "trials": 1, "calls": []args{{"tool": "mujoco_step", "arguments": args{"nsteps": 100_000}}},
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := harness.NewHome(t).StartHTTP()
			server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
			values := make(chan float64, 1000)
			listener := sdk.NewClient(&sdk.Implementation{Name: "listener"}, &sdk.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) { values <- n.Params.Progress },
			})
			session, err := listener.Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: server.URL()}, nil)
			require.NoError(t, err)
			defer session.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				_, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: c.tool, Arguments: c.arguments, Meta: args{"progressToken": 1}})
			}()
			for last, heartbeats := -1.0, 0; heartbeats < 2; {
				select {
				case value := <-values:
					require.Greater(t, value, last)
					require.LessOrEqual(t, math.Floor(value), c.most)
					if last = value; value != math.Floor(value) {
						heartbeats++
					}
				case <-time.After(harness.Patience):
					require.FailNow(t, "the call is silent")
				}
			}
		})
	}
}
