package studies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestRunCarriesOnAfterAKill(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, object{"trials": 200, "params": object{"steps": 3000}})
	first := home.Command("run", path, "--store", home.Store)
	require.NoError(t, first.Start())
	testkit.Await(t, "a finished trial", func() bool { return strings.Contains(home.Run("log", home.Store, "--runs").Stdout, "trial-") })
	require.NoError(t, first.Process.Kill())
	_ = first.Wait()
	require.NotContains(t, home.MustRun("prune", home.Store, "--older-than", "0s", "--dry-run"), "is open")

	out := home.Run("run", path, "--store", home.Store)
	require.Regexp(t, `carrying on with batch 3, which has \d+ of its 200`, out.Stderr)
	require.Regexp(t, `^200 of 200 trials of batch 3: .*\nsuccess rate .*\nMETRIC.*\nspeed +200`, out.Stdout)
	home.MustRun("export", home.Store, "--all", "--per-trial", "-o", "trials.csv")
	require.Equal(t, 1+200, strings.Count(read(home.Path("trials.csv")), "\n"))
	_, resumed := runStudy(home, path, "--store", home.Store)
	_, whole := runStudy(home, path)
	require.Equal(t, without(whole, "run"), without(resumed, "run"))
	home.MustRun("replay", home.Store, "--run", 2)
	home.MustRun("prune", home.Store, "--run", 2)
}

func TestAChangedFileStartsANewBatchAndOtherLineEndsDoNot(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, nil)
	batch := func() int {
		printed, _ := runStudy(home, path, "--store", home.Store)
		return printed.Batch
	}
	seen := []int{batch()}
	for _, name := range []string{"study/race.json", "study/race.py"} {
		home.Write(name, "\ufeff"+strings.ReplaceAll(read(home.Path(name)), "\n", "\r\n"))
		require.Equal(t, seen[0], batch())
	}
	for _, edit := range [][3]string{{"race.py", "1.0}", "1.1}"}, {"slider.xml", `"3 0 0"`, `"4 0 0"`}, {"race.json", "0.5", "0.6"}} {
		home.Write("study/"+edit[0], strings.Replace(read(home.Path("study/"+edit[0])), edit[1], edit[2], 1))
		next := batch()
		require.NotContains(t, seen, next, edit[0])
		seen = append(seen, next)
	}
}

func TestAMistakeInAStudyFileIsNamedWithItsPlace(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	writeStudy(home, nil)
	home.Write("study/bad.py", "def run(sim, params):\n    return (\n")
	const valid = `"model": "slider.xml", "program": "race.py", "trials": 2`
	for text, place := range map[string]string{
		"{" + valid + ",\r\n  \"config\": {\"seed\": 1,}}":                        "line 2, column 24: this is not valid JSON: it allows no comma after the last item",
		"{" + valid + `, "seeds": [1, 2, ]}`:                                      "no comma after the last item",
		"{" + valid + " // two are enough\n}":                                     "no comments",
		"# A study\n{" + valid + "}":                                              "line 1, column 1: this is not valid JSON: it has no comments",
		"{" + valid + `, /* "seeds": [1] */}`:                                     "no comments",
		"{" + valid + `, "trials": 3}`:                                            "duplicate",
		"{" + valid + `, "confg": {}}`:                                            `"config"`,
		"{" + valid + `, "config": {"friction": {"puck": [1, "x", 0]}}}`:          "config.friction.puck[1]",
		"{" + valid + `, "config": {"friction": {"puk": [1, 0, 0]}}}`:             `"puk"`,
		`{"model": "slider.xml", "program": "bad.py", "trials": 2}`:               "bad.py",
		`{"model": "none.xml", "program": "race.py", "trials": 2}`:                "none.xml",
		`{"model": "slider.xml", "trials": 2}`:                                    "either program",
		`{"model": "slider.xml", "trials": 2, "calls": [{"tool": "mujoco_stp"}]}`: "calls[0]",
	} {
		out := home.Run("run", home.Write("study/wrong.json", text))
		require.Equal(t, 2, out.Status, text)
		require.Contains(t, out.Stderr, "wrong.json: ")
		require.Contains(t, out.Stderr, place)
	}
	require.Contains(t, home.Run("run", "study/race.json", "--shard", "4/3").Stderr, "from 0 to N-1")
}

func TestAStudyFilesPathsMayStartAtHome(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	writeStudy(home, nil)
	path := home.Write("elsewhere/study.json", `{"model": "~/study/slider.xml", "program": "~/study/race.py", "params": {"goal": 1}, "trials": 2}`)
	require.Contains(t, home.Run("run", path).Stdout, "2 of 2 trials")
}

func sortedByTrial(rows []object) []object {
	slices.SortFunc(rows, func(a, b object) int { return cmp.Compare(a["trial"].(float64), b["trial"].(float64)) })
	return without(rows, "run")
}

func TestShardsTogetherAreTheStudy(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, nil)
	_, whole := runStudy(home, path)
	var sharded []object
	for shard := 1; shard <= 3; shard++ {
		_, rows := runStudy(home, path, "--shard", fmt.Sprint(shard, "/3"), "-o", fmt.Sprint(shard, ".bundle"))
		sharded = append(sharded, rows...)
	}
	require.Equal(t, sortedByTrial(whole), sortedByTrial(sharded))
	require.Regexp(t, `^ok 20 of 20 trials of study \w+: `, home.MustRun("verify", "1.bundle", "2.bundle", "3.bundle"))
	require.Regexp(t, `^7 of 20 trials of batch 3 \(shard 1/3`, home.MustRun("verify", "1.bundle"))

	runStudy(home, writeStudy(home, object{"params": object{"goal": 2}}), "--shard", "2/3", "-o", "other.bundle")
	for bundles, finding := range map[string]string{
		"1.bundle --whole":                    "7 of 20 trials",
		"1.bundle 3.bundle":                   "absent: shard 2; missing: trials 2, 5, 8, 11, 14, 17",
		"1.bundle 2.bundle 3.bundle 3.bundle": "doubled: trials 0, 3, 6, 9, 12, 15, 18",
		"1.bundle other.bundle 3.bundle":      "other.bundle is from another study: it has trials 2, 5, 8, 11, 14, 17",
	} {
		arguments := []any{"verify"}
		for word := range strings.FieldsSeq(bundles) {
			arguments = append(arguments, word)
		}
		out := home.Run(arguments...)
		require.Equal(t, 1, out.Status, bundles)
		require.Contains(t, out.Stdout, finding)
	}
}

func TestAShardMayHaveNoTrialThatStarted(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	path := writeStudy(home, object{"trials": 6, "config": object{"set": object{"body:puck.mass": object{"normal": []float64{0.1, 1}}}}})
	arguments := []any{"verify"}
	for shard := range 7 {
		name := fmt.Sprint(shard, ".bundle")
		out := home.Run("run", path, "--store", home.Store, "--shard", fmt.Sprint(shard, "/7"), "-o", name)
		require.Equal(t, strings.Contains(out.Stdout, ": 1 error"), out.Status == 1, out.Stdout)
		arguments = append(arguments, name)
	}
	require.Regexp(t, `^ok 6 of 6 trials.* \d error`, home.MustRun(arguments...))
}
