package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/audit"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// interval is an Interval to be checked.
type interval struct {
	Interval
	// build recorded the events after From.
	build *record.Build
}

// stretch is some intervals of a run in a row. One worker plays them, and so need not load the checkpoints between them.
type stretch []interval

// isFull keeps stretches short enough for the workers to finish together.
func (j *job) isFull(s stretch) bool {
	const mostIntervals = 16
	steps := s[len(s)-1].To.Step - s[0].From.Step
	return len(s) == mostIntervals || steps*cores.Parts() >= j.totalSteps
}

func (j *job) divide(ctx context.Context, run *eventlog.Run, stretches chan<- stretch) error {
	var from *record.Point
	var first *eventlog.Event
	var build *record.Build
	var unsent stretch
	send := func(to *record.Point) {
		if from != nil {
			unsent = append(unsent, interval{Interval{*from, to}, build})
		}
		if from = to; len(unsent) > 0 && (to == nil || j.isFull(unsent)) {
			select {
			case stretches <- unsent:
			case <-ctx.Done():
			}
			unsent = nil
		}
	}
	defer send(nil) // also after an error: an earlier event may be bad too
	for e, err := range j.Log.Events(record.EventsWithPoints(run)) {
		if err == nil && e.Start != nil {
			first = e
			err = j.checkClaims(e)
		}
		if err != nil || ctx.Err() != nil || j.settled(e.Seq) {
			return errors.Join(err, context.Cause(ctx))
		}
		if e.Run != run.Number || from == nil && e.Start == nil {
			break
		}
		for _, point := range record.Points(e, 0) {
			if !point.OnTape || !sourceProvesTape(e, build) {
				send(&point)
			}
		}
		if !e.Build.IsZero() {
			if build, err = j.BuildFrom(first, e); err != nil {
				from = nil
				return err
			}
		}
	}
	if from == nil {
		return &eventlog.Damage{Seq: run.Number, Problem: "the index has lost its checkpoint"}
	}
	return nil
}

// sourceProvesTape reports whether running an event's program checks all of its tape, so that playing the pieces
// on other cores would add nothing. That is so for a built-in program on the engine that recorded it.
func sourceProvesTape(e *eventlog.Event, recorder *record.Build) bool {
	current, _ := engine.CurrentFingerprint() // no model is compiled if it fails
	return e.Python.IsZero() && recorder != nil && recorder.Engine == current
}

// checkClaims makes the checks of a run's start that need no physics. It reads
// the model's files from the log, even if a compiled copy makes them unnecessary here.
func (j *job) checkClaims(first *eventlog.Event) error {
	if err := j.checkSources(first); err != nil {
		return err
	}
	_, err := audit.CheckFirst(&j.Reader, first)
	return err
}

func (j *job) checkSources(first *eventlog.Event) error {
	sources := first.Start.Sources
	if j.checkedSources[sources] {
		return nil
	}
	j.checkedSources[sources] = true
	if _, err := j.soundSources.Get(sources, func() (struct{}, error) { return struct{}{}, j.Log.CheckSources(sources) }); err != nil {
		return &eventlog.Damage{Seq: first.Seq, Problem: fmt.Sprintf("its model's files cannot be read (%v)", err)}
	}
	return nil
}

func (j *job) work(ctx context.Context, stretches <-chan stretch) error {
	c := j.lent
	release := func() {
		if c != nil && c != j.lent {
			c.Close()
		}
	}
	defer release()
	for intervals := range stretches {
		start := intervals[0].From.Event
		if j.settled(start.Seq) {
			continue
		}
		var err error
		if c == nil || c.Run.Number != start.Run {
			previous := c
			if c, err = j.Open(ctx, start.Run); previous != nil {
				previous.Close() // only now, so that a shared model stays loaded
			}
		}
		if err == nil {
			err = j.runAll(ctx, c, intervals)
		} else if ctx.Err() == nil {
			err = j.unopenable(start, err)
		}
		if err = j.note(err); err != nil {
			return err
		}
	}
	return nil
}

