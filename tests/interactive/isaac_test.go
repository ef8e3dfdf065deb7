package interactive

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const (
	checkTool   = "check_isaac_connection"
	executeTool = "execute_isaac_code"
	consoleTool = "get_isaac_console_errors_warnings"
)

func code(text string) args { return args{"code": text} }

// onEachDialect gives the test a stand-in, and a way to start servers that use it.
func onEachDialect(t *testing.T, token string, test func(*testing.T, *harness.Home, *isaactest.StandIn, func() *harness.Server)) {
	t.Parallel()
	for _, dialect := range isaactest.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			isaac, home := isaactest.Start(t, isaactest.Options{Dialect: dialect, Token: token}), harness.NewHome(t)
			home.Env = append(home.Env, "MUJOCO_MCP_ISAAC_TOKEN="+token)
			test(t, home, isaac, func() *harness.Server { return home.Start("--isaac=" + isaac.Address) })
		})
	}
}

func TestIsaacToolsAreListedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	isaacTools := func(server *harness.Server) (names []string) {
		defer server.Stop()
		for tool, err := range server.Session.Tools(t.Context(), nil) {
			if require.NoError(t, err); strings.Contains(tool.Name, "isaac") {
				names = append(names, tool.Name)
			}
		}
		return names
	}
	server := home.Start()
	server.UnknownTool(executeTool, code("1"))
	require.Empty(t, isaacTools(server))
	server = home.Start("--isaac=" + isaactest.Start(t, isaactest.Options{}).Address)
	require.ElementsMatch(t, []string{checkTool, executeTool, consoleTool}, isaacTools(server))
}

func TestAnExecutionIsRecordedAndNeverSentAgain(t *testing.T) {
	onEachDialect(t, "", func(t *testing.T, home *harness.Home, isaac *isaactest.StandIn, start func() *harness.Server) {
		server := start()
		const count = "runs = globals().get('runs', 0) + 1\nprint('run', runs)"
		first := server.Send(executeTool, code(count), harness.Key("k"))
		require.Contains(t, first.Text, "run 1")
		server.Fail(executeTool, code("x = 1\n1 / 0"), "line 2", "ZeroDivisionError")

		var intent, outcome struct {
			Seq, Completes   uint64
			Intent, External bool
			Reply            string
			Arguments        struct{ Code string }
			Facts            json.RawMessage
		}
		lines := strings.Split(home.MustRun("log", home.Store, "--json"), "\n")
		require.NoError(t, json.Unmarshal([]byte(lines[first.Seq-2]), &intent))
		require.NoError(t, json.Unmarshal([]byte(lines[first.Seq-1]), &outcome))
		require.True(t, intent.Intent && intent.External && outcome.External)
		require.Equal(t, count, intent.Arguments.Code)
		require.Contains(t, string(intent.Facts), fmt.Sprintf("%x", sha256.Sum256([]byte(count))))
		require.Equal(t, intent.Seq, outcome.Completes)
		require.Equal(t, first.Text, outcome.Reply)
		require.Contains(t, string(outcome.Facts), `"outcome":"ran"`)
		require.Contains(t, string(outcome.Facts), "offset")

		server.Kill()
		sent := isaac.Received()
		server = start()
		again := server.Send(executeTool, code(count), harness.Key("k"))
		require.Equal(t, first.Text, again.Text)
		require.Equal(t, first.Receipt, again.Receipt)
		var replayed struct{ Events, External int }
		require.NoError(t, json.Unmarshal([]byte(home.MustRun("replay", home.Store, "--json")), &replayed))
		require.Zero(t, replayed.Events)
		require.Equal(t, 4, replayed.External)
		require.Contains(t, home.MustRun("replay", home.Store), "external")
		require.Equal(t, sent, isaac.Received())
		require.Contains(t, server.Call(executeTool, code(count)).Text, "run 2")
	})
}

