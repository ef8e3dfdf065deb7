package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// everySample returns expressions for each name that a program can import, and for a value of each class.
// It also returns the start of a program in which they can be evaluated.
func everySample() (samples []string, prelude string) {
	subset := pytest.SubsetOf(python.At(object.Latest))
	samples = slices.Concat(subset.Builtins, subset.Exceptions)
	for _, module := range subset.Modules {
		prelude += "import " + module.Name + "\n"
		for _, name := range module.Names {
			samples = append(samples, module.Name+"."+name)
		}
	}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/samples.txt")))) {
		samples = append(samples, strings.Split(strings.TrimSpace(line), " ;; ")...)
	}
	return samples, prelude
}

// askCPython calls the Python function ask, which the script defines, on each sample.
func askCPython(t *testing.T, script string) (answers map[string][]string) {
	samples, imports := everySample()
	source := imports + string(testkit.Must(os.ReadFile("testdata/samples_prelude.py"))) + script +
		fmt.Sprintf("\nprint(json.dumps({sample: ask(eval(sample)) for sample in %s}))", testkit.Must(json.Marshal(samples)))
	require.NoError(t, json.Unmarshal([]byte(pytest.CPython(t, source)), &answers))
	return answers
}

var usesPrelude = regexp.MustCompile(`Plain|Record|Point|Abstract|Mode|Level|Bits|caught`)

// withSample compiles a sample, and returns what runs a probe on it afresh, and reports whether that was refused.
func withSample(t *testing.T, imports, sample string) func(probe func(*object.Thread, object.Value)) (refused bool) {
	if usesPrelude.MatchString(sample) {
		imports += string(testkit.Must(os.ReadFile("testdata/samples_prelude.py")))
	}
	program, err := python.At(object.Latest).Compile(imports+"run = ["+sample+"]", "")
	require.NoError(t, err, sample)
	return func(probe func(*object.Thread, object.Value)) bool {
		reached := false
		_, err := program.Run(python.Options{}, func(thread *object.Thread, run object.Value) {
			reached = true
			probe(thread, thread.Collect(run)[0])
		})
		require.True(t, reached, "%s: %v", sample, err)
		stop, stopped := errors.AsType[*python.Error](err)
		return stopped && stop.Cause == object.Refused
	}
}

// listAttributes leaves out what is private to CPython, and what another sample shows.
const listAttributes = `
def has(value, name):
    try:
        return hasattr(value, name) and (name != "__annotations__" or bool(value.__annotations__))  # reading makes it
    except Exception:
        return True

seen = set()
def ask(value):
    names = {*dir(value), *dir(type(value))}
    if isinstance(value, type) and value is not type:
        names -= {*dir(type)}
    elif type(value) is not object:
        names -= {*dir(object)}
    names = sorted(name for name in names if (name[0] != "_" or name[-1] == "_") and has(value, name))
    key = (value if isinstance(value, type) else type(value), getattr(value, "__module__", None), isinstance(value, type), *names)
    if key in seen:
        return []
    seen.add(key)
    return names
`

// A program must not take an attribute that is only missing here for one that CPython lacks too.
func TestEveryAttributeOfCPythonIsPresentOrRefused(t *testing.T) {
	t.Parallel()
	_, imports := everySample()
	absent, checked := map[string][]string{}, 0
	for sample, names := range askCPython(t, listAttributes) {
		if len(names) == 0 {
			continue
		}
		try := withSample(t, imports, sample)
		for _, name := range names {
			checked++
			try(func(thread *object.Thread, v object.Value) {
				if _, found := thread.FindAttr(v, name); !found {
					absent[classInTable(v)] = append(absent[classInTable(v)], name)
				}
			})
		}
	}
	require.Greater(t, checked, 3000)
	for _, class := range slices.Sorted(maps.Keys(absent)) {
		t.Errorf("object/lacking.txt needs\n%s: %s", class, strings.Join(slices.Compact(slices.Sorted(slices.Values(absent[class]))), " "))
	}
}

func classInTable(v object.Value) string {
	class, isClass := v.Object().(*object.Type)
	if function, isFunction := v.Object().(*object.Function); isFunction && function.Code.Hidden {
		return "library"
	} else if !isClass {
		class = v.Type()
	}
	lineage := append([]*object.Type{class}, class.Ancestors()...)
	return lineage[slices.IndexFunc(lineage, func(c *object.Type) bool { return c.Module != object.MainModule })].FullName()
}

// listKeywords gives "method keyword" for each keyword of a value's methods, and " keyword" for those of the value itself.
const listKeywords = `
import inspect
def keywords(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) and p.name[0] != "_"]

seen = set()
def ask(value):
    found = [" " + keyword for keyword in keywords(value)]
    if not isinstance(value, type) and type(value) not in seen:
        seen.add(type(value))
        methods = [name for name in dir(value) if name[0] != "_" and inspect.isroutine(getattr(value, name, None))]
        found += [f"{name} {keyword}" for name in methods for keyword in keywords(getattr(value, name))]
    return found
`

var keywordUnknown = regexp.MustCompile(`unexpected keyword|positional-only arguments passed|takes no (keyword )?arguments`)

func TestEveryKeywordOfCPythonIsTakenOrRefused(t *testing.T) {
	t.Parallel()
	_, imports := everySample()
	checked := 0
	for sample, calls := range askCPython(t, listKeywords) {
		if len(calls) == 0 {
			continue
		}
		try := withSample(t, imports, sample)
		for _, call := range calls {
			checked++
			method, keyword, _ := strings.Cut(call, " ")
			try(func(thread *object.Thread, v object.Value) {
				if method != "" {
					v = thread.GetAttr(v, method)
				}
				if e := thread.Try(func() { thread.CallKw(v, []object.Value{object.None}, []string{keyword}) }); e != nil {
					assert.NotRegexp(t, keywordUnknown, thread.Display(e.Self), "%s.%s(%s=)", sample, method, keyword)
				}
			})
		}
	}
	require.Greater(t, checked, 1000)
}
