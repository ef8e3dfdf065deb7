package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

var everydayArguments = strings.Fields(`None True 0 1 1 2 2 3 -1 -2 0.5 -2.5 2.0 float('nan') '' 'a' 'b,a' '12' [] [3,1,2]
	[0.5,2.0] [[1,2],[3,4]] ['a','b'] () (1,2) {} {'a':1} {1,2} range(3) iter([1,2]) int abs max deque([1,2])
	np.arange(3) np.array([0.5,-1.0,4.0]) np.array([[2.0,1.0],[1.0,3.0]]) np.int64(2) np.float64(1.5)`)

const callAndPrint = `import numpy as np
from collections import deque
from collections.abc import Iterator
loop = [3, 1, 2, 1]
try:
    %s(%s)
    if isinstance(result, Iterator):
        result = [item for _, item in zip(range(9), result)]
    print(repr(result), loop)
except Exception:
    print("raised")
`

const raised = "raised\n"

var longDecimal = regexp.MustCompile(`\d+\.\d{9,}(e[-+]\d+)?`)

// roundingNoise is what an array shows for a zero that a fit missed by rounding.
var roundingNoise = regexp.MustCompile(`[- ]\d\.\d{8}e-1[5-7]`)

func rounded(printed string) string {
	printed = roundingNoise.ReplaceAllString(printed, " noise")
	return longDecimal.ReplaceAllStringFunc(printed, func(number string) string {
		x, _ := strconv.ParseFloat(number, 64)
		return fmt.Sprintf("%.9g", x)
	})
}

// Most of these calls make no sense, and a few of those raise on only one side. Two answers must be the same.
func TestEveryLibraryFunctionAnswersAsCPythonDoes(t *testing.T) {
	pytest.NeedCPython(t)
	var calls, scripts, ours []string
	_, inLibraries := everyFunction() // builtins_test.go holds the builtins to more
	for _, call := range inLibraries {
		if strings.Contains(call, "module.empty") { // numpy leaves whatever was in the memory
			continue
		}
		if strings.HasPrefix(call, "import logging") || strings.HasPrefix(call, "import warnings") { // CPython's go to stderr
			continue
		}
		random := randomFor(call)
		seen := map[string]bool{}
		for range scale(1, 30) {
			args := randomArguments(random, everydayArguments, []int{0, 1, 1, 1, 1, 2, 2, 2, 3}[random.IntN(9)])
			if seen[args] {
				continue
			}
			seen[args] = true
			script := fmt.Sprintf(callAndPrint, call, args)
			if printed, err := runSmall(script); err == nil {
				calls, scripts, ours = append(calls, call+"("+args+")"), append(scripts, script), append(ours, printed)
			}
		}
	}
	answered, oneRaised := 0, 0
	for i, theirs := range runEachUnderCPython(t, scripts) {
		switch weRaise, theyRaise := ours[i] == raised, theirs == raised; {
		case weRaise != theyRaise:
			oneRaised++
			t.Logf("%s: ours %q, CPython %q", calls[i], ours[i], theirs)
		case strings.Contains(calls[i], "dot(") && strings.Contains(ours[i], "-0."): // BLAS loses the sign of a zero
		case !weRaise && !strings.Contains(theirs, " at 0x"):
			answered++
			if rounded(theirs) != rounded(ours[i]) {
				t.Errorf("%s: we answer %q, and CPython %q", calls[i], ours[i], theirs)
			}
		}
	}
	t.Logf("%d calls: %d answered by both, and %d by only one", len(calls), answered, oneRaised)
	assert.Greater(t, answered, len(calls)/10)
	assert.Less(t, oneRaised, len(calls)/50)
}

func runEachUnderCPython(t *testing.T, scripts []string) (printed []string) {
	request, err := json.Marshal(scripts)
	require.NoError(t, err)
	answers := filepath.Join(t.TempDir(), "answers.json")
	cmd := exec.CommandContext(t.Context(), pytest.NeedCPython(t), "testdata/run_each.py", answers)
	cmd.Stdin = bytes.NewReader(request)
	complaints, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", complaints)
	text, err := os.ReadFile(answers)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &printed))
	return printed
}
