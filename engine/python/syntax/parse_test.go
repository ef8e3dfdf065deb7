package syntax

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func accepted(t testing.TB) []string {
	text, err := os.ReadFile("testdata/accepted.txt")
	require.NoError(t, err)
	return strings.Split(string(text), "---\n")
}

func TestTreesAreCPythons(t *testing.T) {
	python := needOracle(t)
	for _, source := range accepted(t) {
		for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
			fault, valid := python.compare(t, saved)
			assert.True(t, valid, saved)
			assert.Nil(t, fault, saved)
		}
	}
}

func TestCPythonsLibraryParses(t *testing.T) {
	python := needOracle(t)
	testkit.NeedTorture(t)
	statements := python.ask(t, nil).Statements
	refused := 0
	for _, source := range statements {
		switch fault, valid := python.compare(t, source); {
		case fault == nil || !valid:
		case fault.Unsupported:
			refused++
		default:
			t.Errorf("%v: %s", fault, strings.Split(source, "\n")[fault.Line-1])
		}
	}
	t.Logf("%d statements, of which %d are outside the subset", len(statements), refused)
	assert.Less(t, refused, len(statements)/10)
}

var tokenPattern = regexp.MustCompile(`(?s) *(\w+|\*\*|:=|[=!<>]=|->|.)`)

// mutate deletes, copies, swaps or replaces tokens, or puts some in parentheses.
func mutate(random *rand.Rand, source string, vocabulary []string) string {
	tokens := tokenPattern.FindAllString(source, -1)
	for range 1 + random.IntN(2) {
		i, j := random.IntN(len(tokens)), random.IntN(len(tokens))
		word := vocabulary[random.IntN(len(vocabulary))]
		switch random.IntN(6) {
		case 0:
			tokens[i] = ""
		case 1:
			tokens[i], tokens[j] = tokens[j], tokens[i]
		case 2:
			tokens[i] = word
		case 3:
			tokens[min(i, j)] = "(" + tokens[min(i, j)]
			tokens[max(i, j)] += ")"
		default:
			tokens = slices.Insert(tokens, i, word)
		}
	}
	return strings.Join(tokens, "")
}

func TestMutatedProgramsAreJudgedAsCPythonJudgesThem(t *testing.T) {
	python := needOracle(t)
	sources := accepted(t)
	vocabulary := tokenPattern.FindAllString(strings.Join(sources, ""), -1)
	vocabulary = slices.Compact(slices.Sorted(slices.Values(vocabulary)))
	vocabulary = append(vocabulary, " if a else ", " for a in b", " as a", "a := ", "lambda: ", "\n ", "\t", " *", ", ")
	rounds := 800
	if testkit.Torture() {
		rounds = 200_000
	}
	random := rand.New(rand.NewPCG(1, 2))
	kept, missed := 0, 0
	for range rounds {
		source := mutate(random, sources[random.IntN(len(sources))], vocabulary)
		switch fault, valid := python.compare(t, source); {
		case fault == nil:
			kept++
		case valid && !fault.Unsupported:
			missed++
			t.Logf("valid, but rejected: %v: %s", fault, strings.Split(source, "\n")[fault.Line-1])
		}
	}
	t.Logf("%d accepted, and %d valid ones rejected, of %d", kept, missed, rounds)
	assert.Greater(t, kept, rounds/20)
	assert.Less(t, missed, kept/100)
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	python := startOracle(t)
	for source, want := range map[string]string{
		"a = 1\n  b = 2":                        "line 2, column 3: unexpected indent",
		"if a:\n    b\n  c":                     "line 3, column 3: unindent does not match",
		"if a:\n\tb\n        c":                 "line 3, column 9: inconsistent use of tabs",
		"def f():\nx = 1":                       "line 2, column 1: expected an indented block after line 1",
		"def f():\n  # nothing":                 "line 1, column 9: expected an indented block",
		"if a\n  b":                             "line 1, column 5: expected ':'",
		"if a = 1:\n  b":                        "perhaps you meant ==",
		"if a: b\nelse if c: d":                 "line 2, column 1: invalid syntax: Python writes else if as elif",
		"a\nelse: b":                            "line 2, column 1: 'else' does not continue",
		"print 'a'":                             "write print(...)",
		"é = (1,\n  2":                          "line 1, column 5: '(' was never closed",
		"a = [1,\n  2)":                         "line 2, column 4: closing ')' does not match the '[' on line 1",
		"a = [1,\n  2 3,\n  4]":                 "line 2, column",
		"a = 1 +\n2":                            "line 1, column",
		"a = 'b\n":                              "line 1, column 5: unterminated string",
		"a = “b”":                               "line 1, column 5: invalid character",
		"a = 2x":                                "line 1, column 5: invalid number",
		"a = 012":                               "leading zeros",
		"a && b":                                "Python writes && as and",
		"a <> b":                                "line 1, column 3: invalid syntax",
		"a := 1":                                "line 1, column 3: := needs",
		"f(a=1, b)":                             "line 1, column 8: positional argument follows keyword",
		"f(a=1, a=2)":                           "keyword argument repeated: a",
		"def f(a=1, b): pass":                   "line 1, column 12: parameter without a default",
		"def f(a, a): pass":                     "duplicate argument 'a'",
		"def f((a, b)): pass":                   "expected a name",
		"for a in b:\n  def f(): break":         "line 2, column 12: 'break' outside loop",
		"def f():\n  class A: return":           "'return' outside function",
		"def f(): [(yield) for a in b]":         "'yield' inside a comprehension",
		"*a, *b = c":                            "line 1, column 5: cannot assign to this starred",
		"del f()":                               "cannot delete",
		"try: a\nexcept A, e: b":                "must be parenthesized",
		"try: a\nb":                             "expected an 'except' or 'finally'",
		"f'{}'":                                 "valid expression required",
		"f'{a!x}'":                              "invalid conversion",
		`'\xg0'`:                                `invalid \x escape`,
		"a\nfrom __future__ import annotations": "line 2, column 1: from __future__ imports must",
		"match a:\n case B: c\n case 1: d":      "line 2, column 7: name capture 'B' makes remaining",
		"match a:\n case [b] | [c]: d":          "bind different names",
		"match a:\n case {1: b, 1.0: c}: d":     "duplicate key",
		"a = 1\x00":                             "line 1, column 6: source code cannot contain null",
	} {
		_, err := Parse(source)
		assert.ErrorContains(t, err, want, source)
		if python != nil {
			assert.NotEmpty(t, python.ask(t, source).Error, source)
		}
	}
}

