package eventlog

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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
	require.ErrorIs(t, err, ErrUpgrade)
	require.ErrorContains(t, err, `event 1 has the field "colour"`)
	require.False(t, isDamage(err))
}

func TestAnEventOfALaterReleaseAsksForAnUpgrade(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 41, 1)
	stored := withLaterField(h.events[0])
	hash := leafHash(stored)
	rewrite(t, dir, eventsBucket, func(b *bolt.Bucket) error { return b.Put(numberKey(1), append(hash[:], stored...)) })
	_, err := openReader(t, dir).Event(1)
	requireUpgrade(t, err)
	_, err = verifyPath(t, dir, nil)
	requireUpgrade(t, err)

	key := testKey(t)
	seal := &Seal{Origin: "test", Head: Head{1, hash}, Signer: key.Public}
	bundle := appendFrame([]byte("mujoco-mcp bundle 3\n"), frameSeal, testkit.Must(key.sign(seal.body())))
	bundle = appendFrame(bundle, frameManifest, testkit.Must(key.sign((&manifest{version: 2, head: seal.Head}).text())))
	bundle = appendFrame(appendFrame(bundle, frameEvent, stored), frameEnd, nil)
	_, err = OpenLog(writeBundle(t, dir, bundle))
	requireUpgrade(t, err)
}

func TestAChangedKeyOrVersionInABundleIsDamage(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 41, 40)
	bundle := testkit.Must(bundleOf(t, openReader(t, dir), testKey(t), h.runs()[1].Number))
	for from, to := range map[string]string{"\xa4tool": "\xa4fool", "bundle 3\n": "bundle 1\n"} {
		_, err := OpenLog(writeBundle(t, dir, bytes.Replace(bundle, []byte(from), []byte(to), 1)))
		require.True(t, isDamage(err), err)
	}
}
