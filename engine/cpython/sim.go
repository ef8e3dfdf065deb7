package cpython

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
)

// simServer answers one run's calls of sim. It only unpacks them for program.Methods, which has the rules.
type simServer struct {
	worker  *worker
	driver  *engine.Driver
	methods *program.Methods
	reply   frame

	// stopped is the limit or the failure that has ended the program. wasTold says that the program has had it as an exception.
	stopped error
	wasTold bool

	// The last step's form is kept, with the signals that go back with each step.
	form     stepForm
	expected []program.Reading
	plain    engine.Step
	guarded  engine.StepGuarded
	nsteps   int
	// notes has the text of each mark, metric and record that has been sent without waiting, decoded.
	notes map[string]note
}

func newSimServer(w *worker, driver *engine.Driver) *simServer {
	return &simServer{worker: w, driver: driver, methods: program.NewMethods(driver), notes: map[string]note{}}
}

// serve does what a call asks, and answers it. Its error ends the worker.
func (s *simServer) serve(call *frame) error {
	if s.wasTold {
		return stuckError{s.stopped}
	}
	s.reply = frame{answer, append(s.reply.numbers[:0], 0), s.reply.text[:0]}
	var err error
	if s.stopped == nil {
		err = s.do(call)
	}
	s.reply.numbers[0] = s.driver.Sim.Time()
	if err != nil {
		exception, canBeCaught := errors.AsType[*program.Exception](err)
		_, isLimit := errors.AsType[*program.LimitError](err)
		switch {
		case canBeCaught && exception.IsRuntimeError:
			s.reply = frame{kind: runtimeError, text: []byte(exception.Message)}
		case canBeCaught:
			s.reply = frame{kind: valueError, text: []byte(exception.Message)}
		case isLimit || engine.IsFailure(err):
			s.stopped = err
		default:
			return err
		}
	}
	if call.kind&needsNoAnswer != 0 {
		return nil
	}
	if s.stopped != nil {
		// The program unwinds, which gives its traceback and spares the worker.
		s.reply, s.wasTold = frame{kind: stop, text: []byte(s.stopped.Error())}, true
	}
	return s.worker.send(s.reply)
}

// isToldBy reports whether a traceback says why the program was stopped.
func (s *simServer) isToldBy(traceback string) bool {
	return strings.Contains(traceback, s.stopped.Error())
}

func (s *simServer) do(call *frame) error {
	switch kind := call.kind &^ needsNoAnswer; kind {
	case stepCall:
		return s.step(call)
	case readCall:
		return s.read(call)
	case ikCall:
		return s.ik(call)
	case markCall, metricCall, recordCall:
		return s.note(kind, call)
	case acknowledgeCall:
		var reason string
		if json.Unmarshal(call.text, &reason) != nil {
			return notText("reason")
		}
		_, err := s.methods.Do(program.Acknowledgement(reason))
		return err
	case setStateCall:
		command := &engine.SetState{}
		if err := program.Decode(call.text, command); err != nil {
			return err
		}
		_, err := s.methods.Do(command)
		return err
	}
	return errGarbled
}

func notText(what string) error { return &program.Exception{Message: what + " must be a str"} }

// stepForm is the text of a stepCall, which has none if it is as the last one's.
// Its numbers are nsteps, force_limit, and then the controls.
type stepForm struct {
	// BodyName is nil unless the step is guarded.
	BodyName *string `json:"body_name"`
	// Actuators is nil if ctrl is no dict. Shapes has that of each of its values, and is nil if each is a number.
	Actuators []string `json:"actuators"`
	Shapes    [][]int  `json:"shapes"`
	// Motion has the other arguments, as the tool takes them.
	Motion  jsontext.Value `json:"motion"`
	Signals []string       `json:"signals"`
}

// step answers with steps_taken, tripped and peak_force_N, then the expected signals, and as plain text, stopped_by.
func (s *simServer) step(call *frame) error {
	if len(call.text) > 0 {
		if err := s.setForm(call.text); err != nil {
			return err
		}
	}
	command, err := s.command(call.numbers)
	if err != nil {
		return err
	}
	outcome, err := s.methods.Do(command)
	if err != nil {
		return err
	}
	s.worker.stepped = s.worker.stepped || outcome.Taken > 0
	tripped := 0.0
	if outcome.Tripped {
		tripped = 1
	}
	s.reply.numbers = append(s.reply.numbers, float64(outcome.Taken), tripped, outcome.Peak)
	s.reply.text = append(s.reply.text, outcome.StoppedBy...)
	withSignals := s.reply.numbers
	for _, reading := range s.expected {
		values, err := s.methods.Read(reading)
		if err != nil {
			return nil //nolint:nilerr // the program has not asked yet, and meets the error only if it does
		}
		withSignals = append(withSignals, values...)
	}
	if len(withSignals) > mostNumbers {
		return errGarbled
	}
	s.reply.numbers = withSignals
	return nil
}

