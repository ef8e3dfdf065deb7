package python_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var smallLimits = object.Limits{Work: 5_000_000, MemoryBytes: 2 << 20, Recursion: 200, PrintedBytes: 1000}

// runaways are programs that would never end, or would fill the memory, by the limit that stops them.
var runaways = map[string][]string{
	"work": {
		"while True: pass",
		"for i in range(10 ** 18): pass",
		"max(range(10 ** 18))",
		"sum(x for x in range(10 ** 18))",
		"any(iter(int, 1))",
		"0.5 in range(10 ** 18)",
		"next(filter(None, iter(int, 1)))",
		"def f(n): return n and f(n - 1) + f(n - 1)\nf(99)",
		"def g():\n    while True: yield\nfor _ in g(): pass",
		"def g():\n    while True: [(yield), 1]\nfor _ in g(): pass",
		"while True:\n    try: 1 / 0\n    except Exception: pass",
		"while True:\n    try: raise ValueError\n    except ValueError: continue\n    finally: pass",
		"while True: [0] * 1000",
		"while True: [1, 2], (len, 2), {1: 2}, {3}",
		"while True: f'{0.1:.3f} {1e300} {[1]}' + '%5.2f' % 1 + '{}'.format(1)",
		"while True: round(1e300, 300), round(0.123, 2), float('1e-300'), 1e300 % 1e-300, 1.1 ** 0.3",
		"import math\nwhile True: math.fmod(1e300, 1e-300), math.remainder(1e300, 1e-300), math.erf(2.9), math.gamma(0.5)",
		"import numpy as np\nx = np.full(999, 1e300)\nwhile True: x % 1e-300, np.sin(x), np.maximum(x, 0), list(x)",
		"while True:\n    class A: pass",
		"class A:\n    def __getattr__(self, n): raise AttributeError\nwhile True: hasattr(A(), 'x'), hasattr(1, 'y')",
		"class A(list):\n    n = 0\na = A()\nwhile True: A.n += len(a) + (a == a) + isinstance(a, (int, str))",
		"a = b = ()\nfor _ in range(99): a, b = (a, a), (b, b)\nb = (1, b)[1]\nhash(a)",
		"a, b = [], []\nfor _ in range(99): a, b = [a, a], [b, b]\na == b",
		"x = list(range(20000))\nwhile True: x.insert(0, x.pop(0))",
		"x = list(range(9000))\nwhile True: x.sort(key=lambda v: v * 7919 % 10007), x.reverse(), -1 in x",
		"s = 'aé' * 30000\nwhile True: s[-1], s.split('é', 5), s.count('b'), s.replace('a', 'b'), s.strip('ab')",
		"s = 'a' * 60000\np = 'a' * 30000 + 'b'\nwhile True: p in s, s.rfind(p), s.title(), repr(s), {s: 1}",
		"d = {}\nwhile True: d = {i * (2 ** 61 - 1) % 2 ** 62 << 0: 0 for i in range(3)}; d.copy(), list(d.items())",
		"class K:\n    def __hash__(self): return 1\nwhile True: {K() for _ in range(3000)}",
		"def f(**k): return k\nk = {str(i): i for i in range(3000)}\nwhile True: f(**k)",
		"while True:\n    match [1, {'a': 2}]:\n        case [int(x), {'a': y, **z}]: pass",
	},
	"memory": {
		"[0] * 10 ** 9",
		"[0, 0] * 2 ** 62",
		"'ab' * 2 ** 62",
		"'a'.center(10 ** 12)",
		"list(range(10 ** 12))",
		"list(iter(int, 1))",
		"set(range(10 ** 12))",
		"dict.fromkeys(range(10 ** 12))",
		"sorted([0] * 10000 for _ in iter(int, 1))",
		"[[0] * 10000 for _ in iter(int, 1)]",
		"x = 'a'\nwhile True: x += x",
		"x = [0]\nwhile True: x += x",
		"x = []\nwhile True: x.append([0] * 100)",
		"x = None\nwhile True: x = (x, 'a' * 100)",
		"def wrap(inner): return lambda: inner\nx = None\nwhile True: x = wrap((x, [0] * 100))",
		"def g(x): yield x\nx = None\nwhile True: x = g((x, [0] * 100))",
		"class A: pass\nx = None\nwhile True:\n    a = A()\n    a.x, a.y = x, [0] * 100\n    x = a",
		"x = None\nwhile True: x = ValueError(x, [0] * 100)",
		"def f(): return [0] * 100000 + f()\nf()",
		"def f(): return [[0] * 100000, f()]\nf()",
		"s = 'a' * 100000\ndef f(): return f'{s}{s}{f()}'\nf()",
		"def f(): return f'{[0] * 100000:{f()}}'\nf()",
		"def f(): return 'a'[[0] * 100000:f()]\nf()",
		"def f(): raise ValueError([0] * 100000) from f()\nf()",
		"def f(): ([0] * 100000)[f()] = 1\nf()",
		"def f(): ([0] * 100000)[0] += f()\nf()",
		"def f(): f().x, _ = tuple([0, [0] * 100000])\nf()",
		"s = 'a' * 100000\nclass A:\n    def __repr__(self): return repr([s, s, self])\nrepr(A())",
		"s = 'a' * 100000\n''.join([s] * 100000)",
		"s = 'a' * 100000\ns.replace('a', s)",
		"s = 'a' * 100000\nrepr([s] * 100000)",
		"print(*range(10 ** 12))",
	},
	"recursion": {
		"def f(): f()\nf()",
		"def f():\n    try: f()\n    finally: f()\nf()",
		"def g(): yield from g()\nnext(g())",
		"class A:\n    def __getattr__(self, n): return self.other\nA().x",
		"class A:\n    def __repr__(self): return repr([self])\nrepr(A())",
		"class A: pass\nA.__call__ = A()\nA()()",
		"class A: pass\nA.__get__ = A.x = A()\nA.x",
		"class A: pass\nA.__init__ = A\nA()",
		"class A: pass\nA.x = property(getattr)\nA.__len__ = staticmethod(lambda: len(A()))\nlen(A())",
		"x = []\nfor _ in range(5000): x = [x]\nrepr(x)",
		"x = y = ()\nfor _ in range(5000): x, y = (x,), (y,)\nx < y",
		"x = ()\nfor _ in range(5000): x = (x,)\nhash(x)",
		"x = int\nfor _ in range(5000): x = (x,)\nisinstance(1, x)",
		"x = [1]\nfor _ in range(5000): x = map(abs, x)\nnext(x)",
		"x = len\nfor _ in range(5000): x = staticmethod(x)\nx('')",
		"x = len\nfor _ in range(5000): x = classmethod(x)\nx.__name__",
		"x = 1\nfor _ in range(2000): x = ValueError(x)\nstr(x)",
		"a, b = [], []\na.append(a)\nb.append(b)\na == b",
	},
	"nesting":      {"c = object\nwhile True:\n    class c(c): pass"},
	"printed text": {"while True: print('a' * 100)"},
}

