package recorder

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// repeat answers a call whose idempotency key is in the log, with the recorded reply and receipt.
// Calls with one key share a lane, so the first has finished by now.
func (c *Call) repeat() (reply Reply, repeated bool) {
	r, key := c.recorder, c.request.Key
	first, err := r.store.FindKey(key)
	if err != nil {
		c.ForgetKey()
		return c.finish(err), true
	}
	if first != nil {
		return c.answerAgain(r.store.Committed(), first, eventlog.Event{Repeats: first.Seq}), true
	}
	if id := c.request.Lane; r.options.Siblings == nil || r.live(id) != nil && !r.hasMovedIn(id) {
		return Reply{}, false
	}
	// The first call may have gone to a server that had another of the default stores.
	for log := range r.siblingLogs(siblingClaim{Kind: keyUnused, Name: key}) {
		if first, _ := eventlog.First(log.Events(eventlog.EventQuery{Key: key, Range: eventlog.Range{NewestFirst: true}})); first != nil {
			facts, _ := json.Marshal(foreignRepeat{log.Path(), first.Seq}, jsontext.AllowInvalidUTF8(true)) // a string and a number
			return c.answerAgain(log, first, eventlog.Event{Facts: string(facts)}), true
		}
	}
	return Reply{}, false
}

// foreignRepeat points to a call in another store.
type foreignRepeat struct {
	Store string `json:"store"`
	Seq   uint64 `json:"repeats"`
}

// answerAgain replies as first did, and logs pointer, which says where first is.
func (c *Call) answerAgain(log *eventlog.Log, first *eventlog.Event, pointer eventlog.Event) Reply {
	c.ForgetKey()
	if err := c.checkSameCall(log, first); err != nil {
		return c.finish(err)
	}
	if first.Intent {
		c.event.Repeats, c.event.Facts, c.event.External = pointer.Repeats, pointer.Facts, first.External
		return c.finish(c.request.Unfinished(first))
	}
	text, err := log.Reply(first)
	if err != nil {
		return c.finish(err)
	}
	pointer.Tool, pointer.Client, pointer.Session, pointer.IsError = first.Tool, c.request.Client, first.Session, first.IsError
	if err := c.recorder.append(&pointer); err != nil {
		return notLogged(err)
	}
	return Reply{Text: string(text), IsError: first.IsError, Receipt: receiptOf(first)}
}

func (c *Call) checkSameCall(log *eventlog.Log, first *eventlog.Event) error {
	arguments, err := log.Arguments(first)
	same := sameJSON(arguments, []byte(c.request.Arguments)) || c.request.SameAs != nil && c.request.SameAs(arguments)
	if err == nil && (first.Tool != c.request.Tool || !same) {
		return fmt.Errorf("this idempotency key was used for another call (%s, event %d), with other arguments; use a new key for each new call",
			first.Tool, first.Seq)
	}
	return err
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
