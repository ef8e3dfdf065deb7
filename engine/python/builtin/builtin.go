// Package builtin has Python's builtin functions, and gives the builtin types their constructors and methods.
package builtin

import (
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

type (
	thread = object.Thread
	value  = object.Value
)

var none = object.None

func init() {
	defineNumbers()
	defineStr()
	defineSequences()
	defineDict()
	defineSets()
	defineIterators()
	defineClasses()
	defineExceptions()
}

// Types are the builtin classes, but for the exceptions.
var Types = []*object.Type{
	object.BoolType, object.IntType, object.FloatType, object.StrType, object.ListType, object.TupleType,
	object.DictType, object.SetType, object.FrozenSetType, object.RangeType, object.SliceType,
	object.ObjectType, object.TypeType, object.SuperType, object.PropertyType, object.StaticMethodType,
	object.ClassMethodType, object.ReversedType, enumerateType, zipType, mapType, filterType,
}

// Names returns all that a program can use without importing it.
func Names() map[string]value {
	names := object.Functions(slices.Concat(objectFunctions(), numberFunctions(), iterableFunctions())...)
	for _, typ := range slices.Concat(Types, object.ExceptionTypes) {
		names[typ.Name] = object.Of(typ)
	}
	maps.Copy(names, map[string]value{
		"NotImplemented": object.NotImplemented, "Ellipsis": object.Ellipsis, "__debug__": object.True,
		"IOError": object.Of(object.OSError),
	})
	return names
}

// Missing says what to write in the place of the builtins that CPython has and the subset lacks.
func Missing() map[string]string {
	missing := map[string]string{}
	add := func(instead string, names ...string) {
		for _, name := range names {
			missing[name] = instead
		}
	}
	add("a program has no files or terminal: pass data in params, and report with print or sim.metric",
		"open", "input", "breakpoint", "help", "__file__")
	add("write the code itself, or choose among functions with a dict", "eval", "exec", "compile", "__import__")
	add("keep the values in a dict of your own", "globals", "locals", "dir")
	add("compare with 'is', or use the object itself as a key", "id")
	add("return from run", "exit", "quit")
	add("keep the real and imaginary parts as two floats", "complex")
	add("use a str, or a list of ints", "bytes", "bytearray", "memoryview")
	add("use a generator", "aiter", "anext", "StopAsyncIteration")
	add("raise one exception, such as RuntimeError", "ExceptionGroup", "BaseExceptionGroup")
	add("use ValueError, RuntimeError or a class of your own",
		"BufferError", "EOFError", "ReferenceError", "SyntaxError", "SystemError", "UnicodeError", "InterruptedError")
	return missing
}

func integer(n int) value { return object.Int(int64(n)) }

// flag returns the truth of an optional argument that is false by default.
func flag(t *thread, v value) bool { return !v.IsAbsent() && t.Truth(v) }

// index returns an optional integer argument.
func index(t *thread, v value, fallback int) int {
	if v.IsAbsent() {
		return fallback
	}
	return t.ToIndex(v)
}

func objectFunctions() []*object.Builtin {
	converter := func(name string, conversion rune) *object.Builtin {
		return object.NewBuiltin(name+"(obj, /)", func(t *thread, a []value) value {
			return t.Str(t.Convert(a[0], conversion))
		})
	}
	return []*object.Builtin{
		converter("repr", 'r'),
		converter("ascii", 'a'),
		object.NewBuiltin("print(*objects, sep=, end=, file=, flush=)", printObjects),
		object.NewBuiltin("format(value, format_spec=, /)", func(t *thread, a []value) value {
			return t.Str(t.Format(a[0], t.ToString(a[1].Or(emptyText))))
		}),
		object.NewBuiltin("len(obj, /)", func(t *thread, a []value) value { return integer(t.Len(a[0])) }),
		object.NewBuiltin("hash(obj, /)", func(t *thread, a []value) value { return t.VisibleHash(a[0]) }),
		object.NewBuiltin("callable(obj, /)", func(_ *thread, a []value) value {
			return object.Bool(object.IsCallable(a[0]))
		}),
		object.NewBuiltin("isinstance(obj, classes, /)", func(t *thread, a []value) value {
			return object.Bool(t.IsInstance(a[0], a[1]))
		}),
		object.NewBuiltin("issubclass(cls, classes, /)", func(t *thread, a []value) value {
			class, ok := a[0].Object().(*object.Type)
			if !ok {
				panic(t.TypeErrorf("issubclass() arg 1 must be a class"))
			}
			return object.Bool(t.IsSubclass(class, a[1]))
		}),
		object.NewBuiltin("getattr(obj, name, default=, /)", func(t *thread, a []value) value {
			name := t.ToName(a[1])
			if a[2].IsAbsent() {
				return t.Attr(a[0], name)
			}
			attr, _ := t.FindAttr(a[0], name.String())
			return attr.Or(a[2])
		}),
		object.NewBuiltin("hasattr(obj, name, /)", func(t *thread, a []value) value {
			_, found := t.FindAttr(a[0], t.ToName(a[1]).String())
			return object.Bool(found)
		}),
		object.NewBuiltin("setattr(obj, name, value, /)", func(t *thread, a []value) value {
			t.StoreAttr(a[0], t.ToName(a[1]), a[2])
			return none
		}),
		object.NewBuiltin("delattr(obj, name, /)", func(t *thread, a []value) value {
			t.StoreAttr(a[0], t.ToName(a[1]), value{})
			return none
		}),
		object.NewBuiltin("vars(obj=, /)", func(t *thread, a []value) value {
			if a[0].IsAbsent() {
				panic(t.Refusef("vars() without an argument is not supported; keep the values in a dict of your own"))
			}
			attrs, found := t.FindAttr(a[0], "__dict__")
			if !found {
				panic(t.TypeErrorf("vars() argument must have __dict__ attribute"))
			}
			return attrs
		}),
	}
}

func printObjects(t *thread, args []value) value {
	option := func(name string, v value, fallback string) string {
		text, ok := v.AsString()
		if !ok && v.Given() {
			panic(t.TypeErrorf("%s must be None or a string, not %s", name, v.TypeName()))
		}
		if !ok {
			return fallback
		}
		return text
	}
	separator, end, objects := option("sep", args[0], " "), option("end", args[1], "\n"), args[4:]
	write := t.Print
	if file := args[2]; file.Given() {
		write = func(text string) { t.CallMethod(file, "write", t.Str(text)) }
	}
	for i, v := range objects {
		if i > 0 {
			write(separator)
		}
		write(t.Display(v))
	}
	write(end)
	if args[2].Given() && flag(t, args[3]) {
		t.CallMethod(args[2], "flush")
	}
	return none
}
