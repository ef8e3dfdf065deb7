package recorder

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// viewerClient is the client named in the events that the window causes.
const viewerClient = "viewer"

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

// OpenViewer shows the call's session in the server's one window, paused. It may be open already.
func (c *Call) OpenViewer() error {
	r, s := c.recorder, c.session
	if s.ViewerOpen() {
		return nil
	}
	r.mu.Lock()
	owner := r.windowOwner
	if owner == "" {
		r.windowOwner = s.ID
	}
	r.mu.Unlock()
	if owner != "" {
		c.outsideRun = true // the reply names another session
		return fmt.Errorf("the one window is open for session %q; close it first with mujoco_close_viewer", owner)
	}
	c.undo = append(c.undo, func() { r.closeWindow(s) })
	window, err := viewer.OpenWindow(c.Context(), s.model.Model, s.ID+" - mujoco-mcp", s.frame())
	if err != nil {
		return err
	}
	s.player = &player{recorder: r, session: s, window: window, wake: make(chan struct{}, 1)}
	go s.player.serve()
	return nil
}

// CloseViewer closes the session's window, if it has one, which pauses it.
func (c *Call) CloseViewer() {
	s, p := c.session, c.session.player
	if p == nil {
		return
	}
	s.player = nil
	c.undo = append(c.undo, func() { s.player = p })
	c.onCommit = append(c.onCommit, func() {
		s.player = p
		c.recorder.closeWindow(s)
	})
}

func (r *Recorder) closeWindow(s *Session) {
	if s.player != nil {
		s.player.window.Close()
		s.player = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.windowOwner == s.ID {
		r.windowOwner = ""
	}
}

// Play starts or pauses real-time playback of the call's session, and applies ctrl.
func (c *Call) Play(running bool, ctrl *engine.SetCtrl) error {
	s := c.session
	if !s.ViewerOpen() {
		return errors.New("playback needs the window; call mujoco_open_viewer first, or advance with mujoco_step")
	}
	if err := s.Sim.CheckLatch(); err != nil && running {
		return err
	}
	if _, err := c.Apply(ctrl, nil); err != nil {
		return err
	}
	if c.setRunning(running); running {
		s.RuntimeError = "" // Apply's undo restores it
	}
	return nil
}

func (c *Call) setRunning(running bool) {
	if p := c.session.player; p != nil && p.running != running {
		p.setRunning(running)
		c.undo = append(c.undo, func() { p.setRunning(!running) })
	}
}

func (s *Session) frame() viewer.Frame {
	state := s.Sim.State()
	frame := viewer.Frame{State: state.Physics.Integration, Command: state.Command, RuntimeError: s.RuntimeError, Guard: state.Latch.String()}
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

// serve plays the session and takes the window's inputs, until the window is gone.
func (p *player) serve() {
	const framePeriod = time.Second / 60
	ticker := time.NewTicker(framePeriod)
	defer ticker.Stop()
	for inputs, ticks := p.window.Inputs(), (<-chan time.Time)(nil); inputs != nil; {
		act := func() {}
		select {
		case <-p.wake:
		case <-ticks:
			act = p.tick
		case input, open := <-inputs:
			if act = func() { p.take(input) }; !open {
				inputs, act = nil, p.windowGone
			}
		}
		if ticks = nil; p.inTurn(act) {
			ticks = ticker.C
		}
	}
}

// inTurn acts in the session's lane, unless the player has been dismissed. It reports whether the session is running.
func (p *player) inTurn(act func()) (running bool) {
	r, s := p.recorder, p.session
	defer r.lanes.leave(r.lanes.join(sessionLane(s.ID)).wait())
	r.calls.RLock()
	defer r.calls.RUnlock()
	if s.player == p {
		act()
	}
	return s.player == p && p.running
}

// take turns an input into the events that the same request from a client would make.
func (p *player) take(input viewer.Input) {
	s := p.session
	switch input := input.(type) {
	case viewer.TogglePause:
		running := !p.running
		p.call(engine.SetRunningName, map[string]bool{"running": running}, func(c *Call) error { return c.Play(running, &engine.SetCtrl{}) })
	case viewer.SetControl:
		ctrl := append([]float64(nil), s.Sim.State().Command...)
		if input.Index >= 0 && input.Index < len(ctrl) {
			ctrl[input.Index] = input.Value
			p.apply(engine.SetStateName, map[string][]float64{"ctrl": ctrl}, &engine.SetState{Ctrl: engine.Ctrl{Vector: ctrl}})
		}
	case viewer.Reset:
		p.apply(engine.ResetName, struct{}{}, &engine.Reset{})
	case viewer.Step:
		if !p.running && s.Sim.CheckLatch() == nil {
			p.advance(1)
			p.flush()
		}
	case viewer.Push:
		if names := s.model.Bodies.Names; input.Body > 0 && input.Body < len(names) {
			p.hold(&engine.Push{Body: names[input.Body], Wrench: input.Wrench})
		}
	case viewer.Release:
		p.push = nil
	}
}

func (p *player) apply(tool string, arguments any, command engine.Command) {
	p.call(tool, arguments, func(c *Call) error {
		_, err := c.Apply(command, nil)
		return err
	})
}

// call records something that the window asked for. It has no reply, unless it fails.
func (p *player) call(tool string, arguments any, handle func(*Call) error) {
	text, err := json.Marshal(arguments)
	if err != nil {
		return // a number that is not finite
	}
	p.recorder.record(p.recorder.stopping, &Request{Tool: tool, Client: viewerClient, Arguments: string(text)}, func(c *Call) error {
		if _, err := c.Session(p.session.ID); err != nil {
			return err
		}
		return handle(c)
	})
}

func (p *player) windowGone() {
	if err := p.window.Err(); err != nil {
		log.Printf("session %s is paused: %v", p.session.ID, err)
	}
	p.call(viewerClosedEvent, struct{}{}, func(c *Call) error {
		c.CloseViewer()
		return nil
	})
	p.recorder.closeWindow(p.session) // even if that could not be logged
}
