package eventlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func eventRecord(e *Event) []byte {
	stored := content.Pack(e)
	hash := merkle.LeafHash(stored)
	return append(hash[:], stored...)
}

// altered returns a copy of a store with one bucket rewritten.
func altered(t *testing.T, original string, id string, change func(*bolt.Bucket) error) string {
	dir := filesOf(original).write(t)
	rewrite(t, dir, id, change)
	return dir
}

func TestAChangedByteInAnyEntryIsFoundAndNamed(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 20, 40)
	// The seq that verify must name for each blob's name and each chunk's key.
	firstUser, original := map[string]uint64{}, openReader(t, dir)
	needed, headers := newBlobSet(original), bucketOf(t, dir, blobsName)
	for _, e := range h.events {
		for _, hash := range testkit.Must(needed.add(e)) {
			var header struct {
				First uint64 `msgpack:"first"`
			}
			packed, _ := format.CutChecksum(hash[:], headers[string(hash[:])])
			require.NoError(t, content.Unpack(packed, &header))
			firstUser[string(seqKey(header.First))] = e.Seq
		}
	}
	l := &Log{db: openUnsynced(filesOf(dir).write(t))}
	source := testkit.Must(bolt.Open(filepath.Join(dir, database.FileName), 0, &bolt.Options{ReadOnly: true}))
	defer source.Close()
	defer l.Close()
	for _, id := range bucketNames {
		put := func(key, value []byte) {
			require.NoError(t, l.db.Bolt.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(id)).Put(key, value) }))
		}
		require.NoError(t, source.View(func(tx *bolt.Tx) error {
			return tx.Bucket([]byte(id)).ForEach(func(key, value []byte) error {
				if string(key) == "format" || id == indexName && h.random.IntN(scale(8, 1)) > 0 {
					return nil
				}
				for _, at := range h.random.Perm(len(value))[:scale(1, len(value))] {
					changed := bytes.Clone(value)
					changed[at] ^= byte(1 + h.random.IntN(255))
					put(key, changed)
					switch _, err := l.Verify(t.Context(), nil, nil); id {
					case eventsName:
						requireDamage(t, err, binary.BigEndian.Uint64(key), "do not match its hash")
					case chunksName:
						requireDamage(t, err, firstUser[string(key)], "is changed in its chunk 0")
					default:
						require.True(t, damage.Is(err), err)
						require.ErrorContains(t, err, "the "+id+" bucket is changed")
					}
				}
				put(key, value)
				return nil
			})
		}))
	}
	testkit.Must(l.Verify(t.Context(), nil, nil))
}

func TestDroppedSwappedAndRewrittenEventsAreNamed(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 21, 60)
	run := slices.MaxFunc(h.runs(), func(a, b *Run) int { return int(a.Events) - int(b.Events) })
	victim := h.query(EventQuery{Run: run.Number})[1]
	seq, key := victim.Seq, seqKey(victim.Seq)
	forged := *victim
	forged.Reply = "forged"
	for _, c := range []struct {
		change func(*bolt.Bucket) error
		seq    uint64
		phrase string
	}{
		{func(b *bolt.Bucket) error { return b.Delete(seqKey(1)) }, 1, "missing"},
		{func(b *bolt.Bucket) error { return b.Delete(key) }, seq, "missing"},
		{func(b *bolt.Bucket) error { return b.Delete(seqKey(60)) }, 60, "missing"},
		{func(b *bolt.Bucket) error { return b.Put(seqKey(60), h.events[59].Hash[:]) }, 60, "no pruning lists it"},
		{func(b *bolt.Bucket) error { return b.Put(key, eventRecord(&forged)) }, seq, "rewritten"},
		{func(b *bolt.Bucket) error { return b.Put(seqKey(61), eventRecord(&Event{Seq: 61})) }, 61, "beyond"},
		{func(b *bolt.Bucket) error {
			return errors.Join(b.Put(key, eventRecord(h.events[seq])), b.Put(seqKey(seq+1), eventRecord(victim)))
		}, seq, "stored in its place"},
	} {
		_, err := verifyPath(t, altered(t, dir, eventsName, c.change), nil)
		requireDamage(t, err, c.seq, c.phrase)
	}

	dropped := openReader(t, altered(t, dir, eventsName, func(b *bolt.Bucket) error { return b.Delete(key) }))
	for _, q := range []EventQuery{{}, {Run: run.Number}, {Range: Range{NewestFirst: true}}} {
		_, err := Collect(dropped.Events(q))
		requireDamage(t, err, seq, "missing")
	}
}

func TestDerivedDataIsCheckedAgainstTheEvents(t *testing.T) {
	t.Parallel()
	dir, _ := recorded(t, 22, 40)
	for id, phrase := range map[string]string{
		runsName: "summaries of the runs", indexName: "the index does not match", blocksName: "roots of the blocks",
		blobsName: "is missing", chunksName: "has lost its chunk",
	} {
		_, err := verifyPath(t, altered(t, dir, id, func(b *bolt.Bucket) error {
			first, _ := b.Cursor().First()
			return b.Delete(first)
		}), nil)
		require.ErrorContains(t, err, phrase)
	}
}

func TestASealCatchesACutOrReplacedLog(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 23, 20)
	key, earlier := testKey(t), filesOf(dir).write(t)
	s := openStore(t, dir)
	h.write(t, s, 5, 100)
	seal := testkit.Must(ParseSeal(testkit.Must(testkit.Must(s.Read()).Seal(key)).Text))
	h.write(t, s, 5, 100)
	testkit.Must(verifyPath(t, dir, seal))
	require.NoError(t, seal.CheckSigner(key.Public))
	requireDamage(t, seal.CheckSigner(testKey(t).Public), 0, "not by the expected key")

	_, err := verifyPath(t, earlier, seal)
	requireDamage(t, err, 21, "cut short or replaced")
	_, err = verifyPath(t, earlier, &Seal{Head: Head{Size: 21}})
	requireDamage(t, err, 21, "cut short or replaced")
	other, _ := recorded(t, 24, 30)
	_, err = verifyPath(t, other, seal)
	requireDamage(t, err, 0, "rewritten or is another log")

	for at := range len(seal.Text) - 1 {
		changed := []byte(seal.Text)
		changed[at] ^= 1
		_, err := ParseSeal(string(changed))
		require.Error(t, err, "byte %d", at)
	}
}
