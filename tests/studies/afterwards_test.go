package studies

import (
	"encoding/csv"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// reportOn returns the text of a report, without pictures.
func reportOn(home *harness.Home, arguments ...any) string {
	withoutPictures(home)
	home.MustRun(append([]any{"report", "-o", "page.html"}, arguments...)...)
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(read(home.Path("page.html")), ""))
}

func TestARunMayGoOnAfterItsRerun(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	run := server.Call("list_sessions", nil).Get("sessions", 0, "run")
	server.Call("step", object{"session_id": "s", "nsteps": 10})
	rerun := server.Call("rerun", object{"run": run})
	require.Zero(t, rerun.Number("changed"))

	server.Call("run_program", object{"session_id": "s", "program": race})
	require.Zero(t, server.Call("get_history", object{"view": "trials", "batch": batchOf(rerun)}).Number("changed"))
	home.MustRun("verify", home.Store)
	home.Replays()
}

func TestAReportPairsARerunAndNamesWhatChangedInTheModel(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	var configs []object // of one seed, so that it cannot pair them
	for _, mass := range []float64{0.7, 0.9, 1.3} {
		configs = append(configs, object{"set": object{"body:puck.mass": mass}})
	}
	old := batchOf(server.Call("run_trials", object{"session_id": "s", "configs": configs, "calls": programCall(race, nil)}))
	server.Call("load_model", object{"session_id": "weaker", "xml_string": weaker})
	rerun := batchOf(server.Call("rerun", object{"batch": old, "session_id": "weaker"}))

	page := reportOn(home, home.Store, "--batch", old, rerun)
	require.Contains(t, page, "3 pairs, matched by the run that each rerun repeats: 1 ended differently")
	require.Regexp(t, `actuator:push.gear: \[?1\b\S* → \[?0.8`, page)
	require.Contains(t, page, "speed1.429")
	require.NotContains(t, page, "1.4285")

	home.Write("after/.keep", "")
	home.MustRun("export", home.Store, "--batch", old, "-o", "trials.bundle")
	home.MustRun("export", home.Store, "--batch", rerun, "-o", "after/trials.bundle")
	page = reportOn(home, "trials.bundle", "after/trials.bundle")
	require.Contains(t, page, "3 pairs, matched by config: 1 ended differently")
	require.Contains(t, page, fmt.Sprintf("after/trials.bundle, trial 1 of batch %d timeout", rerun))
}

func TestATrialThatCouldNotStartHasARow(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, object{"trials": 8, "config": object{"set": object{"body:puck.mass": object{"choice": []int{-1, 2}}}}})
	requireExit(home, 1, []any{"run", path, "--store", home.Store, "-o", "all.bundle"})
	for _, log := range []string{home.Store, "all.bundle"} {
		home.MustRun("export", log, "--all", "--per-trial", "-o", "trials.csv")
		rows := testkit.Must(csv.NewReader(strings.NewReader(read(home.Path("trials.csv")))).ReadAll())
		require.Len(t, rows, 1+8)
		unstarted := 0
		for i, row := range rows[1:] {
			cell := func(name string) string { return row[slices.Index(rows[0], name)] }
			require.Equal(t, fmt.Sprint(i), cell("trial"))
			if cell(massPlace) == "-1" {
				unstarted++
				require.Equal(t, []string{"", "error", "false"}, []string{cell("run"), cell("status"), cell("success")})
				require.Contains(t, cell("error"), "mass")
			}
		}
		require.True(t, 0 < unstarted && unstarted < 8, unstarted)
	}
}

func TestAProgramThatReturnsNothingHasNoSuccessRate(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, object{"trials": 2})
	home.Write("study/race.py", "def run(sim, params):\n    sim.step()\n")
	require.NotContains(t, home.MustRun("run", path, "--store", home.Store), "success")
	_, server := start(t)
	silent := races(2, object{"calls": programCall("def run(sim, params):\n    sim.metric('x', 1)\n", nil)})
	batch := server.Call("run_trials", silent)
	require.Nil(t, batch.Get("success"))
	require.Equal(t, 1.0, batch.Rows()[0]["x"])
}

