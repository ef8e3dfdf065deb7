package studies

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/forge"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// reportExiting gives a page, and its text with a bar between the pieces.
func reportExiting(t *testing.T, home *harness.Home, status int, arguments ...any) (page, words string) {
	t.Helper()
	out := home.Run(append([]any{"report", "-o", "report.html"}, arguments...)...)
	require.Equal(t, status, out.Status, out.Stdout+out.Stderr)
	page = read(home.Path("report.html"))
	require.NotRegexp(t, `<script|NaN|[+-]Inf`, page)
	return page, html.UnescapeString(tags.ReplaceAllString(page, "|"))
}

func TestASearchsReportDrawsItsProgressAndJudgesItsConfirmation(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, server := start(t)
	withoutPictures(home)
	found := server.Call("search", tuning(object{"name": "<script>", "require": object{"seconds.min": "> 0.5"}}))
	number := int(found.Number("search"))
	status := map[any]int{false: 1}[found.Get("verdict", "passed")]
	page, words := reportExiting(t, home, status, home.Store, "--batch", number)
	for _, phrase := range []string{
		"|<script>|",
		fmt.Sprintf("found |%s|= |%v|. The figures here are from seeds that had no part", forcePlace, found.Get("best", forcePlace)),
		fmt.Sprintf("It tried %v candidates in %d rounds, and used %v of its 72 trials.",
			found.Get("candidates"), len(roundsOf(server, number)), found.Get("trials_used")),
		fmt.Sprintf("|seconds.mean|%.4g|%.4g|",
			found.Number("confirmation", "start", "statistics", "seconds.mean"), found.Number("confirmation", "statistics", "seconds.mean")),
		fmt.Sprintf("on fresh seeds, in batch %v|", found.Get("confirmation", "batch")),
		"|Seeds|12 to 17 (6 seeds)|", "|6 trials of search", "No other batch here ran this program",
	} {
		require.Contains(t, words, phrase)
	}
	// A dot is a move and an empty line. Each colour has one more, in the key.
	progress := regexp.MustCompile(`(?s)and the best so far.*?</svg>`).FindString(page)
	require.InDelta(t, found.Number("candidates"), strings.Count(progress, "h0")-strings.Count(progress, "<path"), 2, "some may share a pixel")
	require.Regexp(t, `met the criteria.*did not.*dropped early.*answer`, progress)

	lenient := home.Write("lenient.json", `{"seconds.max": "< 1"}`) // the starting values miss this
	_, words = reportExiting(t, home, 0, home.Store, "--batch", number, "--require", lenient)
	require.Contains(t, words, "|Passed: 1 of 1 criteria met|")

	_, words = reportExiting(t, home, 0, home.Store, "--batch", roundsOf(server, number)[0]["batch"])
	require.NotContains(t, words, "best so far", "a round alone is a grid")

	server.Stop()
	_, words = reportExiting(t, home, 1, "--batch", number, forge.Rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Search != nil {
			e.Arguments = strings.Replace(e.Arguments, "minimize", "maximize", 1)
		}
	}))
	require.Contains(t, words, "No verdict: the record fails its checks")
}

func TestASearchIsComparedByItsAnswersTrials(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, server := start(t)
	withoutPictures(home)
	found := server.Call("search", tuning(object{"name": "Tuned"}))
	again := func(force any) any {
		calls := programCall(shove, object{"gains": object{"force": force}})
		return server.Call("run_trials", object{"session_id": "s", "config": nearlyOneKg, "calls": calls, "seeds": []int{12, 13}}).Get("batch")
	}
	same, other := again(found.Get("best", forcePlace)), again(found.Number("best", forcePlace)/2)
	unequal := regexp.MustCompile(`did not meet the same [^|]*` + forcePlace)

	_, words := reportExiting(t, home, 0, home.Store, "--batch", found.Get("search"), "--batch", same)
	require.Regexp(t, `side by side.*\|Tuned\|.*\|6 of the answer\|.*2 pairs`, words)
	require.NotRegexp(t, unequal, words)
	_, words = reportExiting(t, home, 0, home.Store, "--batch", found.Get("search"), "--batch", other)
	require.Regexp(t, unequal, words)
}

func TestALimitsReportLeadsToItsFailingRunAndTellsOfOtherSearches(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	withoutPictures(home)
	holed := server.Call("search", limit(object{"config": object{"params": object{"hole": 1.2}}}))
	never := server.Call("search", limit(object{"vary": object{forcePlace: []float64{3, 4}}, "budget": 4}))
	stopped := server.Call("search", tuning(object{"max_seconds": 0}))

	page, words := reportExiting(t, home, 0, home.Store, "--batch", holed.Get("search"))
	failing := holed.Get("limit", "failing_run")
	require.Contains(t, words, fmt.Sprintf("It fails at %v, as in run |%v|", holed.Get("limit", "failed"), failing))
	require.Contains(t, page, fmt.Sprintf(`<article id="run-%v"`, failing))
	require.Equal(t, 2, strings.Count(page, "<article"), "and the confirmation's one trial")
	require.Contains(t, words, "The results are not monotonic")
	require.Contains(t, words, "the log has 2 other batches that ran this program")

	_, words = reportExiting(t, home, 1, home.Store, "--batch", never.Get("search"))
	require.Contains(t, words, "found no value that holds")
	_, words = reportExiting(t, home, 1, home.Store, "--batch", stopped.Get("search"))
	require.Contains(t, words, "This search to minimize seconds.mean is not finished.")
	_, words = reportExiting(t, home, 1, home.Store, "--all")
	require.Equal(t, 3, strings.Count(words, " went|"))
}
