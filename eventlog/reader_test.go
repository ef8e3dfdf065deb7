package eventlog

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// requireShows requires a reader to verify, and to answer as a log of exactly these events does.
func requireShows(t *testing.T, l *Log, events []*Event) {
	t.Helper()
	h := &history{events: events}
	require.EqualValues(t, len(events), testkit.Must(l.Verify(t.Context(), nil, nil)).Events)
	for _, order := range []Range{{}, {NewestFirst: true}} {
		for _, q := range []EventQuery{{Range: order}, {Range: order, Session: "a", Tool: "step"}} {
			require.Equal(t, hashesOf(h.query(q)), hashesOf(testkit.Must(Collect(l.Events(q)))))
		}
		for _, q := range []RunQuery{{}, {Open: true}, {Status: StatusOK}, {Outcome: "jammed"}, {Session: "b"}} {
			q.Range = order
			expected := naive(h.runs(), order, func(r *Run) uint64 { return r.Number }, func(r *Run) bool {
				return agrees(q.Open, !r.Ended) && agrees(q.Status, r.Status()) && agrees(q.Outcome, r.Outcome) && agrees(q.Session, r.Session)
			})
			require.Equal(t, expected, testkit.Must(Collect(l.Runs(q))), "%+v", q)
		}
	}
	testkit.Must(l.VerifyRuns(t.Context(), h.runNumbers(func(r *Run) bool { return !r.Ended }), nil))
}

func TestAReaderKeepsItsMomentThroughWritesRestartsAndPruning(t *testing.T) {
	t.Parallel()
	dir, h := t.TempDir(), newHistory(t, 70)
	var readers []*Log
	for range 3 {
		s := withoutTimedDrains(openStore(t, dir))
		for range 2 {
			h.write(t, s, 40, 15)
			readers = append(readers, openReader(t, dir))
		}
		require.NoError(t, s.Close())
	}
	testkit.Must(Prune(t.Context(), dir, PruneRequest{Runs: h.runNumbers(func(r *Run) bool { return r.Ended })}))
	for i, l := range readers {
		requireShows(t, l, h.events[:40*(i+1)])
	}
}

func TestReadersBesideAWriterThatCommitsWithoutPause(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 71, 100)
	s, written := openStore(t, dir), make(chan int, 1)
	s.log.db.Bolt.NoSync = true // so that pages are reused as fast as they can be
	type reading struct {
		log  *Log
		runs []*Run
	}
	var readings []reading
	var reader errgroup.Group
	reader.Go(func() error {
		for acknowledged := range written {
			l := openReader(t, dir)
			verified, verifyErr := l.Verify(t.Context(), nil, nil)
			runs, err := Collect(l.Runs(RunQuery{Status: StatusOK}))
			if err = cmp.Or(verifyErr, err); err != nil {
				return err
			}
			if verified.Size < uint64(acknowledged) {
				return damage.At(verified.Size+1, "the reader missed it")
			}
			readings = append(readings, reading{l, runs})
		}
		return nil
	})
	for range scale(600, 20000) {
		h.write(t, s, 1, 2)
		select {
		case written <- len(h.events):
		default:
		}
	}
	close(written)
	require.NoError(t, reader.Wait())
	for _, r := range readings {
		then := &history{events: h.events[:testkit.Must(r.log.Head()).Size]}
		require.Equal(t, slices.DeleteFunc(then.runs(), func(r *Run) bool { return r.Status() != StatusOK }), r.runs)
	}
}

func TestALostJournalIsReportedAndThenRecorded(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 72, 10)
	h.write(t, withoutTimedDrains(openStore(t, dir)), 20, 1<<30)
	for _, lost := range [][]string{journal.SegmentNames[:], journal.SegmentNames[:1]} {
		left := filesOf(dir)
		for _, name := range lost {
			delete(left, name)
		}
		copied := left.write(t)
		_, err := verifyPath(t, copied, nil)
		requireDamage(t, err, 0, "its journal is gone")
		_, err = Backup(t.Context(), copied, t.TempDir())
		requireDamage(t, err, 0, "its journal is gone")
		require.Len(t, testkit.Must(Collect(openReader(t, copied).Events(EventQuery{}))), 10)

		s := openStore(t, copied)
		require.NoError(t, s.Write(&Event{Tool: JournalLostTool, IsError: true})) // a client's refused call
		require.NoError(t, s.Close())
		require.Equal(t, []uint64{11}, requireVerifies(t, copied).JournalsLost)
	}
}

func TestABackupGoesOnLikeItsOriginal(t *testing.T) {
	t.Parallel()
	dir, h := t.TempDir(), newHistory(t, 73)
	h.write(t, withoutTimedDrains(openStore(t, dir)), 100, 30)
	backup := filepath.Join(t.TempDir(), "new", "backup")
	testkit.Must(Backup(t.Context(), dir, backup))
	require.Len(t, testkit.Must(os.ReadDir(backup)), 1)
	for _, taken := range []string{dir, backup} {
		_, err := Backup(t.Context(), dir, taken)
		require.ErrorContains(t, err, "is not empty")
	}
	requireGoesOn(t, backup, h.events)
}

func TestVerifyRunsChecksItsRunsAndTheSeal(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 74, 700)
	key := testKey(t)
	seal := testkit.Must(openReader(t, dir).Seal(key))
	s := openStore(t, dir)
	h.write(t, s, 1400, 500)
	require.NoError(t, s.Close())
	run, other := h.runs()[3], h.runs()[100]
	check := func(dir string, seal *Seal) error {
		_, err := openReader(t, dir).VerifyRuns(t.Context(), []uint64{run.Number}, seal)
		return err
	}
	spoil := func(seq uint64) string {
		return altered(t, dir, eventsName, func(b *bolt.Bucket) error {
			return b.Put(seqKey(seq), append(slices.Clone(b.Get(seqKey(seq))), 0))
		})
	}
	require.NoError(t, check(dir, seal))
	require.NoError(t, check(spoil(other.Last), seal))
	requireDamage(t, check(spoil(run.Last), nil), run.Last, "do not match its hash")
	requireDamage(t, check(dir, &Seal{Head: Head{Size: seal.Size + 1, Root: seal.Root}}), 0, "rewritten or is another log")
	requireDamage(t, check(dir, &Seal{Head: Head{Size: 2101, Root: seal.Root}}), 2101, "cut short")

	// A store that began in format 1 lacks the roots of large blocks.
	large := append(seqKey(2048), 10) // the block of 2^10 leaves that ends there
	older := altered(t, dir, blocksName, func(b *bolt.Bucket) error {
		require.NotNil(t, b.Get(large))
		return b.Delete(large)
	})
	require.NoError(t, check(older, seal))
	requireVerifies(t, older)
	_, err := verifyPath(t, altered(t, dir, blocksName, func(b *bolt.Bucket) error {
		return b.Put(large, format.WithChecksum(large, slices.Clone(seal.Root[:])))
	}), nil)
	requireDamage(t, err, 0, "roots of the blocks")
}
