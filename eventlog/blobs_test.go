package eventlog

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestBlobsOfEverySizeComeBackAndAreStoredOnce(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), seeded(t, 4)
	s := openStore(t, dir)
	const chunkBytes = 256 << 10
	var blobs [][]byte
	for _, size := range []int{0, 1, chunkBytes - 1, chunkBytes, chunkBytes + 1} {
		blobs = append(blobs, randomBytes(random, size))
	}
	blobs = append(blobs, make([]byte, 3*chunkBytes))
	for range 2 {
		for _, data := range blobs {
			e := plainEvent("")
			e.ReplyBlob = e.Attach(data)
			require.NoError(t, s.Append(SyncAlways, e))
		}
	}
	require.NoError(t, s.Close())
	l := openReader(t, dir)
	for _, data := range blobs {
		require.True(t, bytes.Equal(data, testkit.Must(l.Blob(content.Sum(data)))), "%d bytes", len(data))
	}
	require.Equal(t, len(blobs), requireVerifies(t, dir).Blobs)
	chunks := bucketOf(t, dir, chunksName)
	require.Len(t, chunks, 0+1+1+1+2+3)
	tiny := 0 // their order depends on when the journal was drained
	for _, chunk := range chunks {
		if len(chunk) < 100 {
			tiny++
		}
	}
	require.Equal(t, 2+3, tiny, "the chunks of one byte, and the compressed zeros")
	absent := content.Sum([]byte("absent"))
	require.False(t, l.HasBlob(absent))
	_, err := l.Blob(absent)
	requireDamage(t, err, 0, absent.Short()+" is missing")
}

func TestLongArgumentsAndRepliesCanBeReadAtOnceByKey(t *testing.T) {
	t.Parallel()
	s := withoutTimedDrains(openStore(t, t.TempDir()))
	arguments, reply := strings.Repeat("a", event.MaxInlineBytes+1), strings.Repeat("r", event.MaxInlineBytes+1)
	require.NoError(t, s.Append(SyncAlways, &Event{Tool: "long", Key: "k", Arguments: arguments, Reply: reply}))
	e := testkit.Must(s.FindKey("k"))
	require.Empty(t, e.Arguments+e.Reply)
	require.Equal(t, arguments, string(testkit.Must(s.Committed().Arguments(e))))
	require.Equal(t, reply, string(testkit.Must(s.Committed().Reply(e))))
	require.Equal(t, e, testkit.Must(s.FindKey("k")), "from the index")
	require.Nil(t, testkit.Must(s.FindKey("other")))
}
