package recorder

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Session is a live simulation. Only the call whose turn it is may touch it.
type Session struct {
	record.Writer
	// RuntimeError says why playback stopped by itself, until the next reset or start.
	RuntimeError string

	player *player
	// status is as of the last recorded event, and is guarded by the registry's mutex.
	status Status
}

// Status is what list_sessions says of a session.
type Status struct {
	SessionID  string  `json:"session_id"`
	Source     string  `json:"source"`
	Run        uint64  `json:"run"`
	Steps      int64   `json:"steps"`
	Time       float64 `json:"time"`
	Tripped    bool    `json:"tripped"`
	ViewerOpen bool    `json:"viewer_open"`
	Running    bool    `json:"running"`
}

// Describe fills in the session's part of what a reply is made from.
func (s *Session) Describe(c *calls.Context) {
	c.SessionID, c.Sim, c.StartSteps = s.ID, s.Sim, s.StartSteps()
	c.ViewerOpen, c.Running, c.RuntimeError = s.ViewerOpen(), s.Running(), s.RuntimeError
}
