package recording

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// episodes has the steps of each episode of the scripts that any MuJoCo must reproduce.
var episodes = map[string][]int64{
	"sources": {120, 120, 120}, "spec": {300}, "edits": {240}, "calls": {320}, "writes": {60, 70, 10, 20}, "control": {130},
	"threads": {400, 400, 400, 400}, "processes": {70, 30, 120}, "planner": {30},
	"references": {120}, "raising": {10}, "planners": {25, 12, 12}, "never_reset": {6}, "sweep": {40, 40, 40, 40, 40, 40, 40, 40},
	"settled": {11, 12, 13, 14, 20, 20, 20, 20}, "pieces": {21_100},
}

func TestEachWayToUseMuJoCoReplaysBitForBit(t *testing.T) {
	testkit.Slow(t)
	for script, steps := range episodes {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			h := harness.NewHome(t)
			recorded(h, testkit.Python(t), script)
			assert.ElementsMatch(t, steps, stepsOf(h))
			h.Replays()
		})
	}
}

func TestAnotherVersionIsCheckedOnItsOwnMuJoCoAndReadOnOurs(t *testing.T) {
	testkit.Slow(t)
	for _, version := range []string{"3.3.7", "3.6.0"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h, python := harness.NewHome(t), pythonWith(t, version)
			names := []string{"sources", "spec", "edits", "calls", "writes", "control"}
			var steps []int64
			for _, name := range names {
				steps = append(steps, episodes[name]...)
			}
			recorded(h, python, strings.Join(names, ","))
			require.ElementsMatch(t, steps, stepsOf(h))
			assert.Contains(t, h.MustRun("replay", h.Store, "--python", python), "identical: 11 runs")

			for _, elsewhere := range [][]any{{}, {"--python", testkit.Python(t)}} {
				out := h.Run(append([]any{"replay", h.Store}, elsewhere...)...)
				assert.Equal(t, 3, out.Status, out.Stdout+out.Stderr)
				assert.Contains(t, out.Stdout, "MuJoCo "+version+" then")
				assert.NotContains(t, out.Stdout, "re-simulated:", "a script's outcome cannot be")
			}
			server := h.Start()
			for _, r := range runsOf(h) {
				trace := server.Call("mujoco_get_trace", harness.Args{"run": r.Run, "signals": "qpos"})
				assert.NotNil(t, trace.Get("deviation"), trace.Text)
			}
			filmed := h.Run("view", h.Store, "--run", runsOf(h)[0].Run, "--width", 64, "--height", 48, "-o", "run.gif")
			assert.Regexp(t, `wrote run.gif: \d+ frames(.|\n)*Deviation`, filmed.Stdout+filmed.Stderr)
		})
	}
}

func TestAModelThatOurMuJoCoCannotLoadIsCheckedOnItsOwnAndReadThroughAStandIn(t *testing.T) {
	testkit.Slow(t)
	for version, script := range map[string]string{"3.3.7": "foreign", "3.6.0": "delayed"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h, python := harness.NewHome(t), pythonWith(t, version)
			out := h.Run("record", "--store", h.Store, "-o", "all.bundle", python, scripts, script)
			require.Zero(t, out.Status, out.Stderr)
			assert.Contains(t, out.Stderr, "cannot load a model without sources, so traces and pictures use a simpler stand-in")
			assert.Contains(t, h.MustRun("replay", "all.bundle", "--python", python), "identical")
			server := h.Start()
			for _, r := range runsOf(h) {
				assert.EqualValues(t, 120, r.Steps)
				trace := server.Call("mujoco_get_trace", harness.Args{"run": r.Run, "signals": "qpos"})
				assert.NotNil(t, trace.Get("deviation"), trace.Text)
			}
			assert.Contains(t, h.MustRun("log", h.Store, "--runs", "--json"), "stand-in for ")
		})
	}
}

