package eventlog

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// openForged opens bytes under their own hash and number.
func openForged(stored []byte) (*Event, error) {
	var claimed Event
	_ = content.Unpack(stored, &claimed) // Open meets the same error
	entry := event.Entry{Seq: claimed.Seq, Hash: merkle.LeafHash(stored), Stored: stored}
	err := entry.Open()
	return entry.Event, err
}

// FuzzEvent gives forged events their right hash, as a forger would.
func FuzzEvent(f *testing.F) {
	_, h := recorded(f, 60, 12)
	for _, e := range append(h.events, &Event{Seq: 1, Tool: PruneTool, Pruning: &Pruning{Runs: []uint64{1}, Events: []Span{{1, 2}}}}) {
		f.Add(content.Pack(e))
	}
	f.Add([]byte("\x81\xabcheckpoints\xdd\xff\xff\xff\xff"))
	f.Add(bytes.Repeat([]byte{0x91}, 1000))
	f.Fuzz(func(t *testing.T, stored []byte) {
		e, err := openForged(stored)
		if err != nil || e == nil {
			return
		}
		again, err := openForged(content.Pack(e))
		require.NoError(t, err)
		require.Equal(t, content.Pack(e), content.Pack(again))
		derived := index.NewIndexer(database.NewIndexDigest())
		if err := derived.Add(&merkle.Tree{}, &event.Entry{Seq: 1, Hash: e.Hash, Stored: stored, Event: e}); err != nil {
			require.True(t, damage.Is(err), err)
		} else {
			require.NoError(t, derived.Flush())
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
