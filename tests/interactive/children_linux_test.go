package interactive

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// slowToCompile takes minutes, in little memory.
const slowToCompile = `<mujoco><compiler><lengthrange mode="all" inttotal="1e7" useexisting="false" uselimit="false"/></compiler>
	<worldbody><body><joint name="j" type="slide"/><geom size=".1"/></body></worldbody><actuator><motor joint="j"/></actuator></mujoco>`

// commandLine is empty for a process that has ended.
func commandLine(pid string) string {
	text, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return string(text)
}

// childrenOf lists the children that have started as what they are meant to be.
func childrenOf(t *testing.T, parent int) (pids []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	if len(lists) == 0 {
		t.Skip("this system does not list a process's children")
	}
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for pid := range strings.FieldsSeq(string(text)) {
			if strings.Contains(commandLine(pid), "--internal-") {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func TestNoChildOutlivesTheServer(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			home, _ := homeWithDisplay(t)
			server := home.Start("--viewer")
			server.Call("render", args{"session_id": "main", "width": 16, "height": 16})
			go func() { _, _ = server.Try(context.Background(), "load_model", args{"xml_string": slowToCompile}, nil) }()
			var children []string
			await(t, "a window, a renderer and a compiler", func() bool {
				children = childrenOf(t, server.Cmd.Process.Pid)
				return len(children) == 3
			})
			require.NoError(t, server.Cmd.Process.Signal(signal))
			if status := server.Wait(); signal != syscall.SIGKILL {
				require.Zero(t, status, server.Stderr())
			}
			for _, pid := range children {
				await(t, "the end of "+commandLine(pid), func() bool { return commandLine(pid) == "" })
			}
		})
	}
}
