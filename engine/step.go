package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// MaxSteps is the most that one command takes.
const MaxSteps = 100_000

// Step advances the simulation.
type Step struct {
	NSteps   *int      `json:"nsteps" min:"1" max:"100000" doc:"Default 1."`
	Ctrl     Ctrl      `json:"ctrl" doc:"Full vector, or {actuator: value} for some. Persists until changed."`
	Segments []Segment `json:"segments" doc:"A control schedule of up to 100000 steps, in place of nsteps and ctrl."`
}

// StepGuarded advances the simulation until the load on a body passes a limit.
type StepGuarded struct {
	BodyName   string    `json:"body_name" required:"true" doc:"The guarded body, with its descendants."`
	ForceLimit float64   `json:"force_limit" required:"true" min:"0" doc:"Newtons."`
	NSteps     *int      `json:"nsteps" min:"1" max:"10000" doc:"Default 1. For more, use segments."`
	Ctrl       Ctrl      `json:"ctrl" doc:"As in mujoco_step."`
	Segments   []Segment `json:"segments" brief:"true" doc:"[{nsteps, ctrl, ramp}], as in mujoco_step."`
}

// Segment is part of a control schedule.
type Segment struct {
	NSteps int  `json:"nsteps" required:"true" min:"1" max:"100000"`
	Ctrl   Ctrl `json:"ctrl"`
	Ramp   bool `json:"ramp" doc:"Move linearly from the previous ctrl."`
}

// Playback is what real-time playback did: spans of steps, some with a body pushed.
type Playback struct {
	Spans []Span `json:"spans" required:"true"`
}

// Span is a number of steps under one push, or none.
type Span struct {
	NSteps int   `json:"nsteps" required:"true" min:"1" max:"100000"`
	Push   *Push `json:"push,omitzero"`
}

// Push is a force and a torque at a body's centre of mass, in world axes.
type Push struct {
	Body   string     `json:"body" required:"true"`
	Wrench [6]float64 `json:"wrench" required:"true"`
}

// Watch follows a stepping command. Nothing in it changes a state that the command reaches.
type Watch struct {
	// Pause is called every few steps, with the steps taken and a way to save the state
	// there. An error from it cancels the command.
	Pause func(taken int, checkpoint func() []byte) error
	// PauseEvery is the number of steps between pauses. If it is 0, the model's size decides.
	PauseEvery int
	// Resume goes on from inside the command. The simulation must be at that checkpoint's state.
	Resume *Midway
	// StopAfter, if positive, ends the command right after that many steps.
	StopAfter int
	// Probe records signals at every measurement.
	Probe *Probe
	// DryRun checks the command's names and sizes, and takes no step.
	DryRun bool
}

// segment is a Segment or a Span that has been checked.
type segment struct {
	steps    int
	ctrl     Ctrl
	ramp     bool
	pushBody int
	push     *Push
}

func (c *Step) apply(s *Sim, watch *Watch) (Outcome, error) {
	plan, err := s.schedule(c.NSteps, c.Ctrl, c.Segments)
	if err != nil {
		return Outcome{}, err
	}
	return s.run(plan, mujoco.NoGuard, 0, watch)
}

func (c *StepGuarded) apply(s *Sim, watch *Watch) (Outcome, error) {
	body, err := s.measurableBody(c.BodyName)
	if err != nil {
		return Outcome{}, err
	}
	plan, err := s.schedule(c.NSteps, c.Ctrl, c.Segments)
	if err != nil {
		return Outcome{}, err
	}
	return s.run(plan, body, c.ForceLimit, watch)
}

func (c *Playback) apply(s *Sim, watch *Watch) (Outcome, error) {
	plan := make([]segment, len(c.Spans))
	for i, span := range c.Spans {
		plan[i] = segment{steps: span.NSteps, push: span.Push}
		if span.Push != nil {
			var err error
			if plan[i].pushBody, err = find(&s.Model.Bodies, span.Push.Body); err != nil {
				return Outcome{}, err
			}
		}
	}
	return s.run(plan, mujoco.NoGuard, 0, watch)
}

// schedule checks a call's controls. They become whole vectors only as they are reached, since a schedule may be long.
func (s *Sim) schedule(nsteps *int, ctrl Ctrl, segments []Segment) ([]segment, error) {
	scheduled := segments != nil
	switch {
	case !scheduled && nsteps == nil:
		segments = []Segment{{NSteps: 1, Ctrl: ctrl}}
	case !scheduled:
		segments = []Segment{{NSteps: *nsteps, Ctrl: ctrl}}
	case nsteps != nil || !ctrl.IsZero():
		return nil, errors.New("segments takes the place of nsteps and ctrl; give those inside each segment")
	}
	plan, trial := make([]segment, len(segments)), resize(&s.scratch.controls, s.Model.NU)
	copy(trial, s.mj.Command())
	for i := range segments {
		if err := segments[i].Ctrl.overlay(s.Model, trial); err != nil {
			if scheduled {
				err = fmt.Errorf("segments[%d]: %w", i, err)
			}
			return nil, err
		}
		plan[i] = segment{steps: segments[i].NSteps, ctrl: segments[i].Ctrl, ramp: segments[i].Ramp}
	}
	return plan, nil
}

func resize(buffer *[]float64, length int) []float64 {
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer
}

func tooManySteps(steps int) error {
	return fmt.Errorf("segments must add up to between 1 and %d steps, not %d; split the schedule over several calls", MaxSteps, steps)
}

