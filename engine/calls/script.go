package calls

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// RecordedScript is all that a script did in one episode, under the command record.
var RecordedScript = declare[ScriptArguments](Tool{Name: "script"})

// ScriptArguments are those of RecordedScript.
type ScriptArguments struct {
	InSession
	// Caveats says what the recorder saw that the tape lacks, and so why the episode may not reproduce.
	Caveats []string `json:"caveats,omitempty"`
	// Rollouts counts those that a planner tried from this episode's states, and that are in no run.
	Rollouts int `json:"rollouts_left_out,omitzero"`
}

// Command implements Arguments.
func (*ScriptArguments) Command() engine.Command { return &engine.Recorded{} }

// Answer implements Arguments. The event has no reply.
func (*ScriptArguments) Answer(*reply.Text, *Context) error { return nil }
