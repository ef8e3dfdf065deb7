package recorder

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// registry is one client's live sessions, under its session limit. It is safe for concurrent use.
type registry struct {
	limit int

	mu   sync.Mutex
	live map[string]*Session
	// closed has the last run of each id that the client has closed. It is nil if no other client can use those ids.
	closed map[string]uint64
	// reserved counts sessions that are being made.
	reserved int
}

// get returns a live session, or nil.
func (g *registry) get(id string) *Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.live[id]
}

// lastRun returns the last run of the session that the client has, or last closed, under an id, or 0.
func (g *registry) lastRun(id string) uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.live[id]; s != nil {
		return s.status.Run
	}
	return g.closed[id]
}

func (g *registry) noteClosed(id string, run uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed != nil {
		g.closed[id] = run
	}
}

func (g *registry) all() []*Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.live))
}

// statuses describes the sessions in the order of their ids.
func (g *registry) statuses() []Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	statuses := make([]Status, 0, len(g.live))
	for _, id := range slices.Sorted(maps.Keys(g.live)) {
		statuses = append(statuses, g.live[id].status)
	}
	return statuses
}

func (g *registry) setStatus(s *Session, status Status) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.status = status
}

// reserve takes a place under the limit. fill gives it to a session, or back if that is nil; only its first use counts.
func (g *registry) reserve() (fill func(*Session), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.live)+g.reserved >= g.limit {
		return nil, fmt.Errorf("the limit of %d sessions is reached (%s); close one with mujoco_close_session. Open: %s",
			g.limit, MaxSessionsSetting, args.List(slices.Sorted(maps.Keys(g.live))))
	}
	g.reserved++
	filled := false
	return func(s *Session) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if filled {
			return
		}
		filled = true
		g.reserved--
		if s != nil {
			g.live[s.ID] = s
		}
	}, nil
}

// replace gives s the place of the live session that has its id.
func (g *registry) replace(s *Session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.live[s.ID] = s
}

func (g *registry) remove(s *Session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.live[s.ID] == s {
		delete(g.live, s.ID)
	}
}
