package recorder

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// Python runs the call's programs under real Python, if the client allows that. Its processes end with the call.
func (c *Call) Python() *programs.Python {
	if c.python == nil {
		c.python = programs.NewPython(c.client.options.Python)
		c.cleanup = append(c.cleanup, c.python.Close)
	}
	return c.python
}

// RecordArguments has the call logged with the arguments that Python().Resolve has made of its own.
func (c *Call) RecordArguments(resolved []byte) {
	c.request.Arguments, c.event.Arguments = string(resolved), string(resolved)
}

// prepareProgram readies a command that is for real Python, and stores its code.
func (c *Call) prepareProgram(command engine.Command) error {
	if programs.Real(command) == nil {
		return nil
	}
	if err := c.Python().Prepare(c.Context(), c.recorder.store.Committed(), command); err != nil {
		return err
	}
	return c.Python().Store(c.recorder.store, programs.CodeOf(command))
}

// Arguments are the call's, as they will be logged.
func (c *Call) Arguments() []byte { return []byte(c.request.Arguments) }
