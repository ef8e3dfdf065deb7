package recorder

import (
	"sync"
	"sync/atomic"
)

// roster tells which client made an event, as far as that can be known. It is safe for concurrent use.
//
// A client has no identity that outlasts its connection, so a new client may be an earlier one, restarted.
// Two clients are known to differ only if they were connected at the same time.
type roster struct {
	// arrivals counts the clients that have ever connected.
	arrivals atomic.Uint64

	mu      sync.Mutex
	members map[*Client]*member
}

// member has what is known of one client, as events' seqs. A run counts as its first event.
type member struct {
	// arrival is the client's place in the order of connection, from 1.
	arrival     uint64
	own, others seqSet
}

// seqSet is a sparse bitmap, so that a million calls take well under a megabyte.
type seqSet map[uint64]uint64

func (s seqSet) add(seq uint64)      { s[seq/64] |= 1 << (seq % 64) }
func (s seqSet) has(seq uint64) bool { return s[seq/64]&(1<<(seq%64)) != 0 }

func (r *roster) join(client *Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members == nil {
		r.members = map[*Client]*member{}
	}
	r.members[client] = &member{arrival: r.arrivals.Add(1), own: seqSet{}, others: seqSet{}}
}

func (r *roster) leave(client *Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.members, client)
}

// credit notes that owner made an event, and so that the clients connected at the time did not.
// arrivals is how many clients had ever connected when the call came.
func (r *roster) credit(owner *Client, seq, arrivals uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for client, m := range r.members {
		if client == owner {
			m.own.add(seq)
		} else if m.arrival <= arrivals {
			m.others.add(seq)
		}
	}
}

// ownership is what a client can know about whose an event is.
type ownership int

const (
	// unclaimed events may be the client's own, from before a restart.
	unclaimed ownership = iota
	ofThisClient
	// A connected client has claimed the event. That may be this one's earlier server, which has not ended yet.
	ofConnectedClient
	// Another client made the event while this one was connected.
	ofAnotherClient
)

func (r *roster) whose(asking *Client, seq uint64) ownership {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch m := r.members[asking]; {
	case m == nil:
		return unclaimed
	case m.own.has(seq):
		return ofThisClient
	case m.others.has(seq):
		return ofAnotherClient
	}
	for client, m := range r.members {
		if m.own.has(seq) && !client.isLeaving() {
			return ofConnectedClient
		}
	}
	return unclaimed
}
