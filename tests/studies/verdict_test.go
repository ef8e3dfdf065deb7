package studies

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/forge"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

// press pushes the puck on the wall with the force that its params give, and raises if that is above 50 N.
const press = `def run(sim, params):
    sim.set_state(joints={"x": 2.8})
    push = sim.step_guarded("puck", 1000, 60, {"push": params["force"]})
    sim.metric("force", params["force"])
    if params["force"] > 50:
        raise RuntimeError("too hard")
    return "success" if params["force"] < 20 else "bent"
`

func forces(values ...float64) (configs []object) {
	for _, value := range values {
		configs = append(configs, object{"params": object{"force": value}})
	}
	return configs
}

func presses(criteria object, values ...float64) object {
	return object{"session_id": "s", "configs": forces(values...), "calls": programCall(press, nil), "require": criteria}
}

// criteriaOf gives each criterion's value and whether it passed, by name.
func criteriaOf(reply *harness.Reply) map[string][2]any {
	found := map[string][2]any{}
	for _, criterion := range reply.Get("verdict", "criteria").([]any) {
		criterion := criterion.(object)
		found[criterion["name"].(string)] = [2]any{criterion["value"], criterion["passed"]}
	}
	return found
}

func TestAVerdictHasEachStatistic(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	criteria := object{
		"success.rate": ">= 0.5", "success.low": ">= 0.5", "success.high": "< 1", "errors": "== 0", "trips": "<1", "outcomes.bent": "!= 2",
		"force.max":        "< 60",
		"peak_force_N.max": "< 40", "absent.max": "!= 0", "time.max": "< 1",
	}
	reply := server.Call("run_trials", with(presses(criteria, 5, 10, 30, 60), object{"precision": 3}))
	peak := reply.Rows()[3]["peak_force_N"]
	require.Greater(t, peak, 40.0, "a trial that raises keeps its force")
	require.Equal(t, peak, reply.Get("peak_force_N", "max"))
	require.Equal(t, map[string][2]any{
		"success.rate": {0.5, true}, "success.low": {0.15, false}, "success.high": {0.85, true}, "errors": {1.0, false},
		"trips": {0.0, true}, "outcomes.bent": {1.0, true},
		"peak_force_N.max": {peak, false}, "absent.max": {nil, false},
		"force.max": {30.0, false}, "time.max": {0.12, false}, // the trial that raised has neither
	}, criteriaOf(reply))
	require.Equal(t, false, reply.Get("verdict", "passed"))
	again := server.Call("get_history", object{"view": "trials", "batch": batchOf(reply), "precision": 3})
	require.Equal(t, reply.Get("verdict"), again.Get("verdict"))

	criteria = object{"force.min": "> 4", "force.median": "== 20", "force.mean": "<= 21", "force.p95": "< 38", "force.max": "< 40"}
	require.Equal(t, map[string][2]any{
		"force.min": {5.0, true}, "force.median": {20.0, true}, "force.mean": {21.25, false}, "force.p95": {38.5, false}, "force.max": {40.0, false},
	}, criteriaOf(server.Call("run_trials", with(presses(criteria, 5, 10, 30, 40), object{"precision": 3}))))
	home.Replays()
}

func TestAMissingTrialNeverPasses(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	criteria := object{"errors": "== 0", "joint:x.qpos.min": "> 0", "load:puck.max": "== 0"}
	begun := server.Call("run_trials", races(40, object{"require": criteria, "max_seconds": 0}))
	require.Equal(t, [2]any{0.0, false}, criteriaOf(begun)["errors"])
	require.Equal(t, begun.Get("remaining"), begun.Get("verdict", "missing_trials"))
	requireExit(home, 1, []any{"verify", home.Store}, "verdict on batch", "trials missing")
	requireExit(home, 1, []any{"rerun", home.Store}, "of 40 trials have no run to repeat")

	server.Fail("run_trials", object{"resume": batchOf(begun), "require": object{"errors": "< 9"}}, "keeps its own")
	finished := server.Call("run_trials", object{"resume": batchOf(begun)})
	require.Equal(t, true, finished.Get("verdict", "passed"), finished.Get("verdict"))
	requireExit(home, 0, []any{"verify", home.Store}, ": passed")
	home.Replays()
}

func TestWrongCriteriaAreRefusedBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	for phrase, criteria := range map[string]object{
		"is not a statistic":    {"success": ">= 0.9"},
		"a fraction from 0":     {"success.low": ">= 95"},
		"then a number":         {"errors": 0},
		`not "< nan"`:           {"errors": "< nan"},
		"only a rerun has":      {"changed": "== 0"},
		`"y"`:                   {"joint:y.qpos.max": "< 1"},
		"no part of the state":  {"record:x.max": "< 1"},
		"has several numbers":   {"body:puck.pos.max": "< 1"},
		`"peak_force_N.p99" is`: {"peak_force_N.p99": "< 1"},
	} {
		server.Fail("run_trials", presses(criteria, 5), "require", phrase)
	}
	require.NotContains(t, home.MustRun("log", home.Store, "--runs"), "trial-")
}

