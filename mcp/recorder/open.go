package recorder

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// This file begins and ends sessions.

var validID = regexp.MustCompile(`^[\p{L}\p{N}_.-]+$`)

const maxIDBytes = 128

// vacancy is an id, and room under the session limit, that the call holds for a new session.
type vacancy struct {
	id string
	// replaces is the open run that a recoverable session of that id has, or 0.
	replaces uint64
}

// claim makes room for a session. An empty id asks for one that the store has never seen.
func (c *Call) claim(id string) (vacancy, error) {
	r := c.recorder
	if id != "" && (len(id) > maxIDBytes || !validID.MatchString(id)) {
		return vacancy{}, fmt.Errorf("the session id %q must be 1 to %d letters, digits, '_', '-' or '.'", args.Clip(id), maxIDBytes)
	}
	if trialID.MatchString(id) {
		return vacancy{}, fmt.Errorf("ids such as %q are those of mujoco_run_trials; choose another", id)
	}
	if live := r.live(id); live != nil {
		c.session, c.outsideRun = live, true // its arguments are about another model or run
		return vacancy{}, errors.Join(r.flushPlayback(live),
			fmt.Errorf("session %q already exists; close it with mujoco_close_session, or choose another id", id))
	}
	if err := c.reserve(); err != nil {
		return vacancy{}, err
	}
	log, err := r.store.Read()
	if err != nil {
		return vacancy{}, err
	}
	if id == "" {
		id, err = c.generateID(log)
		return vacancy{id: id}, err
	}
	run, err := openRun(log, id)
	if run == nil {
		return vacancy{id: id}, err
	}
	return vacancy{id, run.Number}, nil
}

// reserve holds a place under the session limit until the call ends.
func (c *Call) reserve() error {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sessions)+r.reserved >= r.options.MaxSessions {
		return fmt.Errorf("the limit of %d sessions is reached (%s); close one with mujoco_close_session. Open: %s",
			r.options.MaxSessions, MaxSessionsSetting, args.List(r.liveIDs()))
	}
	r.reserved++
	c.reserved = true
	c.cleanup = append(c.cleanup, func() { c.occupy(nil) })
	return nil
}

// occupy gives up the call's reserved place, to s if that is not nil.
func (c *Call) occupy(s *Session) {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.reserved {
		r.reserved--
	}
	if c.reserved = false; s != nil {
		r.sessions[s.ID] = s
	}
}

// generateID counts on from the log's size, which only grows, and takes the id's lane for this call.
func (c *Call) generateID(log *eventlog.Log) (string, error) {
	r := c.recorder
	head, err := log.Head()
	for n := head.Size + 1; err == nil; n++ {
		id := "sim-" + strconv.FormatUint(n, 10)
		turn := r.lanes.takeIfEmpty(sessionLane(id))
		if turn == nil {
			continue
		}
		c.cleanup = append(c.cleanup, func() { r.lanes.leave(turn) })
		var used *uint64
		if log, err = r.store.Read(); err == nil {
			used, err = eventlog.First(log.Seqs(eventlog.EventQuery{Session: id}))
		}
		if err == nil && used == nil && len(r.siblingsWith(id)) == 0 {
			return id, nil
		}
	}
	return "", err
}

// begin makes s the call's session, with the call's event as the start of its first run.
func (c *Call) begin(s *Session, v vacancy, origin *eventlog.Origin) {
	c.session = s
	s.startRun(&c.event, c.recorder.build())
	c.event.Ends, c.event.Start.Origin = v.replaces, origin
	c.undo = append(c.undo, func() {
		c.session = nil
		c.recorder.drop(s)
	})
	c.onCommit = append(c.onCommit, func() { c.occupy(s) })
}

// Load starts a session from a model's files, which go into the log. source names the model for people.
func (c *Call) Load(id, source string, input compiler.Input) (*Session, error) {
	v, err := c.claim(id)
	if err != nil {
		return nil, err
	}
	r := c.recorder
	loaded, err := r.models.Load(c.Context(), input, r.store.Committed().HasBlob)
	if err != nil {
		return nil, err
	}
	listing := content.Pack(&loaded.Sources)
	s := &Session{ID: v.id, model: loaded.Lease, source: source, sources: content.Sum(listing)}
	blobs := []eventlog.Blob{{Hash: s.sources, Data: listing}}
	for hash, data := range loaded.Contents {
		blobs = append(blobs, eventlog.Blob{Hash: hash, Data: data})
	}
	if err = r.store.PutBlobs(blobs); err == nil {
		s.Sim, err = engine.NewSim(loaded.Model, engine.Config{})
	}
	if err != nil {
		loaded.Release()
		return nil, err
	}
	c.begin(s, v, nil)
	return s, nil
}

// sessionAt takes over a cursor's simulation.
func sessionAt(id string, cursor *replay.Cursor) *Session {
	start := cursor.First.Start
	return &Session{ID: id, Sim: cursor.Sim, model: cursor.Model, source: start.Source, sources: start.Sources}
}

func originOf(cursor *replay.Cursor) *eventlog.Origin {
	return &eventlog.Origin{Run: cursor.Run.Number, Seq: cursor.Event().Seq, Step: cursor.Step()}
}

// Fork starts a session from the past state that seek finds. changes, if not nil, hold from there on.
func (c *Call) Fork(id string, changes *engine.Amendment, seek func(*replay.Replayer) (*replay.Cursor, error)) (*Session, error) {
	v, err := c.claim(id)
	if err != nil {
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
	if changes != nil {
		var config engine.Config
		if config, err = cursor.Sim.Config().Amend(changes); err == nil {
			err = cursor.Sim.Amend(config)
		}
	}
	if err != nil {
		cursor.Close()
		return nil, err
	}
	s := sessionAt(v.id, cursor)
	c.begin(s, v, originOf(cursor))
	return s, nil
}

// Close ends a session, live or recoverable, and returns the ids of the live ones that remain.
func (c *Call) Close(id string) (remaining []string, err error) {
	r, e := c.recorder, &c.event
	s := r.live(id)
	if s == nil {
		run, err := c.recoverableRun(id)
		if err != nil {
			return nil, err
		}
		if run != nil {
			e.Session, e.Ends, e.Prev, e.State = id, run.Number, run.LastHash, run.State
		}
	}
	if e.Ends == 0 {
		if s, err = c.Session(id); err != nil {
			return nil, err
		}
		e.Ends, e.Prev, c.outsideRun = s.run, s.last, true
		c.onCommit = append(c.onCommit, func() { r.drop(s) })
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(r.liveIDs(), func(other string) bool { return other == id }), nil
}

// Sources lists the files of the call's session.
func (c *Call) Sources() (*content.Sources, error) {
	return c.recorder.store.Committed().Sources(c.session.sources)
}

// HasModel reports whether the store has an open session of that id whose model is the one that input gives now.
func (r *Recorder) HasModel(id string, input compiler.Input) (bool, error) {
	log, err := r.store.Read()
	if err != nil {
		return false, err
	}
	run, err := openRun(log, id)
	if run == nil {
		return false, err
	}
	first, err := log.Event(run.Number)
	if err != nil {
		return false, err
	}
	loaded, err := r.models.Load(r.stopping, input, func(content.Hash) bool { return true })
	if err != nil {
		return false, err
	}
	defer loaded.Release()
	return loaded.Hash == first.Start.Model, nil
}