// CheckLatch returns the error with which stepping is refused after a trip, or nil.
func (s *Sim) CheckLatch() error {
	if s.latch == nil {
		return nil
	}
	return fmt.Errorf("the force guard is latched (%s), so stepping is refused. "+
		"Call mujoco_acknowledge_stop to go on from here, or reset, configure, or restore an untripped snapshot", s.latch)
}

// stepper is one stepping command under way.
type stepper struct {
	sim        *Sim
	watch      *Watch
	instrument mujoco.Instrument
	// The command from before the call, and those before and after the present segment.
	first, from, to []float64
	outcome         Outcome
	tripForce       float64
	untilPause      int
}

// stepsBetweenPauses makes the cgo crossing negligible and keeps cancellation prompt.
func (w *Watch) stepsBetweenPauses(m *Model) int {
	switch {
	case w.PauseEvery > 0:
		return w.PauseEvery
	case m.NV > 200:
		return 8
	case m.NV > 16:
		return 64
	}
	return 256
}

func (s *Sim) run(plan []segment, guardBody int, forceLimit float64, watch *Watch) (Outcome, error) {
	total := 0
	for i := range plan {
		total += plan[i].steps
	}
	if total < 1 || total > MaxSteps {
		return Outcome{}, tooManySteps(total)
	}
	if err := s.CheckLatch(); err != nil {
		return Outcome{}, err
	}
	if watch == nil {
		watch = &Watch{}
	} else if watch.DryRun {
		return Outcome{}, nil
	}
	r := stepper{
		sim: s, watch: watch, untilPause: watch.stepsBetweenPauses(s.Model),
		instrument: s.Model.NewInstrument(guardBody, forceLimit, watch.Probe.channelList()),
		outcome:    Outcome{Guarded: guardBody != mujoco.NoGuard},
	}
	nu, first := s.Model.NU, s.mj.Command()
	if resume := watch.Resume; resume != nil {
		if resume.Taken < 0 || resume.Taken > total || len(resume.FirstCommand) != nu {
			return Outcome{}, errors.New("the checkpoint does not fit its call")
		}
		r.outcome.Taken, r.outcome.Peak, first = resume.Taken, resume.Peak, resume.FirstCommand
	}
	controls := resize(&s.scratch.controls, 3*nu)
	r.first, r.from, r.to = controls[:nu], controls[nu:2*nu], controls[2*nu:]
	copy(r.first, first)
	copy(r.to, first)
	for i, end := 0, 0; i < len(plan) && !r.outcome.Tripped && !r.outcome.Stopped; i++ {
		copy(r.from, r.to)
		if err := plan[i].ctrl.overlay(s.Model, r.to); err != nil {
			return Outcome{}, err
		}
		if end += plan[i].steps; end >= r.outcome.Taken {
			if err := r.runSegment(&plan[i], end); err != nil {
				return Outcome{}, err
			}
		}
	}
	if r.outcome.Tripped {
		s.latch = &Latch{s.Model.Bodies.Names[guardBody], math.Abs(forceLimit), r.tripForce}
	}
	return r.outcome, nil
}

// runSegment goes on until the command has taken end steps and measured the state there.
// Pauses and stops fall just after a step, where nothing has been measured yet.
func (r *stepper) runSegment(seg *segment, end int) error {
	for {
		left := end - r.outcome.Taken
		stretch := mujoco.Stretch{Steps: min(left, r.untilPause), From: r.from, To: r.to}
		if seg.ramp {
			stretch.RampDone, stretch.RampSteps = seg.steps-left, seg.steps
		}
		untilStop := r.watch.StopAfter - r.outcome.Taken
		stops := r.watch.StopAfter > 0 && untilStop <= stretch.Steps
		if stops {
			stretch.Steps = max(untilStop, 0)
		}
		pauses := stretch.Steps == r.untilPause
		stretch.Finish = stretch.Steps == left && !stops && !pauses
		if err := r.advance(seg, &stretch); err != nil || r.outcome.Tripped || stretch.Finish {
			return err
		}
		if r.outcome.Stopped = stops; stops {
			return nil
		}
		if err := r.pause(); err != nil {
			return err
		}
	}
}

func (r *stepper) advance(seg *segment, stretch *mujoco.Stretch) error {
	s := r.sim
	if seg.push != nil {
		// A push lasts for its steps only, so no saved state holds one.
		s.applyWrench(seg.pushBody, seg.push.Wrench)
		defer s.applyWrench(seg.pushBody, [6]float64{})
	}
	progress, err := s.mj.Advance(stretch, &r.instrument, func(taken int, values []float64) {
		r.watch.Probe.record(s, s.steps+int64(taken), values)
	})
	s.steps += int64(progress.Taken)
	r.untilPause -= progress.Taken
	r.outcome.Taken += progress.Taken
	r.outcome.Peak = max(r.outcome.Peak, progress.Peak)
	r.outcome.Tripped, r.tripForce = progress.Tripped, progress.Force
	return err
}

func (s *Sim) applyWrench(body int, wrench [6]float64) {
	copy(s.mj.AppliedWrench(body), wrench[:])
	s.mj.Invalidate()
}

func (r *stepper) pause() error {
	s, midway := r.sim, Midway{r.outcome.Taken, r.outcome.Peak, r.first}
	r.untilPause = r.watch.stepsBetweenPauses(s.Model)
	if r.watch.Pause == nil {
		return nil
	}
	return r.watch.Pause(midway.Taken, func() []byte {
		checkpoint := Checkpoint{Midway: &midway}
		s.save(&checkpoint.State)
		return checkpoint.Pack()
	})
}
