//go:build window

// Command mujoco-mcp-viewer is the window of mujoco-mcp, which starts it.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/window"
)

// GLFW must run on the main thread.
func init() { runtime.LockOSThread() }

func main() {
	if err := mujoco.CheckVersion(); err != nil {
		fmt.Fprintln(os.Stderr, "mujoco-mcp-viewer:", err)
		os.Exit(2)
	}
	window.RunIfChild()
	fmt.Fprintln(os.Stderr,
		"mujoco-mcp-viewer is started by the mujoco-mcp of its own release; run mujoco-mcp --viewer or mujoco-mcp view")
	os.Exit(2)
}
