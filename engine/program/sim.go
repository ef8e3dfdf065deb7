package program

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/numpy"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

type (
	thread = object.Thread
	value  = object.Value
)

// simTypes has the type of sim in each version of the language.
var simTypes [object.Latest + 1]*object.Type

// sim is the first argument of a program's run function.
type sim struct {
	typ    *object.Type
	driver *engine.Driver
	*Methods
	// granted is the work that steps have earned so far.
	granted int64
	// spare is the last stepping command, whose memory serves the next.
	spare *stepping
}

func newSim(t *thread, driver *engine.Driver) value {
	return object.Of(&sim{typ: simTypes[t.Version], driver: driver, Methods: NewMethods(driver)})
}

func (s *sim) Type() *object.Type { return s.typ }

func (*sim) Repr(*thread) string { return "<sim>" }

func init() {
	for version := object.Version1; version <= object.Latest; version++ {
		simTypes[version] = newSimType(version)
	}
}

// newSimType makes a type for one version. An old program may have relied on a name's absence, so a new method
// must be left out of the versions that are released.
func newSimType(version object.Version) *object.Type {
	simType := object.NewType("Sim")
	method := func(signature string, do func(s *sim, t *thread, arguments []value) value) {
		simType.Method(signature, func(t *thread, arguments []value) value {
			return do(arguments[0].Object().(*sim), t, arguments[1:])
		})
	}
	simType.Lacks = "-"
	simType.Getter("time", func(_ *thread, self value) value {
		return object.Float(self.Object().(*sim).driver.Sim.Time())
	})
	simType.Getter("dt", func(_ *thread, self value) value {
		return object.Float(self.Object().(*sim).driver.Sim.Timestep())
	})
	method("read(signal)", (*sim).read)
	method("step(nsteps=, ctrl=, *, ramp=, until=, forces=, mocap=)", (*sim).step)
	method("step_guarded(body_name, force_limit, nsteps=, ctrl=, *, ramp=, until=, forces=, mocap=)", (*sim).stepGuarded)
	method("acknowledge_stop(reason)", (*sim).acknowledgeStop)
	method("set_state(**arguments)", (*sim).setState)
	method("ik(frame, pos, quat=)", (*sim).ik)
	method("mark(label)", (*sim).mark)
	method("metric(name, value)", (*sim).metric)
	if version > object.Version1 {
		method("record(name, value)", (*sim).record)
	}
	return simType
}

// check raises an error of Methods in the program.
func check(t *thread, err error) {
	if err == nil {
		return
	}
	if limit, isLimit := errors.AsType[*LimitError](err); isLimit {
		panic(t.Limitf(limit.Limit, "%s", limit.Message))
	}
	exception, canBeCaught := errors.AsType[*Exception](err)
	switch {
	case !canBeCaught:
		panic(t.Abort(err))
	case exception.IsRuntimeError:
		panic(t.Errorf(object.RuntimeError, "%v", err))
	}
	panic(t.ValueErrorf("%v", err))
}

// do applies a command, and settles what it cost and earned.
func (s *sim) do(t *thread, command engine.Command) engine.Outcome {
	outcome, err := s.Do(command)
	check(t, err)
	if outcome.Taken == 0 {
		t.Work(forwardPassWork(s.driver.Sim.Model))
		return outcome
	}
	// A step repays all that has been spent and no more, so the limit is on the work between two steps.
	earned := t.WorkDone() - s.granted
	if t.InVersion1() {
		earned = min(earned, int64(outcome.Taken)*workForEachStepInVersion1)
	}
	t.Grant(earned)
	s.granted += earned
	return outcome
}

func (s *sim) read(t *thread, arguments []value) value {
	name := t.ToString(arguments[0])
	if s.IsContactList(name) {
		list, err := s.ContactList()
		check(t, err)
		t.Work(workForEachRead + workForEachArgumentByte*len(list))
		return python.FromJSON(t, list)
	}
	signal, err := s.Find(name)
	check(t, err)
	t.Work(workForEachRead + max(signal.Cost(), signal.Width))
	values, err := s.Read(signal)
	check(t, err)
	switch {
	case signal.IsNumber:
		return object.Float(values[0])
	case signal.RowLength > 0:
		return numpy.NewArray(t, values, signal.Width/signal.RowLength, signal.RowLength)
	}
	return numpy.NewArray(t, values)
}

func (s *sim) acknowledgeStop(t *thread, arguments []value) value {
	s.do(t, Acknowledgement(t.ToString(arguments[0])))
	return object.None
}

func (s *sim) setState(t *thread, arguments []value) value {
	command := &engine.SetState{}
	if arguments[0].Given() {
		decode(t, arguments[0], command)
	}
	s.do(t, command)
	return object.None
}

func (s *sim) ik(t *thread, arguments []value) value {
	var target engine.Target
	decode(t, named(t, []string{"frame", "pos", "quat"}, arguments), &target)
	solution, err := s.IK(target)
	check(t, err)
	t.Work(int(solution.Work))
	ctrl := t.NewDict()
	for _, servo := range solution.Ctrl {
		if len(servo.Inputs) == 1 {
			ctrl.SetText(t, servo.Actuator, object.Float(servo.Inputs[0]))
		} else {
			ctrl.SetText(t, servo.Actuator, numpy.NewArray(t, servo.Inputs))
		}
	}
	return newRecord(t, solutionType, object.Bool(solution.Reached), object.Float(solution.Error),
		object.Float(solution.AngleError), numpy.NewArray(t, solution.Qpos), object.Of(ctrl))
}

func (s *sim) mark(t *thread, arguments []value) value {
	check(t, s.Mark(t.Display(arguments[0])))
	return object.None
}

func (s *sim) metric(t *thread, arguments []value) value {
	name, earlier := t.ToString(arguments[0]), len(s.driver.Result.Metrics)
	check(t, checkText("a metric's name", name)) // before the value is read, which may raise
	check(t, s.Metric(name, t.ToFloat(arguments[1])))
	t.Work(earlier)
	return object.None
}

func (s *sim) record(t *thread, arguments []value) value {
	name := t.ToString(arguments[0])
	values, shape := numpy.Floats(t, arguments[1])
	t.Work(workForEachRead + len(values))
	check(t, s.Record(name, values, shape))
	return object.None
}

// outcome reads what the run function returned.
func outcome(t *thread, returned value) string {
	if text, isText := returned.Plain().AsString(); isText {
		check(t, CheckOutcome(text))
		return text
	}
	switch returned.Kind() {
	case object.KindNone:
		return ""
	case object.KindBool, object.KindNpBool:
		return OutcomeOf(returned.Bool())
	}
	panic(t.TypeErrorf("%v", NoOutcome(returned.TypeName())))
}
