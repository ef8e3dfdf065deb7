package restart

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var oneStepOfMain = args{"session_id": "main", "nsteps": 1}

// requireRefusal makes a call that must fail, with no receipt, because the store's files are not in place.
func requireRefusal(t *testing.T, server *harness.Server, tool string, arguments args, cause string) {
	t.Helper()
	reply, err := server.Try(t.Context(), tool, arguments, nil)
	require.NoError(t, err)
	require.Contains(t, reply.Text, cause)
	require.True(t, reply.IsError)
	require.Zero(t, reply.Seq)
}

func TestAServerRefusesCallsOnceItsStoreIsGone(t *testing.T) {
	t.Parallel()
	// Each case has a backup of the store in "copy". survivor is where the acknowledged events must be afterwards.
	for name, c := range map[string]struct {
		lose            func(h *harness.Home) error
		cause, survivor string
	}{
		"deleted": {func(h *harness.Home) error { return os.RemoveAll(h.Store) }, "log.db was deleted or moved", ""},
		"moved":   {func(h *harness.Home) error { return os.Rename(h.Store, h.Path("new")) }, "log.db was deleted or moved", "new"},
		"journal deleted": {
			func(h *harness.Home) error { return os.Remove(h.Path("store/journal.1")) }, "journal.1 was deleted or moved", "store",
		},
		"replaced": {
			func(h *harness.Home) error { return os.Rename(h.Path("copy/log.db"), h.Path("store/log.db")) }, "log.db was replaced", "",
		},
		"overwritten": {func(h *harness.Home) error {
			return os.WriteFile(h.Path("store/log.db"), testkit.Must(os.ReadFile(h.Path("copy/log.db"))), 0o600)
		}, "log.db was overwritten", ""},
		"emptied": {func(h *harness.Home) error { return os.Truncate(h.Path("store/log.db"), 0) }, "log.db was overwritten", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			home.Damaged = true
			server := home.Start("--sample", "pendulum")
			home.MustRun("backup", home.Store, "copy")
			last := server.Call("step", oneStepOfMain)
			server.Call("get_history", args{}) // so that no commit is under way
			require.NoError(t, c.lose(home))
			left, _ := os.ReadFile(home.Path("store/log.db"))
			time.Sleep(150 * time.Millisecond)

			requireRefusal(t, server, "step", oneStepOfMain, c.cause)
			require.NoError(t, server.Stdin.Close())
			require.Equal(t, 2, server.Wait(), server.Stderr())
			require.Contains(t, server.Stderr(), c.cause)
			if c.survivor == "" {
				now, _ := os.ReadFile(home.Path("store/log.db"))
				require.True(t, string(left) == string(now), "the server wrote to a log.db that is not its own")
				return
			}
			home.Store, home.Damaged = home.Path(c.survivor), false
			require.Equal(t, last.StateHash, home.Start().Call("get_state", on("main")).StateHash)
		})
	}
}

func TestADeletedStoreIsNotSealedAndItsSuccessorIsLeftAlone(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	first := home.Start("--sample", "pendulum")
	first.Call("step", oneStepOfMain)
	require.NoError(t, os.RemoveAll(home.Store))
	requireRefusal(t, first, "get_provenance", args{"session_id": "main", "seal": true}, "was deleted or moved")

	second := home.Start("--sample", "pendulum")
	require.NoError(t, first.Stdin.Close())
	first.Wait()
	require.FileExists(t, filepath.Join(home.Store, "journal.0"))
	last := second.Call("step", oneStepOfMain)
	second.Kill()
	require.Equal(t, last.StateHash, home.Start().Call("get_state", on("main")).StateHash)
}
