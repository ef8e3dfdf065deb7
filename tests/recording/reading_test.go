package recording

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/tests/forge"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAForkOfAnEpisodeHasItsStateAndItsEditedModel(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	printed := recorded(h, testkit.Python(t), "plain,edits").Stdout
	runs, server := runsOf(h), h.Start()
	server.Call("mujoco_fork", harness.Args{"run": runs[0].Run, "new_session_id": "end"})
	end := server.Call("mujoco_get_state", harness.Args{"session_id": "end", "precision": 17})
	assert.InDelta(t, testkit.Must(strconv.ParseFloat(strings.TrimSpace(printed), 64)), end.Vector("qpos")[0], 1e-15)

	// At step 215 nothing collides, and the script's timestep and gravity hold.
	fall := func(id string, config harness.Args) float64 {
		before := server.Call("mujoco_fork", harness.Args{"run": runs[1].Run, "step": 215, "new_session_id": id, "config": config})
		after := server.Call("mujoco_step", harness.Args{"session_id": id, "nsteps": 100})
		assert.InDelta(t, 0.4, after.Number("time")-before.Number("time"), 1e-6)
		return after.Vector("qvel")[3] - before.Vector("qvel")[3]
	}
	assert.InDelta(t, -9.81*0.4, fall("same", harness.Args{}), 1e-4)
	assert.InDelta(t, -1*0.4, fall("moon", harness.Args{"set": harness.Args{"option.gravity": []float64{0, 0, -1}}}), 1e-4)
	server.Call("mujoco_reset", harness.Args{"session_id": "same"})
	assert.InDelta(t, 0.002, server.Call("mujoco_step", harness.Args{"session_id": "same"}).Number("time"), 1e-9)
	server.Fail("mujoco_rerun", harness.Args{"run": runs[0].Run}, "recorded script")
	server.Stop()
	h.Replays()
}

func TestReadingInsideAnEpisodeStartsAtItsNearestCheckpoint(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	recorded(h, testkit.Python(t), "pieces,edits,calls,control")
	server := h.Start()
	for _, r := range runsOf(h) {
		end := server.Call("mujoco_get_trace", harness.Args{"run": r.Run, "signals": "qpos", "from_step": r.Steps - 5})
		assert.Zero(t, end.Number("deviation", "state"), "it comes to the recorded end")
		assert.Contains(t, []float64{1, 2}, end.Number("deviation", "checkpoints"))
	}
}

func TestDiffNamesTheFirstInputOrFieldThatDiffers(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	for _, arguments := range [][]any{{1, 1}, {1, 1}, {0.5, 1}, {1, 2}} {
		recorded(h, testkit.Python(t), append([]any{"varied"}, arguments...)...)
	}
	runs := runsOf(h)
	for i, finding := range []string{
		"are the same\nqpos, qvel and ctrl agree",
		"the first input that differs is at step 70: model.geom_friction[9] is 1 in a and 0.5 in b",
		"the first input that differs is at step 90: data.ctrl[0] is ",
	} {
		assert.Contains(t, h.MustRun("diff", h.Store, runs[0].Run, runs[i+1].Run), finding)
	}
}

func TestDiffNamesAStartBeforeTheControlsThatFollowFromIt(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	recorded(h, testkit.Python(t), "sweep")
	runs := runsOf(h)
	assert.Contains(t, h.MustRun("diff", h.Store, runs[0].Run, runs[2].Run), "at step 0: data.qvel[0] is 1 in a and 2 in b")
}

func TestAReportListsWhatWasWrittenInMidEpisode(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	recorded(h, testkit.Python(t), "writes,edits")
	var arguments []any
	for _, r := range runsOf(h) {
		arguments = append(arguments, "--run", r.Run)
	}
	h.MustRun(append([]any{"report", h.Store, "-o", "report.html"}, arguments...)...)
	page := string(testkit.Must(os.ReadFile(h.Path("report.html"))))
	for _, listed := range []string{
		`data.qpos</dt><dd>at step 30<`, `data.xfrc_applied</dt><dd>40 times, from step 30 to step 69<`,
		`model.opt.gravity</dt><dd>2 times, from step 70 to step 140<`, "the script wrote nothing but controls",
		"It applied outside forces: data.qfrc_applied, data.xfrc_applied.", "1 trial moved the scene", "1 trial changed the model",
		"outcomes and metrics are the recorded script",
	} {
		assert.True(t, strings.Contains(page, listed), listed)
	}
	assert.NotContains(t, page, "model.opt.timestep", "it was edited before the first step")

	hidden := forge.Rewrite(t, h.Store, func(e *eventlog.Event) {
		if e.Program != nil {
			e.Program.Writes = nil
		}
	})
	assert.Contains(t, h.Run("verify", hidden).Stdout, "the writes that it lists are not its tape's")
}

func TestAReportNamesAModelOnlyIfEveryEpisodeHadIt(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for scripts, hasOneModel := range map[string]bool{"plain": true, "plain,spec": false} {
		h := harness.NewHome(t)
		recorded(h, testkit.Python(t), scripts)
		h.MustRun("report", h.Store, "--all", "-o", "report.html")
		page := string(testkit.Must(os.ReadFile(h.Path("report.html"))))
		assert.Equal(t, hasOneModel, strings.Contains(page, "The same in every trial"), scripts)
	}
}

