package eventlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const (
	pageHeaderBytes = 16
	elementBytes    = 16
)

var (
	native   = binary.NativeEndian
	pageSize = uint64(os.Getpagesize())
)

// rawFile is the bytes of a bbolt file.
type rawFile []byte

func (f rawFile) at(id uint64) []byte { return f[id*pageSize:] }

func (f rawFile) countOf(id uint64) int { return int(native.Uint16(f.at(id)[10:])) }

func (f rawFile) elementAt(id uint64, i int) []byte { return f.at(id)[pageHeaderBytes+i*elementBytes:] }

func (f rawFile) childOf(id uint64, i int) uint64 { return native.Uint64(f.elementAt(id, i)[8:]) }

// keyOf returns where an element's key starts and ends in the file. ok is false if the page is no branch or leaf.
func (f rawFile) keyOf(id uint64, i int) (start, end uint64, ok bool) {
	const branchKind, leafKind = 1, 2
	kind := native.Uint16(f.at(id)[8:])
	if native.Uint64(f.at(id)) != id || kind != branchKind && kind != leafKind {
		return 0, 0, false
	}
	element := f.elementAt(id, i)
	if kind == leafKind {
		element = element[4:]
	}
	start = id*pageSize + uint64(pageHeaderBytes+i*elementBytes) + uint64(native.Uint32(element))
	return start, start + uint64(native.Uint32(element[4:])), true
}

// specimen is a closed store, with the places of its pages.
type specimen struct {
	*history
	rawFile
	roots    map[string]uint64
	freelist uint64
}

// newSpecimen has events and an index with branches.
func newSpecimen(t *testing.T, events int) *specimen {
	dir, h := recorded(t, 30, events)
	return specimenOf(t, dir, h)
}

func specimenOf(t *testing.T, dir string, h *history) *specimen {
	const freelistInMeta = pageHeaderBytes + 32
	s := &specimen{history: h, roots: map[string]uint64{}}
	db := testkit.Must(bolt.Open(filepath.Join(dir, database.FileName), 0, &bolt.Options{ReadOnly: true}))
	defer db.Close()
	require.NoError(t, db.View(func(tx *bolt.Tx) error {
		s.rawFile = filesOf(dir)[database.FileName][:tx.Size()]
		s.freelist = native.Uint64(s.at(uint64(tx.ID() % 2))[freelistInMeta:])
		for _, id := range bucketNames {
			s.roots[id] = uint64(tx.Bucket([]byte(id)).Root())
		}
		return nil
	}))
	return s
}

func (s *specimen) changed(change func(rawFile)) files {
	changed := bytes.Clone(s.rawFile)
	change(changed)
	return files{database.FileName: changed}
}

func TestDamagedStructureIsRefusedAndSalvaged(t *testing.T) {
	t.Parallel()
	s, key := newSpecimen(t, 150), testKey(t)
	events, index := s.roots[eventsName], s.roots[indexName]
	firstFree := native.Uint64(s.at(s.freelist)[pageHeaderBytes:])
	for name, c := range map[string]struct {
		change func(rawFile)
		phrase string
		// whole says that every event can still be reached.
		whole bool
	}{
		"a cycle": {func(f rawFile) { native.PutUint64(f.elementAt(index, 0)[8:], index) }, "does not hold the keys", true},
		"a cycle of one child": {func(f rawFile) {
			clear(f.at(index)[10:pageSize])
			f.at(index)[10], f.elementAt(index, 1)[0] = 1, 'k'
			native.PutUint64(f.elementAt(index, 0), 1<<32|elementBytes)
			native.PutUint64(f.elementAt(index, 0)[8:], index)
		}, "is its own ancestor", true},
		"a later cycle":        {func(f rawFile) { native.PutUint64(f.elementAt(index, 1)[8:], index) }, "has two uses", true},
		"a child far away":     {func(f rawFile) { f.elementAt(events, 1)[12] = 1 }, "outside the file", false},
		"a wild key length":    {func(f rawFile) { native.PutUint32(f.elementAt(index, 1)[4:], 1<<30) }, "position or length", true},
		"a branch cut short":   {func(f rawFile) { f.at(events)[10]-- }, "position or length", false},
		"a live page is free":  {func(f rawFile) { native.PutUint64(f.elementAt(s.freelist, 0), f.childOf(events, 2)) }, "has two uses", true},
		"a meta page is free":  {func(f rawFile) { native.PutUint64(f.elementAt(s.freelist, 0), 1) }, "has two uses", true},
		"endless free pages":   {func(f rawFile) { copy(f.at(s.freelist)[10:], "\xff\xff\x00\x00\x00\x00\xff\xff\xff\xff\xff") }, "should list the free pages", true},
		"no list of free ones": {func(f rawFile) { clear(f.at(s.freelist)[:pageSize]) }, "changed header", true},
		"an old copy of a leaf": {func(f rawFile) {
			copy(f.at(firstFree)[8:pageSize], f.at(f.childOf(index, 1))[8:])
			native.PutUint64(f.elementAt(index, 1)[8:], firstFree)
		}, "has two uses", true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := s.changed(c.change).write(t)
			requireRefused(t, dir, c.phrase)
			_, err := verifyPath(t, dir, nil)
			require.ErrorContains(t, err, c.phrase)
			l := testkit.Must(Salvage(t.Context(), dir))
			defer l.Close()
			require.ErrorContains(t, l.Damage(), c.phrase)
			if c.whole {
				bundle := testkit.Must(bundleOf(t, l, key, s.runNumbers(func(*Run) bool { return true })...))
				require.EqualValues(t, len(s.runs()), requireVerifies(t, writeBundle(t, dir, bundle)).Runs)
			}
		})
	}
}

