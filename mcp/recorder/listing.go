package recorder

import (
	"fmt"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Listing is the live sessions, and the newest of those that can be resumed.
type Listing struct {
	Sessions         []Status      `json:"sessions"`
	Recoverable      []Recoverable `json:"recoverable"`
	RecoverableCount int           `json:"recoverable_count"`
}

// Recoverable is a session that is open, and that no client holds.
type Recoverable struct {
	SessionID string    `json:"session_id"`
	Source    string    `json:"source"`
	Run       uint64    `json:"run"`
	Steps     int64     `json:"steps"`
	LastUsed  time.Time `json:"last_used"`
}

// List describes the sessions, as of their last recorded events.
func (ss Sessions) List() (*Listing, error) {
	const mostRecoverable = 20
	r := ss.call.recorder
	log, err := r.store.Read()
	if err != nil {
		return nil, err
	}
	var open []Recoverable
	for run, err := range log.Runs(eventlog.RunQuery{Open: true, Range: eventlog.Range{NewestFirst: true}}) {
		if err != nil {
			return nil, err
		}
		holder := r.holds.holder(run.Number)
		if isFree := holder == nil || holder.isLeaving(); isFree && !ss.IsLive(run.Session) {
			lastUsed, err := study.LastUsed(log, run)
			if err != nil {
				return nil, err
			}
			open = append(open, Recoverable{run.Session, run.Source, run.Number, run.Steps, lastUsed})
		}
	}
	slices.SortStableFunc(open, func(a, b Recoverable) int { return b.LastUsed.Compare(a.LastUsed) })
	return &Listing{ss.call.client.sessions.statuses(), open[:min(len(open), mostRecoverable)], len(open)}, nil
}

func (ss Sessions) unknown(id string) error {
	listing, err := ss.List()
	if err != nil {
		return err
	}
	var ids []string
	for _, status := range listing.Sessions {
		ids = append(ids, status.SessionID)
	}
	for _, session := range listing.Recoverable {
		ids = append(ids, session.SessionID)
	}
	if len(ids) == 0 {
		return fmt.Errorf("unknown session %q; there are none, so start one with mujoco_load_model%s",
			args.Clip(id), ss.elsewhere(id))
	}
	return fmt.Errorf("unknown session %q%s%s", args.Clip(id), args.Suggest(id, ids), ss.elsewhere(id))
}

// elsewhere ends an error about a session that this store does not have.
func (ss Sessions) elsewhere(id string) string {
	if find := ss.call.client.options.Elsewhere; find != nil {
		if place := find(id); place != "" {
			return ". A session of that id is open in " + place
		}
	}
	return ""
}
