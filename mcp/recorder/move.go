package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// A session that just one sibling store has moves to the server that is asked for it: a new run
// starts here from its exact state, and its history stays there. It is durable here before it is
// closed there, so a kill in between leaves it in both stores and never in neither.

// adopt moves a session here from the one sibling that has it.
func (c *Call) adopt(id string) (*Session, error) {
	dirs := c.recorder.siblingsWith(id)
	if len(dirs) == 0 {
		return nil, c.unknownSession(id)
	}
	if len(dirs) > 1 {
		return nil, c.outOfReach(ambiguous(id, dirs))
	}
	s, err := c.moveFrom(dirs[0], id)
	if err == nil {
		c.occupy(s)
		return s, nil
	}
	if _, diverged := errors.AsType[*replay.Divergence](err); diverged {
		err = fmt.Errorf("%w. To go on from an earlier state, start the server with that --store", err)
	}
	return nil, c.outOfReach(fmt.Errorf("session %q is in the store %s and cannot be moved here: %w", id, dirs[0], err))
}

// outOfReach refuses a call without using its key, which the server that has the session may yet record.
func (c *Call) outOfReach(cause error) error {
	c.ForgetKey()
	return cause
}

func (c *Call) moveFrom(dir, id string) (*Session, error) {
	r := c.recorder
	if err := checkUnused(dir, id); err != nil {
		return nil, err
	}
	if err := c.reserve(); err != nil {
		return nil, err
	}
	cursor, err := c.copyFrom(dir, id)
	if err != nil {
		return nil, err
	}
	s, e := sessionAt(id, cursor), &eventlog.Event{Tool: movedInEvent}
	s.startRun(e, c.recorder.build())
	e.Start.Origin = originOf(cursor)
	e.Start.Origin.Store = dir
	if err := r.recordInRun(s, e); err != nil {
		r.drop(s)
		return nil, err
	}
	if _, err = r.store.Read(); err == nil { // which makes the move durable, and visible to hasMovedIn
		err = closeInSibling(c.Context(), dir, cursor.Run, r.store.Dir())
	}
	// The sibling may have recorded the move and then failed to say so. Its log decides.
	if err != nil && !wasGivenUp(dir, cursor.Run, r.store.Dir()) {
		r.drop(s)
		return nil, errors.Join(err, recordMovedOut(r.store, id, e.Seq, dir))
	}
	return s, nil
}

// hasMovedIn reports whether a part of a live session's history may be in another store.
func (r *Recorder) hasMovedIn(id string) bool {
	seq, err := eventlog.First(r.store.Committed().Seqs(eventlog.EventQuery{Tool: movedInEvent, Session: id}))
	return seq != nil || err != nil
}

// copyFrom recovers a sibling's session, and stores its model's files here.
func (c *Call) copyFrom(dir, id string) (*replay.Cursor, error) {
	log, err := eventlog.OpenLog(dir)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	run, err := openRun(log, id)
	if run == nil {
		return nil, errors.Join(err, errors.New("it has just been closed"))
	}
	cursor, err := (&replay.Replayer{Log: log, Models: c.recorder.models}).After(c.Context(), run.Last)
	if err != nil {
		return nil, err
	}
	blobs, err := log.SourceBlobs(cursor.First.Start.Sources)
	if err == nil {
		err = c.recorder.store.PutBlobs(blobs)
	}
	if err != nil {
		cursor.Close()
		return nil, err
	}
	return cursor, nil
}

func closeInSibling(ctx context.Context, dir string, run *eventlog.Run, to string) error {
	const readerPatience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, readerPatience)
	defer cancel()
	store, err := eventlog.Open(ctx, dir)
	if _, held := errors.AsType[*eventlog.HeldError](err); held {
		return siblingClaim{sessionGivenUp, run.Session, run.Last, to}.putTo(dir)
	}
	if err != nil {
		return err
	}
	defer store.Close() // if this fails, the event stays in the journal
	return recordMovedOut(store, run.Session, run.Last, to)
}

// wasGivenUp reports whether the store in dir has closed run for the store to.
func wasGivenUp(dir string, run *eventlog.Run, to string) bool {
	log, err := eventlog.OpenLog(dir)
	if err != nil {
		return false
	}
	defer log.Close()
	e, _ := eventlog.First(log.Events(eventlog.EventQuery{Tool: movedOutEvent, Session: run.Session, Range: eventlog.Range{From: run.Last}}))
	return e != nil && e.Ends == run.Number && e.Facts == movedTo(to)
}

func movedTo(dir string) string {
	facts, _ := json.Marshal(map[string]string{"moved_to": dir}, jsontext.AllowInvalidUTF8(true)) // only strings
	return string(facts)
}

// recordMovedOut closes a session, if last is still its last event.
func recordMovedOut(store *eventlog.Store, id string, last uint64, to string) error {
	log, err := store.Read()
	if err != nil {
		return err
	}
	run, err := openRun(log, id)
	if run == nil || run.Last != last {
		return errors.Join(err, errors.New("it has just been used there"))
	}
	if err := store.Append(eventlog.SyncAlways, &eventlog.Event{Tool: movedOutEvent, Session: id, Ends: run.Number, Prev: run.LastHash, State: run.State, Facts: movedTo(to)}); err != nil {
		return err
	}
	return store.Sync()
}
