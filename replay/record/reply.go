package record

import (
	"bytes"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// FailureAdvice ends the reply of a session's call that failed in the physics or in its program.
const FailureAdvice = "\nThe session is as it was before this call. " +
	"To see what happened, give its seq to mujoco_get_trace or mujoco_render"

// ErrorText is an error as a reply gives it.
func ErrorText(err error) string {
	const mostBytes = 16 << 10
	return args.ClipTo(strings.ToValidUTF8(err.Error(), "\uFFFD"), mostBytes)
}

// SetError makes e the event of a call that ended in an error. It keeps what the call was, and nothing of what it did.
func SetError(e *eventlog.Event, text string) {
	if e.Completes == 0 {
		e.About = 0
	}
	failed := *e
	*e = eventlog.Event{
		Tool: e.Tool, Client: e.Client, Arguments: e.Arguments, ArgumentsBlob: e.ArgumentsBlob, Key: e.Key,
		Reply: text, IsError: true, Failure: e.Failure,
		Completes: e.Completes, About: e.About, Repeats: e.Repeats, External: e.External, Facts: e.Facts,
	}
	if e.Failure { // what a program did stays on record
		e.Tape, e.Attempt, e.Code, e.Python = failed.Tape, failed.Attempt, failed.Code, failed.Python
		e.AttachHashed(failed.TakeAttached())
	}
}

// CompareReply compares an event's reply with what it should be. One that is no JSON object is Damage.
func CompareReply(log *eventlog.Log, e *eventlog.Event, expected []byte, tolerates reply.Tolerance) ([]*reply.Mismatch, error) {
	text, err := log.Reply(e)
	if err != nil || bytes.Equal(text, expected) {
		return nil, err
	}
	recorded, err := reply.ParseObject(text)
	if err != nil {
		return nil, Altered(e, "its reply cannot be read: %v", err)
	}
	written, err := reply.ParseObject(expected)
	return reply.Compare(recorded, written, tolerates), err
}
