package eventlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAClosedStoreIsItsDatabaseAlone(t *testing.T) {
	t.Parallel()
	dir, h := recorded(t, 5, 50)
	require.False(t, journal.Exists(dir))
	s := openStore(t, dir)
	h.write(t, s, 50, 1000)
	require.NoError(t, s.Close())
	require.NoError(t, s.Close())
	require.ErrorIs(t, s.Append(SyncAlways, plainEvent("late")), ErrClosed)
	requireHolds(t, files{database.FileName: filesOf(dir)[database.FileName]}.write(t), h.events)
}

func TestOneWriterAndAnyReaders(t *testing.T) {
	t.Parallel()
	dir, h := t.TempDir(), newHistory(t, 6)
	s := openStore(t, dir)
	h.write(t, s, 40, 1000)
	_, err := Open(t.Context(), dir)
	held, isHeld := errors.AsType[*HeldError](err)
	require.True(t, isHeld, err)
	require.Equal(t, os.Getpid(), held.PID)
	_, err = Prune(t.Context(), dir, PruneRequest{})
	require.ErrorAs(t, err, &held)

	earlier := openReader(t, dir)
	h.write(t, s, 40, 1000)
	requireHolds(t, dir, h.events)
	require.EqualValues(t, 40, testkit.Must(earlier.Head()).Size)
}

func TestReadingAKilledStoreWritesNothing(t *testing.T) {
	t.Parallel()
	dir, h := t.TempDir(), newHistory(t, 7)
	h.write(t, withoutTimedDrains(openStore(t, dir)), 30, 1<<30)
	left := filesOf(dir)
	killed := left.write(t)
	requireHolds(t, killed, h.events)
	require.Equal(t, left, filesOf(killed))
	require.Len(t, testkit.Must(os.ReadDir(killed)), len(left))
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	t.Parallel()
	dir, _ := recorded(t, 8, 5)
	formatKey, treeKey := []byte("format"), []byte("tree")
	rewrite(t, dir, metaName, func(b *bolt.Bucket) error {
		return errors.Join(b.Put(formatKey, format.WithChecksum(formatKey, []byte("mujoco-mcp log 4"))), b.Delete(treeKey))
	})
	before := filesOf(dir)
	_, writeErr := Open(t.Context(), dir)
	_, readErr := OpenLog(dir)
	_, bundleErr := OpenLog(writeBundle(t, t.TempDir(), []byte("mujoco-mcp bundle 4\nanything")))
	for _, err := range []error{writeErr, readErr, bundleErr} {
		require.ErrorContains(t, err, "has format version 4, and this release reads up to version 3; upgrade")
		require.False(t, damage.Is(err))
	}
	require.Equal(t, before, filesOf(dir))
}

func TestALostDatabaseIsNotStartedAfresh(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	openStore(t, dir)
	journal := filesOf(dir)
	delete(journal, database.FileName)
	requireRefused(t, journal.write(t), "log.db is gone")
	requireRefused(t, files{database.FileName: nil}.write(t), "log.db is empty")
	requireRefused(t, files{database.FileName: []byte(strings.Repeat("something else", 5000))}.write(t), "no valid header")
}

func TestStoresAndKeysArePrivate(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	dir, keyPath := filepath.Join(home, "stores", "one"), filepath.Join(home, "keys", "key")
	key, seen := testkit.Must(LoadKey(keyPath)), 0
	requirePrivate := func(path string, entry fs.DirEntry, err error) error {
		if seen++; path != home {
			require.Zero(t, testkit.Must(entry.Info()).Mode().Perm()&0o077, path)
		}
		return err
	}
	s, h := openStore(t, dir), newHistory(t, 9)
	h.write(t, s, 100, 1000)
	require.NoError(t, filepath.WalkDir(home, requirePrivate))
	require.Equal(t, 9, seen)
	require.NoError(t, s.Close())
	require.NotZero(t, testkit.Must(Prune(t.Context(), dir, PruneRequest{Runs: h.runNumbers(func(r *Run) bool { return r.Ended })})).Events)
	require.NoError(t, filepath.WalkDir(home, requirePrivate))

	require.Equal(t, key.Public, testkit.Must(LoadKey(keyPath)).Public)
	require.NoError(t, os.Chmod(keyPath, 0o644))
	_, err := LoadKey(keyPath)
	require.ErrorContains(t, err, "chmod 600")
}
