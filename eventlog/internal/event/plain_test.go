package event

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

func TestThePlainDecoderAgreesWithTheGeneralOneOrDeclines(t *testing.T) {
	step := Event{
		Seq: 70_000, Micros: 1 << 50, Tool: "mujoco_step", Client: "c", Session: "s", Run: 2, Step: 300, Guard: &Guard{PeakN: 1.5},
		Prev: content.Sum(nil), State: content.Sum([]byte("s")), Arguments: strings.Repeat("a", 40), Reply: strings.Repeat("r", 260),
	}
	stored := content.Pack(&step)
	var read Event
	require.True(t, unpackPlain(string(stored), &read))
	require.Equal(t, step, read)
	for at := range stored {
		require.False(t, unpackPlain(string(stored[:at]), new(Event)))
		for bit := range 8 {
			changed := bytes.Clone(stored)
			changed[at] ^= 1 << bit
			var plain, general Event
			if unpackPlain(string(changed), &plain) {
				require.NoError(t, content.UnpackKnown(changed, &general))
				require.Equal(t, content.Pack(&general), content.Pack(&plain))
			}
		}
	}
}
