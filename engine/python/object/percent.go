package object

import (
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/format"
)

// percent returns template % operand.
func (t *Thread) percent(template string, operand Value) string {
	args := []Value{operand}
	tuple, isTuple := operand.Plain().Object().(*Tuple)
	if isTuple {
		args = tuple.Items
	}
	_, indexed := operand.Plain().Object().(HasGetItem)
	_, isText := operand.AsString()
	isMapping := (indexed || !special(operand, nameGetItem).IsAbsent()) && !isTuple && !isText
	next := func() Value {
		if len(args) == 0 {
			panic(t.TypeErrorf("not enough arguments for format string"))
		}
		arg := args[0]
		args = args[1:]
		return arg
	}
	star := func() int64 {
		arg := next().Plain()
		if !arg.IsInt() && !arg.IsBool() {
			panic(t.TypeErrorf("* wants int"))
		}
		return arg.Int()
	}
	text := TextBuilder{T: t}
	t.Work(len(template))
	for {
		literal, directive, rest, err := format.NextDirective(template)
		t.Check(err)
		text.Write(literal)
		if directive == nil {
			break
		}
		if directive.HasKey {
			if !isMapping {
				panic(t.TypeErrorf("format requires a mapping"))
			}
			args = []Value{t.GetItem(operand, t.Str(directive.Key))}
		}
		if directive.StarWidth {
			t.Check(directive.SetWidth(star()))
		}
		if directive.StarPrecision {
			t.Check(directive.SetPrecision(star()))
		}
		text.Write(t.Formatted(t.applyDirective(directive, next())))
		template = rest
	}
	if len(args) > 0 && !isMapping {
		panic(t.TypeErrorf("not all arguments converted during string formatting"))
	}
	return text.String()
}

func (t *Thread) applyDirective(d *format.Directive, arg Value) (string, error) {
	switch {
	case strings.ContainsRune("sra", d.Verb):
		return d.Text(t.Convert(arg, d.Verb)), nil
	case strings.ContainsRune("eEfFgG", d.Verb):
		return d.Float(t.ToFloat(arg)), nil
	case strings.ContainsRune("diu", d.Verb):
		n, ok := t.TryTruncate(arg)
		if !ok {
			panic(t.TypeErrorf("%%%c format: a real number is required, not %s", d.Verb, arg.TypeName()))
		}
		return d.Int(n)
	case HasIndexValue(arg):
		return d.Int(t.ToInt(arg))
	case d.Verb != 'c':
		panic(t.TypeErrorf("%%%c format: an integer is required, not %s", d.Verb, arg.TypeName()))
	}
	if s, ok := arg.Plain().Object().(*Str); ok && s.runes == 1 {
		return d.Text(s.text), nil
	}
	panic(t.TypeErrorf("%%c requires int or char"))
}
