// Package headless makes an OpenGL context with no display, from libraries that it loads at run time.
package headless

/*
#cgo linux LDFLAGS: -ldl
const char* headless_egl(void);
const char* headless_osmesa(void);
const char* headless_cgl(void);
*/
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/advice"
)

// backendSetting is the variable with which MuJoCo's users choose a backend.
const backendSetting = "MUJOCO_GL"

type backend struct {
	name string
	open func() *C.char
}

func backends() []backend {
	if runtime.GOOS == "darwin" {
		return []backend{{"CGL", func() *C.char { return C.headless_cgl() }}}
	}
	all := []backend{
		{"EGL", func() *C.char { return C.headless_egl() }},
		{"OSMesa", func() *C.char { return C.headless_osmesa() }},
	}
	for _, b := range all {
		if strings.EqualFold(b.name, os.Getenv(backendSetting)) {
			b.name += ", which " + backendSetting + " asks for"
			return []backend{b}
		}
	}
	return all
}

// MakeCurrent ties the calling goroutine to its thread, and gives that thread a context for good.
func MakeCurrent() error {
	runtime.LockOSThread()
	var failures []string
	for _, b := range backends() {
		failure := b.open()
		if failure == nil {
			return nil
		}
		failures = append(failures, b.name+": "+C.GoString(failure))
	}
	return fmt.Errorf("no OpenGL library could be used (%s). %s", strings.Join(failures, "; "), advice.Pictures)
}
