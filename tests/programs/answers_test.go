package programs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// refusedAnswers has a phrase from the refusal of each program in testdata/answers that is refused.
var refusedAnswers = map[string]string{
	"catchable.py":                   "nan_to_num",
	"hasattr_array.py":               "__array__",
	"itertools_after_exception.py":   "after an exception",
	"mvn_large_or_equicorrelated.py": "method='cholesky'",
	"small.py":                       "__init__",
	"small_vectors.py":               "rounding",
	"solve_nan.py":                   "NaN",
	"stopiteration.py":               "StopIteration",
	"yield_from_close.py":            "closing",
}

// Version 1 of the language gave each of these programs another answer than CPython does.
func TestAProgramGetsCPythonsAnswerOrARefusal(t *testing.T) {
	t.Parallel()
	home, server := start(t, "pendulum")
	for _, path := range testkit.Must(filepath.Glob("testdata/answers/*.py")) {
		source, name := string(testkit.Must(os.ReadFile(path))), filepath.Base(path)
		if phrase, isRefused := refusedAnswers[name]; isRefused {
			server.Fail("run_program", program(source), "Unsupported: line", phrase)
		} else {
			require.Equal(t, pytest.CPython(t, source+"run(None, {})"), server.Call("run_program", program(source)).Get("printed"), name)
		}
	}
	home.Replays()
}

// Where rounding decides among vectors, they can be used whole, or picked from a copy.
func TestVectorsThatRoundingDecidesAreRight(t *testing.T) {
	t.Parallel()
	_, server := start(t, "pendulum")
	checks := body(
		"g = np.array([[x, y, .1 * x + .2 * y] for x in range(4) for y in range(3)])",
		"assert np.allclose(abs(np.linalg.svd(g - g.mean(0))[2].copy()[-1] @ [.1, .2, -1]), 1.05 ** .5)",
		"w, v = np.linalg.eigh(1 + np.eye(3))",
		"return np.allclose(v * w @ v.T, 1 + np.eye(3)) and np.allclose(v.T @ v, np.eye(3))")
	require.Equal(t, "success", server.Call("run_program", program(checks)).Get("outcome"))
	server.Fail("run_program", program(body("np.linalg.eigh(1 + np.eye(3))[1].T[0]")), "Unsupported", ".copy()")
	server.Call("run_program", program(body("np.linalg.eigh(np.eye(3))[1][:, 0]", "np.linalg.svd([[1., 2, 3], [4, 5, 7]])[2][-1]")))
}

func TestSmallAnswersAreCPythonsOrCannotBeCaught(t *testing.T) {
	t.Parallel()
	_, server := start(t, "pendulum")
	const prelude = "import collections, dataclasses, enum, functools, json, math\n" +
		"class Short:\n    def __getitem__(self, i): return next(iter([0, 1][i:]))\n" +
		"def error():\n    try: json.loads('[')\n    except ValueError as e: return e\n"
	printing := func(expression string) string {
		return prelude + body("try: print("+expression+")", "except BaseException: print('caught')")
	}
	answered := printing(`math.copysign(1, float("-nan")), [x for x in Short()], functools.total_ordering(type("A", (int,), {}))(1), ` +
		`hasattr(1, "__dict__"), hasattr(np.zeros(1), "reset"), getattr(collections.Counter(), "other", 1)`)
	require.Equal(t, pytest.CPython(t, answered+"run(None, {})"), server.Call("run_program", program(answered)).Get("printed"))
	for _, expression := range []string{
		`dataclasses.dataclass(type("A", (), {"__annotations__": {}})).__doc__`, `error().pos`, `getattr(np.finfo(float), "epsneg", None)`,
		`hasattr(collections.deque(), "__copy__")`, `enum.Enum("E", "a", module="m")`, `np.identity(2, like=None)`,
	} {
		server.Fail("run_program", program(printing(expression)), "Unsupported: line")
	}
}

func TestAControllerThatKeepsSteppingNeverMeetsTheWorkLimit(t *testing.T) {
	t.Parallel()
	for _, name := range harness.Scale([]string{"many_bases"}, []string{"many_bases", "neural_mpc", "mppi_100hz"}) {
		_, server := start(t, "pendulum")
		source := string(testkit.Must(os.ReadFile("testdata/heavy/" + name + ".py")))
		require.Equal(t, "success", server.Call("run_program", program(source)).Get("outcome"), name)
	}
}

func TestStepsSaveUpNoWorkForAnEndlessLoop(t *testing.T) {
	t.Parallel()
	_, server := start(t, "pendulum")
	endless := body(`sim.step(1000)`, `bases = tuple(type("Base", (), {}) for _ in range(30))`,
		`for n in range(10**9):`, `    type("Derived", bases, {})`, `    if n % 100 == 0: print(n)`)
	failed := server.Fail("run_program", program(endless), "work limit")
	require.True(t, strings.Contains(failed.Text, "  1000\n") && !strings.Contains(failed.Text, "  1100\n"), failed.Text)
}
