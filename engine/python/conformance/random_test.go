package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

var (
	firstSeed = flag.Int("seed", 0, "the seed of the first random program")
	programs  = flag.Int("programs", 0, "how many random programs to run")
)

// sample is a random program, with what it prints under CPython.
type sample struct {
	Seed            int
	Source, Printed string
}

func samples(t testing.TB, first, count int) (all []sample) {
	interpreter := pytest.NeedCPython(t)
	cmd := exec.Command(interpreter, "-B", "testdata/programs.py", strconv.Itoa(first), strconv.Itoa(first+count))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	require.NoError(t, err)
	for line := range bytes.Lines(out) {
		var s sample
		require.NoError(t, json.Unmarshal(line, &s))
		all = append(all, s)
	}
	require.Greater(t, len(all), count/2)
	return all
}

// A program may be refused part of the way, but up to there it must print what CPython prints.
func TestRandomProgramsPrintWhatCPythonPrints(t *testing.T) {
	count := cmp.Or(*programs, scale(25, 3000))
	all := samples(t, *firstSeed, count)
	refused, reworded := 0, 0
	for _, s := range all {
		printed, err := pytest.Run(s.Source)
		if err == nil && printed != s.Printed {
			reworded++
		}
		printed, s.Printed = withoutMessages(printed), withoutMessages(s.Printed)
		stop, stopped := errors.AsType[*python.Error](err)
		if stopped && stop.Cause == object.Refused && strings.HasPrefix(s.Printed, printed) {
			refused++
			t.Logf("seed %d is refused: %s", s.Seed, stop.Message)
		} else if stopped || printed != s.Printed && !pickedAnotherZero(s, printed) {
			t.Errorf("seed %d differs at %s\n%.1000v", s.Seed, firstDifference(s, printed), err)
		}
	}
	t.Logf("%d programs, of which %d were refused, and %d worded an error otherwise", len(all), refused, reworded)
	assert.Less(t, reworded, len(all)/8)
	assert.Less(t, refused, len(all)/8)
}

// pickedAnotherZero allows for numpy leaving it to the CPU which of 0.0 and -0.0 is the greatest.
func pickedAnotherZero(s sample, printed string) bool {
	unsigned := strings.NewReplacer("-0.000", "0.000").Replace
	return unsigned(printed) == unsigned(s.Printed) && strings.Contains(firstDifference(s, printed), "np.max(")
}

var errorMessage = regexp.MustCompile(`(?m)[\w.]*?((Type|Value|Index|Overflow|ZeroDivision|Attribute)Error).*$`)

// withoutMessages keeps only the class of the errors that operations raise. Their wording changes from one release of
// CPython or numpy to the next, and numpy raises private subclasses.
func withoutMessages(printed string) string { return errorMessage.ReplaceAllString(printed, "$1") }

func TestOverlappingAssignmentsAreNumpys(t *testing.T) { pytest.Scripts(t, "testdata/overlap.py") }

// firstDifference returns the statement whose output first differs, and both lines.
func firstDifference(s sample, printed string) string {
	got, want := strings.Split(printed, "\n"), strings.Split(s.Printed, "\n")
	marker, i := "#0", 0
	for ; i < min(len(got), len(want))-1 && got[i] == want[i]; i++ {
		if strings.HasPrefix(got[i], "#") {
			marker = got[i]
		}
	}
	_, statement, _ := strings.Cut(s.Source, "print('"+marker+"')\n")
	statement, _, _ = strings.Cut(statement, "except Exception as error")
	return fmt.Sprintf("%s\n got %s\nwant %s", strings.TrimSpace(statement), got[i], want[i])
}
