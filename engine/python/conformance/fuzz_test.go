package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// runSmall runs a script under limits that a few milliseconds reach.
func runSmall(source string) (printed string, err error) {
	program, err := python.At(object.Latest).Compile(source, "")
	if err != nil {
		return "", errors.Join(errNotCompiled, err)
	}
	limits := python.DefaultLimits
	limits.Work, limits.MemoryBytes = 500_000, 1<<20
	return program.Run(python.Options{Limits: limits}, nil)
}

var errNotCompiled = errors.New("not compiled")

// runBounded fails the test on a fault in the interpreter, or where much time passes that the limit on work does not
// see. It reports whether the script compiled.
func runBounded(t testing.TB, source string) bool {
	start := time.Now()
	_, err := runSmall(source)
	if stop, ok := errors.AsType[*python.Error](err); ok && stop.Cause == object.Internal {
		t.Errorf("%s\n%s", stop.Message, source)
	}
	if took := time.Since(start); took > 5*time.Second {
		t.Errorf("it took %v:\n%s", took, source)
	}
	return !errors.Is(err, errNotCompiled)
}

// compileEachLine never runs what it is given.
const compileEachLine = `
import json, sys
for line in sys.stdin:
    try:
        compile(json.loads(line).removeprefix("\ufeff"), "program", "exec")
        print('""', flush=True)
    except Exception as error:
        print(json.dumps(repr(error)), flush=True)
`

// cpythonCompiler returns a function that gives CPython's complaint about a source, or "". Without a CPython it
// skips the test.
func cpythonCompiler(t testing.TB) func(t testing.TB, source string) string {
	interpreter := pytest.NeedCPython(t)
	peer := testkit.StartPeer(t, exec.Command(interpreter, "-X", "utf8", "-W", "ignore", "-c", compileEachLine))
	return func(t testing.TB, source string) (complaint string) {
		peer.Ask(t, source, &complaint)
		return complaint
	}
}

func FuzzRun(f *testing.F) {
	for _, source := range []string{
		"a = [1, 2.5, 'x']\na[1:] = a[::-1] * 2\nb, *c = a\nprint(f'{b:>4} {c!r}', '%5.2f' % b, {b: c, **{}}, {1} | {2})",
		"def f(n, *a, k=1):\n try:\n  yield from range(n)\n finally:\n  n = yield k\nprint([x for x in f(3) if x])",
		"class A(dict):\n def __add__(s, o): return super().get(o, 1)\n @property\n def p(s): return s + 2\nA().p",
		"for i in range(9):\n match i, [i]:\n  case 1 | 2, [x]: continue\n  case _, _ if i > 7: break\nelse: del i",
		"import numpy as np\nm = np.arange(6.).reshape(2, 3)\nm[:, 1:] += m[m > 3]\nprint(m.T @ m, m.sum(0)[[0, 2]])",
		"import collections as c, math\nd = c.deque('ab', 3)\nd.rotate(-5)\nprint(d * 2, math.comb(9, 2) << 3)",
	} {
		f.Add(source)
	}
	complaintAbout := cpythonCompiler(f)
	f.Fuzz(func(t *testing.T, source string) {
		if runBounded(t, source) {
			require.Empty(t, complaintAbout(t, source))
		}
	})
}

func scale(quick, long int) int {
	if testkit.Torture() {
		return long
	}
	return quick
}

// scopes writes a block of nested functions, classes and comprehensions that bind and declare the names a and b.
func scopes(random *rand.Rand, margin string) string {
	headers := []string{"def f():", "def f(N):", "def N(p=N):", "class C:", "class N(f(N)):", "for N in ():"}
	simple := []string{
		"N = 1", "N += 1", "print(N)", "del N", "global N", "nonlocal N", "N: int", "N: int = 1", "import math as N",
		"(N := 1)", "[N := 1 for N in ()]", "[1 for N in (N := ())]", "[1 for N in () if (N := 1) for N in ()]",
		"[[N := N for N in ()] for N in ()]", "lambda N: (N := N)", "[lambda: (N := 1) for N in (lambda: (N := 1))()]",
		"(N := 1 for N.x in ())", "nonlocal __class__", "[(N, __class__) for N in ()]",
	}
	var block strings.Builder
	for range 1 + random.IntN(3) {
		line, body := simple[random.IntN(len(simple))], ""
		if len(margin) < 3 && random.IntN(2) == 0 {
			line, body = headers[random.IntN(len(headers))], scopes(random, margin+" ")
		}
		line = strings.Map(func(r rune) rune {
			if r == 'N' {
				return 'a' + random.Int32N(2)
			}
			return r
		}, line)
		fmt.Fprintf(&block, "%s%s\n%s", margin, line, body)
	}
	return block.String()
}

func TestNoScopeThatCPythonRejectsIsAccepted(t *testing.T) {
	complaintAbout := cpythonCompiler(t)
	random := rand.New(rand.NewPCG(3, 4))
	accepted, rounds := 0, scale(500, 50_000)
	for range rounds {
		source := scopes(random, "") + "a = b = f = 1\n"
		if runBounded(t, source) {
			accepted++
			require.Empty(t, complaintAbout(t, source), source)
		}
	}
	require.Greater(t, accepted, rounds/20)
}
