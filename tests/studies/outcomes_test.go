package studies

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestRowsAndSummaryFollowFromTheDrawnConditions(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	reply := server.Call("run_trials", races(21, object{"include": []string{"joint:x"}}))
	require.Equal(t, []any{"run", "status", "steps", "peak_force_N", "joint:x", "outcome", "speed", massPlace}, reply.Get("columns"))
	again := trialsOf(server, batchOf(reply), object{"include": []string{"joint:x"}})
	var speeds []float64
	successes := 0.0
	for i, row := range again {
		mass := row[massPlace].(float64)
		require.EqualValues(t, i, row["trial"])
		require.InDelta(t, 1/mass, row["speed"], 1e-9)
		require.Equal(t, mass < 1, row["outcome"] == "success")
		if speeds = append(speeds, row["speed"].(float64)); mass < 1 {
			successes++
		}
	}
	require.Equal(t, reply.Rows(), without(again, "trial"))
	require.Equal(t, object{"success": successes, "timeout": 21 - successes}, reply.Get("outcomes"))
	require.InDelta(t, successes/21, reply.Number("success", "rate"), 1e-12)
	slices.Sort(speeds)
	require.Equal(t, object{"min": speeds[0], "median": speeds[10], "p95": speeds[19], "max": speeds[20]}, reply.Get("metrics", "speed"))

	bySeed := server.Call("run_trials", races(0, object{"trials": nil, "seeds": []int{20, 3}}))
	require.Equal(t, reply.Rows()[3]["speed"], bySeed.Rows()[1]["speed"])
	require.Len(t, trialsOf(server, batchOf(reply), object{"outcome": "success"}), int(successes))
	require.Contains(t, home.MustRun("log", home.Store, "--batch", batchOf(reply)), "ok: timeout")
	home.Replays()
}

func TestATrialThatBacksOutOfATripCanSucceed(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	_, rows := runStudy(home, inCheckout("docs/examples/peg-study.json"), "--store", home.Store)
	recovered := slices.DeleteFunc(rows, func(row object) bool { return row["status"] != "tripped" || row["outcome"] != "success" })
	require.NotEmpty(t, recovered)
	require.Greater(t, recovered[0]["attempts"], 1.0)
}

func TestAMetricNeverTakesAnotherColumnsName(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	source := "def run(sim, params):\n    for i, name in enumerate(['status', 'time', 'metric:status', 'x']):\n        sim.metric(name, i)\n"
	reply := server.Call("run_trials", races(2, object{"calls": programCall(source, nil), "include": "time"}))
	require.Equal(t, []any{"time", "outcome", "metric:status", "metric:time", "metric:metric:status", "x", massPlace}, reply.Get("columns").([]any)[4:])
	require.Equal(t, []any{"ok", 0.0, 1.0}, []any{reply.Rows()[0]["status"], reply.Rows()[0]["metric:status"], reply.Rows()[0]["metric:time"]})
	require.Contains(t, reply.Text, `"success":null`, "the program returns nothing")
}

func TestAnErrorFailsOnlyItsTrial(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	source := "def run(sim, params):\n    sim.step(7)\n    return 1 / params['n'] > 0\n"
	configs := []object{{"params": object{"n": 1}}, {"params": object{"n": 0}}, {"params": object{"n": 2}}}
	reply := server.Call("run_trials", object{"session_id": "s", "configs": configs, "calls": programCall(source, nil)})
	require.Equal(t, object{"ok": 2.0, "tripped": 0.0, "error": 1.0}, reply.Get("counts"))
	require.InDelta(t, 2.0/3, reply.Number("success", "rate"), 1e-12)
	require.Contains(t, reply.Get("errors", 0, "error"), "ZeroDivisionError")
	trace := server.Call("get_trace", object{"seq": reply.Get("errors", 0, "seq"), "signals": []string{"time"}}).Rows()
	require.EqualValues(t, 7, trace[len(trace)-1]["step"])

	risky := object{"set": object{"body:puck.mass": object{"normal": []float64{0.5, 1}}}}
	reply = server.Call("run_trials", races(30, object{"config": risky, "include": "qpos"}))
	failed := trialsOf(server, batchOf(reply), object{"status": "error"})
	require.NotEmpty(t, failed)
	require.Len(t, reply.Rows(), 30)
	require.Less(t, len(failed), 20)
	require.Nil(t, failed[0]["run"])
	require.Contains(t, reply.Get("errors", 0, "error"), "mass")
	require.Equal(t, true, server.Call("get_history", object{"seq": reply.Get("errors", 0, "seq")}).Get("is_error"))
	require.Equal(t, reply.Text, server.Call("run_trials", object{"resume": batchOf(reply)}).Text)
	home.MustRun("export", home.Store, "--batch", batchOf(reply), "-o", "all.bundle")
	require.Contains(t, home.MustRun("verify", "all.bundle", "--whole"), "30 of 30 trials")
	home.Replays()
}

