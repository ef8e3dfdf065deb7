package eventlog

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestABundleHoldsItsRunsWhatIsSaidOfThemAndNothingElse(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 40, 200)
	l, key := openReader(t, dir), testKey(t)
	seal := testkit.Must(l.Seal(key))
	for range scale(8, 200) {
		chosen := append(h.runNumbers(func(*Run) bool { return h.random.IntN(8) == 0 }), pick(h.random, h.runs()...).Number)
		bundle := testkit.Must(bundleOf(t, l, key, chosen...))
		opened := openReader(t, writeBundle(t, t.TempDir(), bundle))
		testkit.Must(opened.Verify(t.Context(), seal, nil))
		subjects := slices.Clone(chosen)
		for _, number := range chosen {
			subjects = append(subjects, testkit.Must(l.Run(number)).Batch)
		}
		var expected []*Event
		for _, e := range h.events {
			isRemark := e.About != 0 && !e.Intent && e.Completes == 0
			belongs := slices.Contains(chosen, e.Run) || isRemark && slices.Contains(subjects, e.About)
			require.Equal(t, belongs, bytes.Contains(bundle, []byte(e.Reply)))
			if belongs {
				expected = append(expected, e)
			}
		}
		require.Equal(t, expected, testkit.Must(Collect(opened.Events(EventQuery{}))))
		for _, number := range chosen {
			require.Equal(t, testkit.Must(l.Run(number)), testkit.Must(opened.Run(number)))
		}
		require.Equal(t, testkit.Must(bundleOf(t, l, key, chosen[0])), testkit.Must(bundleOf(t, opened, key, chosen[0])), "cut down")
		_, err := bundleOf(t, opened, testKey(t), chosen[0])
		require.ErrorContains(t, err, "only be cut down by its signer")
	}
}

func TestEveryChangeToABundleIsFound(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 41, 40)
	bundle := testkit.Must(bundleOf(t, openReader(t, dir), testKey(t), h.runs()[1].Number))
	refused := func(changed []byte) bool {
		_, err := verifyPath(t, writeBundle(t, dir, changed), nil)
		return err != nil
	}
	require.False(t, refused(bundle))
	require.True(t, refused(append(bytes.Clone(bundle), 0)))
	for at := 0; at < len(bundle); at += scale(37, 1) {
		changed := bytes.Clone(bundle)
		changed[at] ^= 1 << h.random.IntN(8)
		require.True(t, refused(changed), "byte %d", at)
		require.True(t, refused(bundle[:at]), "cut at %d", at)
	}
}

func TestABundleCannotHideARunsLastEvent(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 42, 40)
	run := slices.MaxFunc(h.runs(), func(a, b *Run) int { return int(a.Events) - int(b.Events) })
	bundle := testkit.Must(bundleOf(t, openReader(t, dir), testKey(t), run.Number))
	shown := format.AppendFrame(nil, format.EventFrame, eventRecord(h.events[run.Last-1])[len(run.LastHash):])
	hidden := format.AppendFrame(nil, format.SubtreeFrame, append(run.LastHash[:], 1, 0, 0, 0, 0, 0, 0, 0))
	_, err := OpenLog(writeBundle(t, dir, bytes.Replace(bundle, shown, hidden, 1)))
	require.Regexp(t, "signed manifest|belongs to none of the bundle's runs", err)
}

func TestIntactRunsAreProvenPastDamage(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 43, 200)
	key, victim := testKey(t), h.events[99]
	others := h.runNumbers(func(r *Run) bool { return r.Number != victim.Run })
	elsewhere := h.runNumbers(func(r *Run) bool { return r.Last <= 96 || r.Number > 128 })
	flip := func(key []byte, at int) func(*bolt.Bucket) error {
		return func(b *bolt.Bucket) error {
			value := bytes.Clone(b.Get(key))
			value[at]++
			return b.Put(key, value)
		}
	}
	for name, c := range map[string]struct {
		id     string
		change func(*bolt.Bucket) error
		runs   []uint64
	}{
		"an event's hash":  {eventsName, flip(seqKey(victim.Seq), 0), others},
		"an event's bytes": {eventsName, flip(seqKey(victim.Seq), 40), others},
		"a lost event":     {eventsName, func(b *bolt.Bucket) error { return b.Delete(seqKey(victim.Seq)) }, elsewhere},
		"a block's root":   {blocksName, flip(seqKey(128), 0), elsewhere},
		"a run's summary":  {runsName, flip(seqKey(others[0]), 0), others},
	} {
		l := testkit.Must(Salvage(t.Context(), altered(t, dir, c.id, c.change)))
		bundle, err := bundleOf(t, l, key, c.runs...)
		require.NoError(t, err, name)
		require.Equal(t, testkit.Must(bundleOf(t, openReader(t, dir), key, c.runs...)), bundle, name)
		if c.id == eventsName {
			_, err = bundleOf(t, l, key, victim.Run)
			requireDamage(t, err, victim.Seq, "")
		}
		require.NoError(t, l.Close())
	}
}