func TestACutDatabaseIsNamed(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 32, 100)
	h.write(t, withoutTimedDrains(openStore(t, dir)), 5, 1<<30)
	left := filesOf(dir)
	for length := len(bytes.TrimRight(left[database.FileName], "\x00")) - 1; length > 2*os.Getpagesize(); length -= 10000 {
		left[database.FileName] = left[database.FileName][:length]
		dir := left.write(t)
		requireRefused(t, dir, "log.db is cut short")
		l, err := Salvage(t.Context(), dir)
		if err == nil {
			err = errors.Join(l.Damage(), l.Close())
		}
		requireDamage(t, err, 0, "log.db is cut short")
	}
}

func TestAFreePageInsideALongLeafIsFound(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := openStore(t, dir)
	for range 12 {
		require.NoError(t, store.Append(SyncAlways, plainEvent(strings.Repeat("x", event.MaxInlineBytes))))
	}
	require.NoError(t, store.Close())
	s := specimenOf(t, dir, nil)
	damaged := s.changed(func(f rawFile) { native.PutUint64(f.elementAt(s.freelist, 0), f.childOf(s.roots[eventsName], 1)+1) })
	requireRefused(t, damaged.write(t), "a leaf overflows into it")
}

func TestAWriterStopsAtADamagedLeafAndKeepsItsEvents(t *testing.T) {
	t.Parallel()
	s := newSpecimen(t, 150)
	events := s.roots[eventsName]
	lastLeaf := s.childOf(events, int(native.Uint16(s.at(events)[10:]))-1)
	damaged := s.changed(func(f rawFile) { native.PutUint32(f.elementAt(lastLeaf, 0)[12:], 1<<30) })
	dir := damaged.write(t)
	store := openStore(t, dir)
	opened := filesOf(dir)[database.FileName]
	require.NoError(t, store.Append(SyncAlways, plainEvent("acknowledged")))
	_, err := store.Read()
	require.ErrorContains(t, err, fmt.Sprint("page ", lastLeaf))
	require.ErrorContains(t, store.Append(SyncAlways, plainEvent("refused")), fmt.Sprint("page ", lastLeaf))
	require.ErrorContains(t, store.Close(), "the journal stays")
	require.True(t, bytes.Equal(opened, filesOf(dir)[database.FileName]))
	requireHolds(t, files{database.FileName: s.rawFile}.writeTo(t, dir), append(slices.Clone(s.events), &Event{Hash: store.pending[0].Entries[0].Hash}))
}

