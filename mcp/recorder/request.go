package recorder

import (
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Request is a tool call as it arrived.
type Request struct {
	Tool, Client string
	Arguments    string
	// Lane names the session that the call uses, or whatever else it must have to itself. Calls in one lane run in order.
	Lane string
	// Runs are the one or two runs that the call reads. It waits for the calls queued on their sessions too.
	Runs []uint64
	// Key is the idempotency key of a call that changes something. Unfinished answers its repeat
	// if the first call recorded an intent and never its outcome.
	Key        string
	Unfinished func(intent *eventlog.Event) error
	// SameAs, if not nil, reports whether recorded arguments mean what these do.
	SameAs func(recorded []byte) bool
	// Redact, if not nil, takes a secret out of the arguments and any error before they are recorded.
	Redact func(string) string
	// Queued, if not nil, is called as soon as the call has its place in the order.
	Queued func()
	// Progress, if not nil, is told how far a long call has come.
	Progress func(done, total float64)

	sessionsOfRuns []string
}

// Reply is what a call answers.
type Reply struct {
	Text    string
	PNG     []byte
	IsError bool
	// Cause is the error that failed the call, if the handler ran and the failure was logged.
	Cause error
	// Receipt is nil only if the call could not be logged.
	Receipt *Receipt
}

// Receipt identifies a call's event.
type Receipt struct {
	Seq   uint64       `json:"seq"`
	Hash  content.Hash `json:"hash"`
	Run   uint64       `json:"run,omitzero"`
	State content.Hash `json:"state_hash,omitzero"`
	// IsFailure says that the call failed in the physics or in its program, so that it can be traced by its Seq.
	IsFailure bool `json:"-"`
}

func receiptOf(e *eventlog.Event) *Receipt {
	return &Receipt{e.Seq, e.Hash, e.Run, e.State, record.KindOf(e) == record.Failure}
}
