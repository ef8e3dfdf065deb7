package builtin

import (
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/format"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func defineFormat() {
	textMethod("format(*args, **kwargs)", func(t *thread, s string, a []value) value {
		f := formatter{t: t, keywords: a[0], args: a[1:]}
		return t.Str(f.expand(s, 1))
	})
	textMethod("format_map(mapping, /)", func(t *thread, s string, a []value) value {
		f := formatter{t: t, keywords: a[0], namedOnly: true}
		return t.Str(f.expand(s, 1))
	})
}

// formatter is one call of str.format.
type formatter struct {
	t         *thread
	args      []value
	keywords  value
	automatic int // how many fields have been numbered automatically
	manual    bool
	namedOnly bool
}

// expand fills in a template, whose specs may have fields nested so deep.
func (f *formatter) expand(template string, nesting int) string {
	t := f.t
	text := object.TextBuilder{T: t}
	for {
		literal, field, rest, err := format.NextField(template)
		t.Check(err)
		text.Write(literal)
		if field == nil {
			return text.String()
		}
		if nesting < 0 {
			panic(t.ValueErrorf("Max string recursion exceeded"))
		}
		v := f.lookUp(field.Name)
		if field.Conversion != 0 {
			v = t.Str(t.Convert(v, field.Conversion))
		}
		text.Write(t.Format(v, f.expand(field.Spec, nesting-1)))
		template = rest
	}
}

// cutName returns the start of a field's name up to an attribute or an index, and the rest.
func cutName(path string) (name, rest string) {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}
	return path, ""
}

func (f *formatter) lookUp(path string) value {
	t := f.t
	name, path := cutName(path)
	v := f.argument(name)
	for path != "" {
		opening, closed := path[0], true
		switch opening {
		case '.':
			name, path = cutName(path[1:])
		case '[':
			name, path, closed = strings.Cut(path[1:], "]")
		default:
			panic(t.ValueErrorf("Only '.' or '[' may follow ']' in format field specifier"))
		}
		switch {
		case !closed:
			panic(t.ValueErrorf("Missing ']' in format string"))
		case name == "":
			panic(t.ValueErrorf("Empty attribute in format string"))
		case opening == '.':
			v = t.GetAttr(v, name)
		default:
			v = t.GetItem(v, f.key(name))
		}
	}
	return v
}

func (f *formatter) key(name string) value {
	if n, err := strconv.ParseUint(name, 10, 63); err == nil {
		return object.Int(int64(n))
	}
	return f.t.Substring(name)
}

func (f *formatter) argument(name string) value {
	t, key := f.t, f.key(name)
	switch {
	case name == "" && f.manual:
		panic(t.ValueErrorf("cannot switch from manual field specification to automatic field numbering"))
	case name == "":
		key = integer(f.automatic)
		f.automatic++
	case key.IsInt() && f.automatic > 0:
		panic(t.ValueErrorf("cannot switch from automatic field numbering to manual field specification"))
	case key.IsInt():
		f.manual = true
	case f.keywords.IsAbsent():
		panic(t.MissingKey(key))
	default:
		return t.GetItem(f.keywords, key)
	}
	if f.namedOnly {
		panic(t.ValueErrorf("Format string contains positional fields"))
	}
	if key.Int() >= int64(len(f.args)) {
		panic(t.IndexErrorf("Replacement index %d out of range for positional args tuple", key.Int()))
	}
	return f.args[key.Int()]
}
