package conformance

import (
	"crypto/sha256"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

// oddArguments are what a function least expects, with enough ordinary values among them to get past its checks.
var oddArguments = strings.Fields(`None True 0 1 2 -1 3 10**9 2**62 -2**62-2**62 0.5 -0.0 1e308 float('nan')
	float('inf') '' 'a' 'é{}%s' 'a'*9999 [] [1,2,3] [0.5,2.0] [[1,2],[3,4]] [[]] [None] [1]*9999 () (1,2) (-1,)
	(2**40,2**40) {} {'a':1} {1,2} range(3) range(2**62) iter([1,2]) slice(None,None,-1) ... int object len
	lambda*a:a KeyError() Odd() Odd loop deque([1,2]) np.zeros(0) np.arange(3) np.ones(3) np.eye(2) np.zeros((2,0))
	np.array(1.5) np.array([True,False]) np.full((2,2),np.nan) np.int64(2) np.float64(2)`)

const oddValues = `import numpy as np
from collections import deque
class Odd:
    def __index__(self): loop.clear(); return 1
    def __eq__(self, other): loop.clear(); return False
    def __lt__(self, other): loop.append(1); return True
    def __len__(self): return 2**62
    def __hash__(self): return 1
loop = [Odd(), Odd()]
loop.append(loop)
`

// receivers has a value of each type that has methods.
var receivers = map[string]string{
	"str": "'a b,é'", "list": "loop", "tuple": "(1, 2)", "dict": "{1: 2, 'a': loop}", "set": "{1, 2}", "int": "(5)",
	"frozenset": "frozenset([1])", "float": "(2.5)", "range": "range(1, 9)", "slice": "slice(1, 2)",
	"generator": "(x for x in loop)", "collections.deque": "deque(loop, 5)", "numpy.ndarray": "np.eye(2)",
	"numpy.float64": "np.float64(2)", "numpy.int64": "np.int64(2)",
}

// everyFunction returns the start of a statement that calls each function and method of the subset.
func everyFunction() (builtins, inLibraries []string) {
	subset := pytest.SubsetOf(python.At(object.Latest))
	for _, name := range subset.Builtins {
		builtins = append(builtins, "result = "+name)
	}
	for _, module := range subset.Modules {
		for _, name := range module.Names {
			inLibraries = append(inLibraries, "import "+module.Name+" as module; result = module."+name)
		}
	}
	for _, typ := range subset.Types {
		for _, name := range typ.Names {
			receiver, ok := receivers[typ.Name]
			switch call := "result = " + receiver + "." + name; {
			case ok && strings.Contains(typ.Name, "."):
				inLibraries = append(inLibraries, call)
			case ok:
				builtins = append(builtins, call)
			}
		}
	}
	return builtins, inLibraries
}

// randomFor gives each function its own stream, which a new function in the subset does not shift.
func randomFor(call string) *rand.Rand { return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(call)))) }

func randomArguments(random *rand.Rand, pool []string, count int) string {
	args := make([]string, count)
	for i := range args {
		args[i] = pool[random.IntN(len(pool))]
	}
	return strings.Join(args, ", ")
}

func TestNoArgumentBreaksOrStallsAFunction(t *testing.T) {
	compiled, calls := 0, 0
	for _, call := range slices.Concat(everyFunction()) {
		random := randomFor(call)
		for range scale(1, 60) {
			args := randomArguments(random, oddArguments, 1+random.IntN(3))
			calls++
			if runBounded(t, oddValues+call+"("+args+")\nlist(result)\n") {
				compiled++
			}
		}
	}
	t.Logf("%d calls, of which %d compiled", calls, compiled)
	assert.Greater(t, compiled, calls*9/10)
}
