package recorder

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// replacedBy chooses the recoverable sessions that s ends, out of the open ones that have its id.
//
// It avoids ending another client's. A restarted client resumes an id if exactly one session of that id is open,
// so that client would later mistake s for its own. While both stay open, it is told to choose between them.
func (client *Client) replacedBy(s *Session, origin *eventlog.Origin, open []*eventlog.Run) []*eventlog.Run {
	r := client.recorder
	var perhapsOwn, unused []*eventlog.Run
	for _, run := range open {
		if origin != nil && r.sessionHas(run, origin.Run) {
			return []*eventlog.Run{run} // the client has said which it goes on from
		}
		if client.sessions.lastRun(s.ID) != 0 || r.roster.whose(client, run.Number) == ofAnotherClient {
			continue
		}
		perhapsOwn = append(perhapsOwn, run)
		// If the event cannot be read, the session counts as used.
		if first, err := r.store.Committed().Event(run.Number); err == nil && isAsLoaded(first, run) {
			unused = append(unused, run)
		}
	}
	if len(unused) > 0 || len(perhapsOwn) == 0 {
		return unused
	}
	// One was probably this client's. Ending it keeps the sessions of a client that always loads from piling up.
	slices.SortStableFunc(perhapsOwn, func(a, b *eventlog.Run) int { return b.Updated().Compare(a.Updated()) })
	sameSource := slices.IndexFunc(perhapsOwn, func(run *eventlog.Run) bool { return run.Source == s.Model.Source })
	return []*eventlog.Run{perhapsOwn[max(sameSource, 0)]}
}

// isAsLoaded reports whether a run, whose first event is given, has nothing that loading its model again would lose.
func isAsLoaded(first *eventlog.Event, run *eventlog.Run) bool {
	return first.Prev.IsZero() && first.Start.Origin == nil && first.State == run.State
}
