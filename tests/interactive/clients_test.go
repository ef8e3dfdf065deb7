package interactive

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// with is the same home, for a client that has one more variable.
func with(home *harness.Home, variable string) *harness.Home {
	other := *home
	other.Env = append(slices.Clone(home.Env), variable)
	return &other
}

func TestEachClientOfADefaultStoreHasItsOwnWindow(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, display := homeWithDisplay(t)
	home.Store = ""
	otherDisplay := viewertest.StartDisplay(t)
	first := home.Start("--sample", "pendulum", "--play")
	second := with(home, "DISPLAY="+otherDisplay.Name).Start("--sample", "cartpole", "--play")
	with(home, "DISPLAY=").Start("--sample", "peg").Fail("open_viewer", on("main"), "no display")
	require.Equal(t, first.Host(), second.Host())
	window := display.WindowPID()
	require.NotEqual(t, window, otherDisplay.WindowPID())

	first.Kill()
	testkit.Await(t, "the killed client's window to close", func() bool { return syscall.Kill(window, 0) != nil })
	now := second.Call("get_state", on("main")).Number("time")
	awaitState(t, second, "the other's playback to go on", later(now+0.1))

	// A run that is playing has its steps logged before it is read.
	before := second.Call("get_state", on("main"))
	testkit.Await(t, "a fork to come from a later step", func() bool {
		fork := second.Call("fork", args{"run": before.Run, "new_session_id": "fork"})
		second.Call("close_session", on("fork"))
		return fork.Number("time") > before.Number("time")
	})
	second.Call("load_model", args{"session_id": "main", "sample": "arm2", "replace": true})
	require.Equal(t, true, second.Call("open_viewer", on("main")).Get("viewer_open"))
}

func TestEachClientOfADefaultStoreHasItsOwnIsaac(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	plain := home.Start()
	starts := map[string]func() *harness.Server{}
	for _, name := range []string{"left", "right"} {
		token := name + "-token"
		isaac := isaactest.Start(t, isaactest.Options{Dialect: isaactest.Dialects[len(isaactest.Dialects)-1], Token: token})
		starts[name] = func() *harness.Server {
			return with(home, "MUJOCO_MCP_ISAAC_TOKEN="+token).Start("--isaac=" + isaac.Address)
		}
		server := starts[name]()
		server.Call(executeTool, code("import carb\ncarb.log_warn('before, on the "+name+"')"))
		server.Call(executeTool, code("carb.log_warn('on the "+name+"')"))
		server.Kill()
	}
	for name, start := range starts {
		recent := start().Call(consoleTool, nil).Text
		require.Contains(t, recent, "on the "+name)
		require.NotContains(t, recent, "before")
	}
	plain.UnknownTool(executeTool, code("1"))
}
