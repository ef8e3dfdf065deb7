package program

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/numpy"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// stepping is the memory of one stepping command. A controller steps at every tick, so the
// arguments that it uses most are read here directly, and not through JSON.
type stepping struct {
	plain   engine.Step
	guarded engine.StepGuarded
	nsteps  int
	values  []float64
	named   map[string]lookup.Inputs
}

// The places of the stepping methods' common arguments.
const (
	nstepsArgument = iota
	ctrlArgument
	rampArgument
	firstRareArgument
)

var rareArguments = []string{"until", "forces", "mocap"}

func (s *sim) step(t *thread, arguments []value) value {
	return stepResult(t, s.do(t, &s.motion(t, arguments).plain))
}

func (s *sim) stepGuarded(t *thread, arguments []value) value {
	body, limit := t.ToString(arguments[0]), t.ToFloat(arguments[1])
	check(t, CheckForceLimit(limit))
	m := s.motion(t, arguments[2:])
	m.guarded = m.plain.Guarded(body, limit)
	return stepResult(t, s.do(t, &m.guarded))
}

func (s *sim) motion(t *thread, arguments []value) *stepping {
	// Reading an argument can run the program's own code, which may step too.
	m := s.spare
	s.spare = nil
	if m == nil {
		m = &stepping{}
	}
	m.plain, m.nsteps = engine.Step{NSteps: &m.nsteps}, 1
	if rare := arguments[firstRareArgument:]; slices.ContainsFunc(rare, value.Given) {
		decode(t, named(t, rareArguments, rare), &m.plain)
	}
	if arguments[nstepsArgument].Given() {
		m.nsteps = t.ToIndex(arguments[nstepsArgument])
	}
	if arguments[ctrlArgument].Given() {
		m.readCtrl(t, arguments[ctrlArgument])
	}
	m.plain.Ramp = arguments[rampArgument].Given() && t.Truth(arguments[rampArgument])
	s.spare = m
	return m
}

func (m *stepping) readCtrl(t *thread, ctrl value) {
	m.values = m.values[:0]
	byName, isDict := ctrl.Plain().Object().(*object.Dict)
	if !isDict {
		m.plain.Ctrl.Vector = m.keep(t, ctrl)
		return
	}
	if m.named == nil {
		m.named = map[string]lookup.Inputs{}
	}
	clear(m.named)
	for name, inputs := range byName.All() {
		m.named[t.ToString(name)] = m.keep(t, inputs)
	}
	m.plain.Ctrl.Named = m.named
}

// keep copies a number, or a sequence of them, into the command's memory.
func (m *stepping) keep(t *thread, numbers value) []float64 {
	first := len(m.values)
	if number, isNumber := numbers.Number(); isNumber {
		m.values = append(m.values, number)
		return m.values[first:]
	}
	if items, _ := object.SequenceItems(numbers); len(items) > 0 && !slices.ContainsFunc(items, isNoFloat) {
		t.Work(len(items))
		for _, item := range items {
			m.values = append(m.values, item.Float())
		}
		return m.values[first:]
	}
	values, shape := numpy.Floats(t, numbers)
	check(t, CheckFlat("ctrl", shape))
	t.Work(len(values))
	m.values = append(slices.Grow(m.values, 1), values...)
	return m.values[first:]
}

func isNoFloat(v value) bool { return !v.IsFloating() }

func stepResult(t *thread, outcome engine.Outcome) value {
	stoppedBy := object.None
	if outcome.StoppedBy != "" {
		stoppedBy = t.Str(outcome.StoppedBy)
	}
	return newRecord(t, stepResultType, object.Int(int64(outcome.Taken)), object.Bool(outcome.Tripped),
		object.Float(outcome.Peak), stoppedBy)
}
