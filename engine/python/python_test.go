package python_test

import (
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

// call runs a program on params, and returns its result as JSON and the work that it took.
func call(program *python.Program, params string) (result string, work int64, err error) {
	_, err = program.Run(python.Options{}, func(t *object.Thread, run object.Value) {
		result = string(python.ToJSON(t, t.Call(run, object.None, python.FromJSON(t, []byte(params)))))
		work = t.WorkDone()
	})
	return result, work, err
}

func TestJSONKeepsIntsFloatsAndTheOrderOfKeys(t *testing.T) {
	program, err := python.At(object.Latest).Compile("def run(sim, params):\n    return params, repr(params)\n", python.Entry)
	require.NoError(t, err)
	result, _, err := call(program, `{"z": 1, "a": [1.0, 1e2, -0, 9007199254740993], "é\n": {"t": true, "n": null}, "z": 2}`)
	require.NoError(t, err)
	assert.Equal(t, `[{"z":2,"a":[1.0,100.0,0,9007199254740993],"é\n":{"t":true,"n":null}},`+
		`"{'z': 2, 'a': [1.0, 100.0, 0, 9007199254740993], 'é\\n': {'t': True, 'n': None}}"]`, result)

	for params, message := range map[string]string{
		`{"a": `: "invalid JSON", `[1] 2`: "invalid JSON", `[1,]`: "invalid JSON", `1e999`: "must be finite",
		`99999999999999999999`: "past 64 bits", strings.Repeat("[", 5000): "recursion limit",
	} {
		_, _, err := call(program, params)
		assert.ErrorContains(t, err, message)
	}
}

func TestRunsShareNothingAndCountAlike(t *testing.T) {
	program, err := python.New(object.Latest, tools).Compile(`
import tools
seen = []
class Counter:
    n = 0
    def bump(self, log=[]):
        Counter.n += 1
        log.append(1)
        return len(log)
def run(sim, params):
    for x in {1, 2, 3}:
        seen.append(tools.invert(x))
        try:
            raise KeyError(x)
        except KeyError as error:
            error.note = {"a", "b"}
    return Counter().bump(), Counter.n, len(seen), tools.calls
`, "")

	require.NoError(t, err)
	_, firstWork, err := call(program, "0")
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 20 {
				result, work, err := call(program, "0")
				assert.NoError(t, err)
				assert.Equal(t, "[1,1,3,[1,2,3]]", result)
				assert.Equal(t, firstWork, work)
			}
		})
	}
	group.Wait()
}

func TestATracebackShowsTheProgramsOwnLines(t *testing.T) {
	const source = "\ufeffimport tools\r\nclass Jam(Exception): pass\r\ndef gain(x):\r\n    return (1 +\r\n" +
		"            tools.invert(x))\r\ndef seat():\r\n    try:\r\n        [gain(x) for x in (1, 0)]\r\n" +
		"    except ArithmeticError as error:\r\n        raise Jam('stuck') from error\r\nprint('started')\r\nseat()\r\n"
	printed, err := pytest.Run(source, tools)
	assert.Equal(t, "started\n", printed)
	assert.Equal(t, object.Raised, stopOf(t, err).Cause)
	assert.EqualError(t, err, `Traceback (most recent call last):
  File "<program>", line 12, in <module>
    seat()
  File "<program>", line 8, in seat
    [gain(x) for x in (1, 0)]
  File "<program>", line 5, in gain
    tools.invert(x))
ZeroDivisionError: division by zero

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "<program>", line 12, in <module>
    seat()
  File "<program>", line 10, in seat
    raise Jam('stuck') from error
Jam: stuck`)
}

func TestATracebackIsShort(t *testing.T) {
	_, err := pytest.Run("def f(n):\n    if n: f(n - 1)\n    raise ValueError('x' * 10 ** 6)\nf(500)\n")
	assert.ErrorContains(t, err, "[482 more calls]")
	assert.Less(t, len(err.Error()), 4000)
}

func TestAGoPanicDoesNotEscape(t *testing.T) {
	program, err := python.At(object.Latest).Compile("def run(sim, params):\n    try:\n        sim()\n    except BaseException:\n        pass\n", python.Entry)
	require.NoError(t, err)
	_, err = program.Run(python.Options{}, func(t *object.Thread, run object.Value) {
		faulty := object.NewBuiltin("faulty()", func(_ *object.Thread, args []object.Value) object.Value { return args[0] })
		t.Call(run, object.Of(faulty), object.None)
	})
	assert.Equal(t, object.Internal, stopOf(t, err).Cause)
	assert.ErrorContains(t, err, "line 3, in run")
}

func TestSuspendedGeneratorsHoldNoGoroutines(t *testing.T) {
	program, err := python.At(object.Latest).Compile("def run(sim, params):\n    global held\n"+
		"    held = [(x for x in 'ab') for _ in range(1000)]\n    for g in held: next(g)\n", python.Entry)

	require.NoError(t, err)
	before := runtime.NumGoroutine()
	_, _, err = call(program, "0")
	require.NoError(t, err)
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestCallsAndArithmeticDoNotAllocate(t *testing.T) {
	program, err := python.At(object.Latest).Compile(`
class Filter:
    def __init__(self):
        self.state = 0.0
    def __call__(self, x, gain=0.5, *, limit=1e9):
        self.state += gain * (min(x, limit) - self.state)
        return self.value
    @property
    def value(self):
        return abs(self.state)
f, table = Filter(), {"k": [1.0]}
def run(sim, n):
    i = 0
    while i < n:
        i, x = i + 1, f(i * 0.1, limit=5.0) + table.get("k")[0]
`, python.Entry)

	require.NoError(t, err)
	_, err = program.Run(python.Options{}, func(thread *object.Thread, run object.Value) {
		assert.Zero(t, testing.AllocsPerRun(5, func() { thread.Call(run, object.None, object.Int(100)) }))
	})
	require.NoError(t, err)
}

func TestTheSubsetIsListedFromTheCode(t *testing.T) {
	subset := pytest.SubsetOf(python.New(object.Latest, tools))
	assert.Contains(t, subset.Builtins, "sorted")
	assert.NotContains(t, subset.Builtins, "open")
	assert.Contains(t, subset.Exceptions, "ValueError")
	assert.Contains(t, subset.Types, pytest.Group{Name: "tuple", Names: []string{"count", "index"}})
	assert.Contains(t, subset.Modules, pytest.Group{Name: "tools", Names: []string{"ONE", "calls", "invert", "lacking"}})
}

func TestEveryDefinitionOfEveryLibraryCompilesAndRuns(t *testing.T) {
	env := python.At(object.Latest).Env
	for name, library := range env.Libraries {
		thread := env.NewThread(python.DefaultLimits)
		assert.Nil(t, thread.Guard(func() {
			module := thread.Import(name).Object().(*object.Module)
			thread.Importer(thread, module)
			for global := range module.Index {
				assert.False(t, module.Global(thread, global).IsAbsent(), "%s.%s", library.Name, global)
			}
		}), name)
	}
}
