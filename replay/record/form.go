package record

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file checks that an event has what a server records for its kind, and nothing else.
// A reply could otherwise escape its check by being called something that has none.

// WindowClient is the client named in the events that the window causes.
const WindowClient = "viewer"

// Altered is the Damage of an event that no honest writer can have recorded.
func Altered(e *eventlog.Event, format string, values ...any) error {
	return &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf(format, values...)}
}

// HasText reports whether the log has the text of an event's reply.
func HasText(e *eventlog.Event) bool { return e.Reply != "" || !e.ReplyBlob.IsZero() }

// HasReply reports whether the log has that text, or its hash.
func HasReply(e *eventlog.Event) bool { return HasText(e) || !e.ReplyHash.IsZero() }

// CheckForm checks an event of this kind, in the run that first starts. call is nil if it was not decoded.
func (k *Kind) CheckForm(log *eventlog.Log, first, e *eventlog.Event, call calls.Arguments) error {
	isTrial := first.Start.Batch != 0
	isWindows := k.fromWindow && e.Client == WindowClient && call != nil && call.Session() == ""
	answers := k.reply != noReply && !isTrial && !isWindows
	switch {
	case e.Start == nil && (KindOf(first) == Episode) != (k == Script):
		return Altered(e, "it follows the start of an episode, or else it is a recorded script's, but not both")
	case k.reply == errorReply:
	case answers && call != nil && call.Session() != e.Session:
		return Altered(e, "its arguments name another session")
	case answers != HasReply(e):
		return Altered(e, "it lacks the reply that its call gets, or has one though its call gets none")
	case answers && k.reply != textOrHash && HasText(e) == (k.reply == hashOnly):
		return Altered(e, "its reply is not kept as those of %s are", e.Tool)
	case !e.Build.IsZero() && len(e.Checkpoints) != 1:
		return Altered(e, "it names an engine, without the one checkpoint that goes with that")
	}
	return k.check(log, e)
}

// CheckOutside checks an event that belongs to no run.
func CheckOutside(log *eventlog.Log, e *eventlog.Event) error {
	k := KindOf(e)
	if k.must&runField != 0 {
		return Altered(e, "it is a call that succeeded, and belongs to no run")
	}
	return k.check(log, e)
}

func (k *Kind) check(log *eventlog.Log, e *eventlog.Event) error {
	twoReplies := e.Reply != "" && !e.ReplyBlob.IsZero() || HasText(e) && !e.ReplyHash.IsZero()
	if twoReplies || e.Arguments != "" && !e.ArgumentsBlob.IsZero() {
		return Altered(e, "it has two replies, or two sets of arguments")
	}
	switch err := k.checkFields(e); {
	case err != nil:
		return err
	case k.reply == errorReply:
		return k.checkError(log, e)
	case k == Repeat:
		return checkRepeat(log, e)
	}
	return nil
}

func (k *Kind) checkError(log *eventlog.Log, e *eventlog.Event) error {
	reply, err := log.Reply(e)
	text := strings.TrimSpace(string(reply))
	switch {
	case err != nil:
		return err
	case !e.IsError || text == "" || text[0] == '{':
		return Altered(e, "it is marked as failed, and its reply is no error")
	case k == Refusal && strings.HasSuffix(text, FailureAdvice): // the event contradicts its own reply
		return Altered(e, "it failed in the physics or in its program, and is marked as a refusal")
	}
	return nil
}

// checkRepeat checks a pointer to the event whose reply was given again.
func checkRepeat(log *eventlog.Log, e *eventlog.Event) error {
	if HasReply(e) && !e.IsError || e.Repeats >= e.Seq {
		return Altered(e, "it is not a repeat of event %d", e.Repeats)
	}
	first, err := log.Event(e.Repeats)
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil // pruned
	}
	if err != nil {
		return err
	}
	isAlike := first.Session == e.Session && first.IsError == e.IsError && !HasReply(e)
	if first.Intent { // its outcome was never logged, and the repeat was told so
		isAlike = e.IsError
	}
	if first.Key == "" || first.Tool != e.Tool || !isAlike {
		return Altered(e, "it is not a repeat of event %d", e.Repeats)
	}
	return nil
}

// CheckRulesAdvance refuses a run under older rules than one before it: no release writes to a later one's
// store. A trial may repeat an old run under its rules, and is held to its batch.
func CheckRulesAdvance(runs []*eventlog.Run) error {
	newest := &eventlog.Run{}
	for _, run := range runs {
		if run.Rules < newest.Rules && run.Batch == 0 {
			problem := fmt.Sprintf("it claims older rules than run %d, before it", newest.Number)
			return &eventlog.Damage{Seq: run.Number, Problem: problem}
		}
		if _, unknown := engine.RulesOf(run.Rules); unknown == nil && run.Rules > newest.Rules {
			newest = run
		}
	}
	return nil
}
