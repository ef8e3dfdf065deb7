package stdlib

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/object"

var memoType = object.NewType("copy._Memo")

// memo maps objects, by identity, to their copies.
type memo struct{ copies map[value]value }

const memoEntryBytes = 4 * object.ValueBytes

func (*memo) Type() *object.Type { return memoType }

func (m *memo) Measure(meter *object.Meter) {
	meter.Add(len(m.copies) * memoEntryBytes)
	for original, copied := range m.copies {
		meter.Visit(original, copied)
	}
}

func (m *memo) Contains(_ *thread, original value) bool { return !m.copies[original].IsAbsent() }
func (m *memo) GetItem(_ *thread, original value) value { return m.copies[original].Or(object.None) }

func (m *memo) SetItem(t *thread, original, copied value) {
	t.Alloc(memoEntryBytes)
	m.copies[original] = copied
}

// copyMembers take an instance apart, past any hooks of its class, and put another together.
func copyMembers() map[string]value {
	instance := func(v value) *object.Instance { return v.Object().(*object.Instance) }
	return object.Functions(
		object.NewBuiltin("_new_memo()", func(t *thread, _ []value) value {
			t.Alloc(memoEntryBytes)
			return object.Of(&memo{map[value]value{}})
		}),
		object.NewBuiltin("_is_instance(value, /)", func(_ *thread, args []value) value {
			_, ok := args[0].Object().(*object.Instance)
			return object.Bool(ok)
		}),
		object.NewBuiltin("_shell(instance, /)", func(t *thread, args []value) value {
			shell := t.NewInstance(instance(args[0]).Class)
			shell.Base = instance(args[0]).Base
			return object.Of(shell)
		}),
		object.NewBuiltin("_own_attributes(instance, /)", func(_ *thread, args []value) value {
			return object.Of(&instance(args[0]).Attrs)
		}),
		object.NewBuiltin("_base(instance, /)", func(_ *thread, args []value) value {
			return instance(args[0]).Base.Or(object.None)
		}),
		object.NewBuiltin("_set_base(instance, base, /)", func(_ *thread, args []value) value {
			instance(args[0]).Base = args[1]
			return object.None
		}),
	)
}
