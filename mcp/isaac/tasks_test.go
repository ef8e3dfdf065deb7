package isaac

import (
	"os"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestCodeThatAwaitsCanUseTimeoutsAndTaskGroups(t *testing.T) {
	onBothDialects(t, func(t *testing.T, _ *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "import asyncio\nawait asyncio.wait_for(asyncio.sleep(0.001, 'in time'), 60)"), Ran, "'in time'")
		expect(t, execute(t, bridge, "await asyncio.wait_for(asyncio.sleep(60), 0.001)"), Raised, "TimeoutError")
		expect(t, execute(t, bridge, "asyncio.current_task().cancel()\nawait asyncio.sleep(60)"), Raised, "CancelledError")
		expect(t, execute(t, bridge, "await asyncio.sleep(0)\nasyncio.current_task().cancel()"), Ran, "True")
		if execute(t, bridge, "hasattr(asyncio, 'TaskGroup')").Text != "Value: True" {
			testkit.Missing(t, "Python 3.11 or later", "make python")
		}
		expect(t, execute(t, bridge, `async def child(n): print("child", n)
async with asyncio.TaskGroup() as group:
    for n in range(2): group.create_task(child(n))
print("parent")`), Ran, "child 0\nchild 1\nparent")
	})
}

// Version 6 keeps code out of tasks so that it can call app.update(), which runs the loop's other tasks.
func TestCodeThatDoesNotAwaitStaysOutsideAnyTask(t *testing.T) {
	t.Parallel()
	standIn := isaactest.Start(t, isaactest.Options{Dialect: isaactest.PythonServer})
	bridge := newBridge(t, Settings{Address: standIn.Address})
	expect(t, execute(t, bridge, "import asyncio\nasyncio.current_task() is None"), Ran, "True")
}

func TestOverlappingExecutionsGiveIsaacItsStdoutBack(t *testing.T) {
	onBothDialects(t, func(t *testing.T, standIn *isaactest.StandIn, bridge *Bridge) {
		expect(t, execute(t, bridge, "import asyncio\nasync def child(): print('child')"), Ran)
		for name, ends := range map[string]string{
			"first ends first": "gate.set()\nawait asyncio.sleep(0.02)\nawait asyncio.gather(later())",
			"first ends last":  "await asyncio.gather(later())\nasyncio.get_running_loop().call_later(0.02, gate.set)",
		} {
			expect(t, execute(t, bridge, "gate = asyncio.Event()\nasync def later():\n await asyncio.sleep(0.02)\n await child()"), Ran)
			expect(t, bridge.Execute(t.Context(), "await gate.wait()", shortTimeout, acceptIntent), Unknown)
			expect(t, execute(t, bridge, ends), Ran, "child")
			testkit.Await(t, "both to end", func() bool { return !strings.Contains(bridge.Check(t.Context()).Text, "still running") })
			// A callback prints between executions, as Isaac's own extensions do.
			expect(t, execute(t, bridge, "asyncio.get_running_loop().call_later(0.02, print, '"+name+"')"), Ran)
			testkit.Await(t, "a print to reach Isaac's log", func() bool {
				return strings.Contains(string(testkit.Must(os.ReadFile(standIn.LogPath))), "[py stdout]: "+name)
			})
		}
		// A task's output stays with its execution when an earlier one ends meanwhile.
		expect(t, bridge.Execute(t.Context(), "gate.clear()\nawait gate.wait()", shortTimeout, acceptIntent), Unknown)
		expect(t, execute(t, bridge, "gate.set()\nawait asyncio.gather(later())"), Ran, "child")
	})
}
