package evidence_test

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const (
	ball = `<mujoco><worldbody><body name="ball"><joint name="z" type="slide"/><geom size=".1"/></body></worldbody></mujoco>`
	// picky succeeds if its trial drew less than its limit.
	picky = `def run(sim, params):
    sim.step(nsteps=3)
    sim.metric("x", params["x"])
    return "success" if params["x"] < params.get("limit", 0.5) else "missed"
`
)

func programCalls(program string) []args {
	return []args{{"tool": "mujoco_run_program", "arguments": args{"program": program}}}
}

// pickyStudy runs picky in the session "s", with some of the arguments changed or, if nil, left out.
func pickyStudy(s *harness.Server, changes args) uint64 {
	all := args{"session_id": "s", "trials": 6, "config": args{"params": args{"x": args{"uniform": []int{0, 1}}}}, "calls": programCalls(picky)}
	maps.Copy(all, changes)
	return uint64(s.Call("run_trials", all).Number("batch"))
}

func startWithBall(home *harness.Home) *harness.Server {
	s := home.Start()
	s.Call("load_model", args{"session_id": "s", "xml_string": ball})
	return s
}

func definitionIn(t *testing.T, path string, batch uint64) *study.Definition {
	t.Helper()
	log, err := eventlog.OpenLog(path)
	require.NoError(t, err)
	defer log.Close()
	b, err := study.Read(log, batch)
	require.NoError(t, err)
	definition, err := b.Definition()
	require.NoError(t, err)
	return definition
}

func TestABundleOfABatchCarriesItsDefinition(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := startWithBall(home)
	secret := args{"params": args{"x": 0.25, "who": "SECRET"}}
	batch := pickyStudy(s, args{"name": "Two balls", "trials": nil, "config": nil, "configs": []args{{"params": args{"x": 0.75}}, secret}})
	again := uint64(s.Call("rerun", args{"batch": batch, "name": "Lenient", "config": args{"params": args{"limit": 1}}}).Number("batch"))
	s.Fail("run_trials", args{"session_id": "s", "trials": 1, "calls": programCalls(picky), "name": strings.Repeat("x", 201)}, "name: has 201 bytes")

	home.MustRun("export", home.Store, "--batch", batch, "-o", "whole.bundle")
	require.Equal(t, "Two balls", definitionIn(t, home.Path("whole.bundle"), batch).Name)
	require.NotContains(t, home.MustRun("verify", "whole.bundle", "--whole"), "comes without")
	home.MustRun("replay", "whole.bundle")

	home.MustRun("export", "whole.bundle", "--run", batch+1, "-o", "one.bundle")
	require.Nil(t, definitionIn(t, home.Path("one.bundle"), batch))
	require.NotContains(t, read(t, home.Path("one.bundle"))+home.MustRun("log", "one.bundle", "--json"), "SECRET")
	refused(t, home.Run("verify", "one.bundle"), 0, "1 of 2 trials", "comes without its definition")

	home.MustRun("export", home.Store, "--batch", again, "-o", "rerun.bundle")
	refused(t, home.Run("verify", "rerun.bundle", "--whole"), 0, "comes without the runs that it repeats")
	home.MustRun("export", home.Store, "--batch", batch, "--batch", again, "-o", "both.bundle")
	require.NotContains(t, home.MustRun("verify", "both.bundle", "--whole"), "comes without")
	home.MustRun("replay", "both.bundle")

	home.Write("picky.py", picky)
	home.Write("ball.xml", ball)
	home.Write("study.json", `{"name": "From a file", "model": "ball.xml", "program": "picky.py", "configs": [{"params": {"x": 0}}, {"params": {"x": 0.1, "who": "SECRET"}}]}`)
	home.MustRun("run", "study.json", "--store", "shard", "--shard", "0/2", "-o", "shard.bundle")
	require.Equal(t, "From a file", definitionIn(t, home.Path("shard.bundle"), 3).Name)
	home.MustRun("export", "shard", "--run", 4, "-o", "chosen.bundle")
	require.NotContains(t, read(t, home.Path("chosen.bundle")), "SECRET", "that config is another shard's")
}

