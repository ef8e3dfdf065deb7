package durability

import (
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestABatchCostsAHandfulOfSlowSyncs(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	var syncs atomic.Int64
	watched := watch(t, h.Store, func(point writePoint) syscall.Errno {
		if point.isSync() {
			syncs.Add(1)
			time.Sleep(10 * time.Millisecond)
		}
		return 0
	})
	var s *harness.Server
	watched(func() { s = h.Start() })
	s.Call("load_model", loadPendulum)
	seeds := make([]int, 500)
	for i := range seeds {
		seeds[i] = i
	}
	before, start := syncs.Load(), time.Now()
	s.Call("run_trials", args{"session_id": "s", "seeds": seeds, "calls": []args{{"tool": "mujoco_step"}}})
	// The journal is also drained once a second, which takes up to three syncs.
	const forTheBatch, forADrain = 6, 3
	require.LessOrEqual(t, syncs.Load()-before, forTheBatch+forADrain*int64(1+time.Since(start)/time.Second))
}
