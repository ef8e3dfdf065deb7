package physics

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// The insertion study: misaligned sockets, a peg lowered in stages, and a stop at 20 N.
func insertionStudy(t *testing.T, trials int) (configs, segments []object) {
	const seed = 3
	t.Log("seed", seed)
	for _, socket := range pegstudy.DrawSockets(rand.New(rand.NewPCG(seed, 0)), trials) {
		configs = append(configs, socket.Config())
	}
	return configs, pegstudy.PegDescent()
}

func guarded(schedule object) object {
	call := object{"body_name": "peg", "force_limit": 20}
	for name, value := range schedule {
		call[name] = value
	}
	return call
}

func calls(tool string, arguments object) []object {
	return []object{{"tool": "mujoco_" + tool, "arguments": arguments}}
}

// requireAsOneAtATime repeats a trial with one call for each segment.
func requireAsOneAtATime(t *testing.T, s session, config object, segments []object, row object, tolerance float64) {
	s.do("configure_experiment", object{"config": config})
	status, steps, peak := "ok", 0.0, 0.0
	for i := 0; i < len(segments) && status == "ok"; i++ {
		var reply struct {
			Steps float64 `json:"steps_taken"`
			Guard struct {
				Tripped bool
				Peak    float64 `json:"peak_force_N"`
			}
		}
		s.do("step_guarded", guarded(segments[i])).Into(&reply)
		if steps, peak = steps+reply.Steps, max(peak, reply.Guard.Peak); reply.Guard.Tripped {
			status = "tripped"
		}
	}
	require.Equal(t, []any{status, steps}, []any{row["status"], row["steps"]}, config)
	require.InDelta(t, peak, row["peak_force_N"], tolerance, config)
}

func TestAStudysTrialsEqualTheirCallsMadeOneAtATime(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	path, err := filepath.Abs("../../samples/peg.xml")
	require.NoError(t, err)
	home := harness.NewHome(t)
	server := home.Start("--sync", "interval")
	s := open(server, "s", object{"file_path": path})
	configs, segments := insertionStudy(t, harness.Scale(20, 100))
	var allConfigs, allRows []object
	for _, bias := range []float64{0.0015, -0.0015, 0} { // the bias of the next attempt
		reply := s.do("run_trials", object{"configs": configs, "calls": calls("step_guarded", guarded(object{"segments": segments}))})
		rows, retries := reply.Rows(), []object{}
		require.Len(t, rows, len(configs))
		allConfigs, allRows = append(allConfigs, configs...), append(allRows, rows...)
		for i, row := range rows {
			if row["status"] == "tripped" {
				retries = append(retries, object{"mocap": configs[i]["mocap"], "friction": configs[i]["friction"], "ctrl_bias": object{"ax": bias}})
			}
		}
		if bias > 0 {
			require.NotEmpty(t, retries)
			require.Less(t, len(retries), len(configs))
		}
		if configs = retries; len(retries) == 0 {
			break
		}
	}
	for i, config := range allConfigs {
		requireAsOneAtATime(t, s, config, segments, allRows[i], 0)
	}
	home.Replays()
	t.Run("on the reference", func(t *testing.T) {
		theirs := open(startReference(t), "s", object{"file_path": path})
		for i, config := range allConfigs {
			requireAsOneAtATime(t, theirs, config, segments, allRows[i], 1e-9) // NumPy sums in another order
		}
	})
}

func TestRowsDoNotDependOnTheCoresAndTheParentIsUntouched(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	configs, segments := insertionStudy(t, 40)
	var texts []string
	for _, cores := range []string{"1", "7"} {
		home := harness.NewHome(t)
		home.Env = append(home.Env, "GOMAXPROCS="+cores, "MUJOCO_MCP_MAX_SESSIONS=1")
		server := home.Start()
		s := open(server, "s", sample("peg"))
		s.do("configure_experiment", object{"config": object{"ctrl_bias": object{"ay": 0.01}}})
		before := s.do("step", object{"nsteps": 30})
		reply := s.do("run_trials", object{"configs": configs, "calls": calls("step_guarded", guarded(object{"segments": segments})), "include": "qpos", "precision": 17})
		require.InDelta(t, 0, reply.Rows()[0]["qpos"].([]any)[1], 0.003, "a trial does not inherit the parent's config")
		after := s.do("get_state", nil)
		require.Equal(t, []any{before.StateHash, before.Run}, []any{after.StateHash, after.Run})
		listing := server.Call("list_sessions", nil)
		require.Len(t, listing.Get("sessions"), 1)
		require.Empty(t, listing.Get("recoverable"))
		texts = append(texts, reply.Text)
	}
	require.Equal(t, texts[0], texts[1])
}