func TestPruningNamesTheRerunsThatKeepATrialsConditions(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	old := server.Call("run_trials", races(2, nil))
	first := batchOf(server.Call("rerun", object{"batch": batchOf(old)}))
	second := batchOf(server.Call("rerun", object{"batch": first}))
	kept := []any{trialsOf(server, first, nil)[1]["run"], trialsOf(server, second, nil)[1]["run"]}
	server.Stop()
	printed := home.MustRun("prune", home.Store, "--run", old.Rows()[1]["run"])
	require.Equal(t, len(kept), strings.Count(printed, "a rerun"))
	for _, run := range kept {
		require.Contains(t, printed, fmt.Sprintf("kept: run %v, a rerun", run))
	}
}

func TestPruningBesideTheSharedProcessSaysToCloseItsClients(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	server := home.Start()
	server.Call("list_sessions", nil)
	out := home.Run("prune", server.Store(), "--older-than", "0s")
	require.Contains(t, out.Stderr, "Close those clients")
}

func TestARunMayGoOnWhileAnotherClientRerunsIt(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	server, other := home.Start(), home.Start()
	server.Call("load_model", object{"session_id": "s", "xml_string": slider})
	run := server.Call("list_sessions", nil).Get("sessions", 0, "run")
	var stepping sync.WaitGroup
	var enough atomic.Bool
	stepping.Go(func() {
		for !enough.Load() {
			_, err := server.Try(t.Context(), "step", object{"session_id": "s"}, nil)
			assert.NoError(t, err)
		}
	})
	for range 15 {
		require.Zero(t, other.Call("rerun", object{"run": run}).Number("changed"))
	}
	enough.Store(true)
	stepping.Wait()
	home.MustRun("verify", server.Store())
}

func TestTrialsAreNeitherCountedTwiceNorTakenForTheWholeStudy(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, object{"trials": 4})
	home.MustRun("run", path, "--store", home.Store, "-o", "all.bundle")
	for command, output := range map[string]string{"report": "twice.html", "export": "twice.csv"} {
		out := home.Run(command, home.Store, "all.bundle", "--all", "-o", output)
		require.Equal(t, 2, out.Status)
		require.Contains(t, out.Stderr, "would count twice")
	}
	home.MustRun("run", path, "--store", "shard", "--shard", "1/2", "-o", "shard.bundle")
	require.Contains(t, home.MustRun("rerun", "shard.bundle"), "only shard 1/2 of a study of 4 trials")
}

func TestARerunWithNoChangeRepeatsRecoveriesAndFailures(t *testing.T) {
	t.Parallel()
	const backOut = "def run(sim, params):\n    sim.acknowledge_stop('seen')\n    sim.step(5)\n    return 'freed'\n"
	home, server := start(t)
	inSession := func(id string, more object) object { return with(more, object{"session_id": id}) }
	run := server.Call("list_sessions", nil).Get("sessions", 0, "run")
	requireUnchanged := func(run any) {
		t.Helper()
		require.Zero(t, server.Call("rerun", object{"run": run}).Number("changed"))
	}
	server.Fail("run_program", inSession("s", object{"program": backOut}))
	server.Call("set_state", inSession("s", object{"qpos": []int{0}}))
	requireUnchanged(run)

	server.Call("step_guarded", inSession("s", ram))
	server.Fail("run_program", inSession("s", object{"program": race}), "latched")
	requireUnchanged(run)

	server.Call("fork", object{"run": run, "new_session_id": "fork"})
	fork := server.Call("get_history", object{"view": "runs", "session_id": "fork"}).Rows()[0]["run"]
	require.EqualValues(t, 1, server.Call("rerun", object{"run": fork, "program": backOut}).Number("outcomes", "freed"))
	for _, id := range []string{"s", "fork"} {
		server.Call("run_program", inSession(id, object{"program": backOut}))
	}
	requireUnchanged(run)
	requireUnchanged(fork)
	require.Zero(t, server.Call("rerun", object{"run": run, "program": backOut + "# again\n"}).Number("changed"))
	home.MustRun("verify", home.Store)
	home.Replays()
}