func TestARerunIsJudgedAgainstTheOldTrials(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	old := server.Call("run_trials", presses(nil, 5, 18, 30))
	harder := object{"batch": batchOf(old), "program": strings.Replace(press, `"push": params["force"]`, `"push": 40`, 1)}
	reply := server.Call("rerun", harder)
	require.EqualValues(t, 3, reply.Number("changed"), "each peak rose by over a quarter")
	require.Equal(t, old.Get("peak_force_N"), reply.Get("was_peak_force_N"))
	require.Equal(t, old.Get("metrics"), reply.Get("was_metrics"))
	require.Equal(t, old.Rows()[1]["peak_force_N"], reply.Rows()[1]["was_peak_force_N"])

	criteria := object{"changed": "== 0", "newly_failing": "== 0"}
	require.Equal(t, true, server.Call("rerun", with(harder, object{"require": criteria})).Get("verdict", "passed"))
	swapped := strings.Replace(press, "< 20", "> 10", 1)
	reply = server.Call("rerun", object{"batch": batchOf(old), "program": swapped, "require": criteria})
	require.Equal(t, map[string][2]any{"changed": {2.0, false}, "newly_failing": {1.0, false}}, criteriaOf(reply))
	home.Replays()
}

func TestAForgedVerdictOrSummaryIsCaught(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	server.Call("run_trials", presses(object{"errors": "== 1"}, 5, 30))
	server.Call("run_trials", presses(object{"time.max": "> 1"}, 5, 30))
	server.Call("run_trials", presses(nil, 5))
	server.Stop()
	for _, c := range []struct{ within, old, forged, command, finding string }{
		{`"errors"`, `"passed":false`, `"passed":true`, "verify", "verdict.passed"},
		{`"errors"`, `"verdict"`, `"remark"`, "verify", "verdict is absent"},
		{`"errors"`, `"peak_force_N":{"min":`, `"peak_force_N":{"min":-`, "verify", "peak_force_N.min"},
		{`"trials":1,`, `"counts"`, `"verdict":{"passed":true},"counts"`, "verify", "verdict is {"},
		{`"time.max"`, `"passed":false`, `"passed":true`, "replay", "verdict.passed"},
	} {
		forged := forge.Rewrite(t, home.Store, func(e *eventlog.Event) {
			if e.Completes != 0 && strings.Contains(e.Reply, c.within) {
				e.Reply = strings.ReplaceAll(e.Reply, c.old, c.forged)
			}
		})
		requireExit(home, 1, []any{c.command, forged}, c.finding)
	}
}

func TestIdenticalTrialsCountOnceInAnInterval(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	light := object{"set": object{"body:puck.mass": object{"uniform": []float64{0.5, 0.9}}}}
	eitherMass := object{"set": object{"body:puck.mass": object{"choice": []float64{0.5, 0.9}}}}
	var labelled []object
	for i := range 8 {
		labelled = append(labelled, with(light, object{"params": object{"label": i}}))
	}
	for name, c := range map[string]struct {
		conditions object
		distinct   int
	}{
		"configs with no seed": {object{"configs": slices.Repeat([]object{light}, 8)}, 1},
		"labelled configs":     {object{"configs": labelled}, 1},
		"repeated seeds":       {object{"config": light, "seeds": []int{1, 2, 1, 2, 1, 2, 3, 3}}, 3},
		"nothing varies":       {object{"config": object{"params": object{"goal": 0}}, "trials": 8}, 1},
		"draws that coincide":  {object{"config": eitherMass, "trials": 8}, 8},
		"noise":                {object{"config": object{"params": object{"goal": 0}, "joint_noise_std": object{"x": 0.1}}, "trials": 8}, 8},
	} {
		reply := server.Call("run_trials", with(c.conditions, object{"session_id": "s", "calls": programCall(race, nil)}))
		n := float64(c.distinct)
		require.InDelta(t, n/(n+1.959964*1.959964), reply.Number("success", "low"), 1e-6, name)
		require.Equal(t, c.distinct < 8, strings.Contains(reply.Text, "give each its own seed"), name)
		require.Equal(t, c.conditions["configs"] != nil, strings.Contains(reply.Text, "8 configs draw under only 1 seed"), name)
	}
}

func TestABatchUsesAllThatItIsGiven(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	column := func(reply *harness.Reply, name string) (cells []any) {
		for _, row := range trialsOf(server, batchOf(reply), nil) {
			cells = append(cells, row[name])
		}
		return cells
	}
	first := column(server.Call("run_trials", races(3, nil)), massPlace)
	for _, mass := range column(server.Call("run_trials", races(3, object{"config": with(drawnMass, object{"seed": 1})})), massPlace) {
		require.NotContains(t, first, mass, "a replicate shares no trial")
	}

	calls := programCall(press, object{"force": object{"uniform": []float64{1, 9}}})
	drawn := server.Call("run_trials", object{"session_id": "s", "trials": 3, "calls": calls})
	require.Equal(t, column(drawn, "params.force"), column(drawn, "force"))
	require.Less(t, drawn.Number("metrics", "force", "min"), drawn.Number("metrics", "force", "max"))

	own := server.Call("run_trials", object{"session_id": "s", "trials": 1, "calls": programCall(press, object{"force": 5})})
	rerun := server.Call("rerun", object{"batch": batchOf(own), "config": forces(30)[0]})
	require.Equal(t, []any{30.0}, column(rerun, "force"))
	home.Replays()
}

func TestAProgramThatGuardsNothingHasNoPeak(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	require.Contains(t, server.Call("run_program", object{"session_id": "s", "program": race}).Text, `"peak_force_N":null`)
	reply := server.Call("run_trials", races(1, object{"require": object{"peak_force_N.max": "< 40"}}))
	require.Equal(t, [2]any{nil, false}, criteriaOf(reply)["peak_force_N.max"])
}