func TestAnEvaluationsWorstEpisodeIsNamedAndShown(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	out := recorded(h, pythonWith(t, "3.6.0"), "evaluation")
	runs, printed := runsOf(h), json.NewDecoder(strings.NewReader(out.Stdout))
	require.Len(t, runs, 6)
	worst, falls, sum := runs[4], 0, 0.0
	var rewards []float64
	for _, r := range runs {
		var episode struct {
			Rewards    []float64
			Terminated bool
		}
		require.NoError(t, printed.Decode(&episode))
		assert.Equal(t, episode.Terminated, r.Metrics["terminated"] == 1)
		assert.Len(t, episode.Rewards, int(r.Metrics["length"]))
		falls += int(r.Metrics["terminated"])
		sum += r.Metrics["return"]
		if r.Run == worst.Run {
			rewards = episode.Rewards
		}
	}
	require.True(t, 0 < falls && falls < len(runs), falls)
	assert.Regexp(t, fmt.Sprintf(`terminated by the environment: %d of 6\nlowest return: \S+, in run %d\n`, falls, worst.Run), out.Stderr)

	h.MustRun("export", h.Store, "--run", worst.Run, "--signal", "record:reward", "-o", "worst.csv")
	table := testkit.Must(csv.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(h.Path("worst.csv"))))).ReadAll())
	const stepsOfAnAction = 4
	for i, reward := range rewards {
		cell := table[1+stepsOfAnAction*(i+1)][slices.Index(table[0], "record:reward")]
		assert.Equal(t, reward, testkit.Must(strconv.ParseFloat(cell, 64)))
	}

	h.MustRun("export", h.Store, "--all", "--per-trial", "-o", "episodes.csv")
	table = testkit.Must(csv.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(h.Path("episodes.csv"))))).ReadAll())
	assert.Empty(t, table[1][slices.Index(table[0], "seed")], "the script's is not known")

	assert.Contains(t, h.MustRun("report", h.Store, "--all", "--python", pythonWith(t, "3.6.0"), "-o", "report.html"), "6 runs replayed bit for bit")
	page := string(testkit.Must(os.ReadFile(h.Path("report.html"))))
	assert.Contains(t, page, fmt.Sprintf("The environment terminated %d of them.", falls))
	assert.Contains(t, page, "plots and pictures are this engine")
	assert.Contains(t, page, "Mean return "+wording.Number(sum/6))
	assert.NotContains(t, page, "100% ok")
	sections := regexp.MustCompile(`Run \d+, trial \d+`).FindAllString(page, -1)
	assert.Contains(t, sections, fmt.Sprintf("Run %d, trial 4", worst.Run))
	assert.Len(t, sections, 3)

	assert.NotZero(t, h.Run("report", h.Store, "--all", "--python", h.Path("no-python"), "-o", "unchecked.html").Status)
	assert.NotContains(t, string(testkit.Must(os.ReadFile(h.Path("unchecked.html")))), "It was replayed")
}

func TestNoWriteFromATapeReachesMuJoCoUnchecked(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	recorded(h, python, "plain")
	edit := func(field string, values ...float64) tape.Part {
		return tape.Part{Name: "model", Of: field, Values: values}
	}
	for _, bad := range []struct {
		part    tape.Part
		problem string
	}{
		{edit("geom_bodyid", 4, 0, 1e6), "may not be written"},
		{edit("hfield_adr", 1, 0, 1e6), "may not be written"},
		{edit("enable.sleep", 1, 0, 1), "may not be written"},
		{edit("geom_friction", 12, 12, 1), "outside the field"},
		{edit("geom_friction", 12, -1, 1), "outside the field"},
		{edit("geom_condim", 4, 0, 7), "cannot hold 7"},
		{edit("geom_type", 4, 3, 7), "cannot hold 7"},
		{edit("geom_matid", 4, 0, 0), "cannot hold 0"},
		{edit("eq_obj1id", 1, 0, 1), "cannot hold 1"},
		{edit("wrap_prm", 1, 0, 1), "cannot hold 1"},
		{edit("opt.solver", 1, 0, 99), "cannot hold 99"},
		{edit("body_mass"), "is not a size"},
		{tape.Part{Name: "state", Of: "contact", Values: []float64{1}}, "be written"},
		{tape.Part{Name: "state", Of: "qpos", Values: make([]float64, 9)}, "9 numbers"},
	} {
		forged := forge.Rewrite(t, h.Store, func(e *eventlog.Event) {
			if e.Tape == nil {
				return
			}
			writer := &tape.Writer{Store: func(data []byte) (content.Hash, error) { return e.Attach(data), nil }}
			writer.Begin(tape.Names{Actuators: []string{"shoulder"}, Mocap: []string{"target"}}, 1000)
			require.NoError(t, writer.Add(&tape.Op{Kind: tape.RawSteps, Steps: 120, Parts: []tape.Part{bad.part}}))
			require.NoError(t, writer.Add(&tape.Op{Kind: tape.End}))
			e.Tape = &writer.Index
		})
		for _, flags := range [][]any{{}, {"--python", python}} {
			out := h.Run(append([]any{"replay", forged}, flags...)...)
			assert.Equal(t, 1, out.Status, out.Stderr)
			assert.Contains(t, out.Stdout, bad.problem, "%v %v", bad.part, flags)
		}
	}
}
