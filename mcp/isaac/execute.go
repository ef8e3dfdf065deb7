package isaac

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// MaxCodeBytes bounds the code of one execution.
	MaxCodeBytes = 1 << 20
	// DefaultTimeout is for a caller who names none.
	DefaultTimeout = 30 * time.Second
	// MaxTimeout bounds the timeout of one execution.
	MaxTimeout = 24 * time.Hour
)

const unknownAdvice = "The code may have run, may still be running or may yet start. " +
	"It is not sent again: check the connection, the log and the scene before you repeat it."

// An Intent describes code that is about to be sent.
type Intent struct {
	// CodeSHA256 is the hash, in hex, of the code as given, before redaction.
	CodeSHA256   string  `json:"code_sha256" msgpack:"code_sha256"`
	Dialect      Dialect `json:"dialect" msgpack:"dialect"`
	IsaacVersion string  `json:"isaac_version" msgpack:"isaac_version"`
	// Mark is where Isaac's log stood before the code was sent.
	Mark LogMark `json:"mark" msgpack:"mark"`
}

// Execute runs code in Isaac, whole or not at all, and at most once. Executions
// take turns.
//
// It calls recordIntent before it sends any of the code, and sends none if that
// fails. A call that ends earlier, as NotSent or TokenRefused, has no intent.
//
// The timeout bounds each wait: for the turn, for Isaac to be free, and for the
// code's reply. Neither it nor ctx stops code that was sent.
func (b *Bridge) Execute(ctx context.Context, code string, timeout time.Duration, recordIntent func(Intent) error) Result {
	if err := validateExecution(code, timeout); err != nil {
		return b.notSent(NotSent, err.Error()+".")
	}
	// A timeout that suits quick code may be too short for a round trip.
	patience := max(timeout, checkLimit)
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-time.After(patience):
		return b.notSent(NotSent, fmt.Sprintf("Another execution was still in progress after %v.", patience))
	case <-ctx.Done():
		return b.notSent(NotSent, "The call was cancelled.")
	}

	isaac, err := b.probe(ctx, patience)
	if err != nil {
		return b.undelivered(err)
	}
	// An unreadable log does not stop the code. The reply reports it.
	start, _ := b.markLog()
	hash := sha256.Sum256([]byte(code))
	intent := Intent{hex.EncodeToString(hash[:]), isaac.dialect, b.Redact(isaac.Version), start}
	if err := recordIntent(intent); err != nil {
		return b.notSent(NotSent, fmt.Sprintf("The intent to run it could not be recorded: %v.", err))
	}
	b.Resume(start)

	last := request{Action: "run", Upload: rand.Text(), Part: []byte(code), SHA256: intent.CodeSHA256, PID: isaac.PID}
	if isaac.dialect == VSCode {
		if last, err = b.stageLeadingParts(ctx, last, patience); err != nil {
			return b.undelivered(err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	execution, err := b.client.call(ctx, isaac.dialect, last)
	switch {
	case errors.As(err, new(undeliveredError)), errors.Is(err, errTokenRefused):
		return b.undelivered(err)
	case err != nil:
		return b.unknown(err, timeout, start)
	}
	return b.finished(execution, start)
}

func validateExecution(code string, timeout time.Duration) error {
	switch {
	case strings.TrimSpace(code) == "":
		return errors.New("`code` is empty")
	case len(code) > MaxCodeBytes:
		return fmt.Errorf("`code` has %d bytes, and the limit is %d", len(code), MaxCodeBytes)
	case !utf8.ValidString(code):
		return errors.New("`code` is not valid UTF-8")
	case timeout <= 0 || timeout > MaxTimeout:
		return fmt.Errorf("`timeout` is %g, and must be above 0 and at most %g seconds",
			timeout.Seconds(), MaxTimeout.Seconds())
	}
	return nil
}

// stageLeadingParts stores all but the last part of the code in Isaac, and
// returns the request that completes and runs it. Staging runs none of the code.
func (b *Bridge) stageLeadingParts(ctx context.Context, run request, patience time.Duration) (request, error) {
	for len(run.Part) > stagePartBytes {
		stage := request{Action: "stage", Upload: run.Upload, Part: run.Part[:stagePartBytes], PID: run.PID}
		partCtx, cancel := context.WithTimeout(ctx, patience)
		_, err := b.client.call(partCtx, VSCode, stage)
		cancel()
		if err != nil {
			return request{}, err
		}
		run.Part = run.Part[stagePartBytes:]
	}
	return run, nil
}

func (b *Bridge) notSent(outcome Outcome, reason string) Result {
	return b.result(outcome, LogMark{}, "Not sent: none of the code ran. "+reason)
}

func (b *Bridge) undelivered(err error) Result {
	if errors.Is(err, context.Canceled) {
		return b.notSent(NotSent, "The call was cancelled.")
	}
	outcome, explanation := b.diagnose(err)
	if outcome != TokenRefused {
		outcome = NotSent
	}
	return b.notSent(outcome, explanation)
}

func (b *Bridge) unknown(err error, timeout time.Duration, start LogMark) Result {
	cause := err.Error()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause = fmt.Sprintf("the wait timed out after %v", timeout)
	case errors.Is(err, context.Canceled):
		cause = "the call was cancelled"
	case errors.Is(err, errNoReply):
		cause += ", so Isaac may have crashed"
	}
	end, log := b.loggedSince(start)
	headline := fmt.Sprintf("Outcome unknown: the code was sent, but %s. %s", cause, unknownAdvice)
	return b.result(Unknown, end, append([]string{headline}, log...)...)
}
