package program

import (
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// recordType is a kind of object that a method of sim returns, with the names of its fields.
type recordType struct {
	*object.Type
	fields []string
}

var (
	stepResultType = newRecordType("steps_taken", "tripped", "peak_force_N", "stopped_by")
	solutionType   = newRecordType("reached", "error", "angle_error", "qpos", "ctrl")
)

func newRecordType(fields ...string) *recordType {
	typ := &recordType{object.NewType("types.SimpleNamespace"), fields}
	typ.Lacks = "__dict__"
	for i, field := range fields {
		typ.Getter(field, func(_ *thread, self value) value { return self.Object().(*record).values[i] })
	}
	return typ
}

type record struct {
	typ    *recordType
	values [5]value
}

func newRecord(t *thread, typ *recordType, values ...value) value {
	r := &record{typ: typ}
	t.Alloc(len(r.values) * object.ValueBytes)
	copy(r.values[:], values)
	return object.Of(r)
}

func (r *record) Type() *object.Type { return r.typ.Type }

func (r *record) Measure(m *object.Meter) { m.Values(r.values[:]) }

func (r *record) Repr(t *thread) string {
	members := make([]string, len(r.typ.fields))
	for i, field := range r.typ.fields {
		members[i] = field + "=" + t.Repr(r.values[i])
	}
	return "namespace(" + strings.Join(members, ", ") + ")"
}

// named makes a dict of those arguments that were given.
func named(t *thread, names []string, arguments []value) value {
	dict := t.NewDict()
	for i, name := range names {
		if arguments[i].Given() {
			dict.SetText(t, name, arguments[i])
		}
	}
	return object.Of(dict)
}

// decode reads a dict into a command's arguments just as the tool would read its JSON.
func decode(t *thread, dict value, target any) {
	text := python.ToJSON(t, dict)
	t.Work(workForEachArgumentByte * len(text))
	check(t, Decode(text, target))
}
