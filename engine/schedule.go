package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// maxConditions bounds the conditions of one command, each of which is checked at every step.
const maxConditions = 64

// schedule is a stepping command that has been checked against the model, with ids for names.
// Its inputs are ctrl, then if it moves mocap bodies, a pose for each.
type schedule struct {
	segments   []segment
	conditions []condition
	steps      int
	movesMocap bool
	// fromWindow marks playback, whose pushes are a mouse's and may be on any body.
	fromWindow bool
	// The segments' changes and pushes lie in these, so that a long schedule needs few allocations.
	changes []inputChange
	pushes  []push
}

type segment struct {
	steps int
	ramp  bool
	// changes and pushes are the indices just past the segment's entries in the schedule's lists of those names.
	changes, pushes int
}

type inputChange struct {
	index int
	value float64
}

type push struct {
	body   int
	wrench [6]float64
}

type condition struct {
	name         string
	signal       *signals.Signal
	above, below float64
}

// build checks a motion, and replaces the schedule with it.
func (p *schedule) build(s *Sim, motion *Step, fromWindow bool) error {
	*p = schedule{
		fromWindow: fromWindow,
		segments:   p.segments[:0], conditions: p.conditions[:0], changes: p.changes[:0], pushes: p.pushes[:0],
	}
	if err := p.addConditions(s, motion.Until); err != nil {
		return err
	}
	if motion.Segments == nil {
		whole := Segment{NSteps: 1, Ctrl: motion.Ctrl, Ramp: motion.Ramp, Forces: motion.Forces, Mocap: motion.Mocap}
		if motion.NSteps != nil {
			whole.NSteps = *motion.NSteps
		}
		return p.addSegment(s, &whole)
	}
	if motion.NSteps != nil || !motion.Ctrl.IsZero() || motion.Ramp {
		return errors.New("segments takes the place of nsteps and ctrl; give those, and ramp, inside each segment")
	}
	for i, segment := range motion.Segments {
		// The call's own forces hold through all its segments, and its own poses from its start.
		if motion.Forces != nil {
			segment.Forces = merged(motion.Forces, segment.Forces)
		}
		if i == 0 && motion.Mocap != nil {
			segment.Mocap = merged(motion.Mocap, segment.Mocap)
		}
		if err := p.addSegment(s, &segment); err != nil {
			return fmt.Errorf("segments[%d]: %w", i, err)
		}
	}
	if len(p.segments) == 0 || p.steps > MaxSteps {
		return fmt.Errorf("segments must add up to between 1 and %d steps, not %d; split the schedule over several calls",
			MaxSteps, p.steps)
	}
	return nil
}

func (p *schedule) addSegment(s *Sim, given *Segment) error {
	// Only a program can ask for no steps, which sets the inputs and measures.
	if given.NSteps < 0 || given.NSteps > MaxSteps {
		return fmt.Errorf("nsteps: must be from 0 to %d, not %d", MaxSteps, given.NSteps)
	}
	var err error
	if p.changes, err = given.Ctrl.appendChanges(s, p.changes); err != nil {
		return err
	}
	if err := p.addPoses(s.Model, given.Mocap); err != nil {
		return err
	}
	if err := p.addPushes(s.Model, given.Forces); err != nil {
		return err
	}
	p.segments = append(p.segments, segment{given.NSteps, given.Ramp, len(p.changes), len(p.pushes)})
	p.steps += given.NSteps
	return nil
}

func (p *schedule) addPoses(model *Model, named Poses) error {
	if len(named) == 0 {
		return nil
	}
	poses, err := model.resolveMocap(named)
	add := func(first int, values []float64) {
		for i, value := range values {
			p.changes = append(p.changes, inputChange{first + i, value})
		}
	}
	for mocap, pose := range poses {
		first := model.NU + mocap*mujoco.PoseWidth
		if pose.Pos != nil {
			add(first, pose.Pos[:])
		}
		if pose.Quat != nil {
			add(first+3, pose.Quat[:])
		}
	}
	p.movesMocap = true
	return err
}

