package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
)

// Command is a change of state. Its fields are the arguments of the call that asks for it,
// so the log needs no second description of what was done.
type Command interface {
	apply(s *Sim, watch *Watch) (Outcome, error)
}

// StartsRun reports whether a new run begins with command.
func StartsRun(command Command) bool {
	switch command.(type) {
	case *Reset, *Configure, *Restore, *Branch:
		return true
	}
	return false
}

// keepsGivenState reports whether command takes over a state from elsewhere, as it is.
func keepsGivenState(command Command) bool {
	switch command.(type) {
	case *Load, *Branch:
		return true
	}
	return false
}

// Reset returns to the configured start, or to a keyframe.
type Reset struct {
	Keyframe *lookup.Keyframe `json:"keyframe" doc:"Name or index. Omit for the configured start."`
}

func (c *Reset) apply(s *Sim, _ *Watch) (Outcome, error) {
	keyframe, err := c.Keyframe.Find(&s.Model.Layout)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{}, s.start(keyframe)
}

// Load jumps to a state, as recovery and replay do.
type Load struct {
	State *State
	// Config, if set, holds from that state on. Its start positions are not applied.
	Config *configs.Config
}

func (c *Load) apply(s *Sim, watch *Watch) (Outcome, error) {
	if watch.Follower != nil {
		return Outcome{}, watch.Follower.anchor(s, c.State)
	}
	if c.Config != nil {
		conditions, err := s.resolve(*c.Config)
		if err == nil {
			err = s.impose(conditions)
		}
		if err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{}, s.setState(c.State)
}

// Branch starts a new run from the present state, as a fork does.
type Branch struct{}

func (*Branch) apply(*Sim, *Watch) (Outcome, error) { return Outcome{}, nil }

// SetCtrl changes the controls and nothing else.
type SetCtrl struct {
	Ctrl Ctrl `json:"ctrl" doc:"Full vector, or {actuator: value}."`
}

func (c *SetCtrl) apply(s *Sim, _ *Watch) (Outcome, error) {
	changes, err := c.Ctrl.appendChanges(s, nil)
	if err != nil {
		return Outcome{}, err
	}
	ctrl := slices.Clone(s.mj.Ctrl())
	for _, change := range changes {
		ctrl[change.index] = change.value
	}
	s.mj.SetCtrl(ctrl)
	return Outcome{}, nil
}

// ErrNotTripped refuses an acknowledgement.
var ErrNotTripped = errors.New("the guard has not tripped, so there is no stop to acknowledge; step as usual")

// Acknowledge clears the latch and leaves the physics as it is.
type Acknowledge struct {
	Reason string `json:"reason" required:"true" doc:"Why it is safe to go on. Kept in the log."`
}

func (c *Acknowledge) apply(s *Sim, _ *Watch) (Outcome, error) {
	if strings.TrimSpace(c.Reason) == "" {
		return Outcome{}, errors.New("reason: is empty; say why it is safe to go on")
	}
	if s.latch == nil {
		return Outcome{}, ErrNotTripped
	}
	s.latch = nil
	return Outcome{}, nil
}
