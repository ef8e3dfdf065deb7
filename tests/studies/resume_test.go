package studies

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const slowTrials = 100

var slowRaces = races(slowTrials, object{"calls": programCall(race, object{"steps": 3000, "goal": 0.01}), "include": "qpos"})

// requireAsUninterrupted also requires that no trial ran twice.
func requireAsUninterrupted(t *testing.T, server *harness.Server, resumed *harness.Reply) {
	t.Helper()
	whole := server.Call("run_trials", slowRaces)
	require.Len(t, whole.Rows(), slowTrials)
	require.Equal(t, without(whole.Rows(), "run"), without(resumed.Rows(), "run"))
	require.Equal(t, whole.Get("metrics"), resumed.Get("metrics"))
	require.Zero(t, resumed.Number("remaining"))
	require.Len(t, server.Call("get_history", object{"view": "runs", "batch": batchOf(resumed), "limit": 10_000}).Rows(), slowTrials)
}

func TestMaxSecondsLeavesTheRestForAResume(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, server := start(t)
	first := server.Call("run_trials", with(slowRaces, object{"max_seconds": 0}))
	require.Equal(t, []float64{1, slowTrials - 1}, []float64{first.Number("trials"), first.Number("remaining")})
	server.Fail("get_history", object{"view": "trials"}, "1 of 100 trials of batch 3", "99 not run")
	server.Call("close_session", object{"session_id": "s"})
	second := server.Call("run_trials", advised(t, first.Get("note"), "mujoco_run_trials"))
	require.Equal(t, []any{first.Get("batch"), 2.0}, []any{second.Get("batch"), second.Get("trials")})
	last := server.Call("run_trials", object{"resume": batchOf(first)})
	server.Call("load_model", object{"session_id": "s", "xml_string": slider})
	requireAsUninterrupted(t, server, last)
	require.Equal(t, "identical", server.Call("replay", object{"run": last.Rows()[slowTrials-1]["run"]}).Get("verdict"))
	require.Contains(t, home.MustRun("verify", home.Store, "--whole"), "100 of 100 trials")
}

func TestABatchResumesAfterACancellationOrAKill(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, ending := range []string{"cancel", "kill"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			home, server := start(t)
			ctx, cancel := context.WithCancel(t.Context())
			var call sync.WaitGroup
			call.Go(func() {
				_, _ = server.Try(ctx, "run_trials", slowRaces, with(harness.Key("k"), object{"progressToken": 1}))
			})
			testkit.Await(t, "a finished trial", func() bool { return server.Progress.Load() > 0 })
			if ending == "kill" {
				server.Kill()
			}
			cancel()
			call.Wait()
			if ending == "kill" {
				require.Regexp(t, `^\d+ of 100 trials.*\d+ not run`, home.MustRun("verify", home.Store))
				server = home.Start("--sync", "interval")
			}
			repeat := server.Send("run_trials", slowRaces, harness.Key("k"))
			require.True(t, repeat.IsError)
			requireAsUninterrupted(t, server, server.Call("run_trials", advised(t, repeat.Text, "mujoco_run_trials")))
		})
	}
}

func TestClientsThatResumeAtOnceRunEachTrialOnce(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewProject(t)
	clients := []*harness.Server{home.Start("--sync", "interval"), home.Start("--sync", "interval")}
	clients[0].Call("load_model", object{"session_id": "s", "xml_string": slider})
	batch := batchOf(clients[0].Call("run_trials", with(slowRaces, object{"max_seconds": 0})))
	replies, errs := make([]*harness.Reply, 2), make([]error, 2)
	var calls sync.WaitGroup
	for i, client := range clients {
		calls.Go(func() { replies[i], errs[i] = client.Try(t.Context(), "run_trials", object{"resume": batch}, nil) })
	}
	calls.Wait()
	require.Equal(t, []error{nil, nil}, errs)
	require.Equal(t, replies[0].Text, replies[1].Text)
	requireAsUninterrupted(t, clients[0], replies[1])
}
