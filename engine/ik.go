package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Target is where inverse kinematics should bring a frame.
type Target struct {
	Frame string      `json:"frame" required:"true" doc:"site:NAME or body:NAME."`
	Pos   [3]float64  `json:"pos" required:"true" doc:"In the world frame."`
	Quat  *[4]float64 `json:"quat" doc:"wxyz. Omit for any orientation."`
}

// Solution is the pose nearest to a target that was found.
type Solution struct {
	Reached bool
	// Error is the distance that is left, in metres, and AngleError the rotation, in radians.
	Error, AngleError float64
	Qpos              []float64
	// Ctrl holds that pose, with the position servos of the joints that could move. It is in the actuators' order.
	Ctrl []ServoInput
	// Work is what the search cost, in units of about 3 ns. It is the same on every machine.
	Work int64
}

// ServoInput is the control of one position servo.
type ServoInput struct {
	Actuator string
	Value    float64
	// Clamped means that the value is outside the servo's ctrlrange.
	Clamped bool
}

// IK looks for joint positions that bring a frame to a target, starting from the present ones.
// It is deterministic, takes at most about a second, and changes nothing.
func (s *Sim) IK(target Target) (*Solution, error) {
	goal, err := s.Model.goal(target)
	if err != nil {
		return nil, err
	}
	reach, err := s.mj.Reach(goal)
	if err != nil {
		return nil, fmt.Errorf("frame %s: %w", target.Frame, err)
	}
	solution := &Solution{
		Reached: reach.Reached(), Error: reach.Distance, AngleError: reach.Angle, Qpos: reach.Qpos, Work: reach.Work,
	}
	for id, actuator := range s.mj.Actual().Actuators.Items {
		if value, holds := reach.Ctrl[id]; holds {
			const rounding = 1e-9
			limits := actuator.Ranges[0]
			clamped := limits != nil && (value < limits[0]-rounding || value > limits[1]+rounding)
			solution.Ctrl = append(solution.Ctrl, ServoInput{s.Model.Actuators.Names[id], value, clamped})
		}
	}
	return solution, nil
}

func (m *Model) goal(target Target) (goal mujoco.Goal, err error) {
	goal = mujoco.Goal{Site: -1, Pos: target.Pos, Quat: target.Quat}
	isWild := func(value float64) bool { return !(math.Abs(value) <= maxValue) }
	switch {
	case slices.ContainsFunc(target.Pos[:], isWild) || target.Quat != nil && slices.ContainsFunc(target.Quat[:], isWild):
		return goal, fmt.Errorf("pos and quat take finite numbers within ±%g", maxValue)
	case target.Quat != nil && isZeroQuaternion(*target.Quat):
		return goal, errors.New("quat: cannot be zero; [1,0,0,0] is no rotation")
	}
	switch kind, name, _ := strings.Cut(target.Frame, ":"); kind {
	case "body":
		goal.Body, err = find(&m.Bodies, name)
	case "site":
		if goal.Site, err = find(&m.Sites, name); err == nil {
			goal.Body = m.Sites.Items[goal.Site].Body
		}
	default:
		err = fmt.Errorf("write site:NAME or body:NAME, not %q", args.Clip(target.Frame))
	}
	return goal, args.At("frame", err)
}
