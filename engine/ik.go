package engine

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/ik"
)

// Target is where inverse kinematics should bring a frame.
type Target struct {
	Frame string      `json:"frame" required:"true" doc:"site:NAME or body:NAME."`
	Pos   [3]float64  `json:"pos" required:"true" doc:"In the world frame."`
	Quat  *[4]float64 `json:"quat" doc:"wxyz. Omit for any orientation."`
}

// Solution is the pose nearest to a target that was found.
type Solution struct {
	// Reached means that stepping with Ctrl brings the frame to rest at the target, loads aside.
	// If Ctrl is empty, it means that the frame is there at Qpos.
	Reached bool
	// Error is the distance that is left, in metres, and AngleError the rotation, in radians.
	Error, AngleError float64
	Qpos              []float64
	// Ctrl is for the position servos that move the frame, in the actuators' order.
	Ctrl     []ServoInput
	Warnings []string
	// Work is what the search cost, in units of about 3 ns. It is the same on every machine.
	Work int64
}

// ServoInput is the control of one position servo.
type ServoInput struct {
	Actuator string
	Inputs   lookup.Inputs
}

// IK looks for the pose and the controls that bring a frame to a target, starting from the present ones.
// It is deterministic, takes at most a second or two, and changes nothing.
func (s *Sim) IK(target Target) (*Solution, error) {
	goal, err := s.Model.goal(target)
	if err != nil {
		return nil, err
	}
	solver := ik.On(s.mj)
	search, warnings := solver.Reach, s.ikWarnings
	if !s.rules.IKArrives {
		search, warnings = solver.ReachByGeometry, s.clampWarnings
	}
	reach, err := search(goal)
	if err != nil {
		return nil, fmt.Errorf("frame %s: %w", target.Frame, err)
	}
	if s.onFalseReach != nil && reach.Reached {
		if isFalse, _ := solver.Disproves(goal, reach); isFalse { // if the check itself fails, the answer counts as true
			s.onFalseReach()
		}
	}
	solution := &Solution{
		Reached: reach.Reached, Error: reach.Distance, AngleError: reach.Angle, Qpos: reach.Qpos,
		Warnings: warnings(reach), Work: reach.Work,
	}
	for _, id := range slices.Sorted(maps.Keys(reach.Ctrl)) {
		solution.Ctrl = append(solution.Ctrl, ServoInput{s.Model.Actuators.Names[id], reach.Ctrl[id]})
	}
	return solution, nil
}

func (s *Sim) ikWarnings(reach *ik.Reach) (warnings []string) {
	if len(reach.Ctrl) == 0 {
		return []string{"no position servo moves this frame, so there is no ctrl, and reached speaks of qpos alone"}
	}
	if reach.LooseJoints != nil {
		var names []string
		for _, joint := range reach.LooseJoints {
			names = append(names, s.Model.Joints.Names[joint])
		}
		warnings = append(warnings, fmt.Sprintf("no position servo or spring holds these joints, so the search cannot place them, "+
			"and any load will move the frame: %s", args.List(names)))
	}
	if reach.IsRestless {
		warnings = append(warnings, fmt.Sprintf("with this ctrl the frame was not seen to come to rest, in up to %d s: "+
			"its joints need damping, or another actuator keeps them moving", ik.MostSecondsToRest))
	}
	if reach.HoldsBase {
		warnings = append(warnings, "this ctrl arrives only if the floating base stays where it is")
	}
	return warnings
}

// clampWarnings are those of the rules before IKArrives, whose search ignored ctrlrange.
func (s *Sim) clampWarnings(reach *ik.Reach) (warnings []string) {
	const rounding = 1e-9
	for _, id := range slices.Sorted(maps.Keys(reach.Ctrl)) {
		value, limits := reach.Ctrl[id][0], s.mj.Actual().Actuators.Items[id].Ranges[0]
		if limits != nil && (value < limits[0]-rounding || value > limits[1]+rounding) {
			warnings = append(warnings, fmt.Sprintf("%q will stop short: that ctrl is outside its ctrlrange", s.Model.Actuators.Names[id]))
		}
	}
	return warnings
}

// OnFalseReach makes IK check each answer that it reports as reached, and call notice if the frame would not get there.
// It is for runs under the rules before IKArrives.
func (s *Sim) OnFalseReach(notice func()) { s.onFalseReach = notice }

// MayReachFalsely reports whether, in the present state, the rules before IKArrives could be wrong about a frame.
func (s *Sim) MayReachFalsely(frame string) bool {
	goal, err := s.Model.goal(Target{Frame: frame})
	return err == nil && !ik.On(s.mj).IsSurelyReachedByGeometry(goal.Body)
}

func (m *Model) goal(target Target) (goal ik.Goal, err error) {
	goal = ik.Goal{Site: -1, Pos: target.Pos, Quat: target.Quat}
	isWild := func(value float64) bool { return !(math.Abs(value) <= maxValue) }
	switch {
	case slices.ContainsFunc(target.Pos[:], isWild) || target.Quat != nil && slices.ContainsFunc(target.Quat[:], isWild):
		return goal, fmt.Errorf("pos and quat take finite numbers within ±%g", maxValue)
	case target.Quat != nil && lookup.IsZeroQuaternion(*target.Quat):
		return goal, errors.New("quat: cannot be zero; [1,0,0,0] is no rotation")
	}
	switch kind, name, _ := strings.Cut(target.Frame, ":"); kind {
	case "body":
		goal.Body, err = lookup.ID(&m.Bodies, name)
	case "site":
		if goal.Site, err = lookup.ID(&m.Sites, name); err == nil {
			goal.Body = m.Sites.Items[goal.Site].Body
		}
	default:
		err = fmt.Errorf("write site:NAME or body:NAME, not %q", args.Clip(target.Frame))
	}
	return goal, args.At("frame", err)
}
