package numpy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestHugeRequestsEndAtALimit(t *testing.T) {
	t.Parallel()
	const wide = "x = np.ones((2000, 2000)); "
	for limit, cases := range map[string][]string{
		"memory": {
			"np.zeros(10**10)", "np.zeros((10**18, 10**18))", "np.zeros((10**12, 0))", "np.arange(1e15)", "np.eye(10**6)",
			"np.ones((10**5, 1)) + np.ones(10**5)", "np.broadcast_to(1, (10**9, 10**9))", "np.tile(v, 10**12)",
			"np.repeat(v, 10**12)", "np.linspace(0, 1, 10**12)", "np.array([np.ones(10**5)] * 10**5)",
			"np.concatenate([np.ones(10**5)] * 10**5)", "np.ones((10**5, 1)) @ np.ones((1, 10**5))",
			"np.ones((1, 10**5))[[0] * 10**5]", "np.random.default_rng(0).normal(size=10**11)", "np.pad(v, 10**12)",
			"la.svd(np.ones((10**5, 1)))", "[np.ones(10**6)[:1] for _ in range(1000)]", "np.bincount([10**12])",
		},
		"work": {
			wide + "x @ x", wide + "la.svdvals(x)", wide + "la.inv(x)", wide + "la.eigvalsh(x)", wide + "la.qr(x)",
			"np.convolve(np.ones(10**6), np.ones(10**6))",
		},
	} {
		for i, answer := range ourAnswers(t, cases, python.DefaultLimits) {
			assert.Contains(t, answer, limit+" limit", cases[i])
		}
	}
}

// arbitraryCalls calls every function and method with arguments of every kind.
func arbitraryCalls(each int, arguments ...string) (cases []string) {
	w := writer{rand.New(rand.NewPCG(1, 0))}
	receivers := map[string][]string{
		"numpy": {"np"}, "numpy.linalg": {"la"}, "numpy.ndarray": {"v", "R", "T", "b", "empty"},
		"numpy.float64": {"v[0]"}, "numpy.int64": {"n[0]"},
	}
	subset := pytest.SubsetOf(python.At(object.Latest))
	for _, group := range slices.Concat(subset.Modules, subset.Types) {
		for _, name := range group.Names {
			for i := 0; i < each && receivers[group.Name] != nil; i++ {
				call := fmt.Sprintf("%s.%s(%s)", w.oneOf(receivers[group.Name]...), name,
					w.several(1, 3, func() string { return w.oneOf(arguments...) }))
				cases = append(cases, call)
			}
		}
	}
	return cases
}

func TestNoArgumentsBreakTheInterpreter(t *testing.T) {
	testkit.NeedTorture(t) // package conformance has a short test of the same
	t.Parallel()
	cases := arbitraryCalls(thoroughness(),
		"v", "n", "b", "M", "R.T", "T", "odd", "gaps", "empty", "np.zeros((0, 0))", "np.array(1)",
		"0", "1", "-1", "2.5", "nan", "2**63 - 1", "-2**62 * 2", "None", "'a'", "()", "[[]]", "(0, 1)", "[v, v]", "int")
	limits := python.DefaultLimits
	limits.Work /= 1000
	for i, answer := range ourAnswers(t, cases, limits) {
		assert.False(t, strings.Contains(answer, "InternalError"), "%s\n%s", cases[i], answer)
	}
}
