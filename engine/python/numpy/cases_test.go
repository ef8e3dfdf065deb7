package numpy_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

// script returns a script that prints one line for each case.
func script(t testing.TB, cases ...string) string {
	prelude, err := os.ReadFile("testdata/prelude.py")
	require.NoError(t, err)
	text := prelude
	for _, source := range cases {
		last := strings.LastIndex(source, "; ") + 1
		text = fmt.Appendf(text, "def case(v, n, b, M, R, T, odd, gaps, empty):\n    %sreturn %s\ncheck(case)\n",
			source[:last], source[last:])
	}
	return string(text)
}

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
func compare(t *testing.T, cases []string, exactly bool) {
	printed, err := pytest.Run(script(t, cases...))
	if err != nil {
		for _, source := range cases {
			_, err := pytest.Run(script(t, source))
			if err != nil {
				t.Errorf("%s\n%v", source, err)
			}
		}
		t.Fatal("some cases did not run")
	}
	ours, theirs := strings.Split(printed, "\n"), strings.Split(pytest.CPython(t, script(t, cases...)), "\n")
	require.Len(t, ours, len(cases)+1)
	require.Len(t, theirs, len(cases)+1)
	for i, source := range cases {
		if ours[i] != theirs[i] && (exactly || !sameToRounding(theirs[i], ours[i])) {
			t.Errorf("%s\nnumpy: %s\n ours: %s", source, theirs[i], ours[i])
		}
	}
}

func TestCasesAgreeWithNumpy(t *testing.T) {
	for _, folder := range []string{"exact", "rounded"} {
		paths, err := filepath.Glob("testdata/" + folder + "/*.txt")
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				compare(t, readCases(t, path), folder == "exact")
			})
		}
	}
}

func TestWhatIsLackingIsRefusedWithAdvice(t *testing.T) {
	for _, source := range readCases(t, "testdata/refused.txt") {
		_, err := pytest.Run(script(t, source))
		if assert.Error(t, err, source) {
			assert.Regexp(t, `(support|seed|unset|no defined).*; \w+`, err.Error(), source)
		}
	}
}
