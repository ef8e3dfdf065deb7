package isaac

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const shortTimeout = 200 * time.Millisecond

func TestCodeThatRuns(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		const nothing = "The code ran and printed nothing."
		// The cases share globals, in this order.
		for _, c := range []struct{ code, want string }{
			{"import asyncio, contextlib, io, logging, sys\nx = 20", nothing},
			{"print('héllo ☃')", "héllo ☃"},
			{"print('a')\nx + 22", "a\n\nValue: 42"},
			{"print('careful', file=sys.stderr)", "stderr:\ncareful"},
			{"[float('nan'), float('inf')]", "Value: [nan, inf]"},
			{`{"introspect": "status"}`, "Value: {'introspect': 'status'}"},
			{"# only a comment", nothing},
			{"\ufeffif x:\r\n    print('crlf')\r\n", "crlf"},
			{"print('\\ud800')", "\uFFFD"},
			{"print(1)\nawait asyncio.sleep(0.001)\nprint(2)\nawait asyncio.sleep(0, 'v')", "1\n2\n\nValue: 'v'"},
			{"async def child(): print('child')\nawait asyncio.gather(child())\nprint('parent')", "child\nparent"},
			{"with contextlib.redirect_stdout(io.StringIO()):\n await asyncio.sleep(0)\n print('hidden')", nothing},
			{"own = logging.getLogger('own')\nown.addHandler(logging.StreamHandler())", nothing},
			{"own.warning('from an earlier handler')", "stderr:\nfrom an earlier handler"},
			{"[name for name in globals() if 'mujoco' in name]", "Value: []"},
			{"exec = compile = globals = print = None", nothing},
			{"x", "Value: 20"},
		} {
			if result := execute(t, bridge, c.code); result.Outcome != Ran || result.IsError || result.Text != c.want {
				t.Errorf("%q: got %+v, want %q", c.code, result, c.want)
			}
		}
	})
}

func TestCodeThatRaises(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "import asyncio, sys\ndef fail():\n    return 1 / 0"), Ran)
		for code, parts := range map[string][]string{
			"print('before')\n\n\n\nfail()":       {"before", "line 5, in <module>", "line 3, in fail", "return 1 / 0", "ZeroDivisionError"},
			"await asyncio.sleep(0)\n{}['k']":     {"line 2", "KeyError: 'k'"},
			"started = True\nif (":                {"line 2", "SyntaxError"},
			"started = True\n(yield)":             {"line 2", "SyntaxError"},
			"next(iter([]))":                      {"StopIteration"},
			"raise KeyboardInterrupt":             {"KeyboardInterrupt"},
			"sys.exit(3)":                         {"SystemExit: 3"},
			"raise SystemExit(4)":                 {"SystemExit: 4"},
			"await asyncio.sleep(0)\nsys.exit(5)": {"line 2", "SystemExit: 5"},
			"class AuthenticationError(Exception): pass\nraise AuthenticationError": {"AuthenticationError"},
		} {
			result := execute(t, bridge, code)
			expect(t, result, Raised, parts...)
			expectAbsent(t, result, "<mujoco-mcp>", "<string>")
		}
		expect(t, execute(t, bridge, "async def task(): sys.exit(6)\nawait asyncio.gather(task())"), Raised, "sys.exit(6)")
		expect(t, execute(t, bridge, "'started' in globals(), fail.__name__"), Ran, "(False, 'fail')")
	})
}

func TestCodeOfAnySizeRunsWholeAndOnce(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "runs = 0"), Ran)
		for i, size := range []int{stagePartBytes, stagePartBytes + 1, 2 * stagePartBytes, MaxCodeBytes} {
			const before, after = "runs += 1\ntext = '", "'\nruns, len(text.encode())"
			fill := size - len(before) - len(after)
			code := before + strings.Repeat("☃", fill/3) + strings.Repeat("x", fill%3) + after
			expect(t, execute(t, bridge, code), Ran, fmt.Sprintf("(%d, %d)", i+1, fill))
		}
	})
}

func TestBadArgumentsAreNotSent(t *testing.T) {
	bridge := newBridge(t, Settings{Address: listen(t, answering(""))})
	for code, cause := range map[string]string{
		" \n": "empty", "'\xff'": "UTF-8", strings.Repeat("#", MaxCodeBytes+1): "the limit is 1048576",
	} {
		expect(t, bridge.Execute(t.Context(), code, time.Second, forbidIntent(t)), NotSent, cause)
	}
	for _, timeout := range []time.Duration{0, -time.Second, MaxTimeout + 1} {
		expect(t, bridge.Execute(t.Context(), "1", timeout, forbidIntent(t)), NotSent, "`timeout`")
	}
}

func TestIntentIsRecordedBeforeTheCodeIsSent(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		const code = "import carb; carb.log_info('it ran')"
		timesSent := func() int {
			return strings.Count(standIn.Received(), base64.StdEncoding.EncodeToString([]byte(code)))
		}
		result := bridge.Execute(t.Context(), code, time.Second, func(Intent) error { return errors.New("disk full") })
		expect(t, result, NotSent, "disk full")

		log, err := os.Stat(standIn.LogPath)
		require.NoError(t, err)
		var intent Intent
		result = bridge.Execute(t.Context(), code, DefaultTimeout, func(recorded Intent) error {
			if intent = recorded; timesSent() != 0 {
				t.Error("the code was sent before its intent was recorded")
			}
			return nil
		})
		expect(t, result, Ran)
		if timesSent() != 1 {
			t.Errorf("the code was sent %d times", timesSent())
		}
		if intent.CodeSHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(code))) || intent.Dialect == "" ||
			intent.Mark.Path != standIn.LogPath || intent.Mark.Offset != log.Size() || result.Mark.Offset <= log.Size() {
			t.Errorf("intent %+v and end %+v, for a log of %d bytes", intent, result.Mark, log.Size())
		}
	})
}

