package calls

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// IK finds the joint positions for a pose.
var IK = declare[ikArguments](Tool{
	Name: "mujoco_ik", Effect: Reads,
	Description: "Find the ctrl for the position servos that brings a frame to a pose, from the present one and within limits. " +
		"Moves nothing, and ignores collisions and gravity. Returns reached, error (m), qpos, and that ctrl to step with.",
})

type ikArguments struct {
	InSession
	reading
	engine.Target
}

func (a *ikArguments) Answer(t *reply.Text, c *Context) error {
	solution, err := c.Sim.IK(a.Target)
	if err != nil {
		return err
	}
	t.Reset(reply.TracePrecision).Raw("{").Key("session_id").Quote(c.SessionID)
	t.Key("reached").Bool(solution.Reached).Key("error").Rounded(solution.Error)
	if a.Quat != nil {
		t.Key("angle_error").Rounded(solution.AngleError)
	}
	// Rounding could carry a joint past its limit, and would move those that stay.
	t.With(reply.Unrounded, func() { t.Key("qpos").Vector(solution.Qpos) })
	t.Key("ctrl").Raw("{")
	for _, servo := range solution.Ctrl {
		if t.Key(servo.Actuator); len(servo.Inputs) == 1 {
			t.Exact(servo.Inputs[0])
		} else {
			t.With(reply.Unrounded, func() { t.Vector(servo.Inputs) })
		}
	}
	t.End('}')
	WriteWarnings(t, solution.Warnings)
	t.End('}')
	return nil
}
