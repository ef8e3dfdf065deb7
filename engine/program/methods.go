package program

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Limits on what a program keeps, under any Python.
const (
	MaxMarks   = 10_000
	MaxMetrics = 100
	// MaxRecordedNumbers is for all the names that a program gives to sim.record together.
	MaxRecordedNumbers = 1000
	// MaxTextBytes bounds an outcome, a label and a name.
	MaxTextBytes = 200
)

// Methods are those of sim, with all their rules and limits. The built-in Python and a real one only hand over the arguments.
// An error that is no *Exception must end the program.
type Methods struct {
	driver *engine.Driver
	// parameters has the paths of set that have been read, none of which can change during a program.
	parameters map[string]Reading
	// recorded has the width of each name that was given to Record, and recordedNumbers is their sum.
	recorded        map[string]int
	recordedNumbers int
}

// NewMethods serves one run of a program.
func NewMethods(driver *engine.Driver) *Methods { return &Methods{driver: driver} }

// Exception is an error that the program may catch, after which the simulation is as it was.
type Exception struct {
	Message string
	// IsRuntimeError is false for a ValueError.
	IsRuntimeError bool
}

func (e *Exception) Error() string { return e.Message }

func valueErrorf(format string, values ...any) error {
	return &Exception{Message: fmt.Sprintf(format, values...)}
}

// LimitError ends a program that has passed the named limit.
type LimitError struct{ Limit, Message string }

func (e *LimitError) Error() string { return e.Limit + " limit: " + e.Message }

func limitf(limit, format string, values ...any) error {
	return &LimitError{limit, fmt.Sprintf(format, values...)}
}

// raised makes an Exception of the engine's refusal. It leaves nil, and a failure of the physics, as they are.
func raised(err error) error {
	switch {
	case err == nil || engine.IsFailure(err):
		return err
	case errors.Is(err, engine.ErrLatched):
		return &Exception{"the force guard is latched; call sim.acknowledge_stop(reason) before stepping on", true}
	}
	return &Exception{err.Error(), errors.Is(err, engine.ErrNotTripped)}
}

// Decode reads JSON into a command's arguments just as the tool would.
func Decode(text []byte, target any) error { return raised(args.Decode(text, target)) }

// Do applies a command, as engine.Driver does.
func (m *Methods) Do(command engine.Command) (engine.Outcome, error) {
	outcome, err := m.driver.Do(command)
	if err == nil {
		return outcome, m.checkMarks()
	}
	if errors.Is(err, engine.ErrTooManySteps) {
		return outcome, limitf("step", "a program may take %d steps; go on in another call", engine.MaxSteps)
	}
	if _, refused := errors.AsType[engine.Refusal](err); refused {
		return outcome, raised(err)
	}
	return outcome, err
}

// Acknowledgement is the command of sim.acknowledge_stop.
func Acknowledgement(reason string) engine.Command {
	return &engine.Acknowledge{Reason: args.ClipTo(reason, MaxTextBytes)}
}

// CheckForceLimit checks the argument of sim.step_guarded.
func CheckForceLimit(limit float64) error {
	if !(limit >= 0) {
		return valueErrorf("force_limit must be at least 0, not %v", limit)
	}
	return nil
}

// Size is how many numbers an array of a shape has.
func Size(shape []int) int {
	size := 1
	for _, length := range shape {
		size *= length
	}
	return size
}

// CheckFlat lets a single row or column stand for a vector, and refuses any other matrix.
func CheckFlat(argument string, shape []int) error {
	if len(shape) > 1 && !slices.Contains(shape, Size(shape)) {
		return valueErrorf("%s must be a flat sequence of numbers, and this has the shape %v", argument, slices.Clone(shape))
	}
	return nil
}

// IK is sim.ik.
func (m *Methods) IK(target engine.Target) (*engine.Solution, error) {
	solution, err := m.driver.Sim.IK(target)
	return solution, raised(err)
}

// Mark is sim.mark.
func (m *Methods) Mark(label string) error {
	if err := checkText("a mark's label", label); err != nil {
		return err
	}
	m.driver.Mark(label)
	return m.checkMarks()
}

func (m *Methods) checkMarks() error {
	if len(m.driver.Result.Marks) > MaxMarks {
		return limitf("mark", "a program may have %d marks, trips and acknowledgements", MaxMarks)
	}
	return nil
}

// Metric is sim.metric.
func (m *Methods) Metric(name string, value float64) error {
	if err := checkName("a metric", name); err != nil {
		return err
	}
	result := &m.driver.Result
	if result.Metrics = content.WithMetric(result.Metrics, content.Metric{Name: name, Value: value}); len(result.Metrics) > MaxMetrics {
		return limitf("metric", "a program may record %d metrics", MaxMetrics)
	}
	return nil
}

// Record is sim.record. Once it has accepted a name with a shape, it always does.
func (m *Methods) Record(name string, values []float64, shape []int) error {
	if err := CheckFlat("a record's value", shape); err != nil {
		return err
	}
	width, isKnown := m.recorded[name]
	if isKnown && width != len(values) {
		return valueErrorf("the record %q had %d number(s), and now has %d; give it another name", name, width, len(values))
	}
	if !isKnown {
		if err := m.addRecord(name, len(values)); err != nil {
			return err
		}
	}
	m.driver.Record(name, values)
	return nil
}

func (m *Methods) addRecord(name string, width int) error {
	if err := checkName("a record", name); err != nil {
		return err
	}
	if width == 0 {
		return valueErrorf("the record %q has no numbers", name)
	}
	if m.recordedNumbers += width; m.recordedNumbers > MaxRecordedNumbers {
		return limitf("record", "a program's records may have %d numbers in all at each step", MaxRecordedNumbers)
	}
	if m.recorded == nil {
		m.recorded = map[string]int{}
	}
	m.recorded[name] = width
	return nil
}

func checkName(of, name string) error {
	if name == "" {
		return valueErrorf("%s needs a name", of)
	}
	if len(name) <= MaxTextBytes {
		return nil
	}
	return checkText(of+"'s name", name)
}

func checkText(what, text string) error {
	if len(text) > MaxTextBytes {
		return limitf("text", "%s may have %d bytes, and this one has %d", what, MaxTextBytes, len(text))
	}
	return nil
}

// CheckOutcome checks a text that the run function returned.
func CheckOutcome(text string) error { return checkText("the outcome", text) }

// OutcomeOf is the outcome of a run function that returned True or False.
func OutcomeOf(success bool) string {
	if success {
		return "success"
	}
	return "failure"
}

// NoOutcome is the error for a run function that returned a value of any other type.
func NoOutcome(typeName string) error {
	return fmt.Errorf("run must return a short string, True, False or None, not %s; record numbers with sim.metric(name, value)", typeName)
}
