package durability

import (
	"slices"
	"strings"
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

func TestATapeSharesItsCallsSync(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	var syncs atomic.Int64
	watched := watch(t, h.Store, func(point writePoint) syscall.Errno {
		if point.isSync() {
			syncs.Add(1)
		}
		return 0
	})
	var s *harness.Server
	watched(func() { s = h.Start() })
	s.Call("load_model", loadPendulum)
	const source = "def run(sim, params):\n    for _ in range(500):\n        sim.step(1, -sim.read('qvel') + 1)\n    return 1 / params['divisor'] > 0\n"
	for divisor := range 2 {
		var costs []int64 // a drain in the background may add to some
		for range 5 {
			before := syncs.Load()
			reply := s.Send("run_program", args{"session_id": "s", "program": source, "params": args{"divisor": divisor}}, nil)
			require.Equal(t, divisor == 0, strings.Contains(reply.Text, "ZeroDivisionError"))
			costs = append(costs, syncs.Load()-before)
		}
		require.EqualValues(t, 1, slices.Min(costs))
	}
}
