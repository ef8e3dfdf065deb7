package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// FuzzJournal repairs the first record's checksum, so that changes get past it.
func FuzzJournal(f *testing.F) {
	dir := f.TempDir()
	w := testkit.Must(Create(dir))
	defer w.Close()
	for size := range uint64(4) {
		e := &event.Event{Tool: "step", Reply: fmt.Sprint("reply ", size)}
		e.ArgumentsBlob = e.Attach([]byte("{}"))
		r := &Record{Entries: testkit.Must(event.NewEntries([]*event.Event{e}, size)), Blobs: e.TakeAttached()}
		testkit.Must(w.Append(r, min(size, 2)))
		f.Add(testkit.Must(Read(dir))[0][:w.Offset])
	}
	f.Fuzz(func(t *testing.T, segment []byte) {
		if first := segment[min(len(segment), segmentHeaderBytes):]; len(first) >= recordHeaderBytes {
			end := min(len(first), recordHeaderBytes+int(binary.LittleEndian.Uint32(first[lengthAt:])))
			segment = bytes.Clone(segment)
			binary.LittleEndian.PutUint32(segment[segmentHeaderBytes+checksumAt:], format.Checksum(nil, first[lengthAt:end]))
		}
		records, err := scanSegment("journal", segment)
		require.True(t, err == nil || damage.Is(err), err)
		tail, err := continuation(records, 0)
		require.True(t, err == nil || damage.Is(err), err)
		size := uint64(0)
		for _, r := range tail {
			for _, e := range r.Entries {
				size++
				require.Equal(t, size, e.Event.Seq)
				require.True(t, bytes.Contains(segment, e.Stored))
			}
		}
	})
}
