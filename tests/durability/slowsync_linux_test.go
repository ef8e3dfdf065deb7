package durability

import (
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

const slowSync = 10 * time.Millisecond

func TestOnlyAClientThatWaitsForSlowSyncsIsToldAndOnlyOnce(t *testing.T) {
	t.Parallel()
	const calls = 40
	h := harness.NewProject(t)
	var syncs atomic.Int64
	watched := watch(t, h.Store, func(point writePoint) syscall.Errno {
		if point.isSync() && strings.HasPrefix(filepath.Base(point.path), "journal") {
			syncs.Add(1)
			time.Sleep(slowSync)
		}
		return 0
	})
	var hasty *harness.Server
	watched(func() { hasty = h.Start("--sync", "interval") })
	careful := h.Start()
	syncsOf := func(server *harness.Server) int64 {
		server.Call("load_model", loadPendulum)
		before := syncs.Load()
		for range calls {
			server.Call("step", stepOnce)
		}
		return syncs.Load() - before
	}
	require.Less(t, syncsOf(hasty), int64(calls*3/4))
	require.Greater(t, syncsOf(careful), int64(calls*3/4)) // a move to log.db may stand in for a few
	careful.Stop()
	hasty.Stop()
	require.Regexp(t, `each call waits about \d\d+\.\d ms.*--sync interval.*program`, careful.Stderr())
	require.Equal(t, 1, strings.Count(careful.Stderr(), "each call waits"))
	require.NotContains(t, hasty.Stderr(), "each call waits")
}

func TestDoctorSaysWhatSlowSyncsCost(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	watched := watch(t, filepath.Join(h.Dir, ".doctor-*"), func(point writePoint) syscall.Errno {
		if point.isSync() {
			time.Sleep(slowSync)
		}
		return 0
	})
	var out harness.Output
	watched(func() { out = h.Run("doctor", "--store", h.Dir) })
	require.Regexp(t, `warn +sync +a call takes \d\d+\.\d+ ms .*, and [\d.]+ ms without.*calls a second.*--sync interval.*program`, out.Stdout)
}

func TestAClientThatRestartsAfterAFailedSyncIsToldToRestartTheOthers(t *testing.T) {
	t.Parallel()
	h := harness.NewProject(t)
	var failing atomic.Bool
	watched := watch(t, h.Store, func(point writePoint) syscall.Errno {
		if point.isSync() && failing.Swap(false) {
			return syscall.EIO
		}
		return 0
	})
	var first *harness.Server
	watched(func() { first = h.Start() })
	first.Call("load_model", loadPendulum)
	first.Call("list_sessions", nil)
	failing.Store(true)
	requireNotLogged(t, first.Client, "step", stepOnce, harness.Key("k"), "must be restarted")
	late := h.Spawn()
	require.Equal(t, 2, late.Wait())
	require.Contains(t, late.Stderr(), "Close all")
	first.Kill()
	h.AwaitHosts()
	require.Equal(t, 0.002, h.Start().Send("step", stepOnce, harness.Key("k")).Number("time"))
}
