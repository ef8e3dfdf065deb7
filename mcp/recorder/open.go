package recorder

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// This file begins and ends sessions.

var validID = regexp.MustCompile(`^[\p{L}\p{N}_.-]+$`)

// trialID matches the ids that eventlog.TrialSession gives.
var trialID = regexp.MustCompile(`^trial-\d+\.\d+$`)

const maxIDBytes = 128

// Naming says which id a new session gets.
type Naming struct {
	// ID may be empty, for one that the store has never seen.
	ID string
	// Replace lets the new session take the place of a live one, which ends only once the new one is in the log.
	Replace bool
}

// vacancy is what a call reserves before it makes a session: an id, and a place under the session limit.
type vacancy struct {
	id   string
	fill func(*Session)
	// live is the client's session of that id, which the new one replaces. Without one, recoverable has the open
	// runs of that id that no client holds, of which replacedBy chooses those to end.
	live        *Session
	recoverable []*eventlog.Run
}

func checkID(id string) error {
	if id != "" && (len(id) > maxIDBytes || !validID.MatchString(id)) {
		return fmt.Errorf("the session id %q must be 1 to %d letters, digits, '_', '-' or '.'", args.Clip(id), maxIDBytes)
	}
	if trialID.MatchString(id) {
		return fmt.Errorf("ids such as %q are those of mujoco_run_trials; choose another", id)
	}
	return nil
}

// claim makes room for a session.
func (ss Sessions) claim(naming Naming) (v *vacancy, err error) {
	c := ss.call
	if err := checkID(naming.ID); err != nil {
		return nil, err
	}
	v = &vacancy{id: naming.ID, live: c.client.sessions.get(naming.ID), fill: c.client.sessions.replace}
	if v.live != nil {
		c.session, c.outsideRun = v.live, true // a failure is logged under the live session, but not in its run
		err = c.client.flushPlayback(v.live)
		if !naming.Replace {
			err = errors.Join(err, fmt.Errorf("session %q already exists; close it with mujoco_close_session, "+
				"choose another id, or load with replace true", v.id))
		}
	} else {
		v.fill, err = ss.reserve()
	}
	if err != nil {
		return nil, err
	}
	if v.id == "" {
		v.id, err = ss.generateID()
		return v, err
	}
	if v.live != nil {
		return v, nil
	}
	return v, c.client.withCandidates(c.Context(), v.id, func(candidates []candidate) error {
		for _, each := range candidates {
			if each.holder == nil {
				ss.holdForCall(each.Run)
				v.recoverable = append(v.recoverable, each.Run)
			}
		}
		return nil
	})
}

// reserve holds a place under the session limit until it is filled, or the call ends.
func (ss Sessions) reserve() (fill func(*Session), err error) {
	c := ss.call
	if fill, err = c.client.sessions.reserve(); err == nil {
		c.cleanup = append(c.cleanup, func() { fill(nil) })
	}
	return fill, err
}

// holdForCall keeps other clients from resuming a session that the call may end. The caller holds lockName for its id.
func (ss Sessions) holdForCall(run *eventlog.Run) {
	c := ss.call
	c.recorder.holds.set(run.Number, c.client)
	c.cleanup = append(c.cleanup, func() { c.recorder.release(run.Session, run.Number) })
}

// generateID finds a new id, and takes its lanes for this call.
func (ss Sessions) generateID() (string, error) {
	c, lanes := ss.call, &ss.call.recorder.lanes
	return record.UnusedID(c.recorder.store, func(id string) bool {
		turn := lanes.takeIfEmpty(c.client.lane(id), generatedLane(id))
		if turn != nil {
			c.cleanup = append(c.cleanup, func() { lanes.leave(turn) })
		}
		return turn != nil
	})
}

