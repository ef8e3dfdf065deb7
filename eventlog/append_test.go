package eventlog

import (
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// faultyFile is a journal file with faults beneath it. A nil function leaves the operation as it is.
type faultyFile struct {
	journal.File
	write func(file journal.File, data []byte, offset int64) (int, error)
	sync  func() error
}

func (f faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	if f.write == nil {
		return f.File.WriteAt(data, offset)
	}
	return f.write(f.File, data, offset)
}

func (f faultyFile) SyncData() error {
	if f.sync == nil {
		return f.File.SyncData()
	}
	return f.sync()
}

func faultyStore(t *testing.T, faults faultyFile) *Store {
	s := withoutTimedDrains(openStore(t, t.TempDir()))
	for i := range s.writer.Segments {
		faults.File = s.writer.Segments[i]
		s.writer.Segments[i] = faults
	}
	return s
}

func (s *Store) progress() (size, durable uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, s.durable
}

func TestCallersWaitForASyncThatBeganAfterTheirWriteAndShareIt(t *testing.T) {
	t.Parallel()
	began, finish := make(chan struct{}, 100), make(chan error)
	s := faultyStore(t, faultyFile{sync: func() error {
		began <- struct{}{}
		return <-finish
	}})
	var returned atomic.Int64
	var group errgroup.Group
	call := func() error {
		defer returned.Add(1)
		return s.Append(SyncAlways, plainEvent("shared"))
	}
	group.Go(call)
	<-began
	for range 20 {
		group.Go(call)
	}
	testkit.Await(t, "every event to be written", func() bool { size, _ := s.progress(); return size == 21 })
	require.Zero(t, returned.Load())
	finish <- nil
	<-began
	testkit.Await(t, "an append to return", func() bool { return returned.Load() > 0 })
	require.EqualValues(t, 1, returned.Load())
	finish <- nil
	require.NoError(t, group.Wait())
	require.Empty(t, began, "21 calls took two syncs")
}

func TestIntervalModeAnswersAtOnceAndSyncsByItself(t *testing.T) {
	t.Parallel()
	finish := make(chan error)
	s := faultyStore(t, faultyFile{sync: func() error { return <-finish }})
	for seq := uint64(1); seq <= 3; seq++ {
		require.NoError(t, s.Append(SyncInterval, plainEvent("soon")))
		_, durable := s.progress()
		require.Equal(t, seq-1, durable)
		finish <- nil
		testkit.Await(t, "a sync", func() bool { _, durable := s.progress(); return durable == seq })
	}
}

func TestConcurrentAppendsCrossSegmentsAndReachTheDatabaseByThemselves(t *testing.T) {
	t.Parallel()
	for _, mode := range []SyncMode{SyncAlways, SyncInterval} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			s := openStore(t, t.TempDir())
			events := make([]*Event, 400)
			var group errgroup.Group
			group.SetLimit(8)
			for range events {
				group.Go(func() error {
					e := plainEvent(strings.Repeat("x", 4000))
					err := s.Append(mode, e)
					events[e.Seq-1] = e
					return err
				})
			}
			require.NoError(t, group.Wait())
			testkit.Await(t, "the commit", func() bool { return testkit.Must(s.Committed().Head()).Size == 400 })
			requireHolds(t, filesOf(s.dir).write(t), events)
		})
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	t.Parallel()
	var lose atomic.Int64 // so many of the next record's last bytes
	s := faultyStore(t, faultyFile{write: func(file journal.File, data []byte, offset int64) (int, error) {
		if lost := int(lose.Swap(-1)); lost >= 0 {
			return testkit.Must(file.WriteAt(data[:max(len(data)-lost, 0)], offset)), syscall.ENOSPC
		}
		return file.WriteAt(data, offset)
	}})
	var kept []*Event
	// With nothing lost, it is as if the file already held the bytes that did not get through.
	for _, lost := range []int64{0, 1, 30, 1000} {
		lose.Store(lost)
		require.ErrorIs(t, s.Append(SyncAlways, &Event{Tool: "failed", Key: "key"}), syscall.ENOSPC)
		require.NoError(t, s.Stopped())
		require.Nil(t, testkit.Must(s.FindKey("key")))
		requireHolds(t, filesOf(s.dir).write(t), kept)
		kept = append(kept, plainEvent("after"))
		require.NoError(t, s.Append(SyncAlways, kept[len(kept)-1]))
	}
	requireHolds(t, filesOf(s.dir).write(t), kept)
}

func TestAFailedSyncStopsTheStoreUntilARestart(t *testing.T) {
	t.Parallel()
	for _, mode := range []SyncMode{SyncAlways, SyncInterval} {
		var syncs atomic.Int64
		s := faultyStore(t, faultyFile{sync: func() error {
			if syncs.Add(1) == 1 {
				return syscall.EIO
			}
			return nil // as Linux does, having dropped the data
		}})
		unknown := plainEvent("unknown")
		if err := s.Append(mode, unknown); mode == SyncAlways {
			require.ErrorIs(t, err, ErrUnknownOutcome)
		}
		testkit.Await(t, "the store to stop", func() bool { return s.Stopped() != nil })
		for _, err := range []error{s.Append(SyncAlways, plainEvent("refused")), s.Sync(), s.PutBlobs([]Blob{{}})} {
			require.ErrorIs(t, err, syscall.EIO)
			require.ErrorContains(t, err, "must be restarted")
		}
		require.NoError(t, s.Close())
		after := plainEvent("after")
		require.NoError(t, openStore(t, s.dir).Append(SyncAlways, after))
		requireHolds(t, s.dir, []*Event{unknown, after})
	}
}

func TestADatabaseThatCannotGrowLosesNothingAndRecovers(t *testing.T) {
	t.Parallel()
	s := withoutTimedDrains(openStore(t, t.TempDir()))
	s.log.db.Bolt.MaxSize = 1
	big := plainEvent("")
	big.ReplyBlob = big.Attach(randomBytes(seeded(t, 10), callLimits.blobBytes+1))
	require.ErrorContains(t, s.Append(SyncAlways, big), "writing log.db")
	var kept []*Event
	for {
		e := &Event{Tool: "fill", Facts: strings.Repeat("x", 1<<20)}
		if err := s.Append(SyncAlways, e); err != nil {
			require.ErrorContains(t, err, "writing log.db")
			break
		}
		kept = append(kept, e)
		require.Less(t, len(kept), 10, "the journal grows without end")
	}
	s.draining.Lock()
	requireHolds(t, filesOf(s.dir).write(t), kept)
	s.log.db.Bolt.MaxSize = 0
	s.draining.Unlock()
	kept = append(kept, plainEvent("after"))
	require.NoError(t, s.Append(SyncAlways, kept[len(kept)-1]))
	require.NoError(t, s.Close())
	requireHolds(t, s.dir, kept)
}
