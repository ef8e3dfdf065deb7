package program

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const recordedFailure = `Traceback (most recent call last):
  File "<program>", line 7, in run
    sim.step(10, [gain(0)])
  File "<program>", line 2, in gain
    return 1 / n
ZeroDivisionError: division by zero

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "<program>", line 9, in run
    while True: pass
LimitExceeded: work limit: the program computed too much
The program failed at time 0.41, after 200 steps. The last lines that it printed:
  tick 20`

func TestAFailureIsKnownByItsPlaceAndKind(t *testing.T) {
	for change, isSame := range map[[2]string]bool{
		{"division by zero", "n is 0.\nAdvice: test it"}: true,
		{"the program computed too much", "too long"}:    true,
		{"most recent call last", "innermost last"}:      true,
		{"    return 1 / n\n", ""}:                       true,
		{"line 2", "line 3"}:                             false,
		{"line 9", "line 8"}:                             false,
		{"ZeroDivisionError", "ValueError"}:              false,
		{"work limit", "memory limit"}:                   false,
		{"200 steps", "201 steps"}:                       false,
		{"time 0.41", "time 0.42"}:                       false,
	} {
		assert.Equal(t, isSame, SameFailure(recordedFailure, strings.ReplaceAll(recordedFailure, change[0], change[1])), change)
	}
	assert.False(t, SameFailure("no traceback", "no traceback"))
}
