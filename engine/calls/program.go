package calls

import (
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// RunProgram runs a closed-loop controller.
var RunProgram = declare[ProgramArguments](Tool{
	Name: "mujoco_run_program", Effect: Adds, NeedsPause: true, InTrials: true,
	Description: `Run a Python controller for up to 100000 steps, also as a trial's call.
import numpy as np
def run(sim, params):
    while sim.time < 2:
        error = params["goal"] - sim.read("joint:elbow")
        if sim.step_guarded("hand", 20, 1, {"elbow": np.clip(9 * error, -5, 5)}).tripped:
            return "collision"
    sim.metric("error", error)
    return abs(error) < 0.01
run returns the outcome: a short string, None, or True/False for "success"/"failure".
sim.read takes a signal of mujoco_get_state, a path of set, or contact_list.
sim.step(nsteps, ctrl, ...) and step_guarded are the tools; they return .steps_taken .stopped_by .tripped .peak_force_N.
Also sim.dt, mark(label), record(name, value), acknowledge_stop(reason), set_state(...), and ik(frame, pos, quat), which gives .reached .error .qpos .ctrl.
The built-in Python has classes, numpy with linalg and the common modules, but no files, clock or unseeded randomness.`,
})

// ProgramArguments are those of RunProgram.
type ProgramArguments struct {
	InSession
	program.Program
	Showing
}

// A reply shows the first marks, trips and acknowledgements, and the end of what was printed.
const (
	maxListedMarks  = 200
	maxPrintedBytes = 16 << 10
)

// Command implements Arguments.
func (a *ProgramArguments) Command() engine.Command { return &engine.Script{Runner: &a.Program} }

// Answer implements Arguments.
func (a *ProgramArguments) Answer(t *reply.Text, c *Context) error {
	outcome, result := c.Outcome, c.Outcome.Result
	marks := result.MarksFrom(c.known().Steps - int64(outcome.Taken) - c.StartSteps)
	listed := marks[:min(len(marks), maxListedMarks)]
	return c.WriteState(t, a.Showing, func() error {
		t.Key("outcome").Optional(result.Outcome).Key("metrics").Raw("{")
		for _, metric := range result.Metrics {
			t.Key(metric.Name).Exact(metric.Value)
		}
		WritePhases(t.End('}').Key("marks"), listed)
		if omitted := len(marks) - len(listed); omitted > 0 {
			t.Key("marks_omitted").Int(int64(omitted))
		}
		omitted := max(len(result.Printed)-maxPrintedBytes, 0)
		t.Key("printed").Quote(strings.ToValidUTF8(result.Printed[omitted:], ""))
		if omitted > 0 {
			t.Key("printed_omitted").Int(int64(omitted))
		}
		if a.Python {
			t.Key("program_sha256").Quote(a.Hash)
		}
		t.Key("steps_taken").Int(int64(outcome.Taken))
		if t.Key("guard").Raw("{").Key("peak_force_N"); outcome.Guarded {
			t.Exact(outcome.Peak)
		} else {
			t.Raw("null")
		}
		t.Key("tripped").Bool(outcome.Tripped)
		writeTrips(t.Key("trips"), listed)
		WriteAcknowledgements(t.Key("acknowledgements"), listed)
		t.End('}')
		if c.Sim == nil {
			return nil
		}
		if _, drawn, _ := a.ParamsOn(c.Sim); len(drawn) > 0 { // an error would have stopped the program
			t.Key("drawn").Raw(configs.FormatDrawn(drawn))
		}
		var notes []string
		for _, body := range result.Guarded {
			notes = append(notes, c.Sim.GuardNotes(body)...)
		}
		WriteWarnings(t, notes)
		return nil
	})
}
