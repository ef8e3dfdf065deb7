package isaac

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

//go:embed runner.py
var runnerSource []byte

var encodedRunner = base64.StdEncoding.EncodeToString(runnerSource)

// requestTemplate loads the runner and calls it. It is one bracketed expression
// whose start needs its end, so no fragment of it can run the code. It looks up
// no name that the user's code may have rebound.
const requestTemplate = `[await _mujoco_mcp["serve"](__import__("builtins").globals(), %s)` +
	` for _mujoco_mcp in [{"__name__": "mujoco_mcp_runner"}]` +
	` if not __import__("builtins").exec(__import__("builtins").compile(` +
	`__import__("base64").b64decode("%s"), "<mujoco-mcp>", "exec"), _mujoco_mcp)]`

// stagePartBytes keeps a VSCode request, runner included, under 32 KiB. Larger
// ones tend to arrive in several chunks.
const stagePartBytes = 12 << 10

var errNoReport = errors.New("the reply lacks the bridge's report")

// A request is the argument of serve in runner.py. It holds only strings and
// integers, so that its JSON is also a Python literal.
type request struct {
	Action string `json:"action"` // describe, stage or run
	Nonce  string `json:"nonce"`
	Upload string `json:"upload,omitempty"` // names the parts of one piece of code
	Part   []byte `json:"part,omitempty"`
	SHA256 string `json:"sha256,omitempty"` // of all the parts
	PID    int    `json:"pid,omitempty"`    // of the Isaac that is meant
}

// A report is what the runner prints after the request's nonce.
type report struct {
	// Refusal is why the runner did nothing.
	Refusal string `json:"refusal"`

	PID     int    `json:"pid"`
	Version string `json:"version"`
	LogPath string `json:"log_path"`
	// Unfinished counts the other executions that are still awaiting.
	Unfinished int `json:"unfinished"`

	Stdout    excerpt `json:"stdout"`
	Stderr    excerpt `json:"stderr"`
	Value     excerpt `json:"value"`
	Raised    bool    `json:"raised"`
	Traceback excerpt `json:"traceback"`
}

// call has the runner serve one request.
func (c client) call(ctx context.Context, dialect Dialect, req request) (report, error) {
	req.Nonce = rand.Text()
	source, err := formatRequest(req)
	if err != nil {
		return report{}, undeliveredError{err}
	}
	answer, err := c.exchange(ctx, dialect, source)
	if err != nil {
		return report{}, err
	}
	return parseReport(answer, req.Nonce)
}

func formatRequest(req request) (string, error) {
	argument, err := json.Marshal(req)
	return fmt.Sprintf(requestTemplate, argument, encodedRunner), err
}

func parseReport(answer reply, nonce string) (report, error) {
	_, printed, found := strings.Cut(answer.Output, nonce)
	switch {
	case !found && answer.ErrorName == "SyntaxError":
		// The runner catches the user's syntax errors, so this one is the request's.
		return report{}, undeliveredError{errors.New("the request arrived in pieces, which Isaac rejected")}
	case !found && answer.ErrorName != "":
		return report{}, fmt.Errorf("%w and has %s: %s", errNoReport, answer.ErrorName, answer.ErrorValue)
	case !found:
		return report{}, errNoReport
	}
	var parsed report
	// Other threads may print after the report, so read no further than its end.
	if err := json.NewDecoder(strings.NewReader(printed)).Decode(&parsed); err != nil {
		return report{}, fmt.Errorf("%w: %w", errNoReport, err)
	}
	if parsed.Refusal != "" {
		return report{}, undeliveredError{errors.New(parsed.Refusal)}
	}
	return parsed, nil
}
