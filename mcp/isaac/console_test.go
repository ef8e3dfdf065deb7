package isaac

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestExecutionAppendsWhatItLogged(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		standIn.AppendLog(logLine("Error", "stale"))
		expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "stale", "no execution is on record")

		result := execute(t, bridge, "import carb\ncarb.log_info('chatter')\ncarb.log_warn('fresh')")
		expect(t, result, Ran, "fresh")
		expectAbsent(t, result, "stale", "chatter")
		expectAbsent(t, bridge.ConsoleErrors(t.Context(), true), "stale")
		expect(t, bridge.ConsoleErrors(t.Context(), false), LogRead, "1 error and 1 warning", "stale", "fresh")
	})
}

func TestBackgroundFailureIsFoundLater(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, `import asyncio
async def build():
    await asyncio.sleep(0.05)
    raise KeyError("no such prim")
asyncio.ensure_future(build())`), Ran)
		var result Result
		testkit.Await(t, "the task fails", func() bool {
			result = bridge.ConsoleErrors(t.Context(), true)
			return strings.Contains(result.Text, "never retrieved")
		})
		expect(t, result, LogRead, "1 error", "line 4, in build", "\nKeyError: 'no such prim'")
	})
}

func TestLogOutlivesIsaacAndTheBridge(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		standIn.AppendLog(logLine("Error", "stale"))
		var recorded Intent
		expect(t, bridge.Execute(t.Context(), "1", DefaultTimeout, func(intent Intent) error {
			recorded = intent
			return nil
		}), Ran)
		standIn.AppendLog(logLine("Fatal", "last words"))
		standIn.Hang()
		expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "1 error", "last words", "silent")

		standIn.Kill()
		bridge = newBridge(t, Settings{Address: standIn.Address, Token: testToken})
		expect(t, bridge.ConsoleErrors(t.Context(), true), LogUnreadable, "not known", "--isaac-log")
		bridge.Resume(recorded.Mark)
		expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "1 error", "last words")

		standIn.Restart()
		standIn.AppendLog(logLine("Warning", "second launch"))
		result := bridge.ConsoleErrors(t.Context(), true)
		expect(t, result, LogRead, "new log", "last words", "second launch")
		expectAbsent(t, result, "stale")
		expectAbsent(t, bridge.ConsoleErrors(t.Context(), false), "last words")

		require.NoError(t, os.Remove(recorded.Mark.Path))
		expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "earlier log could not be read", "second launch")
	})
}

func TestOperatorsLogPathWins(t *testing.T) {
	t.Parallel()
	standIn := isaactest.Start(t, isaactest.Options{})
	folder := t.TempDir()
	bridge := newBridge(t, Settings{Address: standIn.Address, LogPath: folder})
	expect(t, execute(t, bridge, "1"), Ran, "could not be read")
	expect(t, bridge.ConsoleErrors(t.Context(), true), LogUnreadable, "holds no kit_*.log")

	newest := filepath.Join(folder, "kit_20260302_090000.log")
	appendFile(t, newest, logLine("Error", "newest"))
	appendFile(t, filepath.Join(folder, "kit_20260301_100000.log"), logLine("Error", "older"))
	appendFile(t, filepath.Join(folder, "other.log"), logLine("Error", "other"))
	expect(t, bridge.Check(t.Context()), Reachable, newest)
	expect(t, bridge.ConsoleErrors(t.Context(), false), LogRead, "] newest")
}

func TestUnreadableLogIsNeverClean(t *testing.T) {
	bridge, path := bridgeToLog(t, "some other file\n")
	expect(t, bridge.ConsoleErrors(t.Context(), false), LogUnreadable, "format of Kit's log")
	require.NoError(t, os.Remove(path))
	expect(t, bridge.ConsoleErrors(t.Context(), false), LogUnreadable, path, "no such file")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	expect(t, bridge.ConsoleErrors(t.Context(), false), LogUnreadable, "not a regular file")
}
