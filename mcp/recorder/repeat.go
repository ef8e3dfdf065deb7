package recorder

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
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
	if err := c.checkSameSession(first); err != nil {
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
	same := sameJSON(arguments, []byte(c.request.Arguments)) || c.request.SameAs != nil && c.request.SameAs(arguments)
	if err == nil && (first.Tool != c.request.Tool || !same) {
		return fmt.Errorf("this idempotency key was used for another call (%s, event %d), with other arguments; "+
			"use a new key for each new call",
			first.Tool, first.Seq)
	}
	return err
}

// checkSameSession refuses a key that was used on another client's session of the same id as this client's.
func (c *Call) checkSameSession(first *eventlog.Event) error {
	run := cmp.Or(first.Run, first.Ends)
	if run == 0 || first.Session != c.request.Lane {
		return nil
	}
	if s := c.client.sessions.get(first.Session); s != nil {
		forkedAfterIt := s.origin != nil && s.origin.Run == run && s.origin.Seq >= first.Seq
		if s.run == run || forkedAfterIt {
			return nil
		}
	}
	others, err := c.Sessions().OthersRuns(first.Session)
	if others[run] {
		return fmt.Errorf("this idempotency key was used on another client's session %q (event %d), so nothing ran. "+
			"All clients of a store share one set of keys; use a UUID for each new call", first.Session, first.Seq)
	}
	return err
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
