package conformance

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

// listCalls prints, under CPython, the outcome of every call of the builtins, and of the methods among names.
const listCalls = `
names = %q.split()
names = [n for n in names if n.split(".")[0] in SELVES and callable(getattr(SELVES[n.split(".")[0]](), n.split(".")[1]))]
for name in names + [f.__name__ for f in BUILTINS]:
    for i in range(0, CALLS, %d):
        print(name, i, repr(arguments(i)).replace(" ", ""), run(name, i).replace("\n", " "))
`

func TestEveryBuiltinGivesCPythonsOutcomeOrIsRefused(t *testing.T) {
	source, err := os.ReadFile("testdata/builtin_calls.py")
	require.NoError(t, err)
	program, err := python.At(object.Latest).Compile(string(source), python.Entry)
	require.NoError(t, err)
	var names []string
	for _, typ := range pytest.SubsetOf(python.At(object.Latest)).Types {
		for _, name := range typ.Names {
			names = append(names, typ.Name+"."+name)
		}
	}
	stride := scale(23, 1)
	expected := pytest.CPython(t, string(source)+fmt.Sprintf(listCalls, strings.Join(names, " "), stride))
	var calls, refused int
	var differing []string
	for line := range strings.Lines(expected) {
		var name, args, outcome string
		var i int64
		_, err := fmt.Sscan(line, &name, &i, &args)
		require.NoError(t, err)
		_, err = program.Run(python.Options{}, func(t *object.Thread, run object.Value) {
			outcome = t.ToString(t.Call(run, object.Text(name), object.Int(i)))
		})
		calls++
		if stop, ok := errors.AsType[*python.Error](err); ok && stop.Cause == object.Refused {
			refused++
		} else if want := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4)[3]; want != outcome {
			if !slices.Contains(differing, name) {
				t.Errorf("%s(*%s): CPython gives %s, we give %s %v", name, args, want, outcome, err)
			}
			differing = append(differing, name)
		}
	}
	t.Logf("%d calls, %d refused, %d differ", calls, refused, len(differing))
	assert.Less(t, refused, calls/20)
}
