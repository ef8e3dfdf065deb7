package recorder

import "sync"

// lanes gives callers their turns in order of arrival. A caller may wait in several lanes
// at once; since it joins them all in one move, no two callers can wait for each other.
type lanes struct {
	mu   sync.Mutex
	last map[lane]*turn
}

// lane is a session, an idempotency key, or something else that is used by one call at a time.
type lane struct {
	kind byte
	name string
}

func sessionLane(id string) lane { return lane{'s', id} }

func keyLane(key string) lane { return lane{'k', key} }

// turn is one caller's place. It holds its own mutex until it leaves, which is what the next one waits for.
type turn struct {
	held  sync.Mutex
	lanes [2]lane
	ahead [2]*turn
}

// join takes a place in up to two lanes, without waiting. Lanes with no name are skipped.
func (l *lanes) join(wanted ...lane) *turn {
	t := &turn{}
	t.held.Lock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = map[lane]*turn{}
	}
	for i, each := range wanted {
		if each.name != "" {
			t.lanes[i], t.ahead[i], l.last[each] = each, l.last[each], t
		}
	}
	return t
}

// wait returns once all who joined earlier have left.
func (t *turn) wait() *turn {
	for i, ahead := range t.ahead {
		if ahead != nil {
			ahead.held.Lock()
			t.ahead[i] = nil
			ahead.held.Unlock()
		}
	}
	return t
}

// alone reports whether nobody was in the turn's lanes when it joined.
func (t *turn) alone() bool { return t.ahead == [2]*turn{} }

// leave ends a turn that has waited.
func (l *lanes) leave(t *turn) {
	l.mu.Lock()
	for _, each := range t.lanes {
		if l.last[each] == t {
			delete(l.last, each)
		}
	}
	l.mu.Unlock()
	t.held.Unlock()
}