// Each forgery runs another study in a store of its own, and puts it under the honest study's definition.
func TestTrialsThatAreNotThoseOfTheDefinitionAreRefused(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := startWithBall(home)
	batch := pickyStudy(s, nil)
	s.Stop()
	honest := definitionIn(t, home.Store, batch)
	for name, test := range map[string]struct {
		ran  args
		size int
		says string
	}{
		"other seeds":     {args{"trials": nil, "seeds": []int{0, 1, 2, 3, 4, 77}}, 0, "its batch gives"},
		"copies":          {args{"trials": nil, "seeds": []int{0, 1, 2, 2, 2, 2}}, 0, "its batch gives"},
		"another program": {args{"calls": programCalls(strings.Replace(picky, "0.5", "2", 1))}, 0, "it is not call 0 of its batch"},
		"fewer trials":    {args{"trials": 4}, 4, "another study"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forger := harness.NewHome(t)
			s := startWithBall(forger)
			require.Equal(t, batch, pickyStudy(s, test.ran))
			s.Stop()
			claimed := honest.Event.Batch.Study
			claimed.Size = cmp.Or(test.size, claimed.Size)
			forged := rewrite(t, forger.Store, func(e *eventlog.Event) {
				switch {
				case e.Batch != nil:
					e.Batch.Study, e.Arguments = claimed, string(honest.Arguments)
				case e.Trial != nil:
					e.Trial.Study = claimed
				case e.Tally != nil:
					e.Tally.Study = claimed
				}
			})
			forger.MustRun("export", forged, "--batch", batch, "-o", "forged.bundle")
			refused(t, forger.Run("verify", "forged.bundle"), 1, test.says)
			refused(t, forger.Run("replay", "forged.bundle"), 1, test.says)

			hidden := rewrite(t, forged, func(e *eventlog.Event) {
				if e.Batch != nil {
					e.Arguments = "{}"
				}
			})
			forger.MustRun("export", hidden, "--batch", batch, "-o", "blank.bundle")
			refused(t, forger.Run("verify", "blank.bundle"), 1, "its arguments are not those of its batch")
		})
	}
}

func TestTrialsWithoutADefinitionAreHeldToEachOther(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	copied := testkit.Must(filepath.Abs("testdata/copied-trials.bundle")) // of format 2, with copies in place of its failures
	refused(t, home.Run("verify", copied), 0, "comes without its definition", "copies of another trial's config")
	refused(t, home.Run("verify", copied, "--whole"), 1, "FAILED "+copied, "copies of another trial's config")
	criteria := home.Write("require.json", `{"success.rate": "== 1"}`)
	refused(t, home.Run("verify", copied, "--require", criteria), 1, "FAILED "+copied, "may be others than were planned")
	withoutPictures(home)
	refused(t, home.Run("report", copied, "--require", criteria, "-o", "page.html"), 1,
		"The record verifies", "FAILED: batch 3 may have other trials")
	page := words(read(t, home.Path("page.html")))
	saysInOrder(t, page, "Not passed: these may not be the planned trials", "copies of another trial's config: 17 trials", "The record verifies")
	require.NotContains(t, page, "None is missing")

	s := startWithBall(home)
	batch := pickyStudy(s, nil)
	s.Stop()
	forged := rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Run == batch+3 && e.Start == nil {
			e.ArgumentsBlob = e.Attach([]byte(`{"program":"def run(sim, params): return 'success'"}`))
		}
	})
	home.MustRun("export", forged, "--run", batch+1, batch+3, "-o", "two.bundle")
	refused(t, home.Run("verify", "two.bundle"), 1, "it is not call 0 of the other trials")
}
