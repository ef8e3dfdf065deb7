package eventlog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// scale is quick in "make test", and long in "make torture".
func scale(quick, long int) int {
	if testkit.Torture() {
		return long
	}
	return quick
}

func seeded(t testing.TB, seed uint64) *rand.Rand {
	t.Logf("seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func openStore(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func openReader(t testing.TB, path string) *Log {
	t.Helper()
	l, err := OpenLog(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func verifyPath(t testing.TB, path string, seal *Seal) (*Verification, error) {
	l, err := OpenLog(path)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	return l.Verify(t.Context(), seal, nil)
}

func requireVerifies(t testing.TB, path string) *Verification {
	t.Helper()
	result, err := verifyPath(t, path, nil)
	require.NoError(t, err)
	return result
}

func requireDamage(t testing.TB, err error, seq uint64, phrase string) {
	t.Helper()
	found, is := errors.AsType[*Damage](err)
	require.True(t, is, "not damage: %v", err)
	require.Equal(t, seq, found.Seq, found.Error())
	require.Contains(t, found.Problem, phrase)
}

func testKey(t testing.TB) *Key { return testkit.Must(LoadKey(filepath.Join(t.TempDir(), "key"))) }

// files is a store's log.db and journal, by name.
type files map[string][]byte

// filesOf returns what a kill would leave of a store that is not in the middle of a commit.
func filesOf(dir string) files {
	found := files{}
	for _, name := range append(journal.SegmentNames[:], database.FileName) {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			found[name] = data
		}
	}
	return found
}

func (f files) writeTo(t testing.TB, dir string) string {
	for name, data := range f {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func (f files) write(t testing.TB) string { return f.writeTo(t, t.TempDir()) }

// requireRefused requires that a writer refuses a damaged store, and leaves it as it is.
func requireRefused(t testing.TB, dir, phrase string) {
	t.Helper()
	before := filesOf(dir)
	_, err := Open(t.Context(), dir)
	require.True(t, damage.Is(err), "not damage: %v", err)
	require.ErrorContains(t, err, phrase)
	for name, data := range filesOf(dir) {
		require.True(t, bytes.Equal(before[name], data), "%s was written", name)
	}
}

// The buckets of log.db.
const (
	metaName   = "meta"
	eventsName = "events"
	blobsName  = "blobs"
	chunksName = "chunks"
	runsName   = "runs"
	indexName  = "index"
	blocksName = "blocks"
)

var bucketNames = []string{metaName, eventsName, blobsName, chunksName, runsName, indexName, blocksName}

func seqKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// bucketOf returns a closed store's entries of one bucket, as bbolt reads them.
func bucketOf(t testing.TB, dir, name string) map[string][]byte {
	db := testkit.Must(bolt.Open(filepath.Join(dir, database.FileName), 0, &bolt.Options{ReadOnly: true}))
	defer db.Close()
	entries := map[string][]byte{}
	require.NoError(t, db.View(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(name)).ForEach(func(key, value []byte) error {
			entries[string(key)] = bytes.Clone(value)
			return nil
		})
	}))
	return entries
}

// openUnsynced opens a store's database for quick writes, with no lock or journal.
func openUnsynced(dir string) *database.DB {
	db := testkit.Must(database.OpenForWriting(filepath.Join(dir, database.FileName)))
	db.Bolt.NoSync, db.Bolt.NoGrowSync = true, true
	return db
}

// rewrite changes a bucket through bbolt, as someone would who edits the store on purpose.
func rewrite(t testing.TB, dir string, id string, change func(*bolt.Bucket) error) {
	db := testkit.Must(bolt.Open(filepath.Join(dir, database.FileName), 0o600, &bolt.Options{NoSync: true}))
	require.NoError(t, db.Update(func(tx *bolt.Tx) error { return change(tx.Bucket([]byte(id))) }))
	require.NoError(t, db.Close())
}

// withoutTimedDrains keeps events in the journal until the test reads or closes the store.
func withoutTimedDrains(s *Store) *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drainSoon = true
	return s
}

func plainEvent(text string) *Event { return &Event{Tool: "plain", Reply: text} }

// history writes random but lawful events, and remembers them.
type history struct {
	random *rand.Rand
	events []*Event
	// last is each open session's latest event.
	last map[string]*Event
}

func newHistory(t testing.TB, seed uint64) *history {
	return &history{random: seeded(t, seed), last: map[string]*Event{}}
}

var (
	// The last of each is long enough to be hashed in the index.
	sessionNames = []string{"a", "ab", "b", strings.Repeat("long", 20)}
	toolNames    = []string{"step", "step_guarded", "get_state"}
)

func (h *history) next() *Event {
	chance := func(in int) bool { return h.random.IntN(in) == 0 }
	seq := len(h.events) + 1
	e := &Event{Tool: pick(h.random, toolNames...), Arguments: fmt.Sprintf(`{"n":%d}`, seq), Reply: fmt.Sprintf("reply %d.", seq), IsError: chance(8), External: chance(12)}
	if chance(3) {
		e.Key = fmt.Sprint("key", seq)
	}
	if chance(10) {
		e.About = h.random.Uint64N(3)
		return e
	}
	e.Session, e.State = pick(h.random, sessionNames...), content.Sum([]byte(e.Reply))
	last := h.last[e.Session]
	if last != nil {
		e.Run, e.Prev, e.Step = last.Run, last.Hash, last.Step+1
	}
	if last == nil || chance(10) {
		h.start(e)
	}
	if e.Start != nil || chance(10) {
		e.Checkpoints = []Checkpoint{{Step: e.Step, Blob: e.Attach(randomBytes(h.random, 40))}}
	}
	if e.Tool == "step_guarded" {
		e.Guard = &Guard{PeakN: float64(h.random.IntN(100)), Tripped: chance(6)}
	}
	if chance(6) {
		e.Program = &ProgramResult{Outcome: pick(h.random, "", "success", "jammed"), Metrics: []Metric{{Name: "depth", Value: float64(seq)}}}
	}
	e.Failure, e.Final = e.IsError && chance(2), chance(30)
	return e
}

func (h *history) start(e *Event) {
	model := []byte(pick(h.random, "<one/>", "<two/>"))
	sources := &content.Sources{Files: []content.SourceFile{{Path: "/model.xml", Hash: e.Attach(model), Size: int64(len(model))}}}
	e.Start = &RunStart{
		Source: "test", Sources: e.Attach(content.Pack(sources)), Model: sources.ModelHash(),
		Metadata: fmt.Sprintf(`{"group":%d`, h.random.IntN(3)), Batch: h.random.Uint64N(3), Rules: pick(h.random, 0, 2),
	}
	for tag := range pick(h.random, 0, 0, 0, 0, index.MaxIndexedTags-1, index.MaxIndexedTags) {
		e.Start.Metadata += fmt.Sprintf(`,"%d":1`, tag)
	}
	e.Start.Metadata += "}"
	e.Ends, e.Step, e.Build = e.Run, 0, e.Attach([]byte("engine"))
}

// write adds events, with a commit after every so many on average.
func (h *history) write(t testing.TB, s *Store, count, perCommit int) {
	for range count {
		e := h.next()
		require.NoError(t, s.Write(e))
		if h.events, h.last[e.Session] = append(h.events, e), e; e.Final {
			delete(h.last, e.Session)
		}
		if h.random.IntN(perCommit) == 0 {
			require.NoError(t, s.drain())
		}
	}
}

// recorded returns a closed store with that many events.
func recorded(t testing.TB, seed uint64, count int) (dir string, h *history) {
	dir, h = t.TempDir(), newHistory(t, seed)
	s := openStore(t, dir)
	h.write(t, s, count, max(count/8, 1))
	require.NoError(t, s.Close())
	return dir, h
}

// runs sums up the history's runs, without the code under test.
func (h *history) runs() (runs []*Run) {
	byNumber := map[uint64]*Run{}
	for _, e := range h.events {
		if ended := byNumber[e.Ends]; ended != nil {
			ended.Ended = true
		}
		if e.Start != nil {
			byNumber[e.Seq] = &Run{
				Number: e.Seq, Session: e.Session, Tool: e.Tool, Source: e.Start.Source, Metadata: e.Start.Metadata,
				Batch: e.Start.Batch, Rules: e.Start.Rules, StartedMicros: e.Micros, Build: e.Build,
			}
			runs = append(runs, byNumber[e.Seq])
		}
		run := byNumber[e.Run]
		if run == nil {
			continue
		}
		run.Events++
		run.Last, run.LastHash, run.UpdatedMicros, run.State, run.Steps, run.Failed, run.Ended = e.Seq, e.Hash, e.Micros, e.State, e.Step, e.Failure, e.Final
		run.Failed = run.Failed || e.IsError && run.Batch != 0
		if e.Program != nil {
			run.Outcome, run.Metrics = cmp.Or(e.Program.Outcome, run.Outcome), e.Program.Metrics
		}
		if e.Guard != nil && run.Guard == nil {
			run.Guard = &Guard{}
		}
		if e.Guard != nil {
			*run.Guard = Guard{PeakN: max(run.Guard.PeakN, e.Guard.PeakN), Tripped: run.Guard.Tripped || e.Guard.Tripped}
		}
	}
	return runs
}

func (h *history) runNumbers(keep func(*Run) bool) (numbers []uint64) {
	for _, run := range h.runs() {
		if keep(run) {
			numbers = append(numbers, run.Number)
		}
	}
	return numbers
}

func hashesOf(events []*Event) (hashes []content.Hash) {
	for _, e := range events {
		hashes = append(hashes, e.Hash)
	}
	return hashes
}

// requireHolds requires that a store verifies, and holds exactly these events.
func requireHolds(t testing.TB, dir string, events []*Event) {
	t.Helper()
	l, err := OpenLog(dir)
	require.NoError(t, err)
	defer l.Close()
	_, err = l.Verify(t.Context(), nil, nil)
	require.NoError(t, err)
	require.Equal(t, hashesOf(events), hashesOf(testkit.Must(Collect(l.Events(EventQuery{})))))
}

func bundleOf(t testing.TB, l *Log, key *Key, runs ...uint64) ([]byte, error) {
	var bundle bytes.Buffer
	err := l.WriteBundle(t.Context(), &bundle, runs, key)
	return bundle.Bytes(), err
}

func writeBundle(t testing.TB, dir string, bundle []byte) string {
	return filepath.Join(files{"runs.bundle": bundle}.writeTo(t, dir), "runs.bundle")
}
