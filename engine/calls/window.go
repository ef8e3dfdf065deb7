package calls

import "github.com/mujoco-mcp/mujoco-mcp/engine"

// These tools also act on the window, which is the server's part.
var (
	OpenViewer = declare[windowArguments](Tool{
		Name: "mujoco_open_viewer", Effect: Sets,
		Description: "Show a session to the user in a native window on the server's display, paused. " +
			"To see it yourself, use mujoco_render.",
	})
	CloseViewer = declare[windowArguments](Tool{
		Name: "mujoco_close_viewer", Effect: Sets,
		Description: "Close the window. The session pauses and keeps its state.",
	})
	SetRunning = declare[RunningArguments](Tool{
		Name: "mujoco_set_running", Effect: Sets,
		Description: "Play in real time in the open window, or pause. Playback is recorded, and has no force guard.",
	})
	// Playback is the steps that the window's clock has taken.
	Playback = declare[playbackArguments](Tool{Name: "playback", Effect: Adds})
)

type windowArguments struct {
	InSession
	reading
	plainState
}

// RunningArguments are those of SetRunning.
type RunningArguments struct {
	InSession
	Running bool `json:"running" required:"true"`
	engine.SetCtrl
	plainState
}

// Command implements Arguments.
func (a *RunningArguments) Command() engine.Command { return &a.SetCtrl }

type playbackArguments struct {
	InSession
	engine.Playback
	plainState
}

func (a *playbackArguments) Command() engine.Command { return &a.Playback }
