package eventlog

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
)

func TestPruningKeepsTheOtherRunsAndEarlierSeals(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 50, 200)
	l := must(OpenLog(dir))
	seal, runs := must(l.Seal(testKey(t))), h.runs()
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
		planned := must(Prune(t.Context(), dir, PruneRequest{Runs: doomed, DryRun: true}))
		require.Equal(t, before, filesOf(dir))
		pruned := must(Prune(t.Context(), dir, PruneRequest{Runs: doomed}))
		require.Equal(t, []any{doomed, planned.Events}, []any{pruned.Runs, pruned.Events})

		l := must(OpenLog(dir))
		must(l.Verify(t.Context(), seal, nil))
		require.Equal(t, runs, must(Collect(l.Runs(RunQuery{}))))
		require.NoError(t, l.Close())
		stored := filesOf(dir)[databaseName]
		for _, e := range h.query(EventQuery{Run: doomed[0]}) {
			require.False(t, bytes.Contains(stored, []byte(e.Reply)))
		}
	}
	must(Prune(t.Context(), dir, PruneRequest{Before: time.Now().Add(time.Hour)}))
	s := openStore(t, dir, SyncAlways)
	require.Equal(t, slices.DeleteFunc(runs, func(r *Run) bool { return r.Ended }), must(Collect(s.Committed().Runs(RunQuery{}))))
	h.write(t, s, 50, 10)
	must(verifyPath(t, dir, seal))
}

func TestPruningRefusesOpenRunsAndDamage(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 51, 100)
	_, err := Prune(t.Context(), dir, PruneRequest{Runs: h.runNumbers(func(r *Run) bool { return !r.Ended })})
	require.ErrorContains(t, err, "still open")
	ended := h.runNumbers(func(r *Run) bool { return r.Ended })
	rewrite(t, dir, eventsBucket, func(b *bolt.Bucket) error { return b.Delete(numberKey(ended[0])) })
	before := filesOf(dir)
	_, err = Prune(t.Context(), dir, PruneRequest{Runs: ended})
	requireDamage(t, err, ended[0], "missing")
	require.Equal(t, before, filesOf(dir))
}