// answers asks a log many things. An answer that is an error must be Damage, and is left empty.
func (s *specimen) answers(t *testing.T, l *Log) (all []string) {
	note := func(answer any, err error) {
		if err != nil {
			require.True(t, damage.Is(err), err)
			require.NotContains(t, err.Error(), "runtime error")
			all = append(all, "")
		} else {
			all = append(all, fmt.Sprint(answer))
		}
	}
	queries := []EventQuery{{Range: Range{To: uint64(len(s.events))}}, {Status: StatusError, Range: Range{NewestFirst: true}}, {Status: StatusTripped}, {External: true}}
	for _, e := range s.events {
		if e.Key != "" {
			queries = append(queries, EventQuery{Key: e.Key, Range: Range{NewestFirst: true}})
		}
		if e.Start != nil {
			queries = append(queries, EventQuery{Run: e.Run, WithCheckpoint: true})
			note(l.Blob(e.Checkpoints[0].Blob))
		}
	}
	for _, q := range queries {
		events, err := Collect(l.Events(q))
		note(hashesOf(events), err)
	}
	for _, q := range []RunQuery{{}, {Open: true}, {Status: StatusOK}} {
		runs, err := Collect(l.Runs(q))
		note(content.Pack(runs), err)
	}
	return all
}

// Most of a file is values, which hashes cover. These changes fall on what holds them together.
func TestNoChangeToAPageGivesAWrongAnswerOrSpreads(t *testing.T) {
	t.Parallel()
	s, dir := newSpecimen(t, 60), t.TempDir()
	l := testkit.Must(OpenLog(s.changed(func(rawFile) {}).writeTo(t, dir)))
	expected := s.answers(t, l)
	require.NoError(t, l.Close())
	var targets []uint64
	for id := range uint64(len(s.rawFile)) / pageSize {
		length := pageHeaderBytes + uint64(native.Uint16(s.at(id)[10:]))*elementBytes
		if id < 2 {
			length = 80
		}
		for offset := range min(length, pageSize) {
			targets = append(targets, id*pageSize+offset)
		}
		for i := range s.countOf(id) {
			if start, end, isNode := s.keyOf(id, i); isNode {
				targets = append(targets, start, end-1)
			}
		}
	}
	for range scale(120, 20000) {
		at, mask := pick(s.random, targets...), pick(s.random, 1<<s.random.IntN(8), byte(1+s.random.IntN(255)))
		s.changed(func(f rawFile) { f[at] ^= mask }).writeTo(t, dir)
		l, err := OpenLog(dir)
		if err != nil {
			requireRefused(t, dir, "damaged")
			continue
		}
		_, verdict := l.Verify(t.Context(), nil, nil)
		answers := s.answers(t, l)
		require.NoError(t, l.Close())
		for i, answer := range answers {
			require.True(t, answer == expected[i] || answer == "" && damage.Is(verdict), "byte %d ^ %#x, answer %d: %v", at, mask, i, verdict)
		}

		// A writer either stops, or leaves readable all that was.
		db := openUnsynced(dir)
		entries := testkit.Must(event.NewEntries([]*Event{{Tool: "later", Key: "key3a"}}, uint64(len(s.events))))
		if err := db.Commit(entries, database.CompressBlobs([]Blob{{Hash: content.Sum([]byte("later")), Data: []byte("later")}})); err != nil {
			require.True(t, damage.Is(err) && damage.Is(verdict), "byte %d ^ %#x: %v", at, mask, err)
		}
		for i, answer := range s.answers(t, &Log{db: db}) {
			require.True(t, answers[i] == "" || answer == answers[i], "byte %d ^ %#x, answer %d after a write", at, mask, i)
		}
		require.NoError(t, db.Bolt.Close())
	}
}

// BenchmarkOpen times a server's start on a store of a million events, a third of them with keys.
func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	s, random := openStore(b, dir), seeded(b, 31)
	for n := range 1_000_000 {
		e := plainEvent(strings.Repeat("x", 300))
		if n%3 == 0 {
			e.Key = fmt.Sprint(random.Uint64())
		}
		require.NoError(b, s.Write(e))
	}
	require.NoError(b, s.Close())
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			s := testkit.Must(Open(b.Context(), dir))
			b.StopTimer()
			require.NoError(b, s.Close())
			b.StartTimer()
		}
	})
	b.Run("survey", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, testkit.Must(OpenLog(dir)).Close())
		}
	})
}