func TestWhatIsWrongForEveryTrialIsRefusedBeforeAny(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	server.Fail("run_trials", races(3, object{"calls": programCall("def run(sim, params):\n    x = = 1\n", nil)}), "calls[0]", "line 2")
	misnamed := object{"set": object{"body:puk.mass": object{"uniform": []int{1, 2}}}}
	server.Fail("run_trials", races(3, object{"config": misnamed}), "puk")
	server.Fail("run_trials", races(3, object{"seeds": []int{1}}), "give either")
	server.Fail("run_trials", races(3, object{"session_id": nil}), "session_id")
	server.Fail("run_trials", races(3, object{"resume": 2}), "leave them out")
	server.Fail("run_trials", object{"resume": 2}, "not a batch")
	require.Len(t, server.Call("get_history", object{"view": "runs"}).Rows(), 1)
}

func TestIneffectiveSettingsAndBlindGuardsAreWarnedOf(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	ghost := strings.Replace(slider, `</worldbody>`, `<body name="hand" mocap="true" pos="1 0 0"><geom size=".1"/></body></worldbody>`, 1)
	server.Call("load_model", object{"session_id": "ghost", "xml_string": ghost})
	reply := server.Call("run_trials", races(30, object{
		"session_id": "ghost", "config": object{"set": object{"joint:x.damping": object{"scale": 2}}, "params": object{"limit": 1}},
		"calls": programCall("def run(sim, params):\n    sim.step_guarded('hand', params['limit'])\n", object{"limit": 5}),
	}))
	warnings := reply.Get("warnings").([]any)
	require.Len(t, warnings, 3)
	require.Contains(t, warnings[0], "it scales 0")
	require.Contains(t, warnings[1], "params.limit has no effect")
	require.Contains(t, warnings[2], "the guard cannot see")
}

func TestACutReplyGivesTheCallThatFetchesTheRest(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	options := object{"include": []string{"qvel"}, "precision": 9}
	whole := server.Call("run_trials", races(60, options)).Rows()
	reply := server.Call("run_trials", races(60, with(options, object{"max_bytes": 1500})))
	var rows []object
	for pages := 0; ; pages++ {
		require.LessOrEqual(t, len(reply.Text), 1500)
		if rows = append(rows, reply.Rows()...); !strings.Contains(reply.Text, `"omitted"`) {
			require.Greater(t, pages, 2)
			break
		}
		require.EqualValues(t, 60-len(rows), reply.Number("omitted"))
		reply = server.Call("get_history", advised(t, reply.Get("note"), "mujoco_get_history"))
	}
	require.Equal(t, without(whole, "run"), without(rows, "run", "trial"))
}

func TestAnnotationsAreShownBesideWhatWasComputed(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	reply := server.Call("run_trials", races(3, nil))
	batch, row := batchOf(reply), reply.Rows()[1]
	server.Call("annotate", object{"run": row["run"], "outcome": "scrap", "note": "bent pin", "author": "QA"})
	server.Call("annotate", object{"batch": batch, "note": "signed off"})
	server.Fail("annotate", object{"run": batch, "note": "x"}, "it is a batch")
	server.Fail("annotate", object{"batch": batch}, "a note")
	server.Fail("annotate", object{"note": "x"}, "either run or batch")

	after := server.Call("get_history", object{"view": "trials", "batch": batch})
	require.Equal(t, reply.Get("outcomes"), after.Get("outcomes"))
	require.Equal(t, "signed off", after.Get("annotations", 0, "note"))
	for _, shown := range []object{after.Rows()[1], server.Call("get_history", object{"view": "runs", "run": row["run"]}).Rows()[0]} {
		require.Equal(t, row["outcome"], shown["outcome"])
		require.Equal(t, "scrap", shown["annotations"].([]any)[0].(object)["outcome"])
	}
	home.MustRun("export", home.Store, "--batch", batch, "-o", "all.bundle")
	home.MustRun("export", home.Store, "--run", reply.Rows()[0]["run"], "-o", "other.bundle")
	for _, path := range []string{home.Store, "all.bundle"} {
		listing := home.MustRun("log", path, "--runs")
		require.Contains(t, listing, "scrap: bent pin (QA)")
		require.Contains(t, listing, "signed off")
	}
	require.NotContains(t, read(home.Path("other.bundle")), "bent pin")
	home.Replays()
}
