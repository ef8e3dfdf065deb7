package engine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Command is a change of state. Its fields are the arguments of the call that asks for it,
// so the log needs no second description of what was done.
type Command interface {
	apply(s *Sim, watch *Watch) (Outcome, error)
}

// The names under which commands are recorded.
const (
	ResetName       = "mujoco_reset"
	StepName        = "mujoco_step"
	StepGuardedName = "mujoco_step_guarded"
	SetStateName    = "mujoco_set_state"
	ConfigureName   = "mujoco_configure_experiment"
	RestoreName     = "mujoco_restore_snapshot"
	AcknowledgeName = "mujoco_acknowledge_stop"
	SetRunningName  = "mujoco_set_running"
	PlaybackName    = "playback"
)

// NewCommand returns an empty command for a recorded name, or nil for a call that changes no state.
func NewCommand(name string) Command {
	switch name {
	case ResetName:
		return new(Reset)
	case StepName:
		return new(Step)
	case StepGuardedName:
		return new(StepGuarded)
	case SetStateName:
		return new(SetState)
	case ConfigureName:
		return new(Configure)
	case RestoreName:
		return new(Restore)
	case AcknowledgeName:
		return new(Acknowledge)
	case SetRunningName:
		return new(SetCtrl)
	case PlaybackName:
		return new(Playback)
	}
	return nil
}

// StartsRun reports whether the state after command owes nothing to the state before it.
func StartsRun(command Command) bool {
	switch command.(type) {
	case *Reset, *Configure, *Restore:
		return true
	}
	return false
}

// Reset returns to the configured start, or to a keyframe.
type Reset struct {
	Keyframe *Keyframe `json:"keyframe" doc:"Name or index. Omit for the configured start."`
}

// Keyframe chooses one of the model's keyframes.
type Keyframe struct {
	args.OneOf
	Name  string
	Index *int
}

func (c *Reset) apply(s *Sim, _ *Watch) (Outcome, error) {
	keyframe, err := c.Keyframe.find(s.Model)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{}, s.start(keyframe)
}

func (k *Keyframe) find(model *Model) (int, error) {
	if k == nil {
		return -1, nil
	}
	names, index := model.Keyframes.Names, k.Index
	if index == nil {
		id, err := find(&model.Keyframes, k.Name)
		number, notNumber := strconv.Atoi(k.Name)
		if err == nil || notNumber != nil {
			return id, err
		}
		index = &number
	}
	if *index < 0 || *index >= len(names) {
		return 0, fmt.Errorf("keyframe %d does not exist; the model has %d, counted from 0: %s", *index, len(names), args.List(names))
	}
	return *index, nil
}

// SetState overwrites parts of the state.
type SetState struct {
	Qpos  []float64       `json:"qpos" doc:"All nq positions."`
	Qvel  []float64       `json:"qvel" doc:"All nv velocities."`
	Ctrl  Ctrl            `json:"ctrl" doc:"Full vector, or {actuator: value}."`
	Time  *float64        `json:"time" min:"0" max:"1e10" doc:"Seconds."`
	Mocap map[string]Pose `json:"mocap" brief:"true" doc:"{mocap body: {pos, quat (wxyz)}}."`
}

func (c *SetState) apply(s *Sim, _ *Watch) (Outcome, error) {
	model := s.Model
	mocap, err := model.resolveMocap(c.Mocap)
	if err = errors.Join(err, model.checkQpos(c.Qpos), checkLength("qvel", c.Qvel, "nv", model.NV)); err != nil {
		return Outcome{}, err
	}
	copy(s.mj.Qpos(), c.Qpos)
	copy(s.mj.Qvel(), c.Qvel)
	if c.Time != nil {
		*s.mj.Time() = *c.Time
	}
	s.placeMocap(mocap)
	s.mj.Invalidate()
	if _, err = (&SetCtrl{c.Ctrl}).apply(s, nil); err == nil {
		_, err = s.mj.Observe() // Apply's own check makes no forward pass while a tree sleeps
	}
	return Outcome{}, err
}

func checkLength(name string, values []float64, size string, length int) error {
	if values != nil && len(values) != length {
		return fmt.Errorf("%s has %d numbers, and this model needs %s = %d; mujoco_model_info gives each joint's address", name, len(values), size, length)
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
		if !joint.Scalar() && isZeroQuaternion([4]float64(qpos[start:])) {
			return fmt.Errorf("qpos[%d:%d] is the quaternion of joint %q and cannot be zero; [1,0,0,0] is no rotation", start, start+4, m.Joints.Names[id])
		}
	}
	return nil
}

// isZeroQuaternion reports whether MuJoCo would quietly replace q by the identity.
func isZeroQuaternion(q [4]float64) bool { return q[0]*q[0]+q[1]*q[1]+q[2]*q[2]+q[3]*q[3] < 1e-28 }

// SetCtrl changes the command and nothing else.
type SetCtrl struct {
	Ctrl Ctrl `json:"ctrl" doc:"Full vector, or {actuator: value}."`
}

func (c *SetCtrl) apply(s *Sim, _ *Watch) (Outcome, error) {
	command := append(s.scratch.controls[:0], s.mj.Command()...)
	s.scratch.controls = command
	if err := c.Ctrl.overlay(s.Model, command); err != nil {
		return Outcome{}, err
	}
	s.mj.SetCommand(command)
	return Outcome{}, nil
}

// Acknowledge clears the latch and leaves the physics as it is.
type Acknowledge struct {
	Reason string `json:"reason" required:"true" doc:"Why it is safe to go on. Kept in the log."`
}

func (c *Acknowledge) apply(s *Sim, _ *Watch) (Outcome, error) {
	if strings.TrimSpace(c.Reason) == "" {
		return Outcome{}, errors.New("reason: is empty; say why it is safe to go on")
	}
	if s.latch == nil {
		return Outcome{}, errors.New("the guard has not tripped, so there is no stop to acknowledge; step as usual")
	}
	s.latch = nil
	return Outcome{}, nil
}
