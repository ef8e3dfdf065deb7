package recorder

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// SlowSync is where waiting for the disk outweighs all else in a small call, a client's own time included.
const SlowSync = 3 * time.Millisecond

// SlowSyncAdvice says what a wait for the disk costs, and what would avoid it.
func SlowSyncAdvice(wait time.Duration) string {
	return fmt.Sprintf("each call waits about %.1f ms for its sync to disk, which allows at most %.0f calls a second, "+
		"one after another. "+
		"With --sync interval no call waits; a kill still loses nothing, and a power cut the last 50 ms. "+
		"A program (mujoco_run_program) or segments make a whole motion for the same one wait",
		wait.Seconds()*1000, 1/wait.Seconds())
}

// syncWatch notices that syncs are slow as a rule, and not just now and then. It is safe for concurrent use.
type syncWatch struct {
	mu    sync.Mutex
	waits [15]time.Duration
	count int
	told  bool
}

// add notes a wait. It returns the usual one when that is first found to be slow, and otherwise 0.
func (w *syncWatch) add(wait time.Duration) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.told {
		return 0
	}
	w.waits[w.count] = wait
	w.count++
	if w.count < len(w.waits) {
		return 0
	}
	w.count = 0
	slices.Sort(w.waits[:])
	// A busy moment makes many waits long, but seldom nearly all.
	if quick := w.waits[2]; quick < SlowSync {
		return 0
	}
	w.told = true
	return w.waits[len(w.waits)/2]
}
