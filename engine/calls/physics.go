package calls

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// Reset starts a new run.
var Reset = declare[resetArguments](Tool{
	Name: "mujoco_reset", Effect: Replaces, InTrials: true,
	Description: "Start a new run from the configured start or a keyframe. Clears a tripped guard.",
})

type resetArguments struct {
	InSession
	engine.Reset
	Rounding
}

func (a *resetArguments) Command() engine.Command { return &a.Reset }

func (a *resetArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, Showing{Rounding: a.Rounding}, nil)
}

// Step advances the physics.
var Step = declare[stepArguments](Tool{
	Name: "mujoco_step", Effect: Adds, NeedsPause: true, InTrials: true,
	Description: "Advance the physics and return the state. Use segments to make a whole motion in one call.",
})

type stepArguments struct {
	InSession
	engine.Step
	Showing
}

func (a *stepArguments) Command() engine.Command { return &a.Step }

func (a *stepArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, a.Showing, func() error {
		c.writeProgress(t, a.Until)
		return nil
	})
}

func (c *Context) writeProgress(t *reply.Text, until []engine.Until) {
	t.Key("steps_taken").Int(int64(c.Outcome.Taken))
	if until != nil {
		t.Key("stopped_by").Optional(c.Outcome.StoppedBy)
	}
}

// GetState reads the state.
var GetState = declare[getStateArguments](Tool{
	Name: "mujoco_get_state", Effect: Reads,
	Description: "Read the state. " +
		"include takes the blocks qpos, qvel, ctrl, sensors (the default), sensors_raw, bodies and contacts, and any signal: " +
		"time, qacc, qfrc_bias, mass_matrix, joint:NAME[.qvel], actuator:NAME.force, sensor:NAME[.raw], " +
		"body|site|geom:NAME[.pos|.quat|.mat|.linvel|.angvel|.jacobian], body:NAME.com, load:BODY, wrench:BODY. " +
		"[i] picks one number, as in site:tip.pos[2].",
})

type getStateArguments struct {
	InSession
	reading
	Showing
}

func (a *getStateArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, a.Showing, nil)
}

// SetState overwrites parts of the state.
var SetState = declare[setStateArguments](Tool{
	Name: "mujoco_set_state", Effect: Replaces, InTrials: true,
	Description: "Overwrite parts of the state, without stepping.",
})

type setStateArguments struct {
	InSession
	engine.SetState
	Showing
}

func (a *setStateArguments) Command() engine.Command { return &a.SetState }

func (a *setStateArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, a.Showing, nil)
}
