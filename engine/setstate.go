package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
)

// SetState overwrites parts of the state.
type SetState struct {
	Qpos       []float64                `json:"qpos" doc:"All nq positions."`
	Qvel       []float64                `json:"qvel" doc:"All nv velocities."`
	Joints     map[string]lookup.Inputs `json:"joints" brief:"true" doc:"{joint: position}, over qpos."`
	Ctrl       Ctrl                     `json:"ctrl" doc:"Full vector, or {actuator: value}."`
	Time       *float64                 `json:"time" min:"0" max:"1e10" doc:"Seconds."`
	Mocap      map[string]lookup.Pose   `json:"mocap" brief:"true" doc:"{mocap body: {pos, quat (wxyz)}}."`
	Equalities map[string]bool          `json:"equalities" brief:"true" doc:"{name: true or false}. A weld grips its bodies as they stand."`
}

// apply checks all its arguments before it changes anything, since a program may catch the refusal.
func (c *SetState) apply(s *Sim, watch *Watch) (Outcome, error) {
	model := s.Model
	if c.Qpos != nil || c.Qvel != nil {
		s.usedOrders |= lookup.JointOrder
	}
	qpos, qposErr := c.positions(s)
	mocap, mocapErr := model.resolveMocap(c.Mocap)
	switches, switchesErr := lookup.ByID(&model.Equalities, c.Equalities)
	if err := errors.Join(mocapErr, qposErr, checkLength("qvel", c.Qvel, "nv", model.NV), switchesErr); err != nil {
		return Outcome{}, err
	}
	if _, err := (&SetCtrl{c.Ctrl}).apply(s, watch); err != nil {
		return Outcome{}, err
	}
	copy(s.mj.Qpos(), qpos)
	copy(s.mj.Qvel(), c.Qvel)
	if c.Time != nil {
		*s.mj.Time() = *c.Time
	}
	s.placeMocap(mocap)
	s.mj.Invalidate()
	for _, id := range slices.Sorted(maps.Keys(switches)) {
		if err := s.switchEquality(id, switches[id]); err != nil {
			return Outcome{}, err
		}
	}
	watch.Probe.noteChange(qpos != nil || c.Qvel != nil || c.Time != nil || len(mocap)+len(switches) > 0)
	_, err := s.mj.Observe() // Apply's own check makes no forward pass while a tree sleeps
	return Outcome{}, err
}

// positions is the whole qpos that the command sets, or nil.
func (c *SetState) positions(s *Sim) ([]float64, error) {
	model := s.Model
	if err := model.checkQpos(c.Qpos); err != nil || len(c.Joints) == 0 {
		return c.Qpos, err
	}
	qpos := slices.Clone(s.mj.Qpos())
	copy(qpos, c.Qpos)
	err := lookup.InOrder(c.Joints, func(name string, values lookup.Inputs) error {
		id, err := lookup.ID(&model.Joints, name)
		if err != nil {
			return err
		}
		joint := model.Joints.Items[id]
		if size, _ := joint.Sizes(); len(values) != size {
			return fmt.Errorf("the position of the %s joint %q has %d number(s), not %d", joint.Type, name, size, len(values))
		}
		copy(qpos[joint.QposAdr:], values)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("joints: %w", err)
	}
	return qpos, model.checkQpos(qpos)
}

// switchEquality turns a constraint on or off. A weld that comes on holds its bodies as they stand.
func (s *Sim) switchEquality(id int, on bool) error {
	if s.mj.EqualitiesActive()[id] == on {
		return nil
	}
	s.mj.ClearAnchor(id)
	if on && s.Model.Equalities.Items[id].Type == "weld" {
		view, err := s.mj.Observe()
		if err != nil {
			return err
		}
		s.mj.SetAnchor(id, view.AnchorAsItStands(id))
	}
	s.mj.EqualitiesActive()[id] = on
	s.mj.Invalidate()
	return nil
}

func checkLength(name string, values []float64, size string, length int) error {
	if values != nil && len(values) != length {
		return fmt.Errorf("%s has %d numbers, and this model needs %s = %d; mujoco_model_info gives each joint's address",
			name, len(values), size, length)
	}
	return nil
}

func (m *Model) checkQpos(qpos []float64) error {
	if err := checkLength("qpos", qpos, "nq", m.NQ); err != nil || qpos == nil {
		return err
	}
	for id, joint := range m.Joints.Items {
		start := joint.QposAdr
		if joint.Type == "free" {
			start += 3
		}
		if !joint.Scalar() && lookup.IsZeroQuaternion([4]float64(qpos[start:])) {
			return fmt.Errorf("qpos[%d:%d] is the quaternion of joint %q and cannot be zero; [1,0,0,0] is no rotation",
				start, start+4, m.Joints.Names[id])
		}
	}
	return nil
}

// resolveMocap is lookup.ByMocapBody for a tool's argument.
func (m *Model) resolveMocap(poses map[string]lookup.Pose) (map[int]lookup.Pose, error) {
	resolved, err := lookup.ByMocapBody(&m.Layout, poses)
	return resolved, args.At("mocap", err)
}
