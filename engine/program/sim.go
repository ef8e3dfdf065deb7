package program

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/numpy"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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
	// granted is the work that steps have earned so far.
	granted int64
	// spare is the last stepping command, whose memory serves the next.
	spare *stepping
}

func newSim(t *thread, driver *engine.Driver) value {
	return object.Of(&sim{typ: simTypes[t.Version], driver: driver})
}

func (s *sim) Type() *object.Type { return s.typ }

func (*sim) Repr(*thread) string { return "<sim>" }

func init() {
	for version := object.Version1; version <= object.Latest; version++ {
		simTypes[version] = newSimType()
	}
}

// newSimType makes a type for one version. An old program may have relied on a name's absence, so a new method
// must be left out of the versions that are released.
func newSimType() *object.Type {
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
	return simType
}

// check raises a refusal as an exception that the program may catch. Any other error ends the program.
func check(t *thread, err error) {
	if err == nil {
		return
	}
	switch {
	case engine.IsFailure(err):
		panic(t.Abort(err))
	case errors.Is(err, engine.ErrLatched):
		panic(t.Errorf(object.RuntimeError, "the force guard is latched; call sim.acknowledge_stop(reason) before stepping on"))
	case errors.Is(err, engine.ErrNotTripped):
		panic(t.Errorf(object.RuntimeError, "%v", err))
	}
	panic(t.ValueErrorf("%v", err))
}

// do applies a command, and settles what it cost and earned.
func (s *sim) do(t *thread, command engine.Command) engine.Outcome {
	outcome, err := s.driver.Do(command)
	if err != nil {
		if errors.Is(err, engine.ErrTooManySteps) {
			panic(t.Limitf("step", "a program may take %d steps; go on in another call", engine.MaxSteps))
		}
		if _, refused := errors.AsType[engine.Refusal](err); !refused {
			panic(t.Abort(err))
		}
		check(t, err)
	}
	s.checkMarks(t)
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
	signal, err := s.driver.Sim.Signal(t.ToString(arguments[0]))
	check(t, err)
	t.Work(workForEachRead + signal.Cost())
	values, err := s.driver.Sim.Read(signal)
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
	s.do(t, &engine.Acknowledge{Reason: args.ClipTo(t.ToString(arguments[0]), MaxTextBytes)})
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
	solution, err := s.driver.Sim.IK(target)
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
	s.driver.Mark(shortText(t, "a mark's label", t.Display(arguments[0])))
	s.checkMarks(t)
	return object.None
}

func (s *sim) checkMarks(t *thread) {
	if len(s.driver.Result.Marks) > MaxMarks {
		panic(t.Limitf("mark", "a program may have %d marks, trips and acknowledgements", MaxMarks))
	}
}

func (s *sim) metric(t *thread, arguments []value) value {
	metric := content.Metric{Name: shortText(t, "a metric's name", t.ToString(arguments[0])), Value: t.ToFloat(arguments[1])}
	if metric.Name == "" {
		panic(t.ValueErrorf("a metric needs a name"))
	}
	result := &s.driver.Result
	t.Work(len(result.Metrics))
	result.Metrics = content.WithMetric(result.Metrics, metric)
	if len(result.Metrics) > MaxMetrics {
		panic(t.Limitf("metric", "a program may record %d metrics", MaxMetrics))
	}
	return object.None
}

func shortText(t *thread, what, text string) string {
	if len(text) > MaxTextBytes {
		panic(t.Limitf("text", "%s may have %d bytes, and this one has %d", what, MaxTextBytes, len(text)))
	}
	return text
}

// outcome reads what the run function returned.
func outcome(t *thread, returned value) string {
	if text, isText := returned.Plain().AsString(); isText {
		return shortText(t, "the outcome", text)
	}
	switch returned.Kind() {
	case object.KindNone:
		return ""
	case object.KindBool, object.KindNpBool:
		if returned.Bool() {
			return "success"
		}
		return "failure"
	}
	panic(t.TypeErrorf("run must return a short string, True, False or None, not %s; "+
		"record numbers with sim.metric(name, value)", returned.TypeName()))
}
