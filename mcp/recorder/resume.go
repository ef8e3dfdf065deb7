package recorder

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// This file finds sessions: among the live ones, and among those that an earlier server left open.

func (r *Recorder) live(id string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessions[id]
}

// IsLive reports whether a session is in memory.
func (c *Call) IsLive(id string) bool { return c.recorder.live(id) != nil }

// liveIDs is called with mu held.
func (r *Recorder) liveIDs() []string {
	ids := slices.AppendSeq([]string{}, maps.Keys(r.sessions))
	slices.Sort(ids)
	return ids
}

func openRun(log *eventlog.Log, id string) (*eventlog.Run, error) {
	if id == "" {
		return nil, nil
	}
	return eventlog.First(log.Runs(eventlog.RunQuery{Session: id, Open: true, Range: eventlog.Range{NewestFirst: true}}))
}

// Session returns the session in whose lane the call is, and makes the call one of its events.
// A session from before a restart resumes here.
func (c *Call) Session(id string) (*Session, error) {
	s := c.recorder.live(id)
	if s == nil {
		run, err := c.recoverableRun(id)
		if err == nil && run != nil {
			s, err = c.resume(run)
		} else if err == nil {
			s, err = c.adopt(id)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := c.recorder.flushPlayback(s); err != nil {
		return nil, err
	}
	c.session = s
	return s, nil
}

// Settle prepares for reading a session's history, without making the call one of its events:
// the log catches up with its playback, and a session that is only in a sibling store is an error.
func (c *Call) Settle(id string) error {
	r := c.recorder
	if s := r.live(id); s != nil {
		return r.flushPlayback(s)
	}
	if id == "" || r.options.Siblings == nil {
		return nil
	}
	log, err := r.store.Read()
	if err != nil {
		return err
	}
	if known, err := eventlog.First(log.Seqs(eventlog.EventQuery{Session: id})); known != nil || err != nil {
		return err
	}
	if dirs := r.siblingsWith(id); len(dirs) > 0 {
		return fmt.Errorf("the history of session %q is in the store %s, and run numbers here are not that store's; "+
			"read it with the command line, or start the server with that --store", id, dirs[0])
	}
	return nil
}

// recoverableRun returns the open run that this store has for id, or nil.
func (c *Call) recoverableRun(id string) (*eventlog.Run, error) {
	log, err := c.recorder.store.Read()
	if err != nil {
		return nil, err
	}
	run, err := openRun(log, id)
	if run != nil && !c.request.OwnStoreOnly {
		if others := c.recorder.siblingsWith(id); len(others) > 0 {
			return nil, c.outOfReach(ambiguous(id, append(others, c.recorder.store.Dir())))
		}
	}
	return run, err
}

func (c *Call) resume(run *eventlog.Run) (*Session, error) {
	if err := c.reserve(); err != nil {
		return nil, fmt.Errorf("session %q cannot be resumed: %w", run.Session, err)
	}
	r := c.recorder
	cursor, err := (&replay.Replayer{Log: r.store.Committed(), Models: r.models}).After(c.Context(), run.Last)
	if d, diverged := errors.AsType[*replay.Divergence](err); diverged && d.LastGood != 0 {
		return nil, fmt.Errorf("session %q cannot be resumed exactly: %w. To go on from the last state that does reproduce, "+
			"call mujoco_fork with seq %d and new_session_id %q", run.Session, err, d.LastGood, run.Session)
	}
	if err != nil {
		return nil, fmt.Errorf("session %q cannot be resumed: %w", run.Session, err)
	}
	s := sessionAt(run.Session, cursor)
	// The tail just replayed is counted at its average length.
	s.startSteps, s.origin, s.unsaved = cursor.First.Start.Steps, cursor.First.Start.Origin, checkpointEvery/2
	r.advance(s, cursor.Event())
	if run.Engine != r.build() {
		if err := r.recordCheckpoint(s, &eventlog.Event{Tool: engineChangeEvent, Engine: r.build()}); err != nil {
			r.drop(s)
			return nil, err
		}
	}
	c.occupy(s)
	return s, nil
}

// Listing is the live sessions, and the newest of those that can be resumed.
type Listing struct {
	Sessions         []Status      `json:"sessions"`
	Recoverable      []Recoverable `json:"recoverable"`
	RecoverableCount int           `json:"recoverable_count"`
}

// Recoverable is a session that an earlier server left open.
type Recoverable struct {
	SessionID string    `json:"session_id"`
	Source    string    `json:"source"`
	Run       uint64    `json:"run"`
	Steps     int64     `json:"steps"`
	LastUsed  time.Time `json:"last_used"`
	// Store is set for a session in another of the default stores.
	Store string `json:"store,omitempty"`
}

func recoverableIn(log *eventlog.Log) (sessions []Recoverable, err error) {
	for run, err := range log.Runs(eventlog.RunQuery{Open: true, Range: eventlog.Range{NewestFirst: true}}) {
		if err != nil {
			return sessions, err
		}
		sessions = append(sessions, Recoverable{SessionID: run.Session, Source: run.Source, Run: run.Number, Steps: run.Steps, LastUsed: run.Updated()})
	}
	return sessions, nil
}

// List describes the sessions, as of their last recorded events.
func (c *Call) List() (*Listing, error) {
	const mostRecoverable = 20
	r := c.recorder
	log, err := r.store.Read()
	if err != nil {
		return nil, err
	}
	open, err := recoverableIn(log)
	open = append(open, r.recoverableInSiblings()...)
	listing := &Listing{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range r.liveIDs() {
		listing.Sessions = append(listing.Sessions, r.sessions[id].status)
	}
	open = slices.DeleteFunc(open, func(s Recoverable) bool { return r.sessions[s.SessionID] != nil })
	slices.SortStableFunc(open, func(a, b Recoverable) int { return b.LastUsed.Compare(a.LastUsed) })
	listing.Recoverable, listing.RecoverableCount = open[:min(len(open), mostRecoverable)], len(open)
	return listing, err
}

func (c *Call) unknownSession(id string) error {
	listing, err := c.List()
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
		return fmt.Errorf("unknown session %q; there are none, so start one with mujoco_load_model", args.Clip(id))
	}
	return fmt.Errorf("unknown session %q%s", args.Clip(id), args.Suggest(id, ids))
}

func ambiguous(id string, stores []string) error {
	slices.Sort(stores)
	return fmt.Errorf("session %q is open in several stores (%s), so it is not resumed; start the server with --store and one of them, or load a model to start afresh",
		id, strings.Join(stores, ", "))
}
