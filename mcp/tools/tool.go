package tools

import (
	"reflect"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

// What a tool does to the world gives its annotations.
const reads, adds, sets, replaces = calls.Reads, calls.Adds, calls.Sets, calls.Replaces

type tool struct {
	sdk.Tool
	// arguments points to an empty struct, which gives the schema when a client asks for it.
	arguments any
	// prepare reads the arguments, fills in the request's lane, and returns the call's handler.
	prepare func(request *recorder.Request, arguments []byte) func(*recorder.Call) error
	// concernsOwnRun says that the arguments name nothing beyond their session's current run, so even a refusal may join that run.
	concernsOwnRun bool
	// unfinished answers the repeat of a call that recorded an intent and no outcome.
	unfinished func(intent *eventlog.Event) error
}

// hasLane is arguments that name a queue to wait in, usually a session's. Calls in one lane run in order.
type hasLane interface{ lane() string }

// aboutRuns is arguments that name up to two runs, where 0 names none. The call waits for those queued on the runs' sessions.
type aboutRuns interface{ namedRuns() []int64 }

// inSession is the argument of every tool that works on a session.
type inSession struct {
	SessionID string `json:"session_id" required:"true"`
}

func (a inSession) lane() string { return a.SessionID }

// declare makes a tool whose arguments are the struct A.
func declare[A any](name string, does calls.Effect, description string, handle func(*recorder.Call, *A) error) *tool {
	return newTool(name, does, description, func() *A { return new(A) }, handle)
}

// newTool makes a tool whose arguments are the struct that empty returns a pointer to.
func newTool[A any](
	name string, does calls.Effect, description string, empty func() A, handle func(*recorder.Call, A) error,
) *tool {
	annotations := &sdk.ToolAnnotations{
		ReadOnlyHint: does == reads, IdempotentHint: does != adds, OpenWorldHint: new(false),
	}
	if does != reads {
		annotations.DestructiveHint = new(does == replaces)
	}
	t := &tool{Tool: sdk.Tool{Name: name, Description: description, Annotations: annotations}, arguments: empty()}
	t.prepare = func(request *recorder.Request, arguments []byte) func(*recorder.Call) error {
		decoded := empty()
		if err := args.Decode(arguments, decoded); err != nil {
			return t.refuseInSession(request, arguments, err)
		}
		switch a := any(decoded).(type) {
		case hasLane:
			request.Lane = a.lane()
		case calls.Arguments:
			request.Lane = a.Session()
		}
		if a, ok := any(decoded).(aboutRuns); ok {
			for _, run := range a.namedRuns() {
				request.Runs = append(request.Runs, uint64(run))
			}
		}
		request.SameAs = func(recorded []byte) bool {
			other := empty()
			return args.Decode(recorded, other) == nil && reflect.DeepEqual(other, decoded)
		}
		return func(c *recorder.Call) error { return handle(c, decoded) }
	}
	return t
}

// refuseInSession makes a call with bad arguments an event of the session that it names, if that is live.
func (t *tool) refuseInSession(request *recorder.Request, arguments []byte, cause error) func(*recorder.Call) error {
	var named inSession
	if args.DecodeKnown(arguments, &named) != nil {
		return refuse(cause)
	}
	request.Lane = named.SessionID
	return func(c *recorder.Call) error {
		if c.Sessions().IsLive(named.SessionID) { // a call that is refused must not resume one
			_, _ = c.Sessions().Use(named.SessionID) // the arguments are the first thing to put right
		}
		if !t.concernsOwnRun {
			c.KeepOutOfRun()
		}
		return cause
	}
}
