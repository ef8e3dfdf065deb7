package recorder

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// Servers that start together take numbered default stores in no fixed order, so after a restart a
// session may lie in a sibling of this server's store. If just one has it, the session moves: a new
// run starts here from its exact state, and its history stays there.

// siblingsWith lists the other default stores in which id is open. One that cannot be read has no say.
func (r *Recorder) siblingsWith(id string) (dirs []string) {
	if r.options.Siblings == nil {
		return nil
	}
	for _, dir := range r.options.Siblings() {
		if log, err := eventlog.OpenLog(dir); err == nil {
			if run, _ := openRun(log, id); run != nil {
				dirs = append(dirs, dir)
			}
			_ = log.Close()
		}
	}
	return dirs
}

// adopt moves a session here from the one sibling that has it.
func (c *Call) adopt(id string) (*Session, error) {
	r := c.recorder
	dirs := r.siblingsWith(id)
	if len(dirs) == 0 {
		return nil, c.unknownSession(id)
	}
	if len(dirs) > 1 {
		return nil, ambiguous(id, dirs)
	}
	if err := c.reserve(); err != nil {
		return nil, err
	}
	cursor, err := c.copyFrom(dirs[0], id)
	if err == nil {
		if err = closeInSibling(dirs[0], cursor.Run); err != nil {
			cursor.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("session %q is in the store %s and cannot be moved here: %w", id, dirs[0], err)
	}
	s, e := sessionAt(id, cursor), &eventlog.Event{Tool: movedInEvent}
	s.startRun(e, c.build)
	e.Start.Origin = originOf(cursor)
	e.Start.Origin.Store = dirs[0]
	if err := r.recordInRun(s, e); err != nil {
		r.drop(s)
		return nil, fmt.Errorf("%w; the session's last state can be forked from event %d of the store %s", err, cursor.Event().Seq, dirs[0])
	}
	c.occupy(s)
	return s, nil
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

func closeInSibling(dir string, run *eventlog.Run) error {
	store, err := eventlog.Open(dir, eventlog.SyncAlways)
	if _, held := errors.AsType[*eventlog.HeldError](err); held {
		return eventlog.Request(dir, fmt.Sprintf("%d %s", run.Last, run.Session))
	}
	if err != nil {
		return err
	}
	return errors.Join(recordMovedOut(store, run.Session, run.Last), store.Close())
}

// handOver answers closeInSibling from another server.
func (r *Recorder) handOver(request string) error {
	number, id, _ := strings.Cut(request, " ")
	last, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return err
	}
	turn := r.lanes.join(sessionLane(id))
	if !turn.alone() { // waiting could deadlock with a call of ours that is asking the other server
		go func() { r.lanes.leave(turn.wait()) }()
		return errors.New("another server is using it")
	}
	defer r.lanes.leave(turn)
	if r.live(id) != nil {
		return errors.New("another server is using it")
	}
	return recordMovedOut(r.store, id, last)
}

// recordMovedOut closes a session, if last is still its last event.
func recordMovedOut(store *eventlog.Store, id string, last uint64) error {
	log, err := store.Read()
	if err != nil {
		return err
	}
	run, err := openRun(log, id)
	if run == nil || run.Last != last {
		return errors.Join(err, errors.New("it has just been used there"))
	}
	if err := store.Append(&eventlog.Event{Tool: movedOutEvent, Session: id, Ends: run.Number, Prev: run.LastHash, State: run.State}); err != nil {
		return err
	}
	return store.Sync()
}
