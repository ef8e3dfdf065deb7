package stdlib

import (
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var (
	itemGetterType = object.NewType("operator.itemgetter")
	attrGetterType = object.NewType("operator.attrgetter")
)

func init() {
	itemGetterType.Constructor("itemgetter(item, /, *items)", func(t *thread, args []value) value {
		return newGetter(t, itemGetterType, args, (*thread).GetItem)
	})
	attrGetterType.Constructor("attrgetter(attr, /, *attrs)", func(t *thread, args []value) value {
		if slices.ContainsFunc(args, func(name value) bool { return name.Plain().Type() != object.StrType }) {
			panic(t.TypeErrorf("attribute name must be a string"))
		}
		return newGetter(t, attrGetterType, args, dottedAttr)
	})
}

func operatorMembers() map[string]value {
	members := map[string]value{"itemgetter": object.Of(itemGetterType), "attrgetter": object.Of(attrGetterType)}
	addBinary := func(name string, op object.Op, apply func(*thread, object.Op, value, value) value) {
		members[name] = object.Of(object.NewBuiltin(name+"(a, b, /)", func(t *thread, args []value) value {
			return apply(t, op, args[0], args[1])
		}))
	}
	for name, op := range map[string]object.Op{
		"add": object.Add, "sub": object.Sub, "mul": object.Mul, "matmul": object.MatMul, "truediv": object.Div,
		"floordiv": object.FloorDiv, "mod": object.Mod, "pow": object.Pow, "lshift": object.LShift,
		"rshift": object.RShift, "and_": object.And, "or_": object.Or, "xor": object.Xor,
	} {
		addBinary(name, op, (*thread).Binary)
		addBinary("i"+strings.TrimSuffix(name, "_"), op, (*thread).InPlace)
	}
	for name, op := range map[string]object.Op{
		"lt": object.Lt, "le": object.Le, "eq": object.Eq, "ne": object.Ne, "gt": object.Gt, "ge": object.Ge,
	} {
		addBinary(name, op, (*thread).Compare)
	}
	for name, op := range map[string]object.Op{
		"neg": object.Neg, "pos": object.Pos, "abs": object.Abs, "invert": object.Invert, "inv": object.Invert,
	} {
		members[name] = object.Of(object.NewBuiltin(name+"(a, /)", func(t *thread, args []value) value {
			return t.Unary(op, args[0])
		}))
	}
	members["index"] = object.Of(object.NewBuiltin("index(a, /)", func(t *thread, args []value) value {
		return object.Int(t.ToInt(args[0]))
	}))
	return members
}

// newGetter returns a callable that gets one key from its argument, or a tuple of several.
func newGetter(t *thread, typ *object.Type, keys []value, get func(t *thread, from, key value) value) value {
	keys = slices.Clone(keys)
	return newCallable(t, typ, func(t *thread, args []value, names []string) value {
		from := onlyArgument(t, typ.Name, args, names)
		if len(keys) == 1 {
			return get(t, from, keys[0])
		}
		t.Work(4 * len(keys))
		items := t.Reserve(len(keys))
		for i, key := range keys {
			items[i] = get(t, from, key)
		}
		return t.NewTuple(slices.Clone(items)...)
	}, keys...)
}

func dottedAttr(t *thread, from, path value) value {
	for name := range strings.SplitSeq(t.ToString(path), ".") {
		t.Work(len(name))
		from = t.GetAttr(from, name)
	}
	return from
}

func onlyArgument(t *thread, function string, args []value, names []string) value {
	switch {
	case len(names) > 0:
		panic(t.TypeErrorf("%s() takes no keyword arguments", function))
	case len(args) != 1:
		panic(t.TypeErrorf("%s expected 1 argument, got %d", function, len(args)))
	}
	return args[0]
}
