package tools

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

func loadTool() *tool {
	load := declare(calls.LoadName, adds,
		"Start a session from exactly one of sample, file_path and xml_string.", loadModel)
	load.Annotations.DestructiveHint = new(true) // it replaces a recoverable session of the same id
	return load
}

type loadArguments struct{ calls.LoadArguments }

func (a loadArguments) lane() string { return a.SessionID }

func loadModel(c *recorder.Call, a *loadArguments) error {
	source, input, err := a.Input()
	if err != nil {
		return err
	}
	s, err := c.Sessions().Load(recorder.Naming{ID: a.SessionID, Replace: a.Replace}, source, input)
	if err != nil {
		return err
	}
	t, context := reply.New(0), &calls.Context{Files: c.Sessions().Files(s)}
	s.Describe(context)
	context.WriteLoaded(t, s.Model.Warnings)
	c.Text = t.String()
	return nil
}
