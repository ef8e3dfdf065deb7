package durability

import (
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// formatMark is what an earlier release reads first.
func formatMark(t *testing.T, store string) (mark string) {
	const checksumBytes = 4
	db := testkit.Must(bolt.Open(filepath.Join(store, "log.db"), 0, &bolt.Options{ReadOnly: true}))
	defer db.Close()
	require.NoError(t, db.View(func(tx *bolt.Tx) error {
		stored := tx.Bucket([]byte("meta")).Get([]byte("format"))
		mark = string(stored[:len(stored)-checksumBytes])
		return nil
	}))
	return mark
}

func TestAKillAtAnyPointOfAnUpgradeLosesNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	f := openWideFixture(t, "testdata/format-1-wide.zip")
	original, events := subject{f.Home, readFiles(f.Store)}, f.Events()
	require.Contains(t, original.files, "journal.0", "the release that wrote it was killed")
	f.MustRun("export", f.Store, "--all", "-o", "read.bundle")
	f.MustRun("prune", f.Store, "--older-than", "0s", "--dry-run")
	require.Equal(t, original.files, readFiles(f.Store), "reading changes nothing")

	var pointsLeft atomic.Int64
	watched := watch(t, f.Store, func(point writePoint) syscall.Errno {
		if pointsLeft.Add(-1) == 0 {
			return point.kill()
		}
		return 0
	})
	for point, finished := 1, false; !finished; point += harness.Scale(5, 1) {
		original.lay()
		pointsLeft.Store(int64(point))
		var server *harness.Process
		watched(func() { server = f.Spawn() })
		require.NoError(t, server.Stdin.Close())
		finished = server.Wait() == 0

		f.MustRun("verify", f.Store, "--seal", "seal.txt")
		found := f.Events()
		require.Equal(t, events, found[:len(events)], "point %d", point)
		if finished || len(found) > len(events) {
			require.Equal(t, "mujoco-mcp log 3", formatMark(t, f.Store), "point %d", point)
		}
	}
}
