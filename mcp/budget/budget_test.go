package budget

import (
	"bytes"
	"context"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// stall opens an account whose client takes none of a reply. cutOff is closed if it is cut off.
func stall(t *testing.T, replyBytes int) (account *Account, cutOff chan struct{}) {
	client, server := io.Pipe()
	cutOff = make(chan struct{})
	account = Open(func() { _ = client.Close() })
	account.Owe(replyBytes)
	go func() {
		defer close(cutOff)
		defer account.Close()
		_, _ = account.Write(server, []byte("reply"))
	}()
	t.Cleanup(func() {
		_ = client.Close()
		<-cutOff
	})
	return account, cutOff
}

func open(t *testing.T) *Account {
	account := Open(func() { t.Error("a client that reads was cut off") })
	t.Cleanup(account.Close)
	return account
}

func forAnHour(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	t.Cleanup(cancel)
	return ctx
}

func isClosed(done chan struct{}) bool {
	synctest.Wait()
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func TestAStalledClientWaitsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled, cutOff := stall(t, clientUnreadBytes)
		_, err := stalled.Reserve(forAnHour(t), WorkBytes(0))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		began := time.Now()
		testkit.Must(open(t).Reserve(t.Context(), workBytes)).Leave()
		require.Zero(t, time.Since(began))
		require.False(t, isClosed(cutOff))

		time.AfterFunc(time.Minute, func() { stalled.Owe(-clientUnreadBytes) })
		testkit.Must(stalled.Reserve(forAnHour(t), WorkBytes(0))).Leave()
	})
}

func TestStalledClientsAreCutOffOnceAnotherWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, harmless := stall(t, 100)
		_, greedy := stall(t, unreadBytes)
		time.Sleep(time.Hour)
		require.False(t, isClosed(greedy))
		waiting := open(t)
		require.False(t, waiting.HasRoom())
		testkit.Must(waiting.Reserve(forAnHour(t), 0)).Leave()
		require.True(t, isClosed(greedy))
		require.False(t, isClosed(harmless))
	})
}

func TestAStalledClientDoesNotKeepItsRequestsFromOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled, cutOff := stall(t, 100)
		late := testkit.Must(stalled.admit(t.Context(), 2*largeRequestsBytes))
		testkit.Must(open(t).admit(t.Context(), largeRequestBytes))()
		require.False(t, isClosed(cutOff), "an ordinary request waits for no large one")
		testkit.Must(open(t).admit(forAnHour(t), largeRequestsBytes))()
		require.True(t, isClosed(cutOff))
		late() // it gives nothing back twice
	})
}

func TestWorkIsBoundedForAllClientsTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := testkit.Must(open(t).Reserve(t.Context(), workBytes))
		defer testkit.Must(open(t).Reserve(t.Context(), workBytes)).Leave()
		_, err := open(t).Reserve(forAnHour(t), 1)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		testkit.Must(open(t).Reserve(t.Context(), 0)).Leave() // a call within a session does not wait
		first.Leave()
		testkit.Must(open(t).Reserve(forAnHour(t), 1)).Leave()
	})
}

func TestAnUploadComesBackWholeAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	for _, size := range []int{0, largeRequestBytes, largeRequestBytes + 1, 4 * largeRequestBytes} {
		sent := bytes.Repeat([]byte("0123456"), size)[:size]
		upload := &Upload{Dir: dir, MostBytes: int64(size)}
		testkit.Must(io.Copy(upload, io.LimitReader(bytes.NewReader(sent), int64(size))))
		require.Empty(t, testkit.Must(os.ReadDir(dir)))
		received, release, err := open(t).Receive(t.Context(), upload)
		require.NoError(t, err)
		release()
		require.True(t, bytes.Equal(sent, received))
		_, err = upload.Write([]byte("x"))
		require.ErrorIs(t, err, ErrTooLarge)
		upload.Close()
	}
}

func TestOnlyOneUploadAtATimeDoesWithoutTheDisk(t *testing.T) {
	sent := bytes.Repeat([]byte("012"), largeRequestBytes)
	first := &Upload{Dir: t.TempDir() + "/gone", MostBytes: 1 << 30}
	second := *first
	defer first.Close()
	testkit.Must(io.Copy(first, io.LimitReader(bytes.NewReader(sent), 1<<30)))
	_, err := second.Write(sent)
	require.ErrorContains(t, err, "could not be kept on disk")
	received, release, err := open(t).Receive(t.Context(), first)
	require.NoError(t, err)
	release()
	require.True(t, bytes.Equal(sent, received))
}

func TestCallsWithLargeStatesWaitOnlyForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hugeState = 1 << 30
		first := testkit.Must(open(t).Reserve(t.Context(), workBytes))
		second := testkit.Must(open(t).Reserve(t.Context(), workBytes))
		defer second.Leave()
		require.NoError(t, first.Fit(forAnHour(t), hugeState))
		fitted := make(chan struct{})
		go func() {
			defer close(fitted)
			if err := second.Fit(t.Context(), hugeState); err != nil {
				t.Error(err)
			}
		}()
		require.False(t, isClosed(fitted))
		for range 2 { // neither holds any of the ordinary room
			defer testkit.Must(open(t).Reserve(forAnHour(t), workBytes)).Leave()
		}
		first.Leave()
		require.True(t, isClosed(fitted))
	})
}
