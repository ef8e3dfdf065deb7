package recorder

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// repeat answers a call whose idempotency key is in the log, with the recorded reply and receipt.
// Calls with one key share a lane, so the first has finished by now.
func (c *Call) repeat() (reply Reply, repeated bool) {
	first, err := c.recorder.store.FindKey(c.request.Key)
	if err != nil {
		c.ForgetKey()
		return c.finish(err), true
	}
	if first == nil {
		return Reply{}, false
	}
	return c.answerAgain(first), true
}

// answerAgain replies as first did, and logs a pointer to it.
func (c *Call) answerAgain(first *eventlog.Event) Reply {
	log := c.recorder.store.Committed()
	c.ForgetKey()
	if err := c.checkSameCall(log, first); err != nil {
		return c.finish(err)
	}
	if err := c.checkSameClient(first); err != nil {
		return c.finish(err)
	}
	if first.Intent {
		c.event.Repeats, c.event.External = first.Seq, first.External
		return c.finish(c.request.Unfinished(first))
	}
	text, err := log.Reply(first)
	if err != nil {
		return c.finish(err)
	}
	pointer := &eventlog.Event{
		Repeats: first.Seq, Tool: first.Tool, Client: c.request.Client, Session: first.Session, IsError: first.IsError,
	}
	if err := c.client.append(pointer); err != nil {
		return notLogged(err)
	}
	return Reply{Text: string(text), IsError: first.IsError, Receipt: receiptOf(first)}
}

func (c *Call) checkSameCall(log *eventlog.Log, first *eventlog.Event) error {
	arguments, err := log.Arguments(first)
	same := slices.ContainsFunc(programs.AsSent(arguments), func(recorded []byte) bool {
		return sameJSON(recorded, c.Arguments()) || c.request.SameAs != nil && c.request.SameAs(recorded)
	})
	if err == nil && (first.Tool != c.request.Tool || !same) {
		return fmt.Errorf("this idempotency key was used for another call (%s, event %d), with other arguments; "+
			"use a new key for each new call",
			first.Tool, first.Seq)
	}
	return err
}

// checkSameClient refuses a key that is known to be another client's.
func (c *Call) checkSameClient(first *eventlog.Event) error {
	const advice = "All clients of a store share one set of keys; use a UUID for each new call"
	run := cmp.Or(first.Run, first.Ends)
	whose := c.recorder.roster.whose(c.client, first.Seq)
	switch {
	case whose == ofThisClient:
		return nil
	case whose == ofAnotherClient:
		return fmt.Errorf("this idempotency key was used by another client (event %d), so nothing ran. %s", first.Seq, advice)
	case c.continuesRun(first, run):
		return nil
	}
	held, err := c.isHeldByAnother(first.Session, run)
	if err != nil {
		return err
	}
	if held || whose == ofConnectedClient {
		return fmt.Errorf("this idempotency key belongs to another client that is still connected (event %d), "+
			"so nothing ran. %s. If that client is this one's earlier server, end it and repeat the call", first.Seq, advice)
	}
	if run == 0 || first.Session != c.request.Lane {
		return nil
	}
	others, err := c.Sessions().OthersRuns(first.Session)
	if others[run] {
		return fmt.Errorf("this idempotency key was used on another client's session %q (event %d), so nothing ran. %s",
			first.Session, first.Seq, advice)
	}
	return err
}

// continuesRun reports whether the call's session is live in the run of first, or was forked from that run after first.
func (c *Call) continuesRun(first *eventlog.Event, run uint64) bool {
	s := c.client.sessions.get(c.request.Lane)
	if s == nil || s.ID != first.Session {
		return false
	}
	return s.Run() == run || s.Origin() != nil && s.Origin().Run == run && s.Origin().Seq >= first.Seq
}

// isHeldByAnother reports whether a run is part of a session that another client has now.
func (c *Call) isHeldByAnother(id string, run uint64) (held bool, err error) {
	if run == 0 || !c.client.options.Shared {
		return false, nil
	}
	err = c.client.withCandidates(c.Context(), id, func(candidates []candidate) error {
		held = slices.ContainsFunc(candidates, func(each candidate) bool {
			return each.holder != nil && each.holder != c.client && c.recorder.sessionHas(each.Run, run)
		})
		return nil
	})
	return held, err
}

// sameJSON ignores spacing, key order and how numbers are spelled.
func sameJSON(a, b jsontext.Value) bool {
	canonical := func(value jsontext.Value) jsontext.Value {
		value = value.Clone()
		// Invalid text stays as it is.
		_ = value.Format(jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true))
		return value
	}
	return bytes.Equal(a, b) || bytes.Equal(canonical(a), canonical(b))
}