func TestRolloutsInTheRealMjDataAreLeftOutOfItsRun(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	out := recorded(h, testkit.Python(t), "in_place")
	assert.Contains(t, out.Stderr, "left out: 120 scratch rollouts")
	require.Equal(t, []int64{140, 140}, stepsOf(h))
	assert.Contains(t, h.MustRun("log", h.Store, "--json"), `"rollouts_left_out":60`)
	server := h.Start()
	for i, printed := range strings.Fields(out.Stdout) {
		end := server.Call("mujoco_fork", harness.Args{"run": runsOf(h)[i].Run, "new_session_id": fmt.Sprint("end", i)})
		assert.InDelta(t, testkit.Must(strconv.ParseFloat(printed, 64)), end.Vector("qpos")[0], 1e-4)
	}
}

func TestAScriptGivesItsOutcomeMetricsAndMarks(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	assert.Contains(t, recorded(h, testkit.Python(t), "results").Stderr, "success rate 50")
	assert.Contains(t, h.MustRun("replay", h.Store), "outcomes and metrics are the recorded script's word")
	runs := runsOf(h)
	require.Len(t, runs, 2)
	for i, outcome := range []string{"failure", "success"} {
		assert.Equal(t, run{runs[i].Run, 60, outcome, map[string]float64{"gain": float64(i + 1)}}, runs[i])
	}
	trace := h.Start().Call("mujoco_get_trace", harness.Args{"run": runs[1].Run, "signals": "qpos"})
	assert.Regexp(t, `"step":0,[^}]*"swing".*"step":50,[^}]*"hold"`, trace.Text)

	judged := h.Run("verify", h.Store, "--require", h.Write("require.json", `{"success.rate": "> 0.5", "gain.mean": "== 1.5", "time.min": "> 0"}`))
	assert.Equal(t, 1, judged.Status, judged.Stderr)
	assert.Regexp(t, `FAILED +success.rate .* has 0.5\n +passed +gain.mean .*\n +passed +time.min`, judged.Stdout)
}

func TestAGymnasiumEpisodeHasItsReturnAndItsSuccess(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	returns := strings.Fields(recorded(h, pythonWith(t, "3.6.0"), "environment").Stdout)
	runs := runsOf(h)
	require.Len(t, runs, 2)
	for i, outcome := range []string{"failure", "success"} {
		printed := testkit.Must(strconv.ParseFloat(returns[i], 64))
		assert.Equal(t, run{runs[i].Run, int64(50 * (i + 1)), outcome, map[string]float64{"return": printed, "terminated": 0, "length": float64(10 * (i + 1))}}, runs[i])
	}
}

func TestAnEpisodeThatTheScriptLeavesIsKeptAndCountsInNoStatistic(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	const note = "No statistic counts 2 unfinished episodes"
	out := recorded(h, pythonWith(t, "3.6.0"), "left_early")
	assert.Regexp(t, `(?s)6 of 6 trials of batch \d+: 4 ok\n.*return +4 .*`+note, out.Stderr)
	assert.Equal(t, []int64{50, 50, 50, 50, 15, 15}, stepsOf(h))
	for _, last := range runsOf(h)[4:] {
		assert.Equal(t, "unfinished", last.Outcome)
		assert.Empty(t, last.Metrics)
	}
	require.NoError(t, os.WriteFile(h.Path("require.json"), []byte(`{"return.min": "> -100", "time.min": "> 0.4"}`), 0o600))
	assert.Contains(t, h.MustRun("verify", h.Store, "--require", "require.json"), "4 ok, 2 unfinished")
	h.Run("report", h.Store, "--all", "-o", "report.html") // its status says whether this MuJoCo agrees with the script's
	assert.Contains(t, string(testkit.Must(os.ReadFile(h.Path("report.html")))), note)
	h.MustRun("export", h.Store, "--all", "--per-trial", "-o", "trials.csv")
	assert.Contains(t, string(testkit.Must(os.ReadFile(h.Path("trials.csv")))), ",ok,unfinished,,15,", "its success is not false")
	server := h.Start()
	batch := server.Call("mujoco_get_history", harness.Args{"view": "batches"}).Rows()[0]["batch"]
	assert.Contains(t, server.Call("mujoco_get_history", harness.Args{"view": "trials", "batch": batch}).Text, note)
}

