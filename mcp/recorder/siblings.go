package recorder

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Servers that start together take numbered default stores in no fixed order, so after a restart a
// session or an idempotency key may lie in a sibling of this server's store. This file looks there.

// siblingClaim is something that another server wants confirmed about this one's store. The answer is nil if it holds.
type siblingClaim struct {
	Kind string `json:"kind"`
	// Name is a session's id or an idempotency key.
	Name string `json:"name,omitempty"`
	Last uint64 `json:"last,omitzero"`
	// To is the store that takes a session which is given up.
	To string `json:"to,omitempty"`
}

// The kinds of claim.
const (
	keyUnused          = "key_unused"
	sessionNotOpen     = "session_not_open"
	sessionNotInUse    = "session_not_in_use"
	nothingRecoverable = "nothing_recoverable"
	// sessionGivenUp is made true, if Last is still the session's last event.
	sessionGivenUp = "session_given_up"
)

var (
	errUntrue = errors.New("that is not so")
	errInUse  = errors.New("another server is using it")
)

// putTo asks the server that holds a store.
func (c siblingClaim) putTo(dir string) error {
	request, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return eventlog.Request(dir, string(request))
}

// handOver answers another server's claim.
func (r *Recorder) handOver(request string) error {
	var c siblingClaim
	if err := json.Unmarshal([]byte(request), &c); err != nil {
		return err
	}
	if c.Kind == keyUnused {
		return requireNone(r.store.FindKey(c.Name))
	}
	log, err := r.store.Read()
	if err != nil {
		return err
	}
	switch c.Kind {
	case sessionNotOpen:
		return requireNone(openRun(log, c.Name))
	case sessionNotInUse:
		return r.whileUnused(c.Name, func() error { return nil })
	case sessionGivenUp:
		return r.whileUnused(c.Name, func() error { return recordMovedOut(r.store, c.Name, c.Last, c.To) })
	case nothingRecoverable:
		for run, err := range log.Runs(eventlog.RunQuery{Open: true}) {
			if err != nil || r.live(run.Session) == nil {
				return requireNone(run, err)
			}
		}
		return nil
	}
	return fmt.Errorf("unknown request %q", c.Kind)
}

func requireNone[T any](found *T, err error) error {
	if found != nil {
		return errUntrue
	}
	return err
}

// whileUnused acts in the lane of a session that is not live.
func (r *Recorder) whileUnused(id string, act func() error) error {
	turn := r.lanes.takeIfEmpty(sessionLane(id))
	if turn == nil { // waiting could deadlock with a call of ours that is asking the other server
		return errInUse
	}
	defer r.lanes.leave(turn)
	if r.live(id) != nil {
		return errInUse
	}
	return act()
}

// checkUnused fails if a running server has the session live.
func checkUnused(dir, id string) error {
	if !eventlog.IsHeld(dir) {
		return nil
	}
	return siblingClaim{Kind: sessionNotInUse, Name: id}.putTo(dir)
}

// siblingLogs opens each sibling in turn. Reading a held store means copying it, so one is skipped
// if its server confirms that there is nothing to find. A store that cannot be read has no say.
func (r *Recorder) siblingLogs(nothingToFind siblingClaim) iter.Seq[*eventlog.Log] {
	return func(yield func(*eventlog.Log) bool) {
		if r.options.Siblings == nil {
			return
		}
		for _, dir := range r.options.Siblings() {
			if nothingToFind.putTo(dir) == nil {
				continue
			}
			if log, err := eventlog.OpenLog(dir); err == nil {
				more := yield(log)
				if _ = log.Close(); !more {
					return
				}
			}
		}
	}
}

// siblingsWith lists the other default stores in which id is open.
func (r *Recorder) siblingsWith(id string) (dirs []string) {
	for log := range r.siblingLogs(siblingClaim{Kind: sessionNotOpen, Name: id}) {
		if run, _ := openRun(log, id); run != nil {
			dirs = append(dirs, log.Path())
		}
	}
	return dirs
}

// recoverableInSiblings lists the sessions that are open in other default stores, and live in no server.
func (r *Recorder) recoverableInSiblings() (sessions []Recoverable) {
	for log := range r.siblingLogs(siblingClaim{Kind: nothingRecoverable}) {
		found, _ := recoverableIn(log)
		for _, session := range found {
			session.Store = log.Path()
			sessions = append(sessions, session)
		}
	}
	return slices.DeleteFunc(sessions, func(s Recoverable) bool { return checkUnused(s.Store, s.SessionID) != nil })
}
