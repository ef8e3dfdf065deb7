package child

// WindowFlag is the argument with which the server starts the window. Its number changes with their messages.
const WindowFlag = "--internal-window-1"

// The size at which the window opens, in screen units.
const (
	WindowWidth  = 1024
	WindowHeight = 640
)

// Opening is the window's first message. Frames follow it. The window answers with
// true once it shows the first of them, and then with inputs.
type Opening struct {
	Title                     string
	Bodies, Cameras, Controls []string
}
