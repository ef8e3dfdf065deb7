package recorder

import (
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// progress is what the log says of a batch that is to be resumed.
type progress struct {
	plan *plan.Plan
	// options are those of the call that started it.
	options study.Options
	trials  []*study.Trial
}

// unfinishedBatches remembers how far some batches have come, so that a batch which is
// resumed many times is read from the log only once. It is safe for concurrent use.
type unfinishedBatches struct {
	mu       sync.Mutex
	byNumber map[uint64]*progress
}

// take returns nil for a batch that is not remembered. It forgets the batch, in case the caller fails halfway.
func (u *unfinishedBatches) take(number uint64) *progress {
	u.mu.Lock()
	defer u.mu.Unlock()
	p := u.byNumber[number]
	delete(u.byNumber, number)
	return p
}

func (u *unfinishedBatches) remember(number uint64, p *progress) {
	const most = 8
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byNumber == nil || len(u.byNumber) == most {
		u.byNumber = map[uint64]*progress{}
	}
	u.byNumber[number] = p
}
