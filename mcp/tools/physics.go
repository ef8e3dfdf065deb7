package tools

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

// physicsTools offers each tool that package calls declares.
func (s *Set) physicsTools() (tools []*tool) {
	for _, declared := range calls.Tools {
		if declared.Description == "" {
			continue
		}
		perform := func(c *recorder.Call, a calls.Arguments) error { return s.perform(c, declared, a) }
		t := newTool(declared.Name, declared.Effect, declared.Description, declared.New, perform)
		t.concernsOwnRun = true
		tools = append(tools, t)
	}
	return tools
}

func (s *Set) perform(c *recorder.Call, declared *calls.Tool, a calls.Arguments) error {
	session, err := c.Sessions().Use(a.Session())
	if err != nil {
		return err
	}
	if declared.NeedsNoWindow && session.ViewerOpen() {
		return errors.New("the viewer is open; close it first with mujoco_close_viewer")
	}
	if declared.NeedsPause {
		if err := session.NeedPaused(); err != nil {
			return err
		}
	}
	context := &calls.Context{Sim: session.Sim}
	if err := context.Prepare(a); err != nil {
		return err
	}
	if err := resolveProgram(c, a); err != nil {
		return err
	}
	if err := act(c, declared, a, context); err != nil {
		return err
	}
	session.Describe(context)
	if declared == calls.ModelInfo {
		context.Files = c.Sessions().Files(session)
	}
	t := reply.New(0)
	err = a.Answer(t, context)
	c.Text, c.Derived = t.String(), context.Derived
	if err == nil && declared == calls.GetSnapshot {
		return s.keepSnapshot(c, session)
	}
	return err
}

// resolveProgram completes a call that asks for real Python, or names its program by a hash.
func resolveProgram(c *recorder.Call, a calls.Arguments) error {
	call, isProgram := a.(*calls.ProgramArguments)
	if !isProgram || !call.Python && call.Hash == "" {
		return nil
	}
	resolved, err := c.ResolveProgram(c.Arguments())
	if err != nil {
		return err
	}
	c.RecordArguments(resolved)
	return args.Decode(resolved, call)
}

// act applies the call's command, and does the window's part of those tools that have one.
func act(c *recorder.Call, declared *calls.Tool, a calls.Arguments, context *calls.Context) (err error) {
	switch declared {
	case calls.OpenViewer:
		err = c.Window().Open()
	case calls.CloseViewer:
		c.Window().Close()
	case calls.SetRunning:
		running := a.(*calls.RunningArguments)
		err = c.Window().Play(running.Running, &running.SetCtrl)
	default:
		if command := a.Command(); command != nil {
			context.Outcome, err = c.Apply(command, context.Probe)
		}
	}
	return err
}

// keepSnapshot makes a snapshot a checkpoint too, unless this server could not take it back.
func (s *Set) keepSnapshot(c *recorder.Call, session *recorder.Session) error {
	// Python's JSON writes each "0," as "0.0, ", and the request has an envelope.
	const growth, envelopeBytes = 3, 4 << 10
	if need := int64(len(c.Text) + growth*session.Sim.Model.StateSize + envelopeBytes); need > s.MaxRequestBytes {
		return fmt.Errorf("restoring this snapshot would need a request of %d bytes, and the limit is %d (%s); "+
			"raise that, or use mujoco_fork",
			need, s.MaxRequestBytes, budget.RequestSizeSetting)
	}
	c.Checkpoint()
	return nil
}
