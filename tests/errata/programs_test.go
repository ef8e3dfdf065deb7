package errata

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// oldPrograms has a session for each program, which ran in version 1 of the language. "roots" is still open.
const oldPrograms = "testdata/format-2-programs.zip"

// oldStatements are the bodies of short programs. The first ones fail, and the rest meet something that has changed.
var oldStatements = map[string]string{
	"sim_model":    "sim.step(3); sim.model",
	"sim_record":   "sim.step(3); sim.record('x', 1)",
	"read_unknown": "sim.step(3); sim.read('body:pole.mass')",
	"refused":      "sim.step(3); print('so far'); np.zeros(3).tobytes()",
	"chained":      "sim.step(3)\n    try: 1 / 0\n    except Exception as e: raise KeyError('no gain') from e",
	"returned":     "sim.step(3); return {}",
	"diverged":     "sim.step(3); sim.set_state(qvel=[1e11])",
	"too_deep":     "sim.step(3); run(sim, params)",
	"not_compiled": "import scipy",

	"probes_sim": "print(hasattr(sim, 'record'), hasattr(sim, 'model'))\n" +
		"    try: sim.read('option.gravity')\n    except ValueError: print('no such signal')",
	"absent": "import collections as c, enum; " +
		"print(hasattr(c.deque(), '__copy__'), hasattr(c.Counter(), 'total'), hasattr(ValueError(), '__setstate__'), hasattr(np.iinfo(int), 'dtype'), " +
		"hasattr(np.float64(1), '__array__'), hasattr(np.poly1d([1]), 'variable'), " +
		"hasattr(enum.Enum('E', 'a').a, '_sort_order_'))",
	"keywords": "import textwrap, pprint, logging\n    for f in (lambda: textwrap.indent('a', ' ', predicate=len), " +
		"lambda: pprint.pformat(1, underscore_numbers=True), lambda: logging.Formatter(style='%', validate=False)):\n" +
		"        try: f()\n        except TypeError as e: print(e)",
	"large_vectors": "a = np.random.default_rng(0).normal(size=(80, 80)); " +
		"print(np.linalg.svd(a)[0][0, :3], np.linalg.eigh(a)[1][0, :3], np.linalg.eigvals(a).real[:3])",
	"roots": "print(np.roots([1, 0, -4]))",
}

func runOldPrograms(server *harness.Server) {
	programs := map[string]string{}
	for name, statements := range oldStatements {
		programs[name] = "import numpy as np\n\ndef run(sim, params):\n    " + statements + "\n"
	}
	const folder = "../programs/testdata/"
	for _, path := range append(testkit.Must(filepath.Glob(folder+"answers/*.py")), folder+"heavy/many_bases.py", folder+"heavy/neural_mpc.py") {
		programs[strings.TrimSuffix(filepath.Base(path), ".py")] = string(testkit.Must(os.ReadFile(path)))
	}
	for name, source := range programs {
		s := session{server, name}
		s.do("load_model", object{"sample": "pendulum"})
		s.Send("run_program", s.with(object{"program": source}), nil)
		s.do("step", nil)
		if name != "roots" {
			s.do("close_session", nil)
		}
	}
}

func TestOldProgramsReplayAsTheyRan(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	recordOldStore(t, oldPrograms, runOldPrograms)
	require.Positive(t, openOldStore(t, oldPrograms).Replays())
}

func TestAnOldRunKeepsItsLanguageUntilTheNextRun(t *testing.T) {
	t.Parallel()
	s := session{openOldStore(t, oldPrograms).Start(), "roots"}
	pendulum := object{"program": "import numpy as np\ndef run(sim, params):\n    return str(np.linalg.eigvals([[0, 1], [16, 0]]).real)\n"}
	require.Equal(t, "[-4.  4.]", s.do("run_program", pendulum).Get("outcome"))
	s.do("reset", nil)
	require.Equal(t, "[ 4. -4.]", s.do("run_program", pendulum).Get("outcome"))
}
