package isaac

import "strings"

// MaxTextBytes bounds the text of a [Result].
const MaxTextBytes = 16000

// An Outcome says how a call ended. The values are stored in events.
type Outcome string

// Outcomes of [Bridge.Check], which can also end in TokenRefused.
const (
	Reachable         Outcome = "reachable"
	ConnectionRefused Outcome = "connection_refused"
	Silent            Outcome = "silent"
	NotIsaac          Outcome = "not_isaac"
	Unreachable       Outcome = "unreachable" // any other failure, such as an unknown host
)

// Outcomes of [Bridge.Execute].
const (
	NotSent      Outcome = "not_sent"      // none of the code ran, and none will
	TokenRefused Outcome = "token_refused" // none of the code ran, and none will
	Ran          Outcome = "ran"
	Raised       Outcome = "raised"
	Unknown      Outcome = "unknown" // the code was sent and may still be running
)

// Outcomes of [Bridge.ConsoleErrors].
const (
	LogRead       Outcome = "log_read"
	LogUnreadable Outcome = "log_unreadable"
)

// A Result is a tool's reply.
type Result struct {
	// Text is valid UTF-8, redacted, and at most MaxTextBytes long.
	Text    string
	IsError bool
	Outcome Outcome
	// Mark is how far the call saw Isaac's log. It is zero if it did not look.
	Mark LogMark
}

// Unrecorded is the reply to a repeated call whose [Intent] was recorded but
// whose outcome was not.
func Unrecorded() Result {
	return Result{
		Text:    "Outcome unknown: the server stopped before it recorded how this call ended. " + unknownAdvice,
		IsError: true,
		Outcome: Unknown,
	}
}

// result is the only way out for text, so that none escapes redaction or the bound.
func (b *Bridge) result(outcome Outcome, mark LogMark, paragraphs ...string) Result {
	text := excerpt{Head: strings.Join(paragraphs, "\n\n")}
	return Result{
		Text:    text.redacted(b.redactor).format(MaxTextBytes),
		IsError: outcome != Reachable && outcome != Ran && outcome != LogRead,
		Outcome: outcome,
		Mark:    mark,
	}
}
