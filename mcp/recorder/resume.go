package recorder

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Sessions is a client's sessions, live and recoverable, as one call sees them.
// A method that takes an id is for a call in that id's lane.
type Sessions struct{ call *Call }

// Sessions finds, begins and ends sessions for the call. If the call fails, none has begun or ended.
func (c *Call) Sessions() Sessions { return Sessions{c} }

// IsLive reports whether a session is in memory.
func (ss Sessions) IsLive(id string) bool { return ss.call.client.sessions.get(id) != nil }

// Use returns a session, and makes the call one of its events. A recoverable one resumes here.
func (ss Sessions) Use(id string) (s *Session, err error) {
	c := ss.call
	if s = c.client.sessions.get(id); s == nil {
		if s, err = ss.resume(id); err != nil {
			return nil, err
		}
	}
	if err := c.client.flushPlayback(s); err != nil {
		return nil, err
	}
	c.session = s
	return s, nil
}

// recoverable finds the one session that id can mean, and calls take while no other client can take it.
func (ss Sessions) recoverable(id string, take func(*eventlog.Run)) (run *eventlog.Run, err error) {
	c := ss.call
	err = c.client.withCandidates(c.Context(), id, func(candidates []candidate) error {
		// To a client that has closed its own session of this id, any that is left is another's.
		if isCertain(candidates) && c.client.sessions.lastRun(id) == 0 {
			run = candidates[0].Run
			take(run)
		} else if len(candidates) > 0 {
			c.ForgetKey() // the same call may succeed once the name is certain
			return &UncertainError{id, candidates}
		}
		return nil
	})
	if run == nil && err == nil {
		err = ss.unknown(id)
	}
	return run, err
}

func (ss Sessions) resume(id string) (*Session, error) {
	c := ss.call
	run, err := ss.recoverable(id, func(run *eventlog.Run) { c.recorder.holds.set(run.Number, c.client) })
	if err != nil {
		return nil, err
	}
	fill, err := ss.reserve()
	var cursor *replay.Cursor
	replayer := replay.New(c.recorder.store.Committed(), c.client.models)
	if err == nil {
		cursor, err = replayer.After(c.Context(), run.Last)
	}
	if err != nil {
		c.recorder.release(id, run.Number)
		return nil, cannotResume(id, err)
	}
	s := sessionAt(id, cursor)
	s.ResumeRun(cursor.First, cursor.Event())
	c.client.publishStatus(s, cursor.Event())
	if build := c.recorder.build(); run.Build != build {
		if err := c.client.recordCheckpoint(s, &eventlog.Event{Tool: record.NewEngine.Name, Build: build}); err != nil {
			c.client.drop(s)
			return nil, err
		}
	}
	if deviation := replayer.Deviation(); deviation != nil && s.Sim.Hash() != run.State {
		c.client.options.Note("session %s resumes, with its last steps %s", id, deviation)
	}
	fill(s)
	return s, nil
}

func cannotResume(id string, cause error) error {
	if d, diverged := errors.AsType[*replay.Divergence](cause); diverged && d.LastGood != 0 {
		return fmt.Errorf("session %q cannot be resumed exactly: %w. To go on from the last state that does reproduce, "+
			"call mujoco_fork with seq %d and new_session_id %[1]q", id, cause, d.LastGood)
	}
	return fmt.Errorf("session %q cannot be resumed: %w", id, cause)
}
