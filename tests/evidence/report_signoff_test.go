package evidence_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func programCall(source string) []args {
	return []args{{"tool": "run_program", "arguments": args{"program": source}}}
}

// pageOn returns the text of a report, whatever its verdict.
func pageOn(t *testing.T, home *harness.Home, arguments ...any) string {
	t.Helper()
	out := home.Run(slices.Concat([]any{"report", "-o", "page.html"}, arguments)...)
	require.Contains(t, out.Stdout+out.Stderr, "The record verifies")
	return words(read(t, home.Path("page.html")))
}

// cutsCorners takes the shortcut that its params name.
const cutsCorners = `def run(sim, params):
    way = params["way"]
    if way == "state":
        sim.set_state(qvel=[0, 0, -0.1])
    if way == "ctrl":
        sim.set_state(ctrl={"az": -0.001})
    if way != "idle":
        sim.step_guarded("peg", 60, 20, {"az": -0.005}, forces={"peg": [0, 0, -1]} if way == "push" else None,
                         mocap={"socket": {"pos": [0.001, 0, 0]}} if way == "scene" else None)
    if way == "push":
        raise RuntimeError("caught")
    return "success"
`

func TestAReportAnswersAnAuditor(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	s := home.Start()
	load(s, "peg", "peg")
	run := func(study args) any {
		study["session_id"] = "peg"
		return s.Call("run_trials", study).Get("batch")
	}
	config := args{"params": args{"way": "honest"}, "mocap": args{"socket": args{"pos": []any{args{"normal": []float64{0, 0.001}}, 0, 0}}},
		"friction": args{"peg": []any{args{"choice": []float64{0.2, 0.4}}, 0.005, 0.0001}}}
	honest := run(args{"name": "Seating <b>", "config": config, "trials": 8, "calls": programCall(cutsCorners),
		"require": args{"success.low": ">= 0.57", "peak_force_N.max": "< 40"}})
	var ways []args
	for i, way := range []string{"idle", "state", "ctrl", "push", "scene"} {
		ways = append(ways, args{"seed": 100 + i, "params": args{"way": way}})
	}
	cheating := run(args{"name": "Corners", "configs": ways, "calls": programCall(cutsCorners), "require": args{"errors": "== 0", "success.rate": "> 0.5"}})
	picked := run(args{"config": config, "seeds": []int{3, 4, 5, 40}, "calls": []args{
		{"tool": "set_state", "arguments": args{"qpos": []int{0, 0, 0}}},
		{"tool": "step", "arguments": args{"segments": []args{{"nsteps": 2, "forces": args{"peg": []int{1, 0, 0}}}}}},
	}})
	run(args{"seeds": []int{77}, "calls": []args{{"tool": "step"}}})
	rerun := s.Call("rerun", args{"batch": honest, "config": args{"params": args{"spare": args{"uniform": []int{1, 2}}}}}).Get("batch")

	page := pageOn(t, home, home.Store, "--batch", honest)
	saysInOrder(t, page, "Seating <b>", "Passed: 2 of 2 criteria met", "low end of its 95% interval", "at least 57%", "67.56%met",
		"recorded before the first trial", "2 other batches that ran this program", "The record verifies",
		"0 to 7 (8 seeds)", "No: the seeds count up from 0", "one of 0.2, 0.4", "normal, with mean 0 and standard deviation 0.001",
		"Took no stepnone of 8Set the state directlynone of 8Applied outside forcesnone of 8Moved the scenenone of 8",
		"2 other batches ran this program, and 2 ran some of these seeds",
		fmt.Sprint(cheating, " Cornerslateryesno5 of 54 success, 1 errorfailed"), fmt.Sprint(rerun, " lateryesyes8 of 88 success"), fmt.Sprint(picked, " laternoyes4 of 44 ok"))
	top, _, _ := strings.Cut(page, "Checks of the record")
	require.NotRegexp(t, `separation|Wilson|Kuiper|--\w|\bseal`, top)
	require.NotRegexp(t, `\d\.\d{10}`, tags.ReplaceAllString(read(t, home.Path("page.html")), " "))

	saysInOrder(t, pageOn(t, home, home.Store, "--batch", cheating), "Failed: 1 of 2 criteria met", "hand-picked", "1 trial took no step",
		"wrote out each trial's config", "Took no step1 of 5: trial 0", "Set the state directly1 of 5: trial 1 (qvel)",
		"Applied outside forces1 of 5: trial 3 (peg)", "Moved the scene1 of 5: trial 4 (socket)", "It applied outside forces: peg.")
	saysInOrder(t, pageOn(t, home, home.Store, "--batch", picked), "No verdict", "3 to 5, 40 (4 seeds)", "Yes: the author chose each trial's seed",
		"Set the state directly4 of 4", "Applied outside forces4 of 4", "Moved the scenenone of 4")
	saysInOrder(t, pageOn(t, home, home.Store, "--batch", rerun), fmt.Sprint("A rerun ofbatch ", honest), "standard deviation 0.001", "uniform from 1 to 2")

	home.MustRun("export", home.Store, "--batch", honest, "-o", "whole.bundle")
	saysInOrder(t, pageOn(t, home, "whole.bundle"), "Seating <b>", "Passed", "standard deviation 0.001", "No other batch here", "may have been more")
	first := s.Call("get_history", args{"view": "trials", "batch": honest}).Rows()[0]["run"]
	saysInOrder(t, pageOn(t, home, home.Store, "--run", first), "Not passed: this is not the whole study")
	home.MustRun("export", home.Store, "--run", first, "-o", "one.bundle")
	saysInOrder(t, pageOn(t, home, "one.bundle"), "No verdict", "lacks the study's definition", "not in this record")
}

