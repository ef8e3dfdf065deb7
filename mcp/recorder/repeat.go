package recorder

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// repeat answers a call whose idempotency key is in the log, with the recorded reply and receipt.
// Calls with one key share a lane, so the first has finished by now.
func (c *Call) repeat() (reply Reply, repeated bool) {
	store := c.recorder.store
	first, err := store.FindKey(c.request.Key)
	if first == nil && err == nil {
		return Reply{}, false
	}
	c.event.Key = ""
	var text []byte
	if err == nil {
		text, err = c.recordedReply(store.Committed(), first)
	}
	if err != nil {
		return c.finish(err), true
	}
	pointer := &eventlog.Event{Tool: first.Tool, Client: c.request.Client, Session: first.Session, Repeats: first.Seq, IsError: first.IsError}
	if err := store.Append(pointer); err != nil {
		return notLogged(err), true
	}
	return Reply{Text: string(text), IsError: first.IsError, Receipt: receiptOf(first)}, true
}

func (c *Call) recordedReply(log *eventlog.Log, first *eventlog.Event) ([]byte, error) {
	arguments, err := log.Arguments(first)
	switch {
	case err != nil:
		return nil, err
	case first.Tool != c.request.Tool || !sameJSON(arguments, []byte(c.request.Arguments)):
		return nil, fmt.Errorf("this idempotency key was used for another call (%s, event %d), with other arguments; use a new key for each new call",
			first.Tool, first.Seq)
	case first.Intent:
		c.event.Repeats, c.event.External = first.Seq, first.External
		if c.request.Unfinished == nil {
			return nil, errors.New("the first call with this key never finished")
		}
		return nil, c.request.Unfinished(first)
	}
	return log.Reply(first)
}

// sameJSON ignores spacing, key order and how numbers are spelled.
func sameJSON(a, b jsontext.Value) bool {
	canonical := func(value jsontext.Value) jsontext.Value {
		value = value.Clone()
		_ = value.Format(jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) // invalid text stays as it is
		return value
	}
	return bytes.Equal(a, b) || bytes.Equal(canonical(a), canonical(b))
}
