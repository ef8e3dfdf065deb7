package recorder

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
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

// ResolveProgram gives the arguments of a call that has a program as they are to be recorded.
func (c *Call) ResolveProgram(arguments args.Object) (args.Object, error) {
	recalled, err := c.RecallProgram(arguments)
	if err != nil {
		return nil, err
	}
	return c.Python().Resolve(c.Context(), "", recalled)
}

// RecallProgram is programs.Recall on the server's store.
func (c *Call) RecallProgram(arguments args.Object) (args.Object, error) {
	return programs.Recall(c.Context(), c.recorder.store, arguments)
}

// RecordArguments has the call logged with the arguments that those have made of its own.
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
