package builtin

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func asException(v value) *object.Exception { return v.Object().(*object.Exception) }

func defineExceptions() {
	c := object.BaseException
	c.AllowSubclasses(true)
	setArgs := func(t *thread, self value, args []value) {
		asException(self).Args = t.NewTuple(args...).Object().(*object.Tuple)
	}
	procedure(c, "__init__(*args)", func(t *thread, a []value) { setArgs(t, a[0], slices.Clone(a[1:])) })
	c.Property("args",
		func(_ *thread, self value) value { return object.Of(asException(self).Args) },
		func(t *thread, self, v value) { setArgs(t, self, t.Collect(v)) })
	c.Method("__str__()", func(t *thread, a []value) value { return t.Str(message(t, asException(a[0]))) })
	c.Method("__repr__()", func(t *thread, a []value) value {
		e := asException(a[0])
		return t.Str(e.Type().Name + t.ReprItems(e, "(", e.Args.Items, ")"))
	})
	linked := func(e *object.Exception) value {
		if e == nil {
			return none
		}
		return e.Self
	}
	c.Getter("__cause__", func(_ *thread, self value) value { return linked(asException(self).Cause) })
	c.Getter("__context__", func(_ *thread, self value) value { return linked(asException(self).Context) })
	c.Getter("__suppress_context__", func(_ *thread, self value) value {
		return object.Bool(asException(self).SuppressContext)
	})
	firstArgument := func(_ *thread, self value) value {
		if args := asException(self).Args.Items; len(args) > 0 {
			return args[0]
		}
		return none
	}
	object.StopIteration.Getter("value", firstArgument)
	object.SystemExit.Getter("code", firstArgument)
}

func message(t *thread, e *object.Exception) string {
	t.Enter()
	defer t.Leave()
	switch args := e.Args.Items; {
	case len(args) == 0:
		return ""
	case len(args) > 1 && e.Is(object.OSError):
		panic(t.Refusef("an OSError with an error number is not supported; give it one message"))
	case len(args) > 1:
		return t.Repr(object.Of(e.Args))
	case e.Is(object.KeyError):
		return t.Repr(args[0])
	default:
		return t.Display(args[0])
	}
}
