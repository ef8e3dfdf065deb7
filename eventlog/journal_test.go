package eventlog

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// journaled is a killed store whose events are all in journal.0.
type journaled struct {
	files
	*history
	// start is where the first record starts, and ends is where each event's record ends.
	start int
	ends  []int
}

// killedStore syncs after each of the first events, and not after the others.
func killedStore(t testing.TB, seed uint64, synced, unsynced int) *journaled {
	s := withoutTimedDrains(openStore(t, t.TempDir()))
	j := &journaled{history: newHistory(t, seed), start: int(s.writer.Offset)}
	for i := range synced + unsynced {
		j.history.write(t, s, 1, 1<<30)
		if j.ends = append(j.ends, int(s.writer.Offset)); i < synced {
			require.NoError(t, s.Sync())
		}
	}
	j.files = filesOf(s.dir)
	return j
}

func (j *journaled) withSegment(change func(segment []byte) []byte) files {
	changed := maps.Clone(j.files)
	changed[journal.SegmentNames[0]] = change(bytes.Clone(changed[journal.SegmentNames[0]]))
	return changed
}

func recoverSegment(t testing.TB, segment []byte) (events []*Event) {
	tail, err := journal.Image{segment}.After(0)
	require.NoError(t, err)
	for _, r := range tail {
		for _, e := range r.Entries {
			events = append(events, e.Event)
		}
	}
	return events
}

// requireGoesOn requires that a reader and a writer find these events, and that the writer can add to them.
func requireGoesOn(t *testing.T, dir string, events []*Event) {
	t.Helper()
	requireHolds(t, dir, events)
	s, after := withoutTimedDrains(openStore(t, dir)), plainEvent("after")
	require.NoError(t, s.Append(SyncAlways, after))
	requireHolds(t, filesOf(dir).write(t), append(slices.Clone(events), after))
	require.NoError(t, s.Close())
}

func TestATailTornAtEveryLength(t *testing.T) {
	t.Parallel()
	j := killedStore(t, 11, 3, 0)
	whole := j.files[journal.SegmentNames[0]]
	for _, filler := range []byte{0, 0xa5} {
		torn := bytes.Repeat([]byte{filler}, len(whole))
		for length := j.start; length <= j.ends[2]; length++ {
			copy(torn, whole[:length])
			kept := 0
			for kept < len(j.ends) && bytes.Equal(torn[:j.ends[kept]], whole[:j.ends[kept]]) {
				kept++
			}
			require.Equal(t, hashesOf(j.events[:kept]), hashesOf(recoverSegment(t, torn)), "length %d", length)
			if length%scale(499, 1) == 0 {
				requireGoesOn(t, j.withSegment(func([]byte) []byte { return torn }).write(t), j.events[:kept])
			}
		}
	}
}

func TestAPowerCutDropsReordersAndTearsWhatWasNotSynced(t *testing.T) {
	t.Parallel()
	const synced, sectorBytes = 10, 512
	j := killedStore(t, 12, synced, 20)
	whole := j.files[journal.SegmentNames[0]]
	for round := range scale(60, 2000) {
		cut := j.withSegment(func(segment []byte) []byte {
			for at := j.ends[synced-1]; at < j.ends[len(j.ends)-1]; at += sectorBytes - at%sectorBytes {
				if rest := segment[at : at+sectorBytes-at%sectorBytes]; j.random.IntN(6) == 0 {
					clear(rest[pick(j.random, 0, j.random.IntN(len(rest))):])
				}
			}
			return segment
		})
		kept := synced
		for kept < len(j.ends) && bytes.Equal(cut[journal.SegmentNames[0]][:j.ends[kept]], whole[:j.ends[kept]]) {
			kept++
		}
		require.Equal(t, hashesOf(j.events[:kept]), hashesOf(recoverSegment(t, cut[journal.SegmentNames[0]])))
		if round%10 == 0 {
			requireGoesOn(t, cut.write(t), j.events[:kept])
		}
	}
}

func TestEventsAppendedTogetherSurviveTogether(t *testing.T) {
	t.Parallel()
	s := withoutTimedDrains(openStore(t, t.TempDir()))
	require.NoError(t, s.Append(SyncAlways, plainEvent("one"), plainEvent("two")))
	segment := filesOf(s.dir)[journal.SegmentNames[0]]
	require.Len(t, recoverSegment(t, segment), 2)
	segment[s.writer.Offset-1]++
	require.Empty(t, recoverSegment(t, segment))
}

func TestAJournalInsideABlobIsNotRecovered(t *testing.T) {
	t.Parallel()
	other := killedStore(t, 13, 3, 0)
	s, e := withoutTimedDrains(openStore(t, t.TempDir())), plainEvent("")
	e.ReplyBlob = e.Attach(other.files[journal.SegmentNames[0]][:other.ends[2]])
	require.NoError(t, s.Append(SyncAlways, e))
	segment := filesOf(s.dir)[journal.SegmentNames[0]]
	segment[s.writer.Offset-1]++
	require.Empty(t, recoverSegment(t, segment))
}

func TestADamagedJournalIsNamedKeptAndSalvaged(t *testing.T) {
	t.Parallel()
	j, key := killedStore(t, 14, 60, 0), testKey(t)
	flip := func(at int) func([]byte) []byte { return func(b []byte) []byte { b[at] ^= 1; return b } }
	for _, c := range []struct {
		change func([]byte) []byte
		phrase string
		intact int
	}{
		{flip(j.ends[40] - 5), "at event 41: it is gone from the journal", 40},
		{flip(j.ends[39]), "at event 41: it is gone from the journal", 40},
		{func(b []byte) []byte { return b[:j.ends[40]-5] }, "journal.0 is cut short", 40},
		{flip(3), "the header of journal.0 is changed", 0},
		{func(b []byte) []byte { clear(b); return b }, "the header of journal.0 is changed", 0},
	} {
		dir := j.withSegment(c.change).write(t)
		requireRefused(t, dir, c.phrase)
		_, err := OpenLog(dir)
		require.ErrorContains(t, err, c.phrase)

		l := testkit.Must(Salvage(t.Context(), dir))
		require.ErrorContains(t, l.Damage(), c.phrase)
		_, err = l.Verify(t.Context(), nil, nil)
		require.ErrorContains(t, err, c.phrase)
		require.Equal(t, hashesOf(j.events[:c.intact]), hashesOf(testkit.Must(Collect(l.Events(EventQuery{})))))
		if runs := j.runNumbers(func(r *Run) bool { return r.Number <= uint64(c.intact) }); runs != nil {
			require.EqualValues(t, len(runs), requireVerifies(t, writeBundle(t, dir, testkit.Must(bundleOf(t, l, key, runs...)))).Runs)
		}
		require.NoError(t, l.Close())
	}
}

func TestAJournalThatIsAheadOfItsDatabaseIsDamage(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 15, 10)
	backup := filesOf(dir)[database.FileName]
	for range 2 {
		s := withoutTimedDrains(openStore(t, dir))
		h.write(t, s, 5, 1<<30)
		if restored := filesOf(dir); len(h.events) == 20 {
			restored[database.FileName] = backup
			requireRefused(t, restored.write(t), "at event 11")
		}
		require.NoError(t, s.Close())
	}
}
