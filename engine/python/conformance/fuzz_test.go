package conformance

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// runSmall runs a script under limits that a few milliseconds reach.
func runSmall(source string) (printed string, err error) {
	program, err := python.Standard().CompileScript(source)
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

// cpythonCompiler returns a function that gives CPython's complaint about a source, or "". Without a CPython it has
// no complaints.
func cpythonCompiler(t testing.TB) func(t testing.TB, source string) string {
	interpreter := os.Getenv("MUJOCO_MCP_TEST_PYTHON")
	if interpreter == "" {
		return func(testing.TB, string) string { return "" }
	}
	cmd := exec.Command(interpreter, "-X", "utf8", "-W", "ignore", "-c", compileEachLine)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { require.NoError(t, errors.Join(in.Close(), cmd.Wait())) })
	complaints := json.NewDecoder(bufio.NewReader(out))
	return func(t testing.TB, source string) (complaint string) {
		require.NoError(t, json.NewEncoder(in).Encode(source))
		require.NoError(t, complaints.Decode(&complaint))
		return complaint
	}
}

func FuzzRun(f *testing.F) {
	for _, pattern := range []string{"../testdata/*.py", "../stdlib/testdata/*.py"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(f, err)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(string(source))
		}
	}
	complaintAbout := cpythonCompiler(f)
	f.Fuzz(func(t *testing.T, source string) {
		if runBounded(t, source) {
			require.Empty(t, complaintAbout(t, source))
		}
	})
}

func scale(quick, long int) int {
	if os.Getenv("MUJOCO_MCP_TORTURE") != "" {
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
	accepted, rounds := 0, scale(2000, 100_000)
	for range rounds {
		source := scopes(random, "") + "a = b = f = 1\n"
		if runBounded(t, source) {
			accepted++
			require.Empty(t, complaintAbout(t, source), source)
		}
	}
	require.Greater(t, accepted, rounds/20)
}
