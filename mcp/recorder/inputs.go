package recorder

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// serve plays the session and takes the window's inputs, until the window is gone.
func (p *player) serve() {
	const framePeriod = time.Second / 60
	ticker := time.NewTicker(framePeriod)
	defer ticker.Stop()
	var ticks <-chan time.Time // nil while paused
	for inputs := p.window.Inputs(); inputs != nil; {
		act := func() {}
		select {
		case <-p.wake:
		case <-ticks:
			act = p.tick
		case input, open := <-inputs:
			act = func() { p.take(input) }
			if !open {
				inputs, act = nil, p.windowGone
			}
		}
		ticks = nil
		if p.inTurn(act) {
			ticks = ticker.C
		}
	}
}

// inTurn acts in the session's lane, unless the player has been dismissed. It reports whether the session is running.
func (p *player) inTurn(act func()) (running bool) {
	client, s := p.client, p.session
	lanes := &client.recorder.lanes
	defer lanes.leave(lanes.join(client.lane(s.ID)).wait())
	client.calls.RLock()
	defer client.calls.RUnlock()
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
		p.call(calls.SetRunning.Name, map[string]bool{"running": running}, func(c *Call) error {
			return c.Window().Play(running, &engine.SetCtrl{})
		})
	case viewer.SetControl:
		ctrl := append([]float64(nil), s.Sim.State().Ctrl...)
		if input.Index >= 0 && input.Index < len(ctrl) {
			ctrl[input.Index] = input.Value
			p.apply(calls.SetState.Name, map[string][]float64{"ctrl": ctrl},
				&engine.SetState{Ctrl: engine.Ctrl{Vector: ctrl}})
		}
	case viewer.Reset:
		p.apply(calls.Reset.Name, struct{}{}, &engine.Reset{})
	case viewer.Step:
		if !p.running && s.Sim.CheckLatch() == nil {
			p.advance(1)
			p.flush()
		}
	case viewer.Push:
		if names := s.Model.Bodies.Names; input.Body > 0 && input.Body < len(names) {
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
	request := &Request{Tool: tool, Client: record.WindowClient, Arguments: string(text)}
	p.client.record(p.client.stopping, request, func(c *Call) error {
		if _, err := c.Sessions().Use(p.session.ID); err != nil {
			return err
		}
		return handle(c)
	})
}

func (p *player) windowGone() {
	if err := p.window.Err(); err != nil {
		p.client.options.Note("session %s is paused: %v", p.session.ID, err)
	}
	p.call(record.ViewerClosed.Name, struct{}{}, func(c *Call) error {
		c.Window().Close()
		return nil
	})
	p.client.closeWindow(p.session) // even if that could not be logged
}
