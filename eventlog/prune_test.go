package eventlog

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestPruningKeepsTheOtherRunsAndEarlierSeals(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 50, 200)
	l := testkit.Must(OpenLog(dir))
	seal, runs := testkit.Must(l.Seal(testKey(t))), h.runs()
	require.NoError(t, l.Close())
	for range 3 {
		var doomed []uint64
		runs = slices.DeleteFunc(runs, func(r *Run) bool {
			if r.Ended && h.random.IntN(3) == 0 {
				doomed = append(doomed, r.Number)
			}
			return slices.Contains(doomed, r.Number)
		})
		before := filesOf(dir)
		planned := testkit.Must(Prune(t.Context(), dir, PruneRequest{Runs: doomed, DryRun: true}))
		require.Equal(t, before, filesOf(dir))
		pruned := testkit.Must(Prune(t.Context(), dir, PruneRequest{Runs: doomed}))
		require.Equal(t, []any{doomed, planned.Events}, []any{pruned.Runs, pruned.Events})

		l := testkit.Must(OpenLog(dir))
		testkit.Must(l.Verify(t.Context(), seal, nil))
		require.Equal(t, runs, testkit.Must(Collect(l.Runs(RunQuery{}))))
		require.NoError(t, l.Close())
		stored := filesOf(dir)[database.FileName]
		for _, e := range h.query(EventQuery{Run: doomed[0]}) {
			require.False(t, bytes.Contains(stored, []byte(e.Reply)))
		}
	}
	testkit.Must(Prune(t.Context(), dir, PruneRequest{Before: time.Now().Add(time.Hour)}))
	s := openStore(t, dir)
	require.Equal(t, slices.DeleteFunc(runs, func(r *Run) bool { return r.Ended }), testkit.Must(Collect(s.Committed().Runs(RunQuery{}))))
	h.write(t, s, 50, 10)
	testkit.Must(verifyPath(t, dir, seal))
}

func TestPruningRefusesOpenRunsAndDamage(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 51, 100)
	_, err := Prune(t.Context(), dir, PruneRequest{Runs: h.runNumbers(func(r *Run) bool { return !r.Ended })})
	require.ErrorContains(t, err, "still open")
	ended := h.runNumbers(func(r *Run) bool { return r.Ended })
	rewrite(t, dir, eventsName, func(b *bolt.Bucket) error { return b.Delete(seqKey(ended[0])) })
	before := filesOf(dir)
	_, err = Prune(t.Context(), dir, PruneRequest{Runs: ended})
	requireDamage(t, err, ended[0], "missing")
	require.Equal(t, before, filesOf(dir))
}

func TestATrialTakesItsBatchsCallsAndLeavesWhatIsSaidOfTheBatch(t *testing.T) {
	t.Parallel()
	dir, h := t.TempDir(), newHistory(t, 52)
	s := openStore(t, dir)
	write := func(e *Event) uint64 {
		require.NoError(t, s.Write(e))
		return e.Seq
	}
	trial := func(batch uint64) uint64 {
		e := &Event{Tool: "trial", Session: "trial", Final: true}
		h.start(e)
		e.Start.Batch, e.Checkpoints = batch, []Checkpoint{{Blob: e.Attach([]byte("state"))}}
		return write(e)
	}
	batch := write(&Event{Tool: "batch", Intent: true, Batch: &BatchStart{Study: Study{Size: 2}}})
	first := trial(batch)
	write(&Event{Tool: "batch", Completes: batch})
	resumed := write(&Event{Tool: "resume", Intent: true, About: batch, Key: "k"})
	second := trial(batch)
	write(&Event{Tool: "resume", Repeats: write(&Event{Tool: "resume", Completes: resumed, Key: "k"})})
	write(&Event{Tool: "remark on the first", About: first})
	write(&Event{Tool: "remark on the second", About: second})
	write(&Event{Tool: "tally", About: batch})
	write(&Event{Tool: "batch", Completes: write(&Event{Tool: "batch", Intent: true})})
	require.NoError(t, s.Close())
	toolsAfterPruning := func(run uint64) (tools []string) {
		testkit.Must(Prune(t.Context(), dir, PruneRequest{Runs: []uint64{run}}))
		for _, e := range testkit.Must(Collect(openReader(t, dir).Events(EventQuery{}))) {
			tools = append(tools, e.Tool)
		}
		return tools
	}
	require.Equal(t, []string{"trial", "remark on the second", "tally", "batch", "batch", PruneTool}, toolsAfterPruning(first))
	require.Equal(t, []string{"batch", "batch", PruneTool, PruneTool}, toolsAfterPruning(second))
}