func TestATrialIsAnOrdinaryRunAndItsErrorStopsNoOther(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s := open(server, "s", object{"xml_string": `<mujoco><worldbody><body><joint name="x" type="slide"/><geom size=".1" mass="1"/></body></worldbody>
		<actuator><motor name="m" joint="x"/></actuator><keyframe><key name="high" qpos="5"/></keyframe></mujoco>`})
	reply := s.do("run_trials", object{
		"configs": []object{{"metadata": object{"n": 0}}, {"ctrl_bias": object{"m": 9e9}}, {"joint_offsets": object{"x": 1e11}}, {"ctrl_bias": object{"m": 9.81}}},
		"calls": []object{
			{"tool": "mujoco_reset", "arguments": object{"keyframe": "high"}}, {"tool": "mujoco_step", "arguments": object{"nsteps": 10}},
			{"tool": "mujoco_step", "arguments": object{"nsteps": 2000}}, {"tool": "mujoco_set_state", "arguments": object{"qvel": []int{1}}},
		},
		"include": []string{"qpos", "qvel"},
	})
	rows := reply.Rows()
	var summary []string
	for _, row := range rows {
		summary = append(summary, fmt.Sprint(row["status"], " ", row["steps"]))
	}
	require.Equal(t, []string{"ok 2010", "error 10", "error 0", "ok 2010"}, summary)
	require.Contains(t, reply.Get("errors", 0, "error"), "diverged")
	require.Equal(t, []any{[]any{5.0}, []any{1.0}}, []any{rows[3]["qpos"], rows[3]["qvel"]})

	for _, row := range []object{rows[0], rows[1]} {
		require.Equal(t, "identical", server.Call("replay", object{"run": row["run"]}).Get("verdict"))
	}
	require.Equal(t, rows[0]["qpos"], server.Call("fork", object{"run": rows[0]["run"], "step": 2010}).Get("qpos"))
	require.NotEmpty(t, server.Call("get_trace", object{"run": rows[0]["run"], "signals": []string{"qpos"}}).Rows())
	require.Equal(t, rows[0]["run"], server.Call("get_history", object{"view": "runs", "tool": "reset", "metadata": object{"n": 0}}).Rows()[0]["run"])
	require.Equal(t, rows[1]["run"], server.Call("get_history", object{"view": "runs", "status": "error"}).Rows()[0]["run"])
	home.Replays()
}

func seeds(count int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = i
	}
	return list
}

func TestALargeBatchReportsProgressAndCanBePaged(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	count := harness.Scale(1200, 10_000)
	server := harness.NewHome(t).Start()
	s := open(server, "s", sample("pendulum"))
	reply := server.Send("run_trials", s.with(object{
		"config": object{"joint_noise_std": object{"hinge": 1}}, "seeds": seeds(count), "calls": calls("step", nil),
	}), object{"progressToken": "p"})
	require.LessOrEqual(t, len(reply.Text), 16_000)
	require.Equal(t, object{"ok": float64(count), "tripped": 0.0, "error": 0.0}, reply.Get("counts"))
	require.Eventually(t, func() bool { return server.Progress.Load() >= 2 }, harness.Patience, time.Millisecond)
	rows := reply.Rows()
	require.EqualValues(t, count-len(rows), reply.Number("omitted"))
	last := rows[len(rows)-1]["run"].(float64)
	rest := server.Call("get_history", object{"view": "runs", "batch": reply.Get("batch"), "after": last, "limit": 10_000}).Rows()
	require.Len(t, rest, count-len(rows))
	for i, row := range rest {
		require.Equal(t, fmt.Sprintf("trial-%v.%d", reply.Get("batch"), len(rows)+i), row["session_id"])
	}
}

func TestFinishedTrialsSurviveACancellationAndAKill(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"cancel", "kill"} {
		home := harness.NewHome(t)
		server := home.Start()
		s := open(server, "s", sample("box_drop"))
		before := s.do("step", nil)
		batch := s.with(object{"seeds": seeds(10_000), "calls": calls("step", object{"nsteps": 3000})})
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := server.Try(ctx, "run_trials", batch, object{"progressToken": "p", "mujoco-mcp/idempotency-key": "k"})
			ended <- err
		}()
		require.Eventually(t, func() bool { return server.Progress.Load() > 0 }, harness.Patience, time.Millisecond)
		if ending == "kill" {
			server.Kill()
		}
		cancel()
		require.Error(t, <-ended)
		if ending == "kill" {
			server = home.Start()
		}
		require.Equal(t, before.StateHash, session{server, "s"}.do("get_state", nil).StateHash)

		repeat := server.Send("run_trials", batch, harness.Key("k"))
		require.True(t, repeat.IsError)
		require.Contains(t, repeat.Text, fmt.Sprintf(`"batch":%d`, before.Seq+1))
		finished := server.Call("get_history", object{"view": "runs", "batch": before.Seq + 1, "limit": 10_000}).Rows()
		require.NotEmpty(t, finished)
		require.Less(t, len(finished), 10_000)
		for _, row := range finished {
			require.Equal(t, []any{"ok", 3000.0}, []any{row["status"], row["steps"]})
		}
		require.Empty(t, server.Call("list_sessions", nil).Get("recoverable"))
		require.EqualValues(t, 1+3000*len(finished), home.Replays())
	}
}
