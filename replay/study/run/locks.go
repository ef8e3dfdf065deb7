package run

import (
	"context"
	"sync"
)

// batchLocks lets one call at a time work on a batch, whichever client makes it.
type batchLocks struct {
	mu sync.Mutex
	// held has a channel for each batch at work, which is closed when the call ends.
	held map[uint64]chan struct{}
}

// takeNew logs a new batch with record, and holds it before any other call can learn its number and resume it.
func (l *batchLocks) takeNew(record func() (uint64, error)) (release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	number, err := record()
	if err != nil {
		return nil, err
	}
	return l.hold(number), nil
}

// take waits until no other call holds the batch.
func (l *batchLocks) take(ctx context.Context, number uint64) (release func(), err error) {
	for {
		l.mu.Lock()
		other := l.held[number]
		if other == nil {
			defer l.mu.Unlock()
			return l.hold(number), nil
		}
		l.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// hold is called with mu held.
func (l *batchLocks) hold(number uint64) (release func()) {
	if l.held == nil {
		l.held = map[uint64]chan struct{}{}
	}
	ended := make(chan struct{})
	l.held[number] = ended
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, number)
		close(ended)
	}
}
