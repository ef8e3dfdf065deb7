package studies

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func runsWith(rows []object, outcome string) (runs []string) {
	for _, row := range rows {
		if row["outcome"] == outcome {
			runs = append(runs, fmt.Sprint(row["run"]))
		}
	}
	return runs
}

// requireSaidFirst requires that verify and log both begin with a pattern.
func requireSaidFirst(home *harness.Home, path, pattern string) {
	home.T.Helper()
	require.Regexp(home.T, "^"+pattern, home.MustRun("verify", path))
	require.Regexp(home.T, "^"+pattern, home.MustRun("log", path, "--runs"))
	require.Regexp(home.T, "^"+pattern, home.Run("log", path, "--json").Stderr)
	require.Equal(home.T, 1, home.Run("verify", path, "--whole").Status)
}

func TestPickedAndPrunedTrialsAreCounted(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	batch, rows := runStudy(home, writeStudy(home, nil), "--store", home.Store)
	good, bad := runsWith(rows, "success"), runsWith(rows, "timeout")
	expected := fmt.Sprintf(`%d of 20 trials of batch %d: %[1]d success; %[3]d left out \(%[3]d timeout\); missing: trials `, len(good), batch.Batch, len(bad))

	home.MustRun("export", home.Store, "--run", strings.Join(good, ","), "-o", "picked.bundle")
	requireSaidFirst(home, "picked.bundle", expected)
	for _, row := range rows {
		shown := strings.Contains(read(home.Path("picked.bundle")), fmt.Sprint(row[massPlace]))
		require.Equal(t, row["outcome"] == "success", shown)
	}

	home.MustRun("prune", home.Store, "--run", bad[0])
	home.MustRun("prune", home.Store, "--run", strings.Join(bad[1:], ","))
	requireSaidFirst(home, home.Store, expected)
	home.MustRun("export", home.Store, "--batch", batch.Batch, "-o", "pruned.bundle")
	requireSaidFirst(home, "pruned.bundle", expected)

	server := home.Start()
	require.Regexp(t, expected, server.Call("get_history", object{"view": "trials", "batch": batch.Batch}).Get("incomplete"))
	server.Fail("run_trials", object{"resume": batch.Batch}, "pruned")
	again := server.Call("rerun", object{"batch": batch.Batch})
	require.Zero(t, again.Number("remaining"))
	require.Contains(t, again.Get("incomplete"), fmt.Sprint(len(good), " of 20 trials"), "a rerun must not make the picked trials a whole batch")
}

func TestABundleOfABatchThatWasCutShortSaysSo(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	first := server.Call("run_trials", races(20, object{"max_seconds": 0}))
	server.Call("run_trials", object{"resume": batchOf(first), "max_seconds": 0})
	home.MustRun("export", home.Store, "--run", first.Rows()[0]["run"], "-o", "one.bundle")
	requireSaidFirst(home, "one.bundle", `1 of 20 trials.*; 1 left out \(1 \w+\); 18 not run; those counts are the signer's word; missing: trials 1-19`)
}

func TestARunThatStopsShortOfItsEndIsNamed(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	ended := server.Call("step", object{"session_id": "s"}).Run
	open := server.Call("reset", object{"session_id": "s"}).Run
	home.MustRun("export", home.Store, "--run", ended, "-o", "first.bundle")
	home.MustRun("export", home.Store, "--all", "-o", "both.bundle")
	for _, command := range []string{"verify", "log"} {
		require.Contains(t, home.MustRun(command, "first.bundle"), fmt.Sprintf("run %d: no event here shows the end", ended))
		both := home.MustRun(command, "both.bundle")
		require.Contains(t, both, fmt.Sprintf("run %d: still open", open))
		require.NotContains(t, both, "no event here shows the end")
	}
}

func TestFormat1SaysWhatItsRecordAllows(t *testing.T) {
	t.Parallel()
	home := formatOne(t)
	runs := runsIn(home, home.Store)
	first := slices.IndexFunc(runs, func(run listedRun) bool { return run.Batch != 0 && run.Status == "tripped" })
	failed, kept := runs[first], runs[first+1]
	expected := `1 of 2 trials of batch \d+: 1 \w+; 1 left out \(1 tripped\)`
	home.MustRun("export", home.Store, "--run", kept.Run, "-o", "picked.bundle")
	requireSaidFirst(home, "picked.bundle", expected+"; those counts are the signer's word")
	home.MustRun("prune", home.Store, "--run", failed.Run)
	requireSaidFirst(home, home.Store, expected)
	require.Contains(t, home.MustRun("verify", "runs.bundle"), "of at least")
}

func TestAManifestsCountsCannotBeChangedWithoutTheKey(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	_, rows := runStudy(home, writeStudy(home, nil), "--store", home.Store)
	home.MustRun("export", home.Store, "--run", runsWith(rows, "success")[0], "-o", "picked.bundle")
	bundle := testkit.Must(os.ReadFile(home.Path("picked.bundle")))
	home.Write("changed.bundle", string(bytes.Replace(bundle, []byte(`"timeout"`), []byte(`"success"`), 1)))
	require.Equal(t, 1, home.Run("verify", "changed.bundle").Status)
}
