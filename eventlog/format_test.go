package eventlog

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// withLaterField returns an event's bytes with one more key in their map.
func withLaterField(e *Event) []byte {
	var fields map[string]any
	if err := content.Unpack(content.Pack(e), &fields); err != nil {
		panic(err)
	}
	fields["colour"] = "red"
	return content.Pack(fields)
}

func requireUpgrade(t *testing.T, err error) {
	t.Helper()
	require.ErrorIs(t, err, format.ErrUpgrade)
	require.ErrorContains(t, err, `event 1 has the field "colour"`)
	require.False(t, damage.Is(err))
}

func TestAnEventOfALaterReleaseAsksForAnUpgrade(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 41, 1)
	stored := withLaterField(h.events[0])
	hash := merkle.LeafHash(stored)
	rewrite(t, dir, eventsName, func(b *bolt.Bucket) error { return b.Put(seqKey(1), append(hash[:], stored...)) })
	_, err := openReader(t, dir).Event(1)
	requireUpgrade(t, err)
	_, err = verifyPath(t, dir, nil)
	requireUpgrade(t, err)

	key := testKey(t)
	seal := testkit.Must(key.Seal(&merkle.Tree{Size: 1, Peaks: []content.Hash{hash}}))
	bundle := format.AppendFrame([]byte("mujoco-mcp bundle 3\n"), format.SealFrame, []byte(seal.Text))
	bundle = format.AppendFrame(bundle, format.ManifestFrame, testkit.Must(key.Sign(fmt.Sprintf("mujoco-mcp bundle 2 manifest\n1 %s\n", hash))))
	bundle = format.AppendFrame(format.AppendFrame(bundle, format.EventFrame, stored), format.EndFrame, nil)
	_, err = OpenLog(writeBundle(t, dir, bundle))
	requireUpgrade(t, err)
}

func TestAChangedKeyOrVersionInABundleIsDamage(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 41, 40)
	bundle := testkit.Must(bundleOf(t, openReader(t, dir), testKey(t), h.runs()[1].Number))
	for from, to := range map[string]string{"\xa4tool": "\xa4fool", "bundle 3\n": "bundle 1\n"} {
		_, err := OpenLog(writeBundle(t, dir, bytes.Replace(bundle, []byte(from), []byte(to), 1)))
		require.True(t, damage.Is(err), err)
	}
}
