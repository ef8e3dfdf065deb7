package stdlib_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

func TestModulesAgreeWithCPython(t *testing.T) { pytest.Scripts(t, "testdata/*.py") }

// stopOf runs a script under small limits, and returns what ended it.
func stopOf(t *testing.T, source string) *python.Error {
	program, err := python.At(object.Latest).Compile(source, "")
	if err == nil {
		limits := python.DefaultLimits
		limits.Work, limits.MemoryBytes = 2_000_000, 1<<20
		_, err = program.Run(python.Options{Limits: limits}, nil)
	}
	stop, ok := errors.AsType[*python.Error](err)
	require.True(t, ok, source)
	return stop
}

func TestWhatIsLackingIsRefusedWithAdvice(t *testing.T) {
	for source, want := range map[string]string{
		"import random\nrandom.random()":                                        "call random.seed",
		"import random\nrandom.Random().gauss()":                                "call random.seed",
		"import random\nrandom.seed(1); random.seed(); random.choice('a')":      "call random.seed",
		"import random\nrandom.Random(1).getrandbits(64)":                       "at most 63 bits",
		"import math\nmath.factorial(21)":                                       "use a float",
		"import math\nmath.comb(10**18, 10**9)":                                 "use a float",
		"import logging as l\nl.basicConfig(format='%(asctime)s'); l.error('')": "log sim.time",
		"from numpy import *\nfrexp(1)":                                         "numpy.frexp is not supported",
		"x = 1\nfrom math import *":                                             "imports at the top",
		"import copy\ncopy.copy(x for x in [])":                                 "make a new one",
		"import statistics\nstatistics.mean([2**60])":                           "convert it with float()",
		"import collections.abc as c\nclass A(c.Mapping): ...":                  "with no base",
	} {
		stop := stopOf(t, source)
		assert.Equal(t, object.Refused, stop.Cause, source)
		assert.Contains(t, stop.Message, want, source)
		require.NotEmpty(t, stop.Trace, source)
		assert.EqualValues(t, 2, stop.Trace[0].Line, source)
	}
}

func TestLoopsAndAllocationsInsideModulesMeetTheLimits(t *testing.T) {
	const imports = "import collections as c, copy, functools, itertools as it, json, math, random, statistics\n"
	for source, limit := range map[string]string{
		"c.deque(it.count(), 1)":                                                "work",
		"c.deque(range(10**12), 0)":                                             "work",
		"c.deque(range(10**12))":                                                "memory",
		"c.deque([1]) * 10**12":                                                 "memory",
		"d = c.deque(range(9999))\nwhile 1: d.rotate(5000)":                     "work",
		"math.fsum(range(10**12))":                                              "work",
		"math.prod(it.repeat(1))":                                               "work",
		"statistics.mean(range(10**12))":                                        "memory",
		"sum(map(len, it.permutations(range(20))))":                             "work",
		"it.product('ab', repeat=10**12)":                                       "memory",
		"next(it.islice(it.cycle('a'), 10**12, None))":                          "work",
		"random.Random(1).choices('a', k=10**12)":                               "memory",
		"json.dumps([[1]], indent=10**12)":                                      "memory",
		"a = []\nfor _ in range(5000): a = [a]\ncopy.deepcopy(a)":               "recursion",
		"f = functools.cache(lambda n: [n] * 99)\nfor n in range(10**12): f(n)": "memory",
	} {
		stop := stopOf(t, imports+source)
		assert.Equal(t, limit, stop.Limit, "%s: %v", source, stop)
	}
}

func TestStandardErrorIsPrintedToo(t *testing.T) {
	printed, err := pytest.Run(`import logging, warnings
logging.getLogger("arm").warning("slow")
for _ in range(2):
    warnings.warn("old", FutureWarning)
try:
    1 / 0
except ArithmeticError:
    logging.exception("at %d", 3)
`)
	require.NoError(t, err)
	assert.Equal(t, "slow\nFutureWarning: old\nERROR:root:at 3\nZeroDivisionError: division by zero\n", printed)
}

func TestRunsShareNothing(t *testing.T) {
	_, err := pytest.Run("import collections, random\nrandom.seed(1)\ncollections.Counter.extra = 1")
	require.NoError(t, err)
	printed, err := pytest.Run("import collections, random\nprint(hasattr(collections.Counter, 'extra'))\nrandom.random()")
	assert.Equal(t, "False\n", printed)
	assert.ErrorContains(t, err, "without a seed")
}
