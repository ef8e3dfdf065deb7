package mcp

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

const getStateName = "mujoco_get_state"

type (
	resetArguments struct {
		inSession
		engine.Reset
		rounding
	}
	stepArguments struct {
		inSession
		engine.Step
		showing
	}
	getStateArguments struct {
		inSession
		showing
	}
	setStateArguments struct {
		inSession
		engine.SetState
		rounding
	}
	wrenchArguments struct {
		inSession
		BodyName string `json:"body_name" required:"true" doc:"The body, with its descendants."`
	}
	guardedArguments struct {
		inSession
		engine.StepGuarded
		RecordEvery int `json:"record_every" min:"0" doc:"Return a trace of every nth step. Default 0: none."`
		showing
	}
	acknowledgeArguments struct {
		inSession
		engine.Acknowledge
	}
)

func physicsTools() []*tool {
	return []*tool{
		declareInSession(engine.ResetName, replaces,
			"Start a new run from the configured start or a keyframe. Clears a tripped guard.",
			func(c *recorder.Call, s *recorder.Session, a *resetArguments) error {
				return applyAndShow(c, s, &a.Reset, showing{rounding: a.rounding})
			}),
		declareInSession(engine.StepName, adds,
			"Advance the physics and return the state. Use segments to make a whole motion in one call.", step),
		declareInSession(getStateName, reads,
			"Read the state. include can add body poses and contacts.",
			func(c *recorder.Call, s *recorder.Session, a *getStateArguments) error {
				return replyWithState(c, s, a.showing, nil)
			}),
		declareInSession(engine.SetStateName, replaces,
			"Overwrite parts of the state, without stepping.",
			func(c *recorder.Call, s *recorder.Session, a *setStateArguments) error {
				return applyAndShow(c, s, &a.SetState, showing{rounding: a.rounding})
			}),
		declareInSession("mujoco_get_wrench", reads,
			"The contact force and torque on a body, in world axes. force_N sums the contacts' magnitudes, so a pinch does not cancel.",
			func(c *recorder.Call, s *recorder.Session, a *wrenchArguments) error {
				t := reply.New(engine.Unrounded).Raw("{").Key("session_id").Quote(s.ID).Key("time").Exact(s.Sim.Time())
				err := writeWrench(t, s.Sim, a.BodyName)
				c.Text = t.End('}').String()
				return err
			}),
		declareInSession(engine.StepGuardedName, adds,
			"Step until force_N on a body passes force_limit, checked at the start and after every step. "+
				"A trip is a normal reply with guard.tripped, and latches: stepping is refused until mujoco_acknowledge_stop or a reset.",
			stepGuarded),
		declareInSession(engine.AcknowledgeName, sets,
			"Clear a tripped guard and keep the physics, so that the robot can back out. The load is still there: retract with mujoco_step or a higher limit.",
			func(c *recorder.Call, s *recorder.Session, a *acknowledgeArguments) error {
				return applyAndShow(c, s, &a.Acknowledge, showing{})
			}),
	}
}

func applyAndShow(c *recorder.Call, s *recorder.Session, command engine.Command, show showing) error {
	if _, err := c.Apply(command, nil); err != nil {
		return err
	}
	return replyWithState(c, s, show, nil)
}

func step(c *recorder.Call, s *recorder.Session, a *stepArguments) error {
	if err := s.NeedPaused(); err != nil {
		return err
	}
	outcome, err := c.Apply(&a.Step, nil)
	if err != nil {
		return err
	}
	return replyWithState(c, s, a.showing, func(t *reply.Text) error {
		t.Key("steps_taken").Int(int64(outcome.Taken))
		return nil
	})
}

func stepGuarded(c *recorder.Call, s *recorder.Session, a *guardedArguments) error {
	if err := s.NeedPaused(); err != nil {
		return err
	}
	trace := newCallTrace(s.Sim, a)
	outcome, err := c.Apply(&a.StepGuarded, trace.probe)
	if err != nil {
		return err
	}
	return replyWithState(c, s, a.showing, func(t *reply.Text) error {
		t.Key("steps_taken").Int(int64(outcome.Taken))
		t.Key("guard").Raw("{").Key("peak_force_N").Exact(outcome.Peak).Key("tripped").Bool(outcome.Tripped).End('}')
		err := writeWrench(t.Key("wrench").Raw("{"), s.Sim, a.BodyName)
		if t.End('}'); trace.probe != nil {
			trace.write(t.Key("trace"))
		}
		return err
	})
}