func TestAKillDuringAnExecutionLeavesItUnknown(t *testing.T) {
	onEachDialect(t, "", func(t *testing.T, home *harness.Home, isaac *isaactest.StandIn, start func() *harness.Server) {
		home.Store = "" // so that another client shares the store
		other, server := start(), start()
		began := home.Path("began")
		hang := code(fmt.Sprintf("import asyncio\nopen(%q, 'w').close()\nawait asyncio.sleep(3600)", began))
		go func() { _, _ = server.Try(context.Background(), executeTool, hang, harness.Key("k")) }() // it is never answered
		testkit.Await(t, "the code to run", func() bool {
			_, err := os.Stat(began)
			return err == nil
		})
		server.Kill()
		sent := isaac.Received()
		restarted := start()
		for _, asked := range []*harness.Server{restarted, restarted} {
			again := asked.Send(executeTool, hang, harness.Key("k"))
			require.True(t, again.IsError)
			require.Contains(t, again.Text, "Outcome unknown")
		}
		require.Contains(t, other.Send(executeTool, hang, harness.Key("k")).Text, "used by another client")
		require.Equal(t, sent, isaac.Received())
	})
}

func TestCodeThatWasNotSentCanBeRepeatedWithItsKey(t *testing.T) {
	testkit.Slow(t)
	onEachDialect(t, "", func(t *testing.T, _ *harness.Home, isaac *isaactest.StandIn, start func() *harness.Server) {
		server := start()
		isaac.Hang()
		brief := args{"code": "6 * 7", "timeout": 1.5}
		server.Fail(checkTool, nil, "NOT reachable")
		require.Contains(t, server.Send(executeTool, brief, harness.Key("k")).Text, "Not sent")
		isaac.Unhang()
		require.Contains(t, server.Send(executeTool, code("6 * 7"), harness.Key("k")).Text, "42")
	})
}

func TestSinceLastRunSurvivesARestart(t *testing.T) {
	onEachDialect(t, "", func(t *testing.T, _ *harness.Home, isaac *isaactest.StandIn, start func() *harness.Server) {
		server := start()
		server.Call(executeTool, code("import carb\ncarb.log_error('an old error')"))
		server.Call(executeTool, code("carb.log_warn('a recent warning')"))
		server.Fail(executeTool, code(" "), "Not sent")
		server.Kill()
		isaac.AppendLog("2026-03-01T00:00:00Z [9,000ms] [Error] [physx] a late failure\n")
		isaac.Hang()

		server = start()
		recent := server.Call(consoleTool, nil).Text
		require.Contains(t, recent, "a recent warning")
		require.Contains(t, recent, "a late failure")
		require.NotContains(t, recent, "an old error")
		require.Contains(t, server.Call(consoleTool, args{"since_last_run": false}).Text, "an old error")
	})
}

func TestIsaacsTokenIsInNoReplyAndNowhereInTheStore(t *testing.T) {
	const token, tail = `se/cr<e>t&"\-Zq8xW3`, "Zq8xW3"
	onEachDialect(t, token, func(t *testing.T, home *harness.Home, _ *isaactest.StandIn, start func() *harness.Server) {
		server := start()
		program := fmt.Sprintf("import carb, json\nt = %q\ncarb.log_error(t)\nprint(t, json.dumps(t), repr(t))\n", token)
		encoded, err := json.Marshal(code(program)) // with <, > and & as \u escapes
		require.NoError(t, err)
		replies := []*harness.Reply{
			server.Call(executeTool, json.RawMessage(encoded)),
			server.Call(executeTool, json.RawMessage(strings.NewReplacer("/", `\/`, "003c", "003C", "se", `\u0073e`).Replace(string(encoded)))),
			server.Fail(executeTool, code(program+"raise ValueError(t)"), "ValueError"),
			server.Fail(executeTool, args{"code": "1", "token": token}),
			server.Fail(executeTool, args{"code": "1", "timeout": token}),
			server.UnknownTool("isaac_execute", code(program)),
			server.Send(checkTool, nil, nil),
			server.Call(consoleTool, args{"since_last_run": false}),
		}
		require.Contains(t, replies[0].Text, `[redacted] "[redacted]" '[redacted]'`)
		server.Kill()
		everything := server.Stderr() + home.MustRun("log", home.Store, "--json")
		for _, reply := range replies {
			everything += reply.Text
		}
		files, err := filepath.Glob(filepath.Join(home.Store, "*"))
		require.NoError(t, err)
		for _, file := range files {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			everything += string(data)
		}
		before, _, found := strings.Cut(everything, tail)
		require.False(t, found, "the token follows %q", before[max(len(before)-200, 0):])
	})
}
