package numpy_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

// A case is an expression, perhaps after statements that end in "; ". It sees fresh fixtures from the prelude.
// In a file, cases are separated by line ends or by " ;; ".
func readCases(t *testing.T, path string) (cases []string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			cases = append(cases, strings.Split(line, " ;; ")...)
		}
	}
	return cases
}

// script returns a program whose run(sim, i) prints one line for case i.
func script(t testing.TB, cases ...string) string {
	text, err := os.ReadFile("testdata/prelude.py")
	require.NoError(t, err)
	for _, source := range cases {
		last := strings.LastIndex(source, "; ") + 1
		text = fmt.Appendf(text, "@CASES.append\ndef case(v, n, b, M, R, T, odd, gaps, empty):\n    %sreturn %s\n",
			source[:last], source[last:])
	}
	return string(text)
}

// ourAnswers returns the line that each case prints, or else the summary of what stopped it.
func ourAnswers(t testing.TB, cases []string, limits object.Limits) (lines []string) {
	for batch := range slices.Chunk(cases, 100) {
		program, err := python.At(object.Latest).Compile(script(t, batch...), python.Entry)
		require.NoError(t, err)
		for i := range batch {
			printed, err := program.Run(python.Options{Limits: limits}, func(thread *object.Thread, run object.Value) {
				thread.Call(run, object.None, object.Int(int64(i)))
			})
			if stop, stopped := errors.AsType[*python.Error](err); stopped {
				printed = stop.Summary()
			}
			lines = append(lines, strings.TrimSpace(printed))
		}
	}
	return lines
}

func numpysAnswers(t *testing.T, cases []string) []string {
	printed := pytest.CPython(t, script(t, cases...)+"for i in range(len(CASES)):\n    run(None, i)\n")
	lines := strings.Split(strings.TrimSpace(printed), "\n")
	require.Len(t, lines, len(cases))
	return lines
}

func same(want, got string) bool { return want == got }

var floatPattern = regexp.MustCompile(`-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)`)

// sameToRounding reports whether two texts differ only in the last digits of their floats.
func sameToRounding(want, got string) bool {
	if floatPattern.ReplaceAllString(want, "#") != floatPattern.ReplaceAllString(got, "#") {
		return false
	}
	ours := floatPattern.FindAllString(got, -1)
	for i, text := range floatPattern.FindAllString(want, -1) {
		x, _ := strconv.ParseFloat(text, 64)
		y, _ := strconv.ParseFloat(ours[i], 64)
		if math.Abs(x-y) > 1e-12*max(1, math.Abs(x)) {
			return false
		}
	}
	return true
}

// compare runs cases with our numpy and with the real one.
func compare(t *testing.T, cases []string, alike func(want, got string) bool) {
	theirs, ours := numpysAnswers(t, cases), ourAnswers(t, cases, python.DefaultLimits)
	for i, source := range cases {
		if !alike(theirs[i], ours[i]) {
			t.Errorf("%s\nnumpy: %s\n ours: %s", source, theirs[i], ours[i])
		}
	}
}

func TestCasesAgreeWithNumpy(t *testing.T) {
	for folder, alike := range map[string]func(want, got string) bool{"exact": same, "rounded": sameToRounding} {
		paths, err := filepath.Glob("testdata/" + folder + "/*.txt")
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				compare(t, readCases(t, path), alike)
			})
		}
	}
}

func TestScripts(t *testing.T) { pytest.Scripts(t, "testdata/scripts/*.py") }

func TestWhatIsLackingIsRefusedWithAdvice(t *testing.T) {
	for _, source := range readCases(t, "testdata/refused.txt") {
		_, err := pytest.Run(script(t, source) + "run(None, 0)")
		if assert.Error(t, err, source) {
			assert.Regexp(t, `(support|seed|unset|no defined).*; \w+`, err.Error(), source)
		}
	}
}

// A name counts as tested if a case has it after a dot. Every ufunc is in the table of TestUfuncsAgreeWithNumpy.
func TestEveryNameHasACase(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.txt")
	require.NoError(t, err)
	cases := ufuncCases()
	for _, path := range paths {
		cases = append(cases, readCases(t, path)...)
	}
	used := regexp.MustCompile(`\.\w+`).FindAllString(script(t, cases...), -1)
	subset := pytest.SubsetOf(python.At(object.Latest))
	for _, group := range slices.Concat(subset.Modules, subset.Types) {
		for _, name := range group.Names {
			if strings.HasPrefix(group.Name, "numpy") && !slices.Contains(used, "."+name) {
				t.Errorf("no case uses %s.%s", group.Name, name)
			}
		}
	}
}
