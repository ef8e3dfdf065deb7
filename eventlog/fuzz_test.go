package eventlog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// FuzzEvent gives forged events their right hash, as a forger would.
func FuzzEvent(f *testing.F) {
	_, h := recorded(f, 60, 12)
	for _, e := range append(h.events, &Event{Seq: 1, Tool: PruneTool, Pruning: &Pruning{Runs: []uint64{1}, Events: []Span{{1, 2}}}}) {
		f.Add(content.Pack(e))
	}
	f.Add([]byte("\x81\xabcheckpoints\xdd\xff\xff\xff\xff"))
	f.Add(bytes.Repeat([]byte{0x91}, 1000))
	f.Fuzz(func(t *testing.T, stored []byte) {
		e, err := unpackEvent(stored)
		if err != nil {
			return
		}
		again, err := unpackEvent(content.Pack(e))
		require.NoError(t, err)
		require.Equal(t, content.Pack(e), content.Pack(again))
		index := newIndexer(newIndexDigest())
		if err := index.add(&tree{}, &entry{1, e.Hash, stored, e}); err != nil {
			require.True(t, isDamage(err), err)
		} else {
			require.NoError(t, index.flush())
		}
	})
}

// FuzzJournal repairs the first record's checksum, so that changes get past it.
func FuzzJournal(f *testing.F) {
	j := killedStore(f, 61, 2, 2)
	for _, end := range j.ends {
		f.Add(j.files[segmentNames[0]][:end])
	}
	f.Fuzz(func(t *testing.T, segment []byte) {
		if first := segment[min(len(segment), segmentHeaderBytes):]; len(first) >= recordHeaderBytes {
			end := min(len(first), recordHeaderBytes+int(binary.LittleEndian.Uint32(first[lengthAt:])))
			segment = bytes.Clone(segment)
			binary.LittleEndian.PutUint32(segment[segmentHeaderBytes+checksumAt:], crc32.Checksum(first[lengthAt:end], castagnoli))
		}
		records, err := scanSegment("journal", segment)
		require.True(t, err == nil || isDamage(err), err)
		tail, err := continuation(records, 0)
		require.True(t, err == nil || isDamage(err), err)
		size := uint64(0)
		for _, r := range tail {
			for _, e := range r.entries {
				size++
				require.Equal(t, size, e.event.Seq)
				require.True(t, bytes.Contains(segment, e.stored))
			}
		}
	})
}

// fixedKey is the same in each of the fuzzer's processes.
func fixedKey(f *testing.F) *Key {
	return testkit.Must(LoadKey(files{"key": append(bytes.Repeat([]byte("A"), 43), '=')}.write(f) + "/key"))
}

func FuzzBundle(f *testing.F) {
	dir, h := recorded(f, 62, 12)
	for _, run := range h.runs() {
		f.Add(testkit.Must(bundleOf(f, openReader(f, dir), fixedKey(f), run.Number)))
	}
	f.Fuzz(func(t *testing.T, bundle []byte) {
		l, err := OpenLog(writeBundle(t, dir, bundle))
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		defer l.Close()
		testkit.Must(l.Verify(t.Context(), l.BundleSeal(), nil))
		for e, err := range l.Events(EventQuery{}) {
			require.Equal(t, h.events[testkit.Must(e, err).Seq-1].Reply, *testkit.Must(l.Describe(e)).Reply)
		}
	})
}

func FuzzSeal(f *testing.F) {
	key := fixedKey(f)
	genuine := &Seal{Origin: "mujoco-mcp/0123", Head: Head{12, content.Sum(nil)}, Signer: key.Public}
	genuine.Text = string(testkit.Must(key.sign(genuine.body())))
	f.Add(genuine.Text)
	f.Add(" " + string(bytes.ReplaceAll([]byte(genuine.Text), []byte("\n"), []byte("\r\n"))))
	f.Fuzz(func(t *testing.T, text string) {
		if seal, err := ParseSeal(text); err == nil {
			require.Equal(t, genuine, seal)
		} else {
			require.True(t, err == ErrNotSeal || isDamage(err), err)
		}
	})
}
