// Package advice says what to do when something that the viewer needs of the system is missing.
package advice

import (
	"fmt"
	"os"
	"runtime"
)

// Each is for the system that this runs on.
var (
	FFmpeg   = here("Install it with brew install ffmpeg", "Install the package ffmpeg")
	Pictures = here(useTheDesktop, "On Debian or Ubuntu, install libegl1 and libgl1-mesa-dri, or libosmesa6; "+
		"on Fedora, mesa-libEGL and mesa-dri-drivers. No GPU or display is needed")
	Display = here(useTheDesktop, fmt.Sprintf("Check that the display %q is running and "+
		"that an OpenGL driver is installed (libgl1-mesa-dri on Debian)", os.Getenv("DISPLAY")))
	WindowHeaders = here("Install Apple's SDK with xcode-select --install",
		"Install the X11 and OpenGL headers (xorg-dev and libgl-dev on Debian)")
)

const useTheDesktop = "Start the server as the user who is logged in at this Mac's screen, and not over ssh"

func here(onMac, onLinux string) string {
	if runtime.GOOS == "darwin" {
		return onMac
	}
	return onLinux
}
