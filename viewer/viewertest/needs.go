// Package viewertest lets a test open the real window on a virtual display, work it and look at it.
// What needs a missing program or library is skipped, unless CI=true, where it fails.
package viewertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// remedy says how to get what a test needs.
const remedy = ".ci/run has the names of Debian's packages"

// NeedPrograms ends the test unless each program is on PATH.
func NeedPrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Missing(t, program, remedy)
		}
	}
}

// NeedLibraries ends the test unless each pattern, such as "libOSMesa.so*", matches a system library.
func NeedLibraries(t testing.TB, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		flat, _ := filepath.Glob("/usr/lib*/" + pattern)
		multiarch, _ := filepath.Glob("/usr/lib/*/" + pattern)
		if len(flat)+len(multiarch) == 0 {
			testkit.Missing(t, pattern, remedy)
		}
	}
}

// NeedRendering ends the test unless Mesa can draw with no display.
func NeedRendering(t testing.TB) {
	t.Helper()
	NeedLibraries(t, "lib[EO][GS]*[Mm]esa.so*") // libEGL_mesa or libOSMesa
}

// BuildWindow builds the window's program into dir, unless it is there already.
func BuildWindow(t testing.TB, dir string) {
	t.Helper()
	program := filepath.Join(dir, viewer.WindowProgram)
	if _, err := os.Stat(program); err == nil {
		return
	}
	NeedLibraries(t, "libXxf86vm.so") // the one library for linking that does not come with MuJoCo
	build := exec.Command("go", "build", "-tags", "window", "-o", program,
		"github.com/mujoco-mcp/mujoco-mcp/cmd/"+viewer.WindowProgram)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", viewer.WindowProgram, err, output)
	}
}