func TestWhatIsOutsideTheSubsetOrPastALimitIsRefusedQuickly(t *testing.T) {
	var indented string
	for depth := range MaxIndents + 2 {
		indented += strings.Repeat(" ", depth) + "if a:\n"
	}
	loops := strings.ReplaceAll(strings.Join(strings.SplitAfter(indented, "\n")[:21], ""), "if", "while")
	for source, want := range map[string]string{
		"async def f(): pass":                 "use plain functions",
		"a = b'c'":                            "line 1, column 5: bytes",
		"a = 2j":                              "complex numbers",
		"a = 9223372036854775808":             "past 64 bits",
		"from . import a":                     "relative imports",
		"def f[T](a): pass":                   "type parameters",
		"type A = int":                        "write Name = ...",
		"try: a\nexcept* B: c":                "write except",
		strings.Repeat("#", MaxSourceBytes+1): "limit on its size",
		strings.Repeat("(", 1000):             "limit on nesting",
		strings.Repeat("f'{", 1000):           "limit on nesting",
		strings.Repeat("-", 5000) + "a":       "limit on nesting",
		strings.Repeat("a + ", 5000) + "a":    "limit on nesting",
		strings.Repeat("a, ", 20_000):         "tokens",
		indented:                              "levels of indentation",
		loops + strings.Repeat(" ", 30) + "a": "move the inner ones",
	} {
		_, err := Parse(source)
		var fault *Error
		require.ErrorAs(t, err, &fault, "%.40s", source)
		assert.True(t, fault.Unsupported, "%.40s", source)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheLongestFaultyStatementsEndInSeconds(t *testing.T) {
	testkit.NeedTorture(t)
	for _, unit := range []string{"a ", "a if ", "* ", "a, = ", "lambda ", ": ", "a.b(c) d ", "not in ", "*a.", "a as "} {
		start := time.Now()
		_, err := Parse("x = " + strings.Repeat(unit, MaxStatementTokens/len(tokenPattern.FindAllString(unit, -1))-2))
		assert.Error(t, err)
		assert.Less(t, time.Since(start), 5*time.Second, unit)
		t.Log(unit, time.Since(start))
	}
}

func TestTheLargestProgramsParseInSeconds(t *testing.T) {
	testkit.NeedTorture(t)
	nested := func(open, closed string) string {
		return strings.Repeat(open, MaxBrackets-1) + "a" + strings.Repeat(closed, MaxBrackets-1) + "\n"
	}
	for _, line := range []string{
		"a\n", nested("(", ",)"), nested("[*a,", "]"), nested("f'{", "}'"), "a: " + nested("b[c|", "]"),
		strings.Repeat("(a,[b]),", 2000) + "\n", strings.Repeat("a=", 9000) + "a\n",
	} {
		start := time.Now()
		_, err := Parse(strings.Repeat(line, min(MaxSourceBytes/len(line), MaxLines)))
		assert.NoError(t, err)
		assert.Less(t, time.Since(start), 20*time.Second, "%.20s", line)
		t.Logf("%.20q: %v", line, time.Since(start))
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range accepted(f) {
		f.Add(source)
	}
	python := startOracle(f)
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := Parse(source); err == nil && python != nil {
			require.True(t, utf8.ValidString(source))
			_, _ = python.compare(t, source)
		}
	})
}
