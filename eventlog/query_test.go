package eventlog

import (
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
	return Range{From: bound(), To: bound(), NewestFirst: random.IntN(2) == 0}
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
