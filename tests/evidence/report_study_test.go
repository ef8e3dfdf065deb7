package evidence_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// insertion pushes the peg in, and after a trip backs out and tries further along.
const insertion = `def run(sim, params):
    sim.step_guarded("peg", float("inf"), 5)
    for attempt in range(params["attempts"]):
        sim.mark(f"attempt {attempt + 1}")
        sim.step(60, {"ax": 0.002 * attempt, "az": 0.0}, ramp=True)
        push = sim.step_guarded("peg", 20, 300, {"az": -0.02}, ramp=True)
        sim.metric("attempts", attempt + 1)
        if not push.tripped:
            return "success"
        sim.acknowledge_stop("backing out")
    return "timeout" # </pre><b>
`

const insertionTrials = 24

func insertionConfig(attempts int) args {
	return args{
		"friction": args{"peg": []any{args{"uniform": []float64{0.1, 0.11}}, 0.005, 0.0001}},
		"mocap":    args{"socket": args{"pos": []any{args{"uniform": []float64{0, 0.005}}, 0, 0}}},
		"params":   args{"attempts": attempts, "spare": args{"choice": []int{1, 2}}},
	}
}

// insert runs a batch on the session "peg".
func insert(s *harness.Server, attempts int) *harness.Reply {
	call := args{"tool": "mujoco_run_program", "arguments": args{"program": insertion}}
	return s.Call("run_trials", args{"session_id": "peg", "config": insertionConfig(attempts), "trials": insertionTrials, "calls": []args{call}})
}

// withoutPictures spares a test the rendering.
func withoutPictures(home *harness.Home) {
	home.Env = append(home.Env, "MUJOCO_GL=egl", "__EGL_VENDOR_LIBRARY_FILENAMES="+home.Path("none.json"))
}

// reportOn returns the text of a report that passes.
func reportOn(t *testing.T, home *harness.Home, arguments ...any) string {
	t.Helper()
	home.MustRun(slices.Concat([]any{"report", "-o", "page.html"}, arguments)...)
	return words(read(t, home.Path("page.html")))
}

// saysInOrder requires each phrase to come after the one before.
func saysInOrder(t *testing.T, page string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		require.Contains(t, page, phrase)
		_, page, _ = strings.Cut(page, phrase)
	}
}

func TestAStudysReportOpensWithItsResults(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	s := home.Start()
	load(s, "peg", "peg")
	once, twice := insert(s, 1), insert(s, 2)
	before, after := int(once.Number("outcomes", "success")), int(twice.Number("outcomes", "success"))
	require.True(t, 0 < before && before < after && after < insertionTrials, "%d, then %d", before, after)
	rows := twice.Rows()
	recovered := rows[slices.IndexFunc(rows, func(row args) bool { return row["status"] == "tripped" && row["outcome"] == "success" })]
	s.Call("annotate", args{"run": recovered["run"], "outcome": "scratched", "note": "see the rim", "author": "qa"})

	page := reportOn(t, home, home.Store, "--batch", twice.Get("batch"))
	saysInOrder(t, page, "24 of 24 trials", "The record verifies", "says nothing of how the experiment went",
		fmt.Sprintf("%d of 24 trials; 95%% interval %.1f%% to %.1f%%", after, 100*twice.Number("success", "low"), 100*twice.Number("success", "high")),
		"timeout", "Peak force (N)", "attempts", "success with a trip", "scratched", "see the rim",
		`mocap.socket.pos[0] affects "success"`, "friction.peg[0] shows no clear effect",
		fmt.Sprintf("Run %v, trial", recovered["run"]), "The hardest contact was between peg and socket", "scratched",
		"attempt 1", "ack: backing out", "attempt 2", "limit 20 N", "Programs", `11      return "timeout" # </pre><b>`, "Checks of the record")
	require.Equal(t, "mocap.socket.pos[0]", regexp.MustCompile(`(mocap|friction|params)\S+ (affects|shows)`).FindString(page)[:19])
	require.NotContains(t, page, "Inf")
	require.Equal(t, 1, strings.Count(page, "def run("))

	saysInOrder(t, reportOn(t, home, home.Store, "--batch", once.Get("batch"), twice.Get("batch")),
		"48 of 48 trials of 2 batches", "params.attempts = 1", "params.attempts = 2",
		"24 pairs, matched by seed", fmt.Sprintf(`gains "success" in %d and loses it in 0`, after-before))

	picked := []any{"export", home.Store, "-o", "picked.bundle", "--run"}
	for _, row := range rows {
		if row["outcome"] == "success" {
			picked = append(picked, row["run"])
		}
	}
	home.MustRun(picked...)
	saysInOrder(t, reportOn(t, home, "picked.bundle"), fmt.Sprintf("%d of 24 trials", after),
		fmt.Sprintf("%d left out (%[1]d timeout)", insertionTrials-after), "The record verifies", "100% success", "not the whole study")

	peak := s.Call("get_trace", args{"run": recovered["run"], "signals": []string{"body:peg"}}).Get("peaks", "body:peg").(args)
	sameAsTheTraces := fmt.Sprintf("body:peg: peak %.4g m in z at step %v", peak["value"], peak["step"])
	require.Equal(t, "body:peg.z", peak["column"])
	page = reportOn(t, home, home.Store, "--run", recovered["run"], "--signal", "body:peg")
	saysInOrder(t, page, "1 of 24 trials", "Load on peg", sameAsTheTraces)
	refused(t, home.Run("report", home.Store, "--all", "--signal", "body:pag", "-o", "no.html"), 2, "pag")
	refused(t, home.Run("report", home.Store, "--all", "--camera", "nowhere", "-o", "no.html"), 2, `unknown camera "nowhere"`)
}

