package budget

import (
	"context"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
)

// largeStateBytes is the size above which a state's simulations do not fit in a call's least share.
const largeStateBytes = 512 << 10

// Room is what one running call has reserved. It is safe for concurrent use.
//
// A call never waits for more while it holds some: it gives back all, and then asks for the whole.
type Room struct {
	account *Account

	mu sync.Mutex
	// simBytes is 0 unless the call simulates large states.
	workBytes, simBytes int64
	// release is nil while nothing is held.
	release func()
}

// Reserve waits until a call may run. It is for a call whose turn has come, since one that
// held memory while it waited for another call could wait for ever. The caller must call Leave.
func (a *Account) Reserve(ctx context.Context, bytes int64) (*Room, error) {
	r := &Room{account: a, workBytes: bytes}
	return r, r.take(ctx)
}

// Leave gives everything back. It is safe to call twice.
func (r *Room) Leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.giveBack()
}

// Fit waits until the call may simulate states of a size.
// Calls with large states have a bound of their own, so that they never hold up ordinary ones.
func (r *Room) Fit(ctx context.Context, stateBytes int64) error {
	if stateBytes <= largeStateBytes {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	needed := engine.JobBytes(stateBytes)
	if needed <= r.simBytes && r.release != nil {
		return nil
	}
	r.giveBack()
	r.simBytes = max(r.simBytes, needed)
	return r.take(ctx)
}

// Without lends the room to others while the call waits for another call.
func (r *Room) Without(ctx context.Context, wait func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.giveBack()
	if err := wait(); err != nil {
		return err
	}
	return r.take(ctx)
}

func (r *Room) take(ctx context.Context) (err error) {
	if r.simBytes == 0 {
		r.release, err = r.account.reserveWork(ctx, r.workBytes)
		return err
	}
	bytes := min(r.workBytes+r.simBytes, largeWorkBytes)
	return r.account.waitOnOthers(func() (err error) {
		r.release, err = reserve(ctx, process.largeWork, bytes, &process.unread)
		return err
	})
}

func (r *Room) giveBack() {
	if r.release != nil {
		r.release()
		r.release = nil
	}
}
