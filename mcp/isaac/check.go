package isaac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"
)

// checkLimit leaves room to record and send a check's reply within two seconds.
const checkLimit = 1700 * time.Millisecond

// dialectProbe is a status query to PythonServer and a bare dict to VSCode.
const dialectProbe = `{"introspect":"status"}`

// An instance is the Isaac that answered a probe.
type instance struct {
	dialect Dialect
	report
}

// Check makes a round trip to Isaac and reports its dialect, version and log,
// or why it is "NOT reachable". It takes under two seconds, and does not wait
// for an execution in progress.
func (b *Bridge) Check(ctx context.Context) Result {
	isaac, err := b.probe(ctx, checkLimit)
	if err != nil {
		outcome, explanation := b.diagnose(err)
		return b.result(outcome, LogMark{}, explanation)
	}
	mark, err := b.markLog()
	log := mark.Path
	if err != nil {
		log = describeUnreadable(err)
	}
	lines := []string{
		fmt.Sprintf("Isaac Sim is reachable at %s.", b.client.address),
		"Version: " + cmp.Or(isaac.Version, "not reported"),
		"Dialect: " + string(isaac.dialect),
		"Log: " + log,
	}
	if isaac.Unfinished > 0 {
		lines = append(lines, describeUnfinished(isaac.Unfinished))
	}
	return b.result(Reachable, mark, strings.Join(lines, "\n"))
}

// probe finds out what is listening now, and notes its log path. Nothing else is
// remembered, since Isaac may come back as another version between two calls.
func (b *Bridge) probe(ctx context.Context, limit time.Duration) (instance, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	status, err := b.client.exchange(ctx, PythonServer, dialectProbe)
	if err != nil && !errors.Is(err, errNoReply) {
		return instance{}, err
	}
	// A lost reply only suggests VSCode. The runner's report confirms it.
	dialect := VSCode
	if status.Result != nil {
		dialect = PythonServer
	}
	description, err := b.client.call(ctx, dialect, request{Action: "describe"})
	if err != nil {
		return instance{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reportedLog = description.LogPath
	return instance{dialect, description}, nil
}

// diagnose explains a failed probe and says what to do about it.
func (b *Bridge) diagnose(err error) (Outcome, string) {
	outcome, cause := Unreachable, err.Error()+"."
	switch {
	case errors.Is(err, errTokenRefused) && b.client.token == "":
		outcome, cause = TokenRefused, "it requires a token and none is set. "+tokenAdvice
	case errors.Is(err, errTokenRefused):
		outcome, cause = TokenRefused, "it refused the token. "+tokenAdvice
	case errors.Is(err, syscall.ECONNREFUSED):
		outcome = ConnectionRefused
		cause = fmt.Sprintf("the connection was refused. Start Isaac Sim with `--enable %s` (6.0 and later) "+
			"or `--enable %s` (up to 5.1).", PythonServer, VSCode)
	case errors.Is(err, context.DeadlineExceeded):
		outcome = Silent
		cause = "it is silent, so it is busy, hung or still starting. Try again later; its log can be read meanwhile."
	case errors.Is(err, errNoReply), errors.Is(err, errForeignReply), errors.Is(err, errNoReport):
		outcome = NotIsaac
		cause = fmt.Sprintf("what listens there is not Isaac Sim's Python executor (%v). Check --isaac=HOST:PORT.", err)
	}
	return outcome, fmt.Sprintf("Isaac Sim is NOT reachable at %s: %s", b.client.address, cause)
}

const tokenAdvice = "The operator must set MUJOCO_MCP_ISAAC_TOKEN to the token that Isaac printed at start-up."

func describeUnfinished(executions int) string {
	return fmt.Sprintf("Other executions still running in Isaac: %d.", executions)
}