func runScript(t *testing.T, source string, options python.Options) (string, error) {
	t.Helper()
	program, err := python.At(object.Latest).Compile(source, "")
	require.NoError(t, err, source)
	return program.Run(options, nil)
}

func TestARunawayEndsWithItsLimitAndCannotCatchIt(t *testing.T) {
	for limit, sources := range runaways {
		for _, source := range sources {
			guarded := "try:\n    " + strings.ReplaceAll(source, "\n", "\n    ") +
				"\nexcept BaseException:\n    print('caught')\nfinally:\n    print('caught')\n"
			limits := smallLimits
			if limit == "work" {
				limits.Work /= 5
			}
			printed, err := runScript(t, guarded, python.Options{Limits: limits})
			require.Error(t, err, source)
			assert.Equal(t, limit, stopOf(t, err).Limit, "%s\n%v", source, err)
			assert.ErrorContains(t, err, limit+" limit: ", source)
			assert.NotContains(t, printed, "caught", source)
		}
	}
}

func processorTime(t testing.TB) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Each kind of work must cost about the time that it is charged for.
func TestARunawayEndsWithinSecondsUnderTheDefaults(t *testing.T) {
	testkit.NeedTorture(t)
	const share = 20 // of the limit on work, to keep the test short
	for limit, sources := range runaways {
		limits, scale := python.DefaultLimits, time.Duration(1)
		if limit == "work" {
			limits.Work, scale = limits.Work/share, share
		}
		for _, source := range sources {
			start := processorTime(t)
			_, err := runScript(t, source, python.Options{Limits: limits})
			spent := (processorTime(t) - start) * scale
			t.Logf("%5.1f s %q", spent.Seconds(), source)
			assert.Equal(t, object.OverLimit, stopOf(t, err).Cause, source)
			assert.Less(t, spent, 15*time.Second, source)
		}
	}
}

