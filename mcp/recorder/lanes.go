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
	// client is nil for a lane that all clients share.
	client *Client
	name   string
}

func (client *Client) lane(sessionID string) lane { return lane{'s', client, sessionID} }

func keyLane(key string) lane { return lane{'k', nil, key} }

func nameLane(sessionID string) lane { return lane{'n', nil, sessionID} }

func generatedLane(sessionID string) lane { return lane{'g', nil, sessionID} }

// mostLanes is a session's, a key's, and those of two runs.
const mostLanes = 4

// turn is one caller's place. It holds its own mutex until it leaves, which is what the next one waits for.
type turn struct {
	held  sync.Mutex
	lanes [mostLanes]lane
	ahead [mostLanes]*turn
}

// join takes a place in each lane, without waiting. Lanes with no name, and repeats, are skipped.
func (l *lanes) join(wanted ...lane) *turn {
	t := &turn{}
	t.held.Lock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = map[lane]*turn{}
	}
	for i, each := range wanted {
		if each.name != "" && l.last[each] != t {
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

// takeIfEmpty returns a turn that need not wait, or nil if anybody is in one of the lanes.
func (l *lanes) takeIfEmpty(wanted ...lane) *turn {
	t := l.join(wanted...)
	if t.ahead == [mostLanes]*turn{} {
		return t
	}
	go func() { l.leave(t.wait()) }() // those who have joined since are waiting for this place
	return nil
}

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
