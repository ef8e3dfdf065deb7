package engine

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
)

// MaxSteps is the most that one command takes.
const MaxSteps = 100_000

// Step advances the simulation.
type Step struct {
	NSteps   *int      `json:"nsteps" min:"1" max:"100000" doc:"Default 1."`
	Ctrl     Ctrl      `json:"ctrl" doc:"Full vector, or {actuator: value} for some. Persists until changed."`
	Ramp     bool      `json:"ramp" doc:"Move ctrl and mocap smoothly from where they are."`
	Forces   Forces    `json:"forces" brief:"true" min:"-1e10" max:"1e10" doc:"{body: [fx,fy,fz] or with [tx,ty,tz] too}, in world axes at the centre of mass, for these steps only."`
	Mocap    Poses     `json:"mocap" brief:"true" doc:"{mocap body: {pos, quat}}."`
	Until    []Until   `json:"until" most:"64" doc:"Stop at the first step where one holds; the reply has stopped_by. A vector counts by its norm."`
	Segments []Segment `json:"segments" most:"100000" brief:"true" doc:"[{nsteps, ctrl, ramp, forces, mocap}]: a schedule of up to 100000 steps, in place of nsteps and ctrl."`
}

// StepGuarded advances the simulation until the load on a body passes a limit.
type StepGuarded struct {
	BodyName   string    `json:"body_name" required:"true" doc:"The guarded body, with its descendants and any part welded to them."`
	ForceLimit float64   `json:"force_limit" required:"true" min:"0" doc:"Newtons."`
	NSteps     *int      `json:"nsteps" min:"1" max:"10000" doc:"Default 1. For more, use segments."`
	Ctrl       Ctrl      `json:"ctrl" doc:"This and the next five are as in mujoco_step."`
	Ramp       bool      `json:"ramp"`
	Forces     Forces    `json:"forces" brief:"true" min:"-1e10" max:"1e10"`
	Mocap      Poses     `json:"mocap" brief:"true"`
	Until      []Until   `json:"until" most:"64" brief:"true"`
	Segments   []Segment `json:"segments" most:"100000" brief:"true"`
}

// Forces gives bodies a force, or a force and a torque, at the centre of mass in world axes.
type Forces = map[string][]float64

// Poses places mocap bodies.
type Poses = map[string]lookup.Pose

// Segment is part of a schedule.
type Segment struct {
	NSteps int    `json:"nsteps" required:"true" min:"1" max:"100000"`
	Ctrl   Ctrl   `json:"ctrl"`
	Ramp   bool   `json:"ramp"`
	Forces Forces `json:"forces" min:"-1e10" max:"1e10"`
	Mocap  Poses  `json:"mocap"`
}

// Until is a condition that ends a stepping command.
type Until struct {
	Signal string   `json:"signal" required:"true"`
	Above  *float64 `json:"above"`
	Below  *float64 `json:"below"`
	Name   string   `json:"name"`
}

// Playback is what real-time playback did: spans of steps, some with a body pushed.
type Playback struct {
	Spans []PlaybackSpan `json:"spans" required:"true"`
}

// PlaybackSpan is a number of steps under one push, or none.
type PlaybackSpan struct {
	NSteps int   `json:"nsteps" required:"true" min:"1" max:"100000"`
	Push   *Push `json:"push,omitzero"`
}

// Push is a force and a torque at a body's centre of mass, in world axes.
type Push struct {
	Body   string     `json:"body" required:"true"`
	Wrench [6]float64 `json:"wrench" required:"true"`
}

// Watch follows a command. Nothing in it but Rules and Follower changes a state that the command reaches.
type Watch struct {
	// Pause is called every few steps, with the steps taken and a way to save the state there,
	// which is nil inside a Script or a Play. An error from it cancels the command.
	Pause func(taken int, checkpoint func() []byte) error
	// PauseEvery is the number of steps between pauses. If it is 0, the model's size decides.
	PauseEvery int
	// Resume goes on from inside the command. The simulation must be at that checkpoint's state.
	Resume *Midway
	// StopAfter, if positive, ends the command right after that many steps.
	StopAfter int
	// Probe records signals at every measurement.
	Probe *Probe
	// Tape, if not nil, is given all that a Script does.
	Tape tape.Sink
	// DryRun checks the command's names and sizes, and takes no step.
	DryRun bool
	// Rules are those of the run that the command starts. Without them it follows CurrentRules.
	Rules *Rules
	// Follower, if not nil, holds the command to a record from another engine.
	Follower *Follower

	// source is set for the commands of a Script whose Tape it is.
	source *SourceCheck
}

// Guarded is the same motion under a guard.
func (c *Step) Guarded(bodyName string, forceLimit float64) StepGuarded {
	return StepGuarded{bodyName, forceLimit, c.NSteps, c.Ctrl, c.Ramp, c.Forces, c.Mocap, c.Until, c.Segments}
}

func (c *Step) apply(s *Sim, watch *Watch) (Outcome, error) {
	return s.step(c, c, noGuard, watch)
}

func (c *StepGuarded) apply(s *Sim, watch *Watch) (Outcome, error) {
	body, err := s.measurableBody(c.BodyName)
	if err != nil {
		return Outcome{}, err
	}
	motion := Step{c.NSteps, c.Ctrl, c.Ramp, c.Forces, c.Mocap, c.Until, c.Segments}
	return s.step(c, &motion, guard{body, c.ForceLimit}, watch)
}

// step runs the motion that command asks for.
func (s *Sim) step(command Command, motion *Step, g guard, watch *Watch) (Outcome, error) {
	r := &s.scratch.stepper
	// Replay enters a long call once for each of its checkpoints.
	if watch.Resume == nil || r.scheduled != command {
		r.scheduled = nil
		_, fromWindow := command.(*Playback)
		if err := r.schedule.build(s, motion, fromWindow); err != nil {
			return Outcome{}, err
		}
		r.scheduled = command
	}
	return r.run(s, g, watch)
}

func (c *Playback) apply(s *Sim, watch *Watch) (Outcome, error) {
	motion := &Step{Segments: make([]Segment, len(c.Spans))}
	for i, span := range c.Spans {
		motion.Segments[i].NSteps = span.NSteps
		if span.Push != nil {
			motion.Segments[i].Forces = Forces{span.Push.Body: span.Push.Wrench[:]}
		}
	}
	return s.step(c, motion, noGuard, watch)
}

// ErrLatched is in the error with which stepping is refused after a trip.
var ErrLatched = errors.New("the force guard is latched")

// CheckLatch returns the error with which stepping is refused after a trip, or nil.
func (s *Sim) CheckLatch() error {
	if s.latch == nil {
		return nil
	}
	return fmt.Errorf("%w (%s), so stepping is refused. "+
		"Call mujoco_acknowledge_stop to go on from here, or reset, configure, or restore an untripped snapshot",
		ErrLatched, s.latch)
}
