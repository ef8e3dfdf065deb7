package budget

import (
	"context"
	"sync"
	"sync/atomic"
)

// gauge counts bytes that exist already, so it may pass its limit. New work then waits for it to fall.
type gauge struct {
	limit int64
	level atomic.Int64

	mu sync.Mutex
	// fell is closed when there is room again. It is nil while nobody waits.
	fell chan struct{}
}

func (g *gauge) hasRoom() bool { return g.level.Load() < g.limit }

func (g *gauge) add(bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.level.Add(bytes) < g.limit && g.fell != nil {
		close(g.fell)
		g.fell = nil
	}
}

func (g *gauge) awaitRoom(ctx context.Context) error {
	g.mu.Lock()
	if g.hasRoom() {
		g.mu.Unlock()
		return nil
	}
	if g.fell == nil {
		g.fell = make(chan struct{})
	}
	fell := g.fell
	g.mu.Unlock()
	select {
	case <-fell:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
