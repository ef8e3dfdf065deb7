package python_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

// tools is a library with a member in Go and some in Python.
var tools = &object.Library{
	Name:    "tools",
	Members: func() map[string]object.Value { return map[string]object.Value{"ONE": object.Int(1)} },
	Source:  "calls = []\n_secret = 1\ndef invert(x):\n    calls.append(x)\n    return ONE / x\ndef lacking():\n    _refuse('no')\n",
	Instead: map[string]string{"hammer": "use invert"},
}

func stopOf(t *testing.T, err error) *python.Error {
	t.Helper()
	var stop *python.Error
	require.ErrorAs(t, err, &stop)
	return stop
}

func TestWhatCanBeSeenIsRefusedBeforeRunning(t *testing.T) {
	language := python.New(object.Latest, tools)
	for source, summary := range map[string]string{
		"import time":                                  "Unsupported: line 1, column 8: the module time is not supported; a program has no clock",
		"def f():\n    import os.path":                 "line 2, column 12: the module os.path is not supported; a program has no files",
		"from nowhere import x":                        "line 1, column 1: the module nowhere is not supported; programs can import ",
		"from tools import hammer":                     "line 1, column 19: tools.hammer is not supported; use invert",
		"import tools as t\nif 0: t.saw()":             "line 2, column 7: tools.saw is not supported; tools has ONE, calls, invert, lacking",
		"import tools\ntools._secret":                  "tools._secret is not supported",
		"import tools\ntools.ONE = 2":                  "a module cannot be changed",
		"x = 1\nif not x: open('f')":                   "line 2, column 11: open is not supported; a program has no files",
		"x = 1 / 10 ** 20":                             "line 1, column 9: integers past 64 bits",
		"id(1)":                                        "id is not supported; compare with 'is'",
		"_refuse('x')":                                 "name '_refuse' is not defined anywhere",
		"def f():\n    return typo":                    "line 2, column 12: name 'typo' is not defined anywhere",
		"class A:\n    def __del__(self): pass":        "__del__ is not supported; call a method",
		"async def f(): pass":                          "Unsupported: line 1, column 1",
		"def f(x):\n    x[(yield)] = 1":                "a yield is not supported in this place",
		"def f(x):\n    f(*x, (yield))":                "a yield is not supported in this place",
		"def f():\n    super().g()":                    "super() needs its arguments",
		"def f(x: 'A' | None): pass":                   "put the whole annotation in quotes",
		"import numpy as np\nx: np.float":              "numpy.float is not supported",
		strings.Repeat("1\n", 20_001):                  "line 20001, column 1: the program is past the limit on its size",
		"nonlocal x":                                   "SyntaxError: line 1, column 1: nonlocal declaration not allowed at module level",
		"x = 1\ndef f():\n    nonlocal x":              "SyntaxError: line 3, column 5: no binding for nonlocal 'x' found",
		"def f(x):\n    global x":                      "name 'x' is parameter and global",
		"def f():\n    x = 1\n    global x":            "name 'x' is assigned to before global declaration",
		"x = 1\ndef f():\n    print(x)\n    global x":  "name 'x' is used prior to global declaration",
		"def f():\n    global x\n    nonlocal x":       "name 'x' is nonlocal and global",
		"def f():\n    global x\n    x: int = 1":       "annotated name 'x' can't be global",
		"[i := 0 for i in range(2)]":                   "cannot rebind comprehension iteration variable 'i'",
		"[i for i in (j := [1])]":                      "cannot be used in a comprehension iterable expression",
		"[0 for i in [1] if (j := 0) for j in [1]]":    "comprehension inner loop cannot rebind",
		"class A:\n    [j := 0 for i in range(2)]":     "cannot be used in a class body",
		"if __name__ == '__main__':\n    nonlocal x\n": "SyntaxError: line 2",
	} {
		_, err := language.Compile(source, "")
		require.Error(t, err, source)
		assert.Equal(t, object.Refused, stopOf(t, err).Cause, source)
		assert.Contains(t, stopOf(t, err).Summary(), summary, source)
	}
}

