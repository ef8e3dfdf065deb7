// Package recorded shows a recorded run: in the window with a timeline, or as a movie.
// Its states are re-simulated and checked against the record, so a run that does not reproduce ends in an error.
package recorded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// Start is how playing begins. Speed 1 is real time.
type Start struct {
	Step   int64
	Speed  float64
	Paused bool
}

const (
	framePeriod = time.Second / 60
	// longestFrame bounds the work between two looks at the inputs, for physics that is slower than the speed asked for.
	longestFrame = 100 * time.Millisecond
)

// Play shows the cursor's run until the window is closed or ctx ends.
func Play(ctx context.Context, cursor *replay.Cursor, title string, start Start) error {
	if err := seek(ctx, cursor, start.Step); err != nil {
		return err
	}
	p := &player{
		cursor: cursor, wanted: float64(start.Step), speed: start.Speed, running: !start.Paused, factor: start.Speed,
	}
	window, err := viewer.OpenWindow(ctx, nil, cursor.Sim.Actual(), title, p.frame())
	if err != nil {
		// The error's own advice is for a client of the server.
		return fmt.Errorf("cannot open the window, though -o FILE writes a GIF or a video without one: %w",
			cmp.Or(errors.Unwrap(err), err))
	}
	defer window.Close()
	ticker := time.NewTicker(framePeriod)
	defer ticker.Stop()
	for p.shown = time.Now(); ; {
		ticks := ticker.C
		if !p.running {
			ticks = nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			err = p.advance(ctx)
		case input, open := <-window.Inputs():
			if !open {
				return window.Err()
			}
			// Scrubbing sends seeks faster than they can be made, and only the last matters.
			p.take(input)
			if len(window.Inputs()) > 0 {
				continue
			}
			err = p.catchUp(ctx)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		window.Show(p.frame())
	}
}

type player struct {
	cursor *replay.Cursor
	// wanted is the step to be shown, with the fraction that the clock has added.
	wanted  float64
	speed   float64
	running bool
	// shown is when the clock was last read, and factor the speed that was reached.
	shown  time.Time
	factor float64
}

func (p *player) take(input viewer.Input) {
	last := float64(p.cursor.Run.Steps)
	switch input := input.(type) {
	case viewer.TogglePause:
		p.running = !p.running
		if p.running && p.wanted >= last {
			p.wanted = 0
		}
		p.shown = time.Now()
	case viewer.Step:
		p.running, p.wanted = false, float64(int64(p.wanted)+int64(input.Delta))
	case viewer.Seek:
		p.wanted = float64(input.Step)
	case viewer.SetSpeed:
		p.speed = input.Speed
	}
	p.wanted = min(max(p.wanted, 0), last)
}

func (p *player) catchUp(ctx context.Context) error {
	switch step := int64(p.wanted); step {
	case p.cursor.Step():
		return nil
	case p.cursor.Step() + 1:
		return forward(ctx, p.cursor, step)
	default:
		defer func() { p.shown = time.Now() }()
		return seek(ctx, p.cursor, step)
	}
}

// advance follows the clock, and pauses at the end.
func (p *player) advance(ctx context.Context) error {
	const stepsAtOnce, smoothing = 256, 0.1
	if err := p.catchUp(ctx); err != nil {
		return err
	}
	c, now, before := p.cursor, time.Now(), p.wanted
	elapsed := max(now.Sub(p.shown), time.Microsecond).Seconds()
	p.shown, p.wanted = now, min(p.wanted+p.speed*elapsed/c.Sim.Timestep(), float64(c.Run.Steps))
	for c.Step() < int64(p.wanted) {
		if time.Since(now) > longestFrame {
			p.wanted = float64(c.Step())
		} else if err := forward(ctx, c, min(int64(p.wanted), c.Step()+stepsAtOnce)); err != nil {
			return err
		}
	}
	p.factor += smoothing * ((p.wanted-before)*c.Sim.Timestep()/elapsed - p.factor)
	p.running = c.Step() < c.Run.Steps
	return nil
}

func (p *player) frame() viewer.Frame {
	state := p.cursor.Sim.State()
	return viewer.Frame{
		State: state.Physics.Integration, Ctrl: state.Ctrl, Guard: state.Latch.String(),
		Running: p.running, RealTimeFactor: p.factor,
		Timeline: &viewer.Timeline{Step: p.cursor.Step(), Steps: p.cursor.Run.Steps, Speed: p.speed},
	}
}

// seek and forward go to the state in which the run left a step, so that a state that was set is seen.

func seek(ctx context.Context, c *replay.Cursor, step int64) error {
	if err := c.Seek(ctx, step); err != nil {
		return err
	}
	return c.Linger(ctx)
}

func forward(ctx context.Context, c *replay.Cursor, step int64) error {
	if err := c.Forward(ctx, step); err != nil {
		return err
	}
	return c.Linger(ctx)
}
