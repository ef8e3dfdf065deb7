package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file checks that an event has what a server records for its kind, and nothing else.
// A reply could otherwise escape its check by being called something that has none.

// WindowClient is the client named in the events that the window causes.
const WindowClient = "viewer"

var (
	startingTools = []string{
		calls.LoadName, calls.ForkName, MovedInEvent, calls.Reset.Name, calls.Configure.Name, calls.Restore.Name,
	}
	// silentTools answer no one, and neither do windowTools when it is the window that calls them.
	silentTools = []string{checkpointEvent, engineChangeEvent, viewerClosedEvent, MovedInEvent, calls.Playback.Name}
	windowTools = []string{calls.SetRunning.Name, calls.SetState.Name, calls.Reset.Name}
)

// Altered is the Damage of an event that no honest writer can have recorded.
func Altered(e *eventlog.Event, format string, values ...any) error {
	return &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf(format, values...)}
}

// HasText reports whether the log has the text of an event's reply.
func HasText(e *eventlog.Event) bool { return e.Reply != "" || !e.ReplyBlob.IsZero() }

// HasReply reports whether the log has that text, or its hash.
func HasReply(e *eventlog.Event) bool { return HasText(e) || !e.ReplyHash.IsZero() }

// CheckForm checks an event of the run that first starts. call is nil if it was not decoded.
func CheckForm(log *eventlog.Log, first, e *eventlog.Event, call calls.Arguments) error {
	isTrial := first.Start.Batch != 0
	switch {
	case e.Repeats != 0 || e.Intent || e.Completes != 0 || e.External:
		return Altered(e, "it is in a run, and is marked as one of the calls that never are")
	case isDoubled(e):
		return Altered(e, "it has two replies, or two sets of arguments")
	case !e.Build.IsZero() && e.Start == nil && (e.Tool != engineChangeEvent || len(e.Checkpoints) != 1):
		return Altered(e, "it names an engine, and neither starts a run nor is a change of engine")
	case e.IsError || e.Failure:
		return checkErrorForm(log, e)
	case slices.Contains(startingTools, e.Tool) != (e.Start != nil):
		return Altered(e, "it starts a run, or else its call does, but not both")
	case call != nil && !isTrial && call.Session() != e.Session && !isSilent(e, call):
		return Altered(e, "its arguments name another session")
	case (isTrial || isSilent(e, call)) == HasReply(e):
		return Altered(e, "it lacks the reply that its call gets, or has one though its call gets none")
	case e.Tool == renderName && HasText(e), !e.ReplyHash.IsZero() && e.Tool != renderName && e.Tool != calls.ModelInfo.Name:
		return Altered(e, "its reply is not kept as those of %s are", e.Tool)
	}
	return nil
}

func isDoubled(e *eventlog.Event) bool {
	twoReplies := e.Reply != "" && !e.ReplyBlob.IsZero() || HasText(e) && !e.ReplyHash.IsZero()
	return twoReplies || e.Arguments != "" && !e.ArgumentsBlob.IsZero()
}

func isSilent(e *eventlog.Event, call calls.Arguments) bool {
	if e.Client == WindowClient && call != nil && call.Session() == "" && slices.Contains(windowTools, e.Tool) {
		return true
	}
	return slices.Contains(silentTools, e.Tool)
}

func checkErrorForm(log *eventlog.Log, e *eventlog.Event) error {
	reply, err := log.Reply(e)
	text := strings.TrimSpace(string(reply))
	switch {
	case err != nil:
		return err
	case !e.IsError || e.Start != nil || e.Guard != nil || e.Program != nil:
		return Altered(e, "it is marked as failed, and has results")
	case text == "" || text[0] == '{':
		return Altered(e, "it is marked as failed, and its reply is no error")
	case !e.Failure && e.Run != 0 && strings.HasSuffix(text, FailureAdvice):
		return Altered(e, "it failed in the physics or in its program, and is marked as a refusal")
	}
	return nil
}

// CheckOutside checks an event that belongs to no run.
func CheckOutside(log *eventlog.Log, e *eventlog.Event) error {
	ofRuns := calls.Find(e.Tool) != nil || e.Tool == calls.LoadName || e.Tool == calls.ForkName || e.Tool == ProvenanceName
	switch {
	case isDoubled(e):
		return Altered(e, "it has two replies, or two sets of arguments")
	case e.Guard != nil || e.Program != nil:
		return Altered(e, "it has results, and belongs to no run")
	case e.Repeats != 0:
		return checkRepeat(log, e)
	case IsRepeatFromSibling(e):
	case e.IsError && !e.External:
		return checkErrorForm(log, e)
	case ofRuns:
		return Altered(e, "it is a call that succeeded, and belongs to no run")
	}
	return nil
}

// IsRepeatFromSibling recognises format 1's pointer to a call in another store, which has no reply of its own.
func IsRepeatFromSibling(e *eventlog.Event) bool { return e.Facts != "" && !HasReply(e) }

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
