package program

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Failed is the error of a program that has run: its traceback, how far it had come, and the last lines that it printed.
// cause is the failure of the physics that ended it, if one did.
func Failed(driver *engine.Driver, traceback string, cause error) error {
	message := fmt.Sprintf("%s\nThe program failed at time %.6g, after %d steps.", traceback, driver.Sim.Time(), driver.Taken())
	return &engine.ScriptFailure{Message: message + LastPrinted(" ", driver.Result.Printed), Cause: cause}
}

// LastPrinted shows the end of what a program printed, after a separator. It is empty if there is nothing.
func LastPrinted(separator, printed string) string {
	const shownLines, lineBytes = 10, 200
	if printed = strings.TrimRight(printed, "\n"); printed == "" {
		return ""
	}
	lines := strings.Split(printed, "\n")
	message := separator + "The last lines that it printed:"
	for _, line := range lines[max(len(lines)-shownLines, 0):] {
		message += "\n  " + args.ClipTo(line, lineBytes)
	}
	return message
}

// The record has a failure only as text. These find its place and its kind in what any release has written.
var (
	framePattern  = regexp.MustCompile(`^ +File ".*", line (\d+)`)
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
