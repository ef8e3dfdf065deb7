package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// ProgramName is the command's.
const ProgramName = "mujoco-mcp"

// PrintJSON writes one value on one line.
func PrintJSON(w io.Writer, value any) error {
	line, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = io.WriteString(w, wording.Printable(string(append(line, '\n'))))
	}
	return err
}

// Printf writes for people. A log holds other people's text, which must not drive the terminal.
func Printf(w io.Writer, format string, values ...any) {
	// Nothing can be said of a failure to say something.
	_, _ = io.WriteString(w, wording.Printable(fmt.Sprintf(format, values...)))
}

// OneLine keeps a user's text to its cell.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var plainWord = regexp.MustCompile(`^[\w./+-]+$`)

// ShellWord quotes text for a command that the user may paste.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// WithOutcome keeps a status of "ok" from being read as the experiment's verdict.
func WithOutcome(status, outcome string) string {
	if outcome == "" {
		return status
	}
	return status + ": " + args.Clip(outcome)
}
