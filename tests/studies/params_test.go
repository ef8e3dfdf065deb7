package studies

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// belowHalf succeeds for half of the values that unit draws.
const belowHalf = `def run(sim, params):
    sim.step(5)
    return params["k"] < 0.5
`

var unit = object{"uniform": []float64{0, 1}}

func TestAParamThatNoProgramGetsMakesNoTrialDistinct(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	withoutPictures(home)
	home.Write("study/half.py", belowHalf)
	var listed []object
	for i := range 80 {
		listed = append(listed, object{"params": object{"k": float64(i) / 80}})
	}
	for _, conditions := range []object{
		{"config": object{"params": object{"k": unit}}, "trials": 80},
		{"config": nil, "trials": nil, "configs": listed},
	} {
		study := with(conditions, object{"program": "half.py", "params": object{"k": 0.1}, "require": object{"success.low": ">= 0.95"}})
		printed := requireExit(home, 1, []any{"run", writeStudy(home, study), "-o", "a.bundle"}, "leaves 1 of 80")
		require.Contains(t, printed, "params.k has no effect")
		requireExit(home, 1, []any{"verify", "a.bundle", "--whole"}, "FAILED  success.low")
		requireExit(home, 1, []any{"report", "a.bundle", "-o", "a.html"}, "FAILED  success.low")
		require.NotContains(t, read(home.Path("a.html")), "uniform", "no trial met that distribution")
	}

	// One program that takes the config's value is enough for it to be drawn.
	calls := append(programCall(belowHalf, object{"k": 0.1}), programCall(belowHalf, nil)...)
	reply := server.Call("run_trials", races(40, object{"config": object{"params": object{"k": unit}}, "calls": calls}))
	require.InDelta(t, 0.5, reply.Number("success", "rate"), 0.2)
	require.NotContains(t, reply.Text, "distinct_trials")
	home.Replays()
}

func TestTrialsThatAllEndAlikeAreCountedAndPointedOut(t *testing.T) {
	t.Parallel()
	const note = "Every trial came to the very same state"
	home, server := start(t)
	withoutPictures(home)
	misspelt := object{"params": object{"goal": 0, "stpes": object{"choice": []int{10, 20, 30}}}}
	reply := server.Call("run_trials", races(8, object{"config": misspelt}))
	require.InDelta(t, 8/(8+1.959964*1.959964), reply.Number("success", "low"), 1e-6)
	require.Contains(t, reply.Get("note"), note)
	require.NotContains(t, server.Call("run_trials", races(8, nil)).Text, note)

	requireExit(home, 0, []any{"run", writeStudy(home, object{"config": misspelt}), "-o", "a.bundle"}, note)
	home.MustRun("report", "a.bundle", "-o", "a.html")
	require.Contains(t, read(home.Path("a.html")), note)
}

func TestAProgramInASessionDrawsItsParamsAsATrialOfThatSeed(t *testing.T) {
	t.Parallel()
	const echo = `def run(sim, params):
    sim.step(5, {"push": params["force"]})
    sim.metric("force", params["force"])
    sim.metric("up", params["plane"]["normal"][2])
`
	home, server := start(t)
	config := object{"seed": 7, "params": object{"most": 10}}
	params := object{"k": unit, "force": object{"expr": "k * most"}, "plane": object{"normal": []int{0, 0, 1}}}
	trial := server.Call("run_trials", object{"session_id": "s", "configs": []object{config}, "calls": programCall(echo, params), "precision": 17})
	server.Call("configure_experiment", object{"session_id": "s", "config": config})
	direct := server.Call("run_program", object{"session_id": "s", "program": echo, "params": params})
	require.Equal(t, trial.Rows()[0]["force"], direct.Get("metrics", "force"))
	require.Equal(t, 10*direct.Number("drawn", "params.k"), direct.Number("metrics", "force"))
	require.Equal(t, 1.0, direct.Number("metrics", "up"), "three numbers are no distribution")

	for problem, wrong := range map[string]object{"params.force": {"uniform": []int{2, 1}}, "least": {"expr": "least"}} {
		server.Fail("run_program", object{"session_id": "s", "program": echo, "params": object{"force": wrong}}, problem)
	}
	require.Equal(t, direct.Get("time"), server.Call("get_state", object{"session_id": "s"}).Get("time"))
	run := server.Call("get_history", object{"session_id": "s", "view": "runs"}).Rows()[0]["run"]
	rerun := server.Call("rerun", object{"run": run, "precision": 17})
	require.Equal(t, direct.Get("metrics", "force"), rerun.Get("metrics", "force", "max"))
	home.MustRun("verify", home.Store)
	home.Replays()
}