func TestARefusalWhileRunningCannotBeCaught(t *testing.T) {
	const prelude = "import tools\nclass A: pass\nnan = float('nan')\nn = 2\ntry:\n    "
	const rescue = "\nexcept BaseException:\n    print('caught')\nfinally:\n    print('finally')\n"
	for statement, message := range map[string]string{
		"n ** 63":                               "integers past 64 bits",
		"n ** 62 + n ** 62":                     "integers past 64 bits",
		"-n ** 62 - n ** 62 - 1":                "integers past 64 bits",
		"n ** 32 * n ** 31":                     "integers past 64 bits",
		"n << 62":                               "integers past 64 bits",
		"-(-n ** 62 * 2)":                       "integers past 64 bits",
		"(-n ** 62 * 2) // -1":                  "integers past 64 bits",
		"int(1e19)":                             "integers past 64 bits",
		"int('9' * 19)":                         "64 bits",
		"(-n) ** 0.5":                           "is complex",
		"list({'a', 'b'})":                      "use sorted(...)",
		"print({A(), A()})":                     "use sorted(...)",
		"{('a', 1), ('b', 1)}.pop()":            "use sorted(...)",
		"[print(s) for s in {'a', 'b'}]":        "use sorted(...)",
		"any(print(s) for s in {'a', 'b'})":     "use sorted(...)",
		"list({len(s) for s in {'a', 'bb'}})":   "use sorted(...)",
		"sorted({'a', 'b'}, key=len)":           "two items of a set tie",
		"max({'a', 'b'}, key=len)":              "two items of a set tie",
		"hash('a')":                             "differs from one run",
		"hash((1, A()))":                        "differs from one run",
		"A().__hash__()":                        "differs from one run",
		"repr(A())":                             "give A a __repr__",
		"f'{(lambda: 0)}'":                      "would show its address",
		"n * 500 is n * 500":                    "use ==",
		"tuple([n]) is (n,)":                    "use ==",
		"sum(0.1 * len(s) for s in {'a', 'b'})": "use sorted(...)",
		"print(A.__dict__)":                     "would show its address",
		"nan in [nan]":                          "use math.isnan",
		"{nan: 1}":                              "NaN is hashed by identity",
		"sorted([nan] * 99)":                    "sorting a long list by NaN",
		"hasattr('', 'encode')":                 "the attribute encode of str is not supported; it has capitalize",
		"getattr(1, 'to_bytes', None)":          "the attribute to_bytes of int",
		"hasattr(A(), '__reduce__')":            "the attribute __reduce__",
		"(lambda: 0).__globals__":               "the attribute __globals__ of function",
		"hasattr(range, '__len__')":             "only from an instance",
		"object.__subclasses__()":               "the attribute __subclasses__",
		"ValueError().__traceback__":            "the attribute __traceback__",
		"hasattr(tools, 'saw')":                 "tools.saw is not supported",
		"getattr(tools, '_secret')":             "tools._secret is not supported",
		"setattr(tools, 'ONE', 2)":              "a module cannot be changed",
		"import enum; E = type('E', (enum.Flag,), {'A': 1}); E(2)": "bits that E does not name",
		"import json; json.loads('[NaN]')":                         "write null in its place",
		"import numpy as np; np.argsort([1, 0, 1])":                `kind="stable"`,
		"import numpy as np; x: np.array[float]":                   "this annotation cannot be evaluated",
		"import typing; x: typing.List[int, int]":                  "typing.List takes 1",
		"x: A[int]": "put it in quotes",
		"import numpy as np; np.argpartition([1, 0, 1], 1)": `kind="stable"`,
		"tools.lacking()":          "no",
		"'ß'.upper()":              "str.upper is not supported for the character 'ß'",
		"str('', 'utf8')":          "str() does not support",
		"setattr(A, '__del__', n)": "__del__ is not supported",
		"type('B', (range,), {})":  "a class cannot derive from range",
		"[(d.pop(k), d.update({k + 1: 0})) for d in [{1: 1}] for k in d]": "iterate over list(d)",
	} {
		printed, err := pytest.Run(prelude+statement+rescue, tools)
		require.Error(t, err, statement)
		stop := stopOf(t, err)
		assert.Equal(t, object.Refused, stop.Cause, statement)
		assert.Contains(t, stop.Message, message, statement)
		assert.EqualValues(t, 6, stop.Place().Line, statement)
		assert.GreaterOrEqual(t, stop.Place().Column, int32(5), statement)
		assert.Empty(t, printed, statement)
	}
}

func TestAnEnumMemberDefinedTwiceIsRefused(t *testing.T) {
	const body = ":\n    SEAT = 1\n    SEAT = 2\n"
	_, err := pytest.Run("import enum\nclass Phase(enum.Enum)" + body)
	assert.ErrorContains(t, err, "line 2, column 1: SEAT is defined twice")
	_, err = pytest.Run("class Plain" + body)
	assert.NoError(t, err)
}

func TestAGeneratorLeftBeforeItsCleanupIsRefused(t *testing.T) {
	const source = "def g():\n    try:\n        yield 1\n    finally:\n        print('cleanup')\nit = g()\nnext(it)\n"
	_, err := pytest.Run(source)
	assert.Contains(t, stopOf(t, err).Summary(), "line 3, column 9: the generator g was left unfinished")

	printed, err := pytest.Run(source + "it.close()\n")
	require.NoError(t, err)
	assert.Equal(t, "cleanup\n", printed)
}

func TestCodeThatOnlyAMainBlockReachesMayUseAnything(t *testing.T) {
	const source = `import os
from pathlib import Path
def run(sim, params):
    return 1

def plot():
    import matplotlib.pyplot as plt
    plt.savefig(open(Path(os.sep)))

def main():
    import argparse
    plot()

if __name__ == "__main__":
    import sys
    sys.exit(main())
`
	program, err := python.At(object.Latest).Compile(source, python.Entry)
	require.NoError(t, err)
	_, err = program.Run(python.Options{}, nil)
	require.NoError(t, err)

	_, err = python.At(object.Latest).Compile(source+"else:\n    main()\n", python.Entry)
	assert.ErrorContains(t, err, "line 1, column 8: the module os is not supported")
}

func TestAProgramNeedsARunThatTakesTwoArguments(t *testing.T) {
	for source, message := range map[string]string{
		"def main(sim, params): pass":           "defines no run",
		"class A:\n    def run(sim, p): pass":   "defines no run",
		"def run(sim): pass":                    "line 1, column 1: run must take two arguments",
		"def run(sim, params, gain): pass":      "run must take two arguments",
		"def run(sim, params, *, gain): pass":   "run must take two arguments",
		"def run(sim, params=None, k=1): pass":  "",
		"def run(*args): pass":                  "",
		"def run(): pass\nrun = lambda a, b: 0": "",
	} {
		_, err := python.At(object.Latest).Compile(source, python.Entry)
		if message == "" {
			assert.NoError(t, err, source)
		} else {
			assert.ErrorContains(t, err, message, source)
		}
	}
}