func TestATwoValuedConditionIsNotTakenForChance(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	s := home.Start()
	load(s, "a", "pendulum")
	var configs []args
	for i := range 100 {
		configs = append(configs, args{"params": args{"side": i / 50, "n": i % 50}})
	}
	calls := programCall("def run(sim, params):\n    return params['n'] * 7 % 50 < [40, 25][params['side']]\n")
	page := pageOn(t, home, home.Store, "--batch", s.Call("run_trials", args{"session_id": "a", "configs": configs, "calls": calls}).Get("batch"))
	saysInOrder(t, page, `params.side affects "success" (p = 0.003)`, "params.n shows no clear effect")
	require.Equal(t, 35+3, strings.Count(read(t, home.Path("page.html")), "<article"), "each failure has a section, and three of the others")
}

// A program of format 2 has no tape, so its source is run for what it did. Release 0.2.0 made the bundle, of cutsCorners.
func TestAnOldProgramsShortcutsAreFound(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	home.Write("old.bundle", read(t, "testdata/format-2-shortcuts.bundle"))
	saysInOrder(t, pageOn(t, home, "old.bundle"), "Took no step1 of 5: trial 0", "Set the state directly1 of 5: trial 1 (qvel)",
		"Applied outside forces1 of 5: trial 3 (peg)", "Moved the scene1 of 5: trial 4 (socket)")
}

func TestAScriptsEarlierTriesAndStandingForcesAreFound(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	home.Write("eval.py", `import sys, mujoco
model = mujoco.MjModel.from_xml_string('<mujoco><worldbody><body><freejoint/><geom size=".1"/></body></worldbody></mujoco>')
data = mujoco.MjData(model)
data.xfrc_applied[1, 2] = float(sys.argv[1])
mujoco.mj_step(model, data, 10)
`)
	for _, force := range []int{0, 40} {
		home.MustRun("record", "--store", home.Store, "--", testkit.Python(t), "eval.py", force)
	}
	saysInOrder(t, pageOn(t, home, home.Store, "--all"), "1 other batch that ran a script on this model. Details",
		"1 other batch that ran a script on this model; 1 trial applied outside forces", "It applied outside forces: data.xfrc_applied")
}

