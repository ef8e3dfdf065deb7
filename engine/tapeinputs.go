package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
)

// This file checks the inputs on a tape against the model, before any of them reaches MuJoCo.

// motion is the inputs of an operation that takes steps.
type motion struct {
	// to and from are as in mujoco.Stretch.
	to, from            []float64
	movesMocap          bool
	rampDone, rampSteps int
	pushes              []push
	guard               guard
	// trips says that the guard trips after the last step, with tripN.
	trips bool
	tripN float64
}

func (m *motion) read(s *Sim, op *tape.Op) error {
	*m = motion{to: m.to[:0], from: m.from[:0], pushes: m.pushes[:0], guard: noGuard}
	for i := range op.Parts {
		if err := m.add(s, &op.Parts[i]); err != nil {
			return err
		}
	}
	width := s.Model.NU
	if m.movesMocap {
		width += s.Model.NMocap * mujoco.PoseWidth
	}
	switch isRamp := m.rampSteps > 0; {
	case len(m.to) != width, isRamp && len(m.from) != width, !isRamp && len(m.from) > 0:
		return errors.New("its inputs do not fit the model")
	case isRamp && m.rampDone+op.Steps > m.rampSteps:
		return errors.New("its steps go past the end of their ramp")
	case m.trips && (m.guard == noGuard || op.Kind != tape.Steps):
		return errors.New("it has a trip where no guard measures")
	}
	return nil
}

func (m *motion) add(s *Sim, part *tape.Part) (err error) {
	model := s.Model
	// inputs appends ctrl or the mocap poses, which must come in that order.
	inputs := func(vector *[]float64, first, size int) error {
		if len(*vector) != first {
			return fmt.Errorf("%v is out of place", part)
		}
		err := checkInput(part, size)
		if err == nil {
			*vector = append(*vector, part.Values...)
		}
		return err
	}
	switch part.Name {
	case partCtrl:
		return inputs(&m.to, 0, model.NU)
	case partMocap:
		m.movesMocap = true
		return inputs(&m.to, model.NU, model.NMocap*mujoco.PoseWidth)
	case partRampCtrl:
		return inputs(&m.from, 0, model.NU)
	case partRampMocap:
		return inputs(&m.from, model.NU, model.NMocap*mujoco.PoseWidth)
	case partRamp:
		return m.addRamp(part)
	case partForce:
		return m.addPush(model, part)
	case partLimit:
		if len(part.Values) != 1 || !(part.Values[0] >= 0) || m.guard != noGuard {
			return fmt.Errorf("%v is not the limit of one guard", part)
		}
		m.guard.limitN = part.Values[0]
		m.guard.body, err = s.measurableBody(part.Of)
		return err
	case partTrip:
		if err = checkInput(part, 1); err == nil {
			m.trips, m.tripN = true, part.Values[0]
		}
		return err
	}
	return errUnknownPart(part)
}

func (m *motion) addRamp(part *tape.Part) error {
	if err := checkInput(part, 2); err != nil {
		return err
	}
	done, steps := part.Values[0], part.Values[1]
	if done < 0 || done >= steps || steps > MaxSteps || done != math.Trunc(done) || steps != math.Trunc(steps) {
		return fmt.Errorf("a ramp cannot have taken %v of %v steps", done, steps)
	}
	m.rampDone, m.rampSteps = int(done), int(steps)
	return nil
}

func (m *motion) addPush(model *Model, part *tape.Part) error {
	body, err := lookup.ID(&model.Bodies, part.Of)
	if err = errors.Join(err, checkInput(part, 6)); err != nil {
		return err
	}
	if !model.FeelsForces(body) || slices.ContainsFunc(m.pushes, func(p push) bool { return p.body == body }) {
		return fmt.Errorf("%v is given twice, or is on a body that cannot move", part)
	}
	m.pushes = append(m.pushes, push{body, [6]float64(part.Values)})
	return nil
}

// checkInput checks a part's size, and that its numbers are finite.
func checkInput(part *tape.Part, size int) error {
	if len(part.Values) != size {
		return fmt.Errorf("%v has %d numbers, and needs %d", part, len(part.Values), size)
	}
	for _, value := range part.Values {
		if !(math.Abs(value) <= math.MaxFloat64) {
			return fmt.Errorf("%v has the number %v", part, value)
		}
	}
	return nil
}

func errUnknownPart(part *tape.Part) error {
	return fmt.Errorf("its tape has an input %v, %w", part, ErrNewer)
}

// editOn gives the command for an edit, which checks the names and the sizes that are the model's.
func editOn(op *tape.Op) (*SetState, error) {
	sizes := map[string]int{partTime: 1, partEquality: 1, partMocapPos: 3, partMocapQuat: 4}
	c := &SetState{Joints: map[string]lookup.Inputs{}, Mocap: Poses{}, Equalities: map[string]bool{}}
	for _, part := range op.Parts {
		size, isFixed := sizes[part.Name]
		if !isFixed {
			size = len(part.Values)
		}
		if err := checkInput(&part, size); err != nil {
			return nil, tape.Invalidf("%v", err)
		}
		switch pose := c.Mocap[part.Of]; part.Name {
		case partTime:
			c.Time = &part.Values[0]
		case partQpos:
			c.Qpos = part.Values
		case partQvel:
			c.Qvel = part.Values
		case partCtrl:
			c.Ctrl.Vector = part.Values
		case partJoint:
			c.Joints[part.Of] = part.Values
		case partMocapPos:
			c.Mocap[part.Of] = lookup.Pose{Pos: (*[3]float64)(part.Values), Quat: pose.Quat}
		case partMocapQuat:
			c.Mocap[part.Of] = lookup.Pose{Pos: pose.Pos, Quat: (*[4]float64)(part.Values)}
		case partEquality:
			c.Equalities[part.Of] = part.Values[0] != 0
		default:
			return nil, errUnknownPart(&part)
		}
	}
	return c, nil
}

// textOn is a mark's label, or an acknowledgement's reason.
func textOn(op *tape.Op) string {
	if part := op.Find(partText); part != nil {
		return part.Of
	}
	return ""
}
