package recorder

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// Playback steps a little for each frame and logs many frames at once. Stepping gives the same
// bits however it is split, so one event can stand for many frames. Any call on the session
// logs those steps first, so no reply shows a state that is not in the log.

const (
	// flushPeriod is the most playback that a kill can lose, and only the window has shown it.
	flushPeriod = 500 * time.Millisecond
	// A frame's physics takes about this long at most, so that calls get their turn.
	frameBudget   = 20 * time.Millisecond
	maxFrameSteps = engine.MaxSteps / 10
)

// player is a session's window and its real-time playback. It is used in the session's lane.
type player struct {
	client  *Client
	session *Session
	window  *viewer.Window
	wake    chan struct{}

	running bool
	clock   clock
	push    *engine.Push

	// The steps that are not in the log yet, and the state before them.
	unlogged      engine.Playback
	unloggedSteps int
	unloggedSince time.Time
	logged        *engine.Savepoint
	// guard has the highest load in those steps, if the run has guarded a body.
	guard *eventlog.Guard
}

// clock decides how many steps are due.
type clock struct {
	last time.Time
	// owed is simulated time that is due, in seconds.
	owed     float64
	stepCost time.Duration
	factor   float64
}

func (c *clock) due(timestep float64) int {
	// A model that cannot keep up plays slowly, and does not race to catch up later.
	const maxOwed, smoothing = 0.25, 0.1
	now := time.Now()
	elapsed := now.Sub(c.last).Seconds()
	c.last, c.owed = now, min(c.owed+elapsed, max(maxOwed, timestep))
	affordable := 1
	if c.stepCost > 0 {
		affordable = max(int(frameBudget/c.stepCost), 1)
	}
	steps := min(int(c.owed/timestep), affordable, maxFrameSteps)
	c.owed -= float64(steps) * timestep
	c.factor += smoothing * (float64(steps)*timestep/elapsed - c.factor)
	return steps
}

func (p *player) setRunning(running bool) {
	p.running, p.clock = running, clock{last: time.Now(), stepCost: p.clock.stepCost, factor: 1}
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// hold makes a push act on the steps to come, unless the log could not hold it.
func (p *player) hold(push *engine.Push) {
	if _, err := json.Marshal(push); err != nil {
		push = nil
	}
	p.push = push
}

func (p *player) tick() {
	if !p.running {
		return
	}
	if steps := p.clock.due(p.session.Sim.Timestep()); steps > 0 {
		p.advance(steps)
	}
	if time.Since(p.unloggedSince) >= flushPeriod || p.unloggedSteps > engine.MaxSteps-maxFrameSteps {
		p.flush()
	}
}

func (p *player) advance(steps int) {
	s, began := p.session, time.Now()
	if p.unloggedSteps == 0 {
		p.logged, p.unloggedSince, p.guard = s.Sim.Savepoint(), began, nil
	}
	frame := &engine.Playback{Spans: []engine.PlaybackSpan{{NSteps: steps, Push: p.push}}}
	outcome, err := s.Sim.Apply(frame, nil)
	if err != nil {
		p.fail(frame, err)
		return
	}
	if guard := record.GuardOf(outcome); p.guard == nil || guard.PeakN > p.guard.PeakN {
		p.guard = guard
	}
	took := time.Since(began)
	s.ReplayCost += took
	p.clock.stepCost = max(took/time.Duration(steps), 1)
	if last := len(p.unlogged.Spans) - 1; last >= 0 && p.unlogged.Spans[last].Push == p.push {
		p.unlogged.Spans[last].NSteps += steps
	} else {
		p.unlogged.Spans = append(p.unlogged.Spans, frame.Spans...)
	}
	p.unloggedSteps += steps
	s.show()
}

// fail pauses at the last good state, and logs the steps that could not be taken.
func (p *player) fail(frame *engine.Playback, cause error) {
	s := p.session
	p.flush()
	p.running, p.push, s.RuntimeError = false, nil, cause.Error()
	e := playbackEvent(frame)
	e.IsError, e.Reply = true, cause.Error()
	e.Failure = engine.IsFailure(cause)
	_ = p.client.recordInRun(s, e) // it changed no state, so the log is right without it
	s.show()
}

// flush logs the unlogged steps. A failure shows as the session's RuntimeError.
func (p *player) flush() { _ = p.client.flushPlayback(p.session) }

func playbackEvent(playback *engine.Playback) *eventlog.Event {
	arguments, _ := json.Marshal(playback) // hold has tried each push
	return &eventlog.Event{Tool: record.Playback.Name, Client: record.WindowClient, Arguments: string(arguments)}
}

// flushPlayback logs the steps that playback has taken. If it cannot, they are taken back and playback pauses.
func (client *Client) flushPlayback(s *Session) error {
	p := s.player
	if p == nil || p.unloggedSteps == 0 {
		return nil
	}
	e := playbackEvent(&p.unlogged)
	e.Guard = p.guard
	p.unlogged, p.unloggedSteps = engine.Playback{}, 0
	err := client.recordInRun(s, e)
	if err != nil {
		s.Sim.RollBack(p.logged)
		err = fmt.Errorf("playback could not be logged, and is paused at the last logged state: %w", err)
		p.running, s.RuntimeError = false, err.Error()
		s.show()
	}
	return err
}
