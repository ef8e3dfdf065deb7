package interactive

import (
	"context"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// slowToCompile takes minutes, in little memory.
const slowToCompile = `<mujoco><compiler><lengthrange mode="all" inttotal="1e7" useexisting="false" uselimit="false"/></compiler>
	<worldbody><body><joint name="j" type="slide"/><geom size=".1"/></body></worldbody><actuator><motor joint="j"/></actuator></mujoco>`

func TestNoChildOutlivesTheServer(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			home, _ := homeWithDisplay(t)
			server := home.Start("--viewer")
			server.Call("render", args{"session_id": "main", "width": 16, "height": 16})
			go func() { _, _ = server.Try(context.Background(), "load_model", args{"xml_string": slowToCompile}, nil) }()
			var children []int
			testkit.Await(t, "a window, a renderer and a compiler", func() bool {
				children = viewertest.Children(t, server.Cmd.Process.Pid, "--internal-")
				return len(children) == 3
			})
			require.NoError(t, server.Cmd.Process.Signal(signal))
			if status := server.Wait(); signal != syscall.SIGKILL {
				require.Zero(t, status, server.Stderr())
			}
			for _, pid := range children {
				testkit.Await(t, "the end of "+viewertest.CommandLine(pid), func() bool { return viewertest.CommandLine(pid) == "" })
			}
		})
	}
}
