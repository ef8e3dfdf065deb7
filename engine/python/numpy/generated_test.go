package numpy_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/numpy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// ufuncCases applies every ufunc, under each of its names, to floats, special values, ints and scalars.
func ufuncCases() (cases []string) {
	members := numpy.Libraries()[0].Native()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if members[name].TypeName() != "numpy.ufunc" {
			continue
		}
		operands := []string{"noise(9)", "odd", "R[1] - 5 | 1", "0.5", "3"}
		if slices.ContainsFunc(ndarray.Binaries(), func(f *ndarray.Binary) bool { return members[f.Name] == members[name] }) {
			operands = []string{"noise(9), v[:, None]", "odd[1:, None], odd[1:]", "n, R[:, :1]", "n, 0.5", "b, n[:3]", "7, 2"}
		}
		for _, operand := range operands {
			cases = append(cases, fmt.Sprintf("np.%s(%s)", name, operand))
		}
	}
	return cases
}

func TestUfuncsAgreeWithNumpy(t *testing.T) {
	t.Parallel()
	compare(t, ufuncCases(), sameToRounding)
}

// thoroughness multiplies the number of random cases.
func thoroughness() int {
	if testkit.Torture() {
		return 75
	}
	return 1
}

// A writer makes up expressions on arrays.
type writer struct{ *rand.Rand }

func (w writer) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) several(least, most int, item func() string) string {
	var text strings.Builder
	for range least + w.IntN(most-least+1) {
		text.WriteString(item() + ", ")
	}
	return text.String()
}

// array has lengths that often broadcast, and lies in memory in many ways.
func (w writer) array() string {
	shape := w.several(0, 3, func() string { return w.oneOf("3", "3", "3", "3", "3", "1", "1", "2", "0") })
	base := w.oneOf("counting(%s)", "counting(%s)", "(counting(%s) / 4 - 1)", "(counting(%s) %% 3 != 1)")
	return w.oneOf("np.asarray", "np.asarray", "np.transpose", "mirrored", "spaced") + "(" + fmt.Sprintf(base, shape) + ")"
}

func (w writer) subscript() string {
	bound := func() string { return w.oneOf("", "", "", "0", "1", "2", "-1", "-2", "7", "-7") }
	return w.several(1, 3, func() string {
		span := bound() + ":" + bound() + w.oneOf("", "", ":-1", ":2", ":-2")
		return w.oneOf(span, span, span, ":", "0", "-1", "1", "None", "...", "[0, -1]", "[[0], [1]]", "[0]", "b", "True")
	})
}

func (w writer) operator() string { return w.oneOf("+", "-", "*", "/", "+", "*", "@", "&") }

func (w writer) statement() string {
	x := "x = " + w.array() + "; "
	switch w.IntN(7) {
	case 0:
		return x + "x[" + w.subscript() + "]"
	case 1:
		return x + "x[" + w.subscript() + "] = " + w.oneOf("7.5", w.array(), "x["+w.subscript()+"]") + "; x"
	case 2:
		return x + "x[" + w.subscript() + "] " + w.oneOf("+=", "*=") + " x[" + w.subscript() + "]; x"
	case 3:
		return x + "x " + w.oneOf(w.operator(), "<", "==") + " " + w.array()
	case 4:
		return x + "x " + w.operator() + "= " + w.oneOf(w.array(), "x.T", "2") + "; x"
	case 5:
		return x + "y = np.asarray(x[" + w.subscript() + "])." + w.oneOf("ravel()", "reshape(-1)", "reshape(3, -1)") +
			"; y[...] = 0; x"
	}
	return x + "x." + w.oneOf("sum", "max", "argmin", "mean", "all", "cumsum") + "(" + w.oneOf("", "0", "-1", "1") + ")"
}

func TestRandomIndexingAndBroadcastingAgreeWithNumpy(t *testing.T) {
	t.Parallel()
	w := writer{rand.New(rand.NewPCG(16, 0))}
	cases := make([]string, 200*thoroughness())
	for i := range cases {
		cases[i] = w.statement()
	}
	// Many of these have two faults, and either may be the one that is raised.
	compare(t, cases, func(want, got string) bool {
		return want == got || strings.HasPrefix(want, "raises") && strings.HasPrefix(got, "raises")
	})
}