func TestExecutionsTakeTurns(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		results := make([]Result, 4)
		var group sync.WaitGroup
		for i := range results {
			group.Go(func() {
				results[i] = execute(t, bridge, fmt.Sprintf("import asyncio\nowner = %d\nawait asyncio.sleep(0.03)\nowner", i))
			})
		}
		group.Wait()
		for i, result := range results {
			if want := fmt.Sprintf("Value: %d", i); result.Text != want {
				t.Errorf("got %q, want %q", result.Text, want)
			}
		}
	})
}

func TestCancelledCalls(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		first, cancelFirst := context.WithCancel(t.Context())
		running := make(chan Result, 1)
		go func() {
			running <- bridge.Execute(first, "import asyncio\nawait asyncio.sleep(60)", DefaultTimeout, acceptIntent)
		}()
		testkit.Await(t, "a check sees the execution", func() bool {
			return strings.Contains(bridge.Check(t.Context()).Text, "still running in Isaac: 1")
		})
		waiting, cancelWaiting := context.WithCancel(t.Context())
		time.AfterFunc(20*time.Millisecond, cancelWaiting)
		expect(t, bridge.Execute(waiting, "1", DefaultTimeout, forbidIntent(t)), NotSent, "cancelled")
		cancelFirst()
		expect(t, <-running, Unknown, "cancelled")
	})
}

func TestCodeSentToHungIsaacIsUnknownAndRunsOnce(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "runs = 0"), Ran)
		result := bridge.Execute(t.Context(), "runs += 1", shortTimeout, func(Intent) error {
			standIn.Hang()
			standIn.AppendLog(logLine("Warning", "about to hang"))
			return nil
		})
		expect(t, result, Unknown, "timed out", "may still be running", "about to hang")
		expect(t, bridge.Execute(t.Context(), "runs += 10", shortTimeout, forbidIntent(t)), NotSent, "silent")
		standIn.Unhang()
		expect(t, bridge.Check(t.Context()), Reachable)
		if result := execute(t, bridge, "runs"); result.Text != "Value: 1" {
			t.Errorf("got %q", result.Text)
		}
	})
}

func TestCodeThatOutlastsItsTimeoutKeepsOutOfTheNextReply(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "import asyncio, sys\ngate = asyncio.Event()"), Ran)
		late := "await gate.wait()\nprint('late')\nprint('late', file=sys.stderr)"
		expect(t, bridge.Execute(t.Context(), late, shortTimeout, acceptIntent), Unknown)
		expect(t, execute(t, bridge, "1"), Ran, "still running in Isaac: 1")
		if result := execute(t, bridge, "gate.set()\nawait asyncio.sleep(0.02)\nprint('mine')"); result.Text != "mine" {
			t.Errorf("got %q", result.Text)
		}
	})
}

func TestCrashIsUnknownAndShowsTheLog(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "import carb, os\ncarb.log_error('device lost')\nos._exit(1)"), Unknown, "crashed", "device lost")
		standIn.Kill()
		expect(t, bridge.Execute(t.Context(), "1", time.Second, forbidIntent(t)), NotSent, "refused", "--enable")
	})
}

func TestCodeMeantForOneIsaacDoesNotRunInAnother(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		result := bridge.Execute(t.Context(), "ran = True", DefaultTimeout, func(Intent) error {
			standIn.Restart()
			return nil
		})
		expect(t, result, NotSent, "another Isaac answered")
		expect(t, execute(t, bridge, "'ran' in globals()"), Ran, "False")
	})
}

func TestFragmentedRequestRunsNothing(t *testing.T) {
	t.Parallel()
	standIn := isaactest.Start(t, isaactest.Options{Dialect: isaactest.VSCode, ChunkBytes: 12 << 10})
	bridge := newBridge(t, Settings{Address: standIn.Address})
	expect(t, execute(t, bridge, strings.Repeat("ran = True\n", 1000)), NotSent, "in pieces")
	expect(t, execute(t, bridge, "'ran' in globals()"), Ran, "False")
}

func TestResetAfterTheReply(t *testing.T) {
	t.Parallel()
	for _, dialect := range isaactest.Dialects {
		standIn := isaactest.Start(t, isaactest.Options{Dialect: dialect, ResetAfterReply: true})
		expect(t, execute(t, newBridge(t, Settings{Address: standIn.Address}), "6 * 7"), Ran, "42")
	}
}

func TestFloodOfOutputLeavesRoomForTheRest(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		result := execute(t, bridge, `import carb, sys
print("first", "☃" * 1_000_000, "last")
for i in range(20_000): print("line", i, file=sys.stderr)
for i in range(300): carb.log_error(f"logged {i}")
raise ValueError("the cause")`)
		expect(t, result, Raised, "first", "last", "bytes cut", "line 0\n", "line 19999", "ValueError: the cause",
			"logged 0\n", "logged 299", "Cut for length")
	})
}

func TestTokenNeverReachesAReply(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, fmt.Sprintf("print(open(%q).read())", standIn.LogPath)), Ran, "token: [redacted]")
		code := fmt.Sprintf("import carb\ncarb.log_error(%[1]q * 999)\nprint(%[1]q * 9999)\nraise ValueError(%[1]q)", testToken)
		expect(t, execute(t, bridge, code), Raised, "ValueError: [redacted]", "bytes cut")
		expect(t, bridge.ConsoleErrors(t.Context(), false), LogRead, "[redacted]")
	})
}