// Go must be able to free whatever the limit does not count.
func TestDroppedValuesAreFreed(t *testing.T) {
	for _, link := range []string{
		"y = [x, big]; y.append(0); y.clear(); x = y",
		"y = [x, big]; y *= 2; del y[:]; x = y",
		"y = {1: x, 2: big}; y[3] = 0; y.clear(); x = y",
		"x = next((g for _ in [x, big] for g in [(0 for _ in ())]))",
	} {
		program, err := python.At(object.Latest).Compile("def run(measure, _):\n    x = None\n    for _ in range(40):\n"+
			"        big = [0] * 65536; "+link+"\n    measure()\n", python.Entry)

		require.NoError(t, err)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		_, err = program.Run(python.Options{}, func(t *object.Thread, run object.Value) {
			t.Call(run, object.Of(object.NewBuiltin("measure()", func(*object.Thread, []object.Value) object.Value {
				runtime.GC()
				runtime.ReadMemStats(&after)
				return object.None
			})), object.None)
		})
		require.NoError(t, err)
		assert.Less(t, after.HeapAlloc, before.HeapAlloc+20<<20, link)
	}
}

func TestTemporariesDoNotCountAgainstMemory(t *testing.T) {
	const source = `
history = []
for step in range(30_000):
    readings = [step * 0.5] * 6
    label = f"step {step}"
    nearest = next((x for x in readings if x >= 0), None)
    history.append({"label": label, "readings": readings})
    del history[:-100]
    if 0.5 in iter(readings):
        pass
print(len(history))
`
	limits := smallLimits
	limits.Work = python.DefaultLimits.Work
	printed, err := runScript(t, source, python.Options{Limits: limits})
	require.NoError(t, err)
	assert.Equal(t, "100\n", printed)
}

func TestOnlyTwoRunsAreLargeAtOnce(t *testing.T) {
	program, err := python.At(object.Latest).Compile("def run(hold, size):\n    kept = [0] * size\n    hold()\n", python.Entry)
	require.NoError(t, err)
	const small, large = 1000, 100_000
	run := func(ctx context.Context, size int64, hold func()) error {
		options := python.Options{Limits: smallLimits, Cancelled: ctx.Err}
		_, err := program.Run(options, func(t *object.Thread, run object.Value) {
			t.Call(run, object.Of(object.NewBuiltin("hold()", func(*object.Thread, []object.Value) object.Value {
				hold()
				return object.None
			})), object.Int(size))
		})
		return err
	}
	var runs sync.WaitGroup
	holding, release := make(chan struct{}, 3), make(chan struct{})
	startLarge := func() {
		runs.Go(func() { assert.NoError(t, run(t.Context(), large, func() { holding <- struct{}{}; <-release })) })
	}
	for range 2 {
		startLarge()
		<-holding
	}
	startLarge()
	assert.NoError(t, run(t.Context(), small, func() {}))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, run(ctx, large, func() {}), context.DeadlineExceeded)
	assert.Empty(t, holding, "the third waits")
	close(release)
	runs.Wait()
	assert.Len(t, holding, 1, "and then runs")
}

func TestTheHostCanGrantWork(t *testing.T) {
	program, err := python.At(object.Latest).Compile("def run(step, _):\n    for i in range(20000):\n        step()\n        sum(range(100))\n", python.Entry)
	require.NoError(t, err)
	withGrant := func(work int64) error {
		_, err := program.Run(python.Options{Limits: smallLimits}, func(t *object.Thread, run object.Value) {
			step := object.NewBuiltin("step()", func(t *object.Thread, _ []object.Value) object.Value {
				t.Grant(work)
				return object.None
			})
			t.Call(run, object.Of(step), object.None)
		})
		return err
	}
	assert.ErrorContains(t, withGrant(0), "work limit")
	assert.NoError(t, withGrant(1000))
}

func TestCancellationCannotBeCaughtOrDelayed(t *testing.T) {
	const source = `
while True:
    try:
        max(range(10 ** 18))
    except BaseException:
        print("caught")
    finally:
        print("finally")
`
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	printed, err := runScript(t, source, python.Options{Cancelled: ctx.Err})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, object.Aborted, stopOf(t, err).Cause)
	assert.Empty(t, printed)
}