func (s *simServer) setForm(text []byte) error {
	s.form, s.plain, s.expected = stepForm{}, engine.Step{}, s.expected[:0]
	if json.Unmarshal(text, &s.form) != nil {
		return notText("the name of a body or an actuator")
	}
	if err := program.Decode(s.form.Motion, &s.plain); err != nil {
		return err
	}
	s.plain.NSteps = &s.nsteps
	if s.form.Actuators != nil {
		s.plain.Ctrl.Named = map[string]lookup.Inputs{}
	}
	for _, shape := range s.form.Shapes {
		if err := program.CheckFlat("ctrl", shape); err != nil {
			return err
		}
	}
	for _, name := range s.form.Signals {
		reading, err := s.methods.Find(name)
		if err != nil {
			return err
		}
		s.expected = append(s.expected, reading)
	}
	return nil
}

// command puts a step's numbers into its form.
func (s *simServer) command(numbers []float64) (engine.Command, error) {
	if len(numbers) < 2 || s.plain.NSteps == nil {
		return nil, errGarbled
	}
	s.nsteps = int(max(min(numbers[0], math.MaxInt32), math.MinInt32))
	limit, controls := numbers[1], numbers[2:]
	if s.form.Actuators == nil && s.form.Shapes != nil {
		s.plain.Ctrl.Vector = controls
	}
	for i, actuator := range s.form.Actuators {
		count := 1
		if i < len(s.form.Shapes) {
			count = program.Size(s.form.Shapes[i])
		}
		if count < 0 || count > len(controls) {
			return nil, errGarbled
		}
		s.plain.Ctrl.Named[actuator], controls = controls[:count], controls[count:]
	}
	if s.form.BodyName == nil {
		return &s.plain, nil
	}
	s.guarded = s.plain.Guarded(*s.form.BodyName, limit)
	return &s.guarded, program.CheckForceLimit(limit)
}

// read answers with a signal's numbers and shape, or for the list of contacts, with its value.
func (s *simServer) read(call *frame) error {
	var name string
	if json.Unmarshal(call.text, &name) != nil {
		return notText("signal")
	}
	if s.methods.IsContactList(name) {
		list, err := s.methods.ContactList()
		s.reply.text = fmt.Appendf(s.reply.text, `{"value":%s}`, list)
		return err
	}
	reading, err := s.methods.Find(name)
	if err != nil {
		return err
	}
	values, err := s.methods.Read(reading)
	if err != nil {
		return err
	}
	s.reply.numbers = append(s.reply.numbers, values...)
	s.reply.text, err = json.Marshal(map[string][]int{"shape": reading.Shape()})
	return err
}

func (s *simServer) ik(call *frame) error {
	var target engine.Target
	if err := program.Decode(call.text, &target); err != nil {
		return err
	}
	solution, err := s.methods.IK(target)
	if err != nil {
		return err
	}
	var ctrl [][2]any // pairs, which keep the actuators' order
	for _, servo := range solution.Ctrl {
		ctrl = append(ctrl, [2]any{servo.Actuator, servo.Inputs})
	}
	s.reply.text, err = json.Marshal(struct {
		Reached    bool      `json:"reached"`
		Error      float64   `json:"error"`
		AngleError float64   `json:"angle_error"`
		Qpos       []float64 `json:"qpos"`
		Ctrl       [][2]any  `json:"ctrl"`
	}{solution.Reached, solution.Error, solution.AngleError, solution.Qpos, ctrl})
	return err
}

// note is the text of a mark, a metric or a record. The call's numbers are its value.
type note struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
}

func (s *simServer) note(kind frameKind, call *frame) error {
	n, isKnown := s.notes[string(call.text)]
	if !isKnown {
		var decoded note
		if json.Unmarshal(call.text, &decoded) != nil {
			return notText("name")
		}
		if n = decoded; call.kind&needsNoAnswer != 0 {
			s.notes[string(call.text)] = n
		}
	}
	switch {
	case kind == markCall:
		return s.methods.Mark(n.Name)
	case len(call.numbers) != program.Size(n.Shape):
		return errGarbled
	case kind == metricCall:
		return s.methods.Metric(n.Name, call.numbers[0])
	}
	return s.methods.Record(n.Name, call.numbers, n.Shape)
}