// begin makes s the call's session, with the call's event as the start of its first run.
func (ss Sessions) begin(s *Session, v *vacancy, origin *eventlog.Origin) {
	c := ss.call
	c.session, c.outsideRun = s, false
	s.StartRun(&c.event, c.recorder.build())
	c.event.Start.Origin = origin
	// An event can end only one run. Any other replaced run is ended by an event of its own, after this one is logged.
	others := c.client.replacedBy(s, origin, v.recoverable)
	if v.live != nil {
		c.event.Ends = v.live.Run()
	} else if len(others) > 0 {
		c.event.Ends, others = others[0].Number, others[1:]
	}
	c.undo = append(c.undo, func() {
		c.session, c.outsideRun = v.live, true
		c.client.drop(s)
	})
	c.onCommit = append(c.onCommit, func() {
		v.fill(s)
		if v.live != nil {
			c.client.drop(v.live)
		}
		for _, run := range others {
			e := &eventlog.Event{Tool: record.Replaced.Name, Client: c.request.Client}
			endRun(e, run)
			if err := c.client.append(e); err != nil {
				c.client.options.Note("run %d of session %s stays open: %v", run.Number, run.Session, err)
			}
		}
	})
}

// endRun makes e the end of a recoverable session.
func endRun(e *eventlog.Event, run *eventlog.Run) {
	e.Session, e.Ends, e.Prev, e.State = run.Session, run.Number, run.LastHash, run.State
}

// Load starts a session from a model's files, which go into the log. source names the model for people.
func (ss Sessions) Load(naming Naming, source string, input compiler.Input) (*Session, error) {
	c := ss.call
	v, err := ss.claim(naming)
	if err != nil {
		return nil, err
	}
	w, err := record.Load(c.Context(), c.recorder.store, c.client.models, v.id, source, input)
	if err != nil {
		return nil, err
	}
	s := &Session{Writer: *w}
	ss.begin(s, v, nil)
	return s, nil
}

// sessionAt takes over a cursor's simulation.
func sessionAt(id string, cursor *replay.Cursor) *Session {
	return &Session{Writer: record.Writer{ID: id, Sim: cursor.Sim, Model: record.ModelOf(cursor.First, cursor.Model)}}
}

func originOf(cursor *replay.Cursor) *eventlog.Origin {
	return &eventlog.Origin{Run: cursor.Run.Number, Seq: cursor.Event().Seq, Step: cursor.Step()}
}

// Fork starts a session from the past state that seek finds. changes, if not nil, hold from there on.
func (ss Sessions) Fork(
	naming Naming, changes *configs.Template, seek func(*replay.Replayer) (*replay.Cursor, error),
) (*Session, error) {
	c := ss.call
	v, err := ss.claim(naming)
	if err != nil {
		return nil, err
	}
	if err := ss.Settle(v.id); err != nil {
		return nil, err
	}
	replayer, err := c.Replayer()
	if err != nil {
		return nil, err
	}
	cursor, err := seek(replayer)
	if err != nil {
		return nil, err
	}
	_, err = cursor.Sim.Apply(&engine.Branch{}, nil)
	if err == nil && changes != nil {
		err = cursor.Sim.Change(*changes)
	}
	if err == nil { // an earlier release did not check the origin's
		err = cursor.Sim.CheckDelays()
	}
	if err != nil {
		cursor.Close()
		return nil, err
	}
	s := sessionAt(v.id, cursor)
	ss.begin(s, v, originOf(cursor))
	return s, nil
}

// Close ends a session, live or recoverable, and returns the ids of the live ones that remain.
func (ss Sessions) Close(id string) (remaining []string, err error) {
	c := ss.call
	if ss.IsLive(id) {
		s, err := ss.Use(id)
		if err != nil {
			return nil, err
		}
		s.EndRun(&c.event)
		c.outsideRun = true
		c.onCommit = append(c.onCommit, func() { c.client.drop(s) })
	} else {
		run, err := ss.recoverable(id, ss.holdForCall)
		if err != nil {
			return nil, err
		}
		endRun(&c.event, run)
	}
	c.onCommit = append(c.onCommit, func() { c.client.sessions.noteClosed(id, c.event.Ends) })
	remaining = []string{}
	for _, status := range c.client.sessions.statuses() {
		if status.SessionID != id {
			remaining = append(remaining, status.SessionID)
		}
	}
	return remaining, nil
}
