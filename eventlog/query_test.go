package eventlog

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func sometimes[T any](random *rand.Rand, value T) (chosen T) {
	if random.IntN(4) == 0 {
		return value
	}
	return chosen
}

func randomRange(random *rand.Rand, size int) Range {
	bound := func() uint64 { return sometimes(random, random.Uint64N(uint64(size)+10)) }
	return Range{bound(), bound(), random.IntN(2) == 0}
}

func agrees[T comparable](wanted, actual T) bool { return wanted == *new(T) || wanted == actual }

func naive[T any](all []*T, r Range, number func(*T) uint64, matches func(*T) bool) (found []*T) {
	for _, item := range all {
		if n := number(item); n >= r.From && (r.To == 0 || n <= r.To) && matches(item) {
			found = append(found, item)
		}
	}
	if r.NewestFirst {
		slices.Reverse(found)
	}
	return found
}

func (h *history) query(q EventQuery) []*Event {
	return naive(h.events, q.Range, func(e *Event) uint64 { return e.Seq }, func(e *Event) bool {
		return agrees(q.Run, e.Run) && agrees(q.Session, e.Session) && agrees(q.Tool, e.Tool) && agrees(q.Key, e.Key) && agrees(q.Status, e.Status()) &&
			agrees(q.About, e.About) && agrees(q.External, e.External) && agrees(q.WithCheckpoint, len(e.Checkpoints) > 0)
	})
}

// paged reads a query a few events at a time, as a client does.
func paged(l *Log, q EventQuery, pageSize int) (all []*Event) {
	for {
		count := 0
		for e, err := range l.Events(q) {
			if all, count = append(all, testkit.Must(e, err)), count+1; count == pageSize {
				break
			}
		}
		if count < pageSize || q.NewestFirst && all[len(all)-1].Seq == 1 {
			return all
		}
		if last := all[len(all)-1].Seq; q.NewestFirst {
			q.To = last - 1
		} else {
			q.From = last + 1
		}
	}
}

func groupOf(r *Run) string { return r.Metadata[:len(`{"group":0`)] + "}" }

func TestQueriesAgreeWithANaiveModel(t *testing.T) {
	t.Parallel()
	const size = 700
	dir, h := recorded(t, 2, size)
	l, random, runs := openReader(t, dir), h.random, h.runs()
	require.Equal(t, h.events, testkit.Must(Collect(l.Events(EventQuery{}))))
	require.EqualValues(t, len(runs), requireVerifies(t, dir).Runs)
	for range scale(150, 3000) {
		like := pick(random, h.events...)
		q := EventQuery{
			Range: randomRange(random, size), Run: sometimes(random, like.Run), Session: sometimes(random, like.Session), Tool: sometimes(random, like.Tool),
			Key: sometimes(random, like.Key), Status: sometimes(random, like.Status()), External: sometimes(random, like.External),
			About: sometimes(random, like.About),
		}
		q.WithCheckpoint = q.Run != 0 && random.IntN(2) == 0
		require.Equal(t, hashesOf(h.query(q)), hashesOf(paged(l, q, pick(random, 3, 40, size))), "%+v", q)

		run := pick(random, runs...)
		rq := RunQuery{
			Range: randomRange(random, size), Session: sometimes(random, run.Session), Status: sometimes(random, run.Status()),
			Outcome: sometimes(random, run.Outcome), Metadata: sometimes(random, groupOf(run)),
			Batch: sometimes(random, run.Batch), Open: sometimes(random, true),
		}
		require.Equal(t, naive(runs, rq.Range, func(r *Run) uint64 { return r.Number }, func(r *Run) bool {
			return agrees(rq.Session, r.Session) && agrees(rq.Status, r.Status()) && agrees(rq.Outcome, r.Outcome) &&
				agrees(rq.Metadata, groupOf(r)) && agrees(rq.Batch, r.Batch) && agrees(rq.Open, !r.Ended)
		}), testkit.Must(Collect(l.Runs(rq))), "%+v", rq)
		require.Equal(t, hashesOf(h.query(EventQuery{Run: run.Number})), hashesOf(testkit.Must(Collect(l.RunEvents(run, nil)))))
	}
	for _, seq := range []uint64{0, size + 1} {
		_, err := l.Event(seq)
		require.ErrorIs(t, err, ErrNotFound)
		_, err = l.Run(seq)
		require.ErrorIs(t, err, ErrNotFound)
	}
}

func TestTagsMatchHoweverANumberIsSpelled(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{`{"id":37.0}`, `{"id":"37"}`, `{ "id" : 3.7e1 }`} {
		require.Equal(t, tagTerms(`{"id":37}`), tagTerms(spelling))
	}
	require.NotEqual(t, tagTerms(`{"id":37}`), tagTerms(`{"id":38}`))
}

// The checks on pages must hold for every shape that bbolt gives a tree, as it grows tall and shrinks again.
func TestCursorAgreesWithASortedMap(t *testing.T) {
	t.Parallel()
	random, model := seeded(t, 3), map[string][]byte{}
	db := testkit.Must(createDraft(t.TempDir()))
	defer db.discard()
	randomKey := func() []byte { return fmt.Appendf(nil, "%03d%0300d", random.IntN(600), 0) }
	const rounds = 24
	for round := range rounds {
		require.NoError(t, db.update(func(tx *transaction) error {
			for b, i := tx.bucket(indexBucket), 0; i < 300; i++ {
				key := randomKey()
				require.Equal(t, model[string(key)], b.get(key))
				if round < rounds/3 && random.IntN(4) > 0 {
					model[string(key)] = randomBytes(random, pick(random, 1, 30, 30, 30, 5000))
					require.NoError(t, b.put(key, bytes.Clone(model[string(key)])))
				} else {
					delete(model, string(key))
					require.NoError(t, b.delete(key))
				}
			}
			return nil
		}))
		keys := slices.Sorted(maps.Keys(model))
		keyAt := func(i int) string {
			if i < 0 || i >= len(keys) {
				return ""
			}
			return keys[i]
		}
		read := testkit.Must(readDatabase(db.path))
		defer read.close()
		require.NoError(t, read.flaw)
		require.NoError(t, read.view(func(tx *transaction) error {
			c, count := tx.cursor(indexBucket), 0
			for key, value := range c.From(nil) {
				require.True(t, keyAt(count) == string(key) && bytes.Equal(model[string(key)], value))
				count++
			}
			require.Len(t, keys, count)
			for range 50 {
				target := randomKey()
				i, _ := slices.BinarySearch(keys, string(target))
				found, _ := c.Seek(target)
				before, _ := c.Previous()
				require.Equal(t, []string{keyAt(i), keyAt(i - 1)}, []string{string(found), string(before)})
			}
			return nil
		}))
	}
}