// runAll goes on after a divergence, since a later interval may have one that no engine explains.
func (j *job) runAll(ctx context.Context, c *Cursor, intervals stretch) error {
	isThere := false
	for _, s := range intervals {
		if j.settled(s.From.Event.Seq) {
			break
		}
		c.yield.IfDue()
		err := j.run(ctx, c, s, isThere)
		isThere = err == nil
		if err = j.note(err); err != nil {
			return err
		}
	}
	return nil
}

// unopenable turns a model that only another engine can compile into a divergence.
func (j *job) unopenable(e *eventlog.Event, cause error) error {
	if _, damaged := errors.AsType[*eventlog.Damage](cause); damaged || errors.Is(cause, engine.ErrNewer) {
		return cause
	}
	if change, err := record.EngineChangeSince(j.Log, e.Run); err == nil && change != "" {
		return &Divergence{Seq: e.Run, Run: e.Run, Problem: cause.Error(), EngineChange: change}
	}
	return cause
}

// run checks an interval. isThere says that the cursor has just reached its start, and found no difference.
func (j *job) run(ctx context.Context, c *Cursor, s interval, isThere bool) error {
	c.events, c.steps, c.deviations = 0, 0, &j.found
	c.checkReplies(j.Replayer, s.build, j.note)
	defer j.count(c)
	if s.From.Event.Start != nil {
		if err := j.checkStart(ctx, c); err != nil {
			return err
		}
		c.events++
	}
	play := c.Play
	if isThere && c.physicsChange(s.From.Event) == "" {
		c.jumped(s.From)
		play = c.playOn
	}
	if err := play(ctx, s.Interval); err != nil || s.To != nil {
		return err
	}
	return c.checkEnd()
}

func (j *job) count(c *Cursor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.result.Events, j.result.Steps = j.result.Events+c.events, j.result.Steps+c.steps
	if j.progress != nil {
		j.progress(j.result.Steps, j.totalSteps)
	}
}

// checkStart derives a run's first state and reply anew: from the model and the config, the
// first event's arguments, or a fork's origin. If the log lacks that, the state is taken as recorded.
func (j *job) checkStart(ctx context.Context, c *Cursor) error {
	first, saved := c.First, record.Point{Event: c.First, Checkpoint: c.First.Checkpoints[0]}
	call, err := c.call(first)
	if err != nil {
		return err
	}
	c.adrift, c.anchoredAt = "", record.Point{}
	command := cmp.Or[engine.Command](record.CommandOf(call), &engine.Reset{}) // a load is a reset
	if record.KindOf(first) == record.Episode {                                // the script chose its state
		return c.jump(saved)
	}
	if first.Start.Origin != nil {
		command = &engine.Branch{}
		if err := j.loadOrigin(ctx, c, saved); err != nil {
			return err
		}
	}
	if _, err := c.Sim.Apply(command, &engine.Watch{Rules: &c.Rules}); err != nil {
		return c.diverged(first, "it now fails: "+err.Error())
	}
	change := c.physicsChange(first)
	if err := c.compareCheckpoint(saved); err != nil {
		return err
	}
	c.replies.change = change
	defer func() { c.replies.change = "" }()
	return cmp.Or(c.replies.checkStart(ctx, call), c.report(first, change))
}

// loadOrigin puts a fork's cursor in the state that it was forked from.
func (j *job) loadOrigin(ctx context.Context, fork *Cursor, saved record.Point) error {
	origin, _, err := j.OriginOf(fork.First)
	if origin == nil {
		return cmp.Or(err, fork.jump(saved))
	}
	e, err := j.Log.Event(origin.Seq)
	if err != nil {
		return err
	}
	source, err := j.openAt(ctx, origin.Run, func(c *Cursor) error {
		if c.deviations = &j.found; origin.Step < e.Step {
			return c.seekToStay(ctx, origin.Step)
		}
		return c.seekEvent(ctx, origin.Seq)
	})
	if err != nil {
		return err
	}
	defer source.Close()
	fork.adrift = source.adrift
	if _, err := fork.Sim.Apply(&engine.Load{State: source.Sim.StateUnder(fork.Sim.Config())}, nil); err != nil {
		return fork.diverged(fork.First, "its origin's state does not fit it: "+err.Error())
	}
	return nil
}