var clipSource = regexp.MustCompile(`data:image/gif;base64,([^"]*)`)

// pegsIn says where the peg is in each frame of a section's clip.
func pegsIn(t *testing.T, section string) (places []image.Rectangle) {
	t.Helper()
	source := clipSource.FindStringSubmatch(section)
	require.NotNil(t, source)
	clip := testkit.Must(gif.DecodeAll(bytes.NewReader(testkit.Must(base64.StdEncoding.DecodeString(source[1])))))
	require.Zero(t, clip.LoopCount, "it loops")
	screen := image.NewRGBA(clip.Image[0].Rect)
	for _, frame := range clip.Image {
		draw.Draw(screen, frame.Rect, frame, frame.Rect.Min, draw.Over)
		places = append(places, viewertest.Find(screen, viewertest.Orange))
	}
	return places
}

func TestEachFailedTrialPlaysItsOwnMotion(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "peg", "peg")
	calls := programCall("def run(sim, params):\n    sim.step_guarded('peg', 1e6, 200, params['ctrl'], ramp=True)\n    raise RuntimeError('lost')\n")
	configs := []args{
		{"params": args{"ctrl": args{"az": 0.01}}, "set": args{"body:peg.mass": 0.2}},
		{"params": args{"ctrl": args{"az": -0.01}}},
		{"params": args{"ctrl": args{"az": 0.01}}, "set": args{"geom:peg.size": args{"scale": []float64{0.3, 0.3, 1}}}},
	}
	pageOn(t, home, home.Store, "--batch", s.Call("run_trials", args{"session_id": "peg", "configs": configs, "calls": calls}).Get("batch"))
	sections := strings.Split(read(t, home.Path("page.html")), "<article")[1:]
	require.Len(t, sections, 3)
	up, down, thin := pegsIn(t, sections[0]), pegsIn(t, sections[1]), pegsIn(t, sections[2])
	require.GreaterOrEqual(t, len(up), 20)
	require.Less(t, up[len(up)-1].Min.Y, up[0].Min.Y-10)
	require.Greater(t, down[len(down)-1].Min.Y, down[0].Min.Y+10)
	require.Less(t, thin[0].Dx(), up[0].Dx()/2, "a trial is drawn with its own shapes")
}

// A batch's unsuccessful trials are illustrated during their replay, and a single run after it.
func TestATrialIsShownAndCheckedAlikeInItsBatchAndAlone(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const program = `def run(sim, params):
    sim.step(70)
    sim.mark("push")
    sim.step_guarded("peg", 5, 900, {"az": -0.03}, ramp=True)
    sim.metric("depth", sim.read("qpos")[2])
    return "jammed"
`
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "peg", "peg")
	config := args{"mocap": args{"socket": args{"pos": []any{args{"uniform": []float64{0.003, 0.004}}, 0, 0}}}}
	batch := s.Call("run_trials", args{"session_id": "peg", "trials": 2, "config": config, "calls": programCall(program)}).Get("batch")
	s.Stop()
	sectionsOf := func(choice ...any) []string {
		pageOn(t, home, append([]any{home.Store}, choice...)...)
		return strings.Split(read(t, home.Path("page.html")), "<article")[1:]
	}
	pictures := regexp.MustCompile(`(?s)<svg.*?</svg>|src="data:[^"]*"`)
	sections := sectionsOf("--batch", batch)
	require.Len(t, sections, 2)
	for _, section := range sections {
		alone := sectionsOf("--run", regexp.MustCompile(`Run (\d+), trial`).FindStringSubmatch(section)[1])[0]
		require.Contains(t, section, "<svg")
		require.Equal(t, pictures.FindAllString(alone, -1), pictures.FindAllString(section, -1))
	}

	forged := rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Program != nil {
			e.Program.Metrics[0].Value++
		}
	})
	refused(t, home.Run("report", forged, "--batch", batch, "-o", "page.html"), 1, "the metrics are")
	require.NotContains(t, read(t, home.Path("page.html")), "<img")
}
