package studies

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// requireExit runs a command that must end with a status, and say each of the phrases. It returns stdout.
func requireExit(home *harness.Home, status int, command []any, phrases ...string) string {
	home.T.Helper()
	out := home.Run(command...)
	require.Equal(home.T, status, out.Status, "%v\n%s%s", command, out.Stdout, out.Stderr)
	for _, phrase := range phrases {
		require.Contains(home.T, out.Stdout+out.Stderr, phrase)
	}
	return out.Stdout
}

func writePresses(home *harness.Home, criteria object, values ...float64) string {
	home.Write("study/press.py", press)
	return writeStudy(home, object{"program": "press.py", "config": nil, "trials": nil, "configs": forces(values...), "require": criteria})
}

// checksIn reads junit.xml, and says of each test case whether it passed.
func checksIn(home *harness.Home) map[string]bool {
	var report struct {
		Tests int `xml:"tests,attr"`
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(home.T, xml.Unmarshal([]byte(read(home.Path("junit.xml"))), &report))
	require.Len(home.T, report.Cases, report.Tests)
	passed := map[string]bool{}
	for _, c := range report.Cases {
		passed[c.Name] = c.Failure == nil
	}
	return passed
}

func TestAFailedVerdictFailsEachCommand(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	path := writePresses(home, object{"success.rate": ">= 0.9", "errors": "<= 1"}, 5, 10, 60)
	lenient := home.Write("lenient.json", "\ufeff"+`{"require": {"time.min": "> 0"}}`)
	home.Write("rate.json", `{"success.rate": "> 0.5"}`)
	for _, command := range [][]any{{"run", path, "--store", home.Store, "-o", "a.bundle"}, {"verify", "a.bundle"}, {"rerun", "a.bundle"}} {
		requireExit(home, 1, append(command, "--junit", "junit.xml"), "FAILED  success.rate  needs >= 0.9  has 0.6667")
		require.Subset(t, checksIn(home), map[string]bool{"success.rate >= 0.9": false, "errors <= 1": true}, command)
		requireExit(home, 1, append(command, "--require", lenient), "with no value in 1 of the trials")
		printed := requireExit(home, 0, append(command, "--require", "rate.json", "--json", "--junit", "junit.xml"), `"verdict":{"passed":true`)
		require.True(t, json.Valid([]byte(printed)), printed)
		require.True(t, checksIn(home)["success.rate > 0.5"])
		requireExit(home, 2, append(command, "--require", home.Write("none.json", "{}")), "no criteria")
		requireExit(home, 2, append(command, "--require", "rate.json", "--junit", "rate.json"), "would replace")
	}

	requireExit(home, 2, []any{"rerun", "a.bundle", "--program", home.Write("broken.py", "def ("), "--junit", "junit.xml"}, "line 1")
	require.NoFileExists(t, home.Path("junit.xml"), "the last one said that all had passed")

	withoutPictures(home)
	requireExit(home, 1, []any{"report", "a.bundle", "-o", "a.html"}, "wrote a.html", "FAILED  success.rate")
	requireExit(home, 0, []any{"report", "a.bundle", "-o", "a.html", "--require", "rate.json"}, "passed  success.rate")

	requireExit(home, 0, []any{"run", writePresses(home, object{"errors": "<= 1"}, 5, 60), "--store", home.Store}, "verdict on batch")
	requireExit(home, 0, []any{"verify", home.Store}, ": passed")
	requireExit(home, 1, []any{"verify", home.Store, "--batch", 3}, "verdict on batch 3: FAILED")
	requireExit(home, 2, []any{"verify", home.Store, "--batch", 2}, "no batch 2")
	home.MustRun("export", home.Store, "--run", 2, "-o", "load.bundle")
	requireExit(home, 2, []any{"verify", "load.bundle", "--require", "rate.json"}, "no batch to judge")
	requireExit(home, 2, []any{"report", "load.bundle", "--empty", "--require", "rate.json", "-o", "a.html"}, "no batch to judge")
}

func TestWithoutCriteriaACrashOrAHigherPeakFails(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	run := []any{"run", writePresses(home, nil, 5, 10, 60), "-o", "a.bundle", "--junit", "junit.xml"}
	requireExit(home, 1, run, "FAILED: 1 of 3 trials ended in an error")
	require.Equal(t, map[string]bool{"no trial ends in an error": false}, checksIn(home))

	rerun := func(gain float64) []any {
		harder := strings.Replace(press, `"push": `, fmt.Sprintf(`"push": %v * `, gain), 1)
		return []any{"rerun", "a.bundle", "--program", home.Write("harder.py", harder), "--junit", "junit.xml"}
	}
	printed := requireExit(home, 0, rerun(1.2), "0 of 3 trials changed")
	require.Regexp(t, `force was +2 +5 +7.5 .*\nforce now +2 .*\npeak_force_N was +3 .*\npeak_force_N now +3 `, printed)
	var result struct {
		Changed int
		Was     struct{ Median float64 } `json:"was_peak_force_N"`
		Now     struct{ Median float64 } `json:"peak_force_N"`
	}
	require.NoError(t, json.Unmarshal([]byte(requireExit(home, 1, append(rerun(1.3), "--json"))), &result))
	require.Equal(t, 3, result.Changed)
	require.InDelta(t, 1.3, result.Now.Median/result.Was.Median, 0.01)
	require.Equal(t, map[string]bool{"no trial changes": false, "every trial is repeated": true}, checksIn(home))

	own := writeStudy(home, object{"program": "press.py", "config": nil, "trials": 1, "params": object{"force": 5}})
	home.MustRun("run", own, "-o", "own.bundle")
	config := home.Write("config.json", `{"params": {"force": 10}}`)
	requireExit(home, 1, []any{"rerun", "own.bundle", "--config", config}, "1 of 1 trial changed")
}

func TestShardsAreJudgedTogether(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	path := writePresses(home, object{"success.rate": "> 0.6", "time.min": "> 0"}, 5, 30, 10)
	for shard := range 2 {
		command := []any{"run", path, "--shard", fmt.Sprint(shard, "/2"), "-o", fmt.Sprint(shard, ".bundle")}
		requireExit(home, 0, command, "the verdict needs every shard")
	}
	requireExit(home, 0, []any{"verify", "0.bundle", "1.bundle"}, "has 0.6667")
	requireExit(home, 1, []any{"verify", "0.bundle"}, "FAILED, with 1 trial missing")
}
