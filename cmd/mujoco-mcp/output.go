package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// printJSON writes one value on one line.
func printJSON(w io.Writer, value any) error {
	line, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = io.WriteString(w, wording.Printable(string(append(line, '\n'))))
	}
	return err
}

// printf writes for people. A log holds other people's text, which must not drive the terminal.
func printf(w io.Writer, format string, values ...any) {
	// Nothing can be said of a failure to say something.
	_, _ = io.WriteString(w, wording.Printable(fmt.Sprintf(format, values...)))
}

// oneLine keeps a user's text to its cell.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var plainWord = regexp.MustCompile(`^[\w./+-]+$`)

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
