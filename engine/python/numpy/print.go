package numpy

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

type printOptionsKey struct{}

// printOptions returns this run's options.
func printOptions(t *thread) *ndarray.PrintOptions {
	return t.State(printOptionsKey{}, func() any { return new(ndarray.DefaultPrintOptions()) }).(*ndarray.PrintOptions)
}

func (a *array) Repr(t *thread) string { return printOptions(t).Repr(host(t), a.nd()) }

func (a *array) Display(t *thread) string {
	if len(a.Shape) == 0 {
		return t.Display(result(a.nd()))
	}
	return printOptions(t).Text(host(t), a.nd(), " ", 0, 0)
}

func (a *array) Format(t *thread, spec string) string {
	switch {
	case len(a.Shape) == 0:
		return t.Format(result(a.nd()), spec)
	case spec != "":
		panic(t.TypeErrorf("unsupported format string passed to numpy.ndarray.__format__"))
	}
	return a.Display(t)
}

func printFunctions() []*object.Builtin {
	return []*object.Builtin{
		object.NewBuiltin("set_printoptions(precision=, threshold=, edgeitems=, linewidth=, suppress=, ...)",
			func(t *thread, args []value) value {
				options := printOptions(t)
				*options = changedOptions(t, args)
				return object.None
			}),
		object.NewBuiltin("_print_options()", func(t *thread, _ []value) value {
			o := printOptions(t)
			numbers := intTuple(t, []int{o.Precision, o.Threshold, o.EdgeItems, o.LineWidth})
			return t.Binary(object.Add, numbers, t.NewTuple(object.Bool(o.Suppress)))
		}),
		object.NewBuiltin("array2string(a, max_line_width=, precision=, suppress_small=, separator=, prefix=, *, "+
			"threshold=, edgeitems=, ...)", func(t *thread, args []value) value {
			options := changedOptions(t, []value{args[2], args[6], args[7], args[1], args[3]})
			separator, prefix := t.ToString(args[4].Or(object.Text(" "))), t.Len(args[5].Or(object.Text("")))
			return t.Str(options.Text(host(t), toArray(t, args[0]), separator, prefix, 0))
		}),
	}
}

// changedOptions returns this run's options with the arguments of set_printoptions applied.
func changedOptions(t *thread, args []value) ndarray.PrintOptions {
	const unlimited = 1 << 40
	o := *printOptions(t)
	for i, option := range []*int{&o.Precision, &o.Threshold, &o.EdgeItems, &o.LineWidth} {
		if args[i].Given() {
			*option = int(max(-1, min(t.ToFloat(args[i]), unlimited)))
		}
	}
	if args[4].Given() {
		o.Suppress = t.Truth(args[4])
	}
	if o.Precision < 0 || o.EdgeItems < 1 {
		panic(t.Refusef("a negative precision and edgeitems below 1 are not supported; use larger ones"))
	}
	return o
}