func TestShardsAreReportedAndExportedAsOneStudy(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	home.Write("insertion.py", insertion)
	home.Write("peg.xml", string(testkit.Must(os.ReadFile("../../samples/peg.xml"))))
	home.Write("study.json", string(testkit.Must(json.Marshal(args{"model": "peg.xml", "program": "insertion.py", "trials": 6, "config": insertionConfig(2)}))))
	require.Contains(t, home.Run("run", "study.json", "--store", "whole", "-o", "-").Stderr, "-o needs the name of a file")
	home.MustRun("run", "study.json", "--store", "whole", "-o", "whole.bundle")
	for i := range 3 {
		home.MustRun("run", "study.json", "--store", fmt.Sprint("store", i), "--shard", fmt.Sprintf("%d/3", i), "-o", fmt.Sprintf("%d.bundle", i))
	}
	home.MustRun("export", "whole.bundle", "--per-trial", "-o", "whole.csv")
	refused(t, home.Run("export", "2.bundle", "0.bundle", "1.bundle", "--per-trial", "-o", "joined.csv"), 0, "6 of 6 trials")
	_, whole := readCSV(t, home.Path("whole.csv"))
	_, joined := readCSV(t, home.Path("joined.csv"))
	require.Len(t, joined, 6)
	for i, row := range joined {
		require.Equal(t, fmt.Sprintf("%d.bundle", i%3), row["record"])
		for _, name := range []string{"trial", "outcome", "attempts", "peak_force_N", "mocap.socket.pos[0]"} {
			require.NotEmpty(t, row[name])
			require.Equal(t, whole[i][name], row[name], name)
		}
	}
	saysInOrder(t, reportOn(t, home, "0.bundle", "1.bundle", "2.bundle"), "6 of 6 trials of study", "None is missing")
	gaps := []string{"4 of 6 trials", "issing: trials 2, 5", "oubled: trials 1, 4"}
	saysInOrder(t, reportOn(t, home, "0.bundle", "1.bundle", "1.bundle"), gaps...)
	refused(t, home.Run("export", "0.bundle", "1.bundle", "1.bundle", "-o", "steps.parquet"), 0, gaps...)
	home.Write("2.bundle", read(t, home.Path("2.bundle"))[:2000])
	refused(t, home.Run("report", "0.bundle", "1.bundle", "2.bundle", "-o", "page.html"), 1, "4 of 6 trials", "FAILED", "2.bundle: ")
}

func TestAStartThatDoesNotHoldIsNoCondition(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	s := home.Start()
	load(s, "a", "peg")
	s.Call("configure_experiment", args{"session_id": "a", "config": socketAt(0.00437, 0, 0.3, nil)})
	origin := s.Call("set_state", args{"session_id": "a", "mocap": args{"socket": args{"pos": []int{0, 0, 0}}}})
	s.Call("fork", args{"new_session_id": "b", "run": origin.Run})
	fork := s.Call("step", args{"session_id": "b", "nsteps": 10}).Run
	home.MustRun("export", home.Store, "--run", fork, "-o", "fork.bundle")

	page := reportOn(t, home, "fork.bundle")
	saysInOrder(t, page, "still open", "the start state is unchecked", "The record verifies", "mocap.socket is no condition",
		"Model's source (claimed)", "client (claimed)")
	require.NotContains(t, page, "0.00437")
	home.MustRun("export", "fork.bundle", "-o", "fork.csv")
	_, rows := readCSV(t, home.Path("fork.csv"))
	require.NotContains(t, rows[0]["config"], "0.00437")
	require.Contains(t, rows[0]["start_note"], "unchecked")
	saysInOrder(t, reportOn(t, home, home.Store, "--run", fork), fmt.Sprintf("event %d moved it", origin.Seq))
}
