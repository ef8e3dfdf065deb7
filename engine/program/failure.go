package program

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
)

// explain gives the traceback, how far the program had come, and the last lines that it printed.
func explain(stop *python.Error, driver *engine.Driver) string {
	const shownLines, lineBytes = 10, 200
	message := fmt.Sprintf("%v\nThe program failed at time %.6g, after %d steps.", stop, driver.Sim.Time(), driver.Taken())
	printed := strings.TrimRight(driver.Result.Printed, "\n")
	if printed == "" {
		return message
	}
	lines := strings.Split(printed, "\n")
	message += " The last lines that it printed:"
	for _, line := range lines[max(len(lines)-shownLines, 0):] {
		message += "\n  " + args.ClipTo(line, lineBytes)
	}
	return message
}

// The record has a failure only as text. These find its place and its kind in what any release has written.
var (
	framePattern  = regexp.MustCompile(`^ +File "<program>", line (\d+)`)
	kindPattern   = regexp.MustCompile(`^(LimitExceeded: [a-z ]+|[^\s:]+)(?::|$)`)
	momentPattern = regexp.MustCompile(`^The program failed at time (\S+), after (\d+) steps`)
)

// SameFailure reports whether two texts tell of a program that failed in the same place and in the same way, however
// they are worded. The place is the lines of the traceback, the time and the step. The kind is the exception's class,
// the limit's name, or that the program was refused or stopped.
func SameFailure(recorded, replayed string) bool {
	facts := placeAndKind(recorded)
	return len(facts) > 0 && slices.Equal(facts, placeAndKind(replayed))
}

func placeAndKind(text string) (facts []string) {
	awaitsKind := true // it follows the frames, of which there may be none
	for line := range strings.SplitSeq(text, "\n") {
		if frame := framePattern.FindStringSubmatch(line); frame != nil {
			facts, awaitsKind = append(facts, frame[1]), true
		} else if kind := kindPattern.FindStringSubmatch(line); kind != nil && awaitsKind {
			facts, awaitsKind = append(facts, kind[1]), false
		} else if moment := momentPattern.FindStringSubmatch(line); moment != nil {
			return append(facts, moment[1:]...)
		}
	}
	return facts
}
