package calls

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// GetWrench measures a body's contacts.
var GetWrench = declare[wrenchArguments](Tool{
	Name: "mujoco_get_wrench", Effect: Reads,
	Description: "The contact force and torque on a body, in world axes. " +
		"force_N sums the contacts' magnitudes, so a pinch does not cancel.",
})

type wrenchArguments struct {
	InSession
	reading
	BodyName string `json:"body_name" required:"true" doc:"The body, with its descendants."`
}

func (a *wrenchArguments) Answer(t *reply.Text, c *Context) error {
	t.Reset(reply.Unrounded).Raw("{").Key("session_id").Quote(c.SessionID).Key("time").Exact(c.Sim.Time())
	err := writeWrench(t, c.Sim, a.BodyName)
	WriteWarnings(t, c.Sim.GuardNotes(a.BodyName))
	t.End('}')
	return err
}

// writeWrench writes a body's wrench, unrounded, as members of the open object.
func writeWrench(t *reply.Text, sim *engine.Sim, body string) error {
	w, err := sim.Wrench(body)
	t.With(reply.Unrounded, func() {
		t.Key("body_name").Quote(body).Key("force_N").Exact(w.LoadN).Key("observed_force_xyz_N").Vector(w.ObservedN[:])
		t.Key("force_xyz_N").Vector(w.ForceN[:]).Key("torque_xyz_Nm").Vector(w.TorqueNm[:])
	})
	return err
}

// StepGuarded advances the physics until a load passes a limit.
var StepGuarded = declare[guardedArguments](Tool{
	Name: "mujoco_step_guarded", Effect: Adds, NeedsPause: true, InTrials: true,
	Description: "Step until force_N on a body passes force_limit, checked at the start and after every step. " +
		"A trip is a normal reply with guard.tripped, and latches: stepping is refused until mujoco_acknowledge_stop or a reset. " +
		"Joint limits, tendons and a weld to the world are not contact loads.",
})

type guardedArguments struct {
	InSession
	engine.StepGuarded
	RecordEvery int `json:"record_every" min:"0" doc:"Return a trace of every nth step. Default 0: none."`
	Showing
}

// A guarded call's trace has at most this many frames and about this many numbers.
const (
	maxTraceFrames  = 2000
	maxTraceNumbers = 500_000
)

func (a *guardedArguments) Command() engine.Command { return &a.StepGuarded }

func (a *guardedArguments) prepare(c *Context) error {
	if err := a.Showing.prepare(c); err != nil || a.RecordEvery == 0 {
		return err
	}
	probe, err := c.Sim.NewProbe([]string{"time", "qpos", "qvel", "ctrl", "load:" + a.BodyName})
	if err != nil {
		return err
	}
	first := c.Sim.State().Steps
	frames := max(min(maxTraceFrames, maxTraceNumbers/probe.Width), 3)
	c.Probe, c.trace = probe, signals.NewThinner(0, 1, int64(a.RecordEvery), frames)
	probe.Visit = func(m *engine.Measurement) { c.trace.Add(m.Steps-first, m.Row, 0) }
	return nil
}

func (a *guardedArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, a.Showing, func() error {
		c.writeProgress(t, a.Until)
		t.Key("guard").Raw("{").Key("peak_force_N").Exact(c.Outcome.Peak).Key("tripped").Bool(c.Outcome.Tripped).End('}')
		if c.Sim == nil {
			return nil
		}
		err := writeWrench(t.Key("wrench").Raw("{"), c.Sim, a.BodyName)
		t.End('}')
		if c.trace != nil {
			t.With(reply.TracePrecision, func() { c.writeFrames(t.Key("trace")) })
		}
		WriteWarnings(t, c.Sim.GuardNotes(a.BodyName))
		return err
	})
}

// writeFrames lists every nth state of the call, and its last. Their steps count from the call's start.
func (c *Context) writeFrames(t *reply.Text) {
	last := signals.Share{Row: c.trace.Last}
	frames := slices.DeleteFunc(c.trace.Shares, func(frame signals.Share) bool { return frame.Step == last.Step })
	t.Raw("[")
	for _, frame := range append(frames, last) {
		t.Raw("{").Key("step").Int(frame.Step)
		for _, signal := range c.Probe.Signals {
			if signal.Gauge == signals.LoadGauge {
				t.Key("force_N")
			} else {
				t.Key(signal.Name)
			}
			writeValues(t, signal.Signal, frame.Values[signal.Start:signal.End])
		}
		t.End('}')
	}
	t.End(']')
}

// Acknowledge clears a trip.
var Acknowledge = declare[acknowledgeArguments](Tool{
	Name: "mujoco_acknowledge_stop", Effect: Sets,
	Description: "Clear a tripped guard and keep the physics, so that the robot can back out. " +
		"The load is still there: retract with mujoco_step or a higher limit.",
})

type acknowledgeArguments struct {
	InSession
	engine.Acknowledge
	plainState
}

func (a *acknowledgeArguments) Command() engine.Command { return &a.Acknowledge }
