//go:build window

package window

// #cgo darwin LDFLAGS: -framework OpenGL
// #cgo linux LDFLAGS: -lGL
// const char* glGetString(unsigned name);
import "C"

import (
	"fmt"
	"regexp"
	"syscall"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/advice"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
)

const (
	glRenderer = 0x1F01
	samples    = 4
	// niceness lets the physics go first when drawing takes whole cores.
	niceness = 5
)

var softwareRenderer = regexp.MustCompile(`(?i)llvmpipe|softpipe|swrast|software`)

// openDisplay shows a window and makes its context current. It is multisampled only if a GPU draws it.
func openDisplay(title string) (window *glfw.Window, accelerated bool, err error) {
	// The binding logs a platform's errors in place of returning them, and panics at the next call.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("no OpenGL window can be made (%w). %s", err, advice.Display)
		}
	}()
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, niceness) // refused if the process is nicer already
	if err = glfw.Init(); err != nil {
		return nil, false, err
	}
	if window, err = createHidden(title, samples); err != nil {
		return nil, false, err
	}
	accelerated = !softwareRenderer.MatchString(C.GoString(C.glGetString(glRenderer)))
	if !accelerated {
		window.Destroy()
		if window, err = createHidden(title, 0); err != nil {
			return nil, false, err
		}
	}
	glfw.SwapInterval(1)
	window.Show()
	return window, accelerated, nil
}

func createHidden(title string, samples int) (*glfw.Window, error) {
	glfw.WindowHint(glfw.Visible, glfw.False)
	glfw.WindowHint(glfw.ScaleToMonitor, glfw.True)
	glfw.WindowHint(glfw.Samples, samples)
	window, err := glfw.CreateWindow(child.WindowWidth, child.WindowHeight, title, nil, nil)
	if err == nil {
		window.MakeContextCurrent()
	}
	return window, err
}
