package object

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/format"
)

// workPerFormat is the cost of turning a number into text.
const workPerFormat = 60

// Repr returns repr(v).
func (t *Thread) Repr(v Value) string {
	switch v.Kind() {
	case KindNpFloat:
		return "np.float64(" + t.Display(v) + ")"
	case KindNpInt:
		return "np.int64(" + t.Display(v) + ")"
	case KindNpBool:
		return "np." + t.Display(v) + "_"
	case KindObject:
	default:
		return t.Display(v)
	}
	if method := special(v, nameRepr); !method.IsAbsent() {
		return t.returnedText(t.callSpecial(method, v), "__repr__ returned non-string (type %s)")
	}
	o, ok := v.Object().(HasRepr)
	if !ok {
		panic(t.refuseAddress(v))
	}
	t.Enter()
	text := o.Repr(t)
	t.Leave()
	return text
}

func (t *Thread) refuseAddress(v Value) *Stop {
	if v.Type().user {
		return t.Refusef("the text of a %[1]s would show its address; give %[1]s a __repr__", v.TypeName())
	}
	return t.Refusef("the text of a %s would show its address; print its name or its contents", v.TypeName())
}

func (t *Thread) returnedText(result Value, complaint string) string {
	text, ok := result.AsString()
	if !ok {
		panic(t.TypeErrorf(complaint, result.TypeName()))
	}
	return text
}

// Display returns str(v).
func (t *Thread) Display(v Value) string {
	switch v.Kind() {
	case KindNone:
		return "None"
	case KindBool, KindNpBool:
		if v.Bool() {
			return "True"
		}
		return "False"
	case KindInt, KindNpInt:
		t.Work(workPerFormat / 4)
		return strconv.FormatInt(v.Int(), 10)
	case KindFloat, KindNpFloat:
		t.Work(workPerFormat)
		return format.FloatRepr(v.Float())
	}
	if o, ok := v.Object().(HasDisplay); ok {
		return o.Display(t)
	}
	if method := special(v, nameStr); !method.IsAbsent() {
		return t.returnedText(t.callSpecial(method, v), "__str__ returned non-string (type %s)")
	}
	return t.Repr(v)
}

// Convert returns v as the conversion !s, !r or !a gives it.
func (t *Thread) Convert(v Value, conversion rune) string {
	switch conversion {
	case 's':
		return t.Display(v)
	case 'r':
		return t.Repr(v)
	case 'a':
		text := t.Repr(v)
		t.AllocItems(len(text), 4)
		return format.ASCII(text)
	}
	panic(t.ValueErrorf("Unknown conversion specifier %c", conversion))
}

// Format returns format(v, spec).
func (t *Thread) Format(v Value, spec string) string {
	if method := special(v, nameFormat); !method.IsAbsent() {
		return t.returnedText(t.callSpecial(method, v, t.Str(spec)), "__format__ must return a str, not %s")
	}
	if o, ok := v.Object().(HasFormat); ok {
		return o.Format(t, spec)
	}
	switch {
	case spec == "":
		return t.Display(v)
	case v.IsFloating():
		return t.Formatted(format.Float(v.Float(), spec))
	case v.isNumber():
		return t.Formatted(format.Int(v.Int(), spec))
	}
	panic(t.TypeErrorf("unsupported format string passed to %s.__format__", v.TypeName()))
}

// Formatted charges for a text from the format package, or raises its error.
func (t *Thread) Formatted(text string, err error) string {
	t.Check(err)
	t.Work(workPerFormat + 4*len(text))
	return text
}

// Check raises an error of the format package as the exception that it names, or else refuses.
func (t *Thread) Check(err error) {
	if err == nil {
		return
	}
	var failure *format.Error
	if !errors.As(err, &failure) {
		panic(t.Refusef("%v", err))
	}
	for _, class := range ExceptionTypes {
		if class.Name == failure.Type {
			panic(t.Errorf(class, "%s", failure.Msg))
		}
	}
	panic(t.Refusef("%s", failure.Msg))
}

// Repr implements HasRepr.
func (s *Str) Repr(t *Thread) string {
	t.AllocItems(len(s.text), 4)
	t.Work(2 * len(s.text))
	return format.StringRepr(s.text)
}

// Format implements HasFormat.
func (s *Str) Format(t *Thread, spec string) string {
	if spec == "" {
		return s.text
	}
	return t.Formatted(format.String(s.text, spec))
}

// ReprOnce returns what repr gives, or the placeholder where a container is met inside itself.
func (t *Thread) ReprOnce(container Object, placeholder string, repr func() string) string {
	t.Work(workPerBuiltin + len(t.inRepr))
	if slices.Contains(t.inRepr, container) {
		return placeholder
	}
	t.inRepr = append(t.inRepr, container)
	text := repr()
	t.inRepr = t.inRepr[:len(t.inRepr)-1]
	return text
}

// ReprItems returns the reprs of a container's items, between two brackets.
func (t *Thread) ReprItems(container Object, opening string, items []Value, closing string) string {
	return t.ReprOnce(container, opening+"..."+strings.TrimPrefix(closing, ","), func() string {
		text := TextBuilder{T: t}
		text.Write(opening)
		for i, item := range items {
			if i > 0 {
				text.Write(", ")
			}
			text.Write(t.Repr(item.Or(None))) // a __repr__ may have shortened the list
		}
		text.Write(closing)
		return text.String()
	})
}

// describe names a value in a refusal, without running any of the program.
func (t *Thread) describe(v Value) string {
	if class, ok := v.Object().(*Type); ok {
		return class.FullName()
	}
	return "a value of type " + v.TypeName()
}
