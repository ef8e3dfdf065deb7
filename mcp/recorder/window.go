package recorder

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// ViewerOpen reports whether the session has the window.
func (s *Session) ViewerOpen() bool { return s.player != nil }

// Running reports whether the session is playing in real time.
func (s *Session) Running() bool { return s.player != nil && s.player.running }

// NeedPaused refuses what cannot be done during playback.
func (s *Session) NeedPaused() error {
	if s.Running() {
		return errors.New("the session is running; pause it first with mujoco_set_running and running false")
	}
	return nil
}

// Window controls the client's one window, for the session of a call. If the call fails, what it did is undone.
type Window struct{ call *Call }

// Window may be used once the call has a session.
func (c *Call) Window() Window { return Window{c} }

// Open shows the session, paused. It may be shown already.
func (w Window) Open() error {
	c, s := w.call, w.call.session
	if s.ViewerOpen() {
		return nil
	}
	for !c.client.windowOwner.CompareAndSwap(nil, s) {
		if owner := c.client.windowOwner.Load(); owner != nil {
			c.outsideRun = true // the reply names another session
			return fmt.Errorf("the one window is open for session %q; close it first with mujoco_close_viewer", owner.ID)
		}
	}
	c.undo = append(c.undo, func() { c.client.closeWindow(s) })
	window, err := viewer.OpenWindow(c.Context(), c.client.options.Environment,
		s.Sim.Actual(), s.ID+" - mujoco-mcp", s.frame())
	if err != nil {
		return err
	}
	s.player = &player{client: c.client, session: s, window: window, wake: make(chan struct{}, 1)}
	go s.player.serve()
	return nil
}

// Close closes the session's window, if it has one, which pauses it.
func (w Window) Close() {
	c, s := w.call, w.call.session
	p := s.player
	if p == nil {
		return
	}
	s.player = nil
	c.undo = append(c.undo, func() { s.player = p })
	c.onCommit = append(c.onCommit, func() {
		s.player = p
		c.client.closeWindow(s)
	})
}

func (client *Client) closeWindow(s *Session) {
	if s.player != nil {
		s.player.window.Close()
		s.player = nil
	}
	client.windowOwner.CompareAndSwap(s, nil)
}

// Play starts or pauses real-time playback of the call's session, and applies ctrl.
func (w Window) Play(running bool, ctrl *engine.SetCtrl) error {
	c, s := w.call, w.call.session
	if !s.ViewerOpen() {
		return errors.New("playback needs the window; call mujoco_open_viewer first, or advance with mujoco_step")
	}
	if err := s.Sim.CheckLatch(); err != nil && running {
		return err
	}
	if _, err := c.Apply(ctrl, nil); err != nil {
		return err
	}
	w.setRunning(running)
	if running {
		s.RuntimeError = "" // Apply's undo restores it
	}
	return nil
}

func (w Window) setRunning(running bool) {
	c := w.call
	if p := c.session.player; p != nil && p.running != running {
		p.setRunning(running)
		c.undo = append(c.undo, func() { p.setRunning(!running) })
	}
}

func (s *Session) frame() viewer.Frame {
	state := s.Sim.State()
	frame := viewer.Frame{
		State: state.Physics.Integration, Ctrl: state.Ctrl, RuntimeError: s.RuntimeError, Guard: state.Latch.String(),
	}
	if s.Running() {
		frame.Running, frame.RealTimeFactor = true, s.player.clock.factor
	}
	return frame
}

func (s *Session) show() {
	if s.player != nil {
		s.player.window.Show(s.frame())
	}
}
