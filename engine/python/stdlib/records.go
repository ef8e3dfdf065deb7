package stdlib

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// CPython writes the constructors of named tuples and dataclasses as source text. Here they are functions whose body
// is Go, so that they take their arguments, and complain of wrong ones, as any other function does.

var fieldGetterType = object.NewType("_collections._tuplegetter")

func collectionsMembers() map[string]value {
	members := object.Functions(
		object.NewBuiltin("_tuple_constructor(qualname, names, defaults, /)", tupleConstructor),
		object.NewBuiltin("_field_getter(index, /)", fieldGetter),
		object.NewBuiltin("_ordered(view, /)", func(_ *thread, args []value) value {
			args[0].Object().(*object.DictView).Prefix = "o"
			return args[0]
		}),
	)
	members["deque"] = object.Of(dequeType)
	return members
}

func dataclassMembers() map[string]value {
	return object.Functions(
		object.NewBuiltin("_initializer(qualname, names, positional, defaults, stores, frozen, passed, /)", initializer),
	)
}

type body = func(*object.Frame) value

// newFunction returns a function of the given parameters. Defaults is a dict by name.
func newFunction(t *thread, name string, class, names, defaults value, body body) *object.Function {
	code := &object.Code{Name: name, QualName: t.ToString(class) + "." + name, Hidden: true, Body: body}
	var values []value
	for parameter := range t.Each(names) {
		fallback := defaults.Object().(*object.Dict).GetText(t.ToString(parameter))
		code.Names, values = append(code.Names, t.ToString(parameter)), append(values, fallback)
		if fallback.IsAbsent() {
			code.LeastDirect = len(values)
		}
	}
	code.Positional, code.Slots = len(values), len(values)
	function := t.NewFunction(code, t.Import("collections").Object().(*object.Module))
	function.Defaults = values
	function.Cells = []*object.Cell{{Value: names}}
	return function
}

var nameNew = object.NewName("__new__")

func tupleConstructor(t *thread, args []value) value {
	newTuple := t.Attr(object.Of(object.TupleType), nameNew)
	return object.Of(newFunction(t, "__new__", args[0], args[1], args[2], func(f *object.Frame) value {
		return f.T.Call(newTuple, f.Slots[0], f.T.NewTuple(slices.Clone(f.Slots[1:])...))
	}))
}

func fieldGetter(t *thread, args []value) value {
	index := args[0]
	return newCallable(t, fieldGetterType, func(t *thread, args []value, names []string) value {
		return t.GetItem(onlyArgument(t, "a field", args, names).Plain(), index)
	})
}

// store is one assignment of a dataclass's __init__.
type store struct {
	name    *object.Str
	slot    int   // of its parameter, or 0 if it has none
	initial value // what it gets without a parameter, or what its parameter holds when the factory is wanted
	factory value // or None
	cache   object.AttrCache
}

var namePostInit = object.NewName("__post_init__")

// initializer returns a dataclass's __init__. Stores has a tuple of each store's fields. Passed has the slots that go
// to __post_init__, or is None if that is not to be called.
func initializer(t *thread, args []value) value {
	var stores []store
	for entry := range t.Each(args[4]) {
		parts := t.Collect(entry)
		name := object.NewName(t.ToString(parts[0]))
		stores = append(stores, store{name: name, slot: t.ToIndex(parts[1]), initial: parts[2], factory: parts[3]})
	}
	frozen, passed := t.Truth(args[5]), args[6]
	setAttr := t.GetAttr(object.Of(object.ObjectType), "__setattr__")
	function := newFunction(t, "__init__", args[0], args[1], args[3], func(f *object.Frame) value {
		t, self := f.T, f.Slots[0]
		t.Work(4 * len(stores))
		for i := range stores {
			s := &stores[i]
			if frozen {
				t.Call(setAttr, self, object.Of(s.name), s.value(f))
			} else {
				t.CachedStore(self, s.name, s.value(f), &s.cache)
			}
		}
		if passed != object.None {
			var initVars []value
			for slot := range t.Each(passed) {
				initVars = append(initVars, f.Slots[slot.Int()])
			}
			t.Call(t.Attr(self, namePostInit), initVars...)
		}
		return object.None
	})
	function.Code.Positional = t.ToIndex(args[2])
	function.Cells = append(function.Cells, &object.Cell{Value: args[4]}, &object.Cell{Value: passed})
	return object.Of(function)
}

func (s *store) value(f *object.Frame) value {
	v := s.initial
	if s.slot > 0 {
		v = f.Slots[s.slot]
	}
	if s.factory != object.None && v == s.initial {
		return f.T.Call(s.factory)
	}
	return v
}
