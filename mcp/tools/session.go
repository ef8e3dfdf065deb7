package tools

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

func (s *Set) sessionTools() []*tool {
	return []*tool{
		loadTool(),
		declare("mujoco_list_sessions", reads,
			"Live sessions with their current run, and recoverable ones from before a restart, "+
				"which resume when any tool names them.",
			func(c *recorder.Call, _ *struct{}) error {
				listing, err := c.Sessions().List()
				if err != nil {
					return err
				}
				return replyWith(c, listing)
			}),
		declare(record.Close.Name, replaces,
			"End a session and free it. Its runs stay in the history.",
			closeSession),
	}
}

func closeSession(c *recorder.Call, a *inSession) error {
	remaining, err := c.Sessions().Close(a.SessionID)
	c.Text = reply.New(0).Raw("{").Key("closed").Quote(a.SessionID).Key("remaining").Value(remaining).End('}').String()
	return err
}