func TestAnEpisodeIsUnfinishedIfAnotherProcessEndedALongerOne(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	recorded(h, pythonWith(t, "3.6.0"), "left_early_in_processes")
	outcomes := map[int64]string{}
	for _, r := range runsOf(h) {
		outcomes[r.Steps] = r.Outcome
	}
	assert.Equal(t, map[int64]string{50: "", 35: "", 15: "unfinished"}, outcomes)
}

func TestAnEpisodeThatOutlastsTheOthersCountsOnlyIfTheScriptHasALimit(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for script, expected := range map[string][]string{
		"left_after_a_fall":     {"", "unfinished", "unfinished"},
		"left_at_a_fall":        {"", "unfinished", "unfinished"},
		"left_at_its_own_limit": {"", ""},
	} {
		h := harness.NewHome(t)
		assert.Contains(t, recorded(h, pythonWith(t, "3.6.0"), script).Stderr, "terminated by the environment: 1 of")
		var outcomes []string
		for _, r := range runsOf(h) {
			outcomes = append(outcomes, r.Outcome)
		}
		assert.ElementsMatch(t, expected, outcomes, script)
	}
}

func TestAnEpisodeWithTooManyMetricsIsKeptAndFailsTheRecording(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	out := h.Run("record", "--store", h.Store, "--", pythonWith(t, "3.6.0"), scripts, "crowded")
	assert.Equal(t, 2, out.Status)
	assert.Contains(t, out.Stderr, "an episode keeps only its first")
	assert.Equal(t, []int64{5}, stepsOf(h))
}

func TestVectorisedEnvironmentsAreRecordedUnderForkAndSpawn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	assert.Regexp(t, `return +4 `, recorded(h, pythonWith(t, "3.6.0"), "vectorised").Stderr)
	assert.Equal(t, []int64{60, 60, 60, 60}, stepsOf(h))
}

func TestThePassiveViewerIsRecorded(t *testing.T) {
	testkit.Slow(t)
	h := harness.NewHome(t)
	h.Env = append(h.Env, "DISPLAY="+viewertest.StartDisplay(t).Name)
	recorded(h, testkit.Python(t), "viewer")
	assert.Equal(t, []int64{120}, stepsOf(h))
	h.Replays()
}

func TestAPlannersRolloutsAreCountedOrKept(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	assert.Contains(t, recorded(h, python, "planner").Stderr, "left out: 240 scratch rollouts")
	kept := h.Run("record", "--store", h.Store, "--rollouts", python, scripts, "planner")
	assert.Contains(t, kept.Stderr, "241 of 241 reproduce")
}

func TestWhatCannotBeReproducedIsReportedAndIsNeverIdentical(t *testing.T) {
	testkit.Slow(t)
	for script, finding := range map[string]string{
		"passive": `by step 51, .*The likely cause: the script sets mjcb_passive`,
		"retyped": `by step \d+, .*The likely cause: an edit of model.geom_type at step 30 is not recorded`,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			h, python := harness.NewHome(t), testkit.Python(t)
			out := record(h, python, script)
			assert.Zero(t, out.Status)
			assert.Regexp(t, `0 of 1 reproduce bit for bit\nwarning: run \d+ does not reproduce: `+finding, out.Stderr)
			onTheirs, onOurs := h.Run("replay", h.Store, "--python", python), h.Run("replay", h.Store)
			assert.Equal(t, []int{1, 3}, []int{onTheirs.Status, onOurs.Status})
			assert.Regexp(t, finding, onTheirs.Stdout)
			trace := h.Start().Call("mujoco_get_trace", harness.Args{"run": runsOf(h)[0].Run, "signals": "qpos"})
			assert.NotNil(t, trace.Get("deviation"), trace.Text)
		})
	}
}

func TestAnEpisodeEndsWhereMuJoCoResetsAnUnstableSimulation(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	recorded(h, testkit.Python(t), "unstable")
	var endings []string
	for _, r := range runsOf(h) {
		endings = append(endings, fmt.Sprint(r.Steps, r.Outcome))
	}
	assert.Equal(t, []string{"30unstable", "20"}, endings)
	h.Replays()
}