func (p *schedule) addPushes(model *Model, forces Forces) error {
	if len(forces) == 0 {
		return nil
	}
	return lookup.InOrder(forces, func(name string, values []float64) error {
		body, err := lookup.ID(&model.Bodies, name)
		if err != nil {
			return fmt.Errorf("forces: %w", err)
		}
		if !p.fromWindow && !model.FeelsForces(body) {
			return fmt.Errorf("forces: no joint lets %q move, so a force on it does nothing. Move a mocap body with mocap",
				name)
		}
		if len(values) != 3 && len(values) != 6 {
			return fmt.Errorf("forces: %q needs [fx, fy, fz] or [fx, fy, fz, tx, ty, tz], not %d numbers", name, len(values))
		}
		added := push{body: body}
		copy(added.wrench[:], values)
		p.pushes = append(p.pushes, added)
		return nil
	})
}

func (p *schedule) addConditions(s *Sim, until []Until) error {
	if len(until) > maxConditions {
		return fmt.Errorf("until: takes at most %d conditions, not %d", maxConditions, len(until))
	}
	measured := 0
	for i := range until {
		added, err := s.resolveCondition(&until[i])
		if err != nil {
			return fmt.Errorf("until[%d]: %w", i, err)
		}
		measured += added.signal.Cost()
		p.conditions = append(p.conditions, added)
	}
	if measured > signals.MaxNumbers {
		return fmt.Errorf("until: these signals have more than %d numbers at each step; ask for fewer", signals.MaxNumbers)
	}
	return nil
}

func (s *Sim) resolveCondition(given *Until) (condition, error) {
	signal, err := s.Signal(given.Signal)
	if err != nil {
		return condition{}, err
	}
	if given.Above == nil && given.Below == nil {
		return condition{}, errors.New("give above or below")
	}
	c := condition{name: cmp.Or(given.Name, given.Signal), signal: signal, above: math.Inf(1), below: math.Inf(-1)}
	if given.Above != nil {
		c.above = *given.Above
	}
	if given.Below != nil {
		c.below = *given.Below
	}
	return c, c.check()
}

// check refuses a condition whose verdict no state could change.
func (c *condition) check() error {
	const byNorm = "%s counts by its norm, which is %s %g; pick one element, as in %[1]s[0]"
	name, isVector := c.signal.Name, c.signal.Width > 1
	switch {
	case c.signal.Width == 0:
		return fmt.Errorf("%s has no numbers in this model", name)
	case c.above < c.below:
		return fmt.Errorf("every number is above %g or below %g; with both, a condition holds outside them. "+
			"To stop on coming between them, give the one that %s will cross", c.above, c.below, name)
	case isVector && c.above < 0:
		return fmt.Errorf(byNorm, name, "always above", c.above)
	case isVector && c.below <= 0 && math.IsInf(c.above, 1):
		return fmt.Errorf(byNorm, name, "never below", c.below)
	}
	return nil
}

// appendInputs adds the simulation's present inputs.
func (p *schedule) appendInputs(inputs []float64, s *Sim) []float64 {
	inputs = append(inputs, s.mj.Ctrl()...)
	for mocap := 0; p.movesMocap && mocap < s.Model.NMocap; mocap++ {
		inputs = append(append(inputs, s.mj.MocapPos(mocap)...), s.mj.MocapQuat(mocap)...)
	}
	return inputs
}

// stopCondition is the condition as the stepping loop checks it. first is where its signal's channel starts.
func (c *condition) stopCondition(s *Sim, first int) mujoco.Condition {
	signal := c.signal
	// A list of one, such as a pendulum's qpos, keeps its sign.
	stop := mujoco.Condition{
		First: first + signal.Skip, Count: signal.Width, IsVector: signal.Width != 1, Above: c.above, Below: c.below,
	}
	if signal.Observed && s.sensorIsDistorted(signal.Sensor) {
		errors := make([]float64, signal.Channel.Width)
		stop.AddError = func(taken int, values []float64) {
			clear(errors)
			copy(values, s.pick(signal, s.steps+int64(taken), errors))
		}
	}
	return stop
}

// merged is a new map with the entries of both. Where they share a key, over's wins.
func merged[K comparable, V any](base, over map[K]V) map[K]V {
	all := make(map[K]V, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}
