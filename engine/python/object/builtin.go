package object

import (
	"slices"
	"strings"
)

// BuiltinType is the type of functions written in Go.
var BuiltinType = NewType("builtin_function_or_method")

// workPerBuiltin is the cost of calling a builtin that does next to nothing.
const workPerBuiltin = 6

// Func is the Go side of a builtin. It gets one slot for each named parameter, absent where an optional one was not
// passed, then a slot for the *Dict of **keywords, then the values of *rest. It must neither keep nor change args.
type Func func(t *Thread, args []Value) Value

// RawFunc is a builtin that reads its arguments as a Callable does.
type RawFunc func(t *Thread, args []Value, names []string) Value

// Builtin is a function written in Go.
type Builtin struct {
	Name string
	// Signature is as it was given to NewBuiltin.
	Signature string
	Parameters
	fn    Func
	raw   RawFunc
	owner *Type // the type of self, for a method
}

// NewBuiltin returns a builtin with a signature such as "clip(a, low=, high=, /, *, out=)". A parameter followed by
// = is optional. A last parameter ... says that CPython takes more, which are then refused and not a TypeError.
func NewBuiltin(signature string, fn Func) *Builtin { return newBuiltin(signature, fn, nil) }

// NewRawBuiltin returns a builtin that passes its arguments on, or reads them itself.
func NewRawBuiltin(name string, fn RawFunc) *Builtin {
	return &Builtin{Name: name, Signature: name + "(*args, **kwargs)", raw: fn}
}

// RawMethod defines a method of a native type that gets its arguments, self among them, as they were passed.
func (c *Type) RawMethod(name string, fn RawFunc) {
	method := NewRawBuiltin(name, fn)
	method.owner = c
	c.Define(name, Of(method))
}

func newBuiltin(signature string, fn Func, owner *Type) *Builtin {
	name, list, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	b := &Builtin{Name: name, Signature: signature, fn: fn, owner: owner, Parameters: Parameters{Imitated: true}}
	if owner != nil {
		b.Names, b.optional = []string{"self"}, []bool{false}
		b.Positional, b.PositionalOnly = 1, 1
	}
	keywordsOnly := false
	for parameter := range strings.SplitSeq(list, ",") {
		switch parameter = strings.TrimSpace(parameter); {
		case parameter == "":
		case parameter == "...":
			b.Incomplete = true
		case parameter == "/":
			b.PositionalOnly = len(b.Names)
		case strings.HasPrefix(parameter, "**"):
			b.HasKeywords = true
		case strings.HasPrefix(parameter, "*"):
			b.HasRest, keywordsOnly = parameter != "*", true
		default:
			name, _, optional := strings.Cut(parameter, "=")
			b.Names, b.optional = append(b.Names, name), append(b.optional, optional)
			if !keywordsOnly {
				b.Positional++
			}
		}
	}
	return b
}

// Functions returns builtins by name, as the members of a Library.
func Functions(builtins ...*Builtin) map[string]Value {
	members := make(map[string]Value, len(builtins))
	for _, b := range builtins {
		members[b.Name] = Of(b)
	}
	return members
}

// Type implements Object.
func (*Builtin) Type() *Type { return BuiltinType }

// Repr implements HasRepr.
func (b *Builtin) Repr(*Thread) string { return "<built-in function " + b.Name + ">" }

// Call implements Callable.
func (b *Builtin) Call(t *Thread, args []Value, names []string) Value {
	t.Work(workPerBuiltin)
	mark := t.top
	var result Value
	if b.raw != nil {
		if b.owner != nil {
			if len(args) == len(names) {
				panic(t.TypeErrorf("unbound method %s.%s() needs an argument", b.owner.Name, b.Name))
			}
			t.receiver(b.owner, args[0])
		}
		result = b.raw(t, args, names)
	} else {
		result = b.fn(t, b.arrange(t, args, names))
	}
	t.top = mark
	return result
}

func (b *Builtin) arrange(t *Thread, args []Value, names []string) []Value {
	size := len(b.Names)
	exact := len(args) == size && size == b.Positional && len(names) == 0 && !b.HasKeywords
	if exact && (b.owner == nil || args[0].Type() == b.owner && !b.owner.hasInstances) {
		return args
	}
	if b.HasKeywords {
		size++
	}
	extra := 0
	if b.HasRest {
		extra = max(len(args)-len(names)-b.Positional, 0)
	}
	slots := t.Reserve(size + extra)
	rest, keywords := b.assign(t, b.Name, slots, args, names)
	Copy(slots[size:], rest)
	if keywords != nil {
		slots[size-1] = Of(keywords)
	}
	for i, optional := range b.optional {
		if !optional && slots[i].IsAbsent() {
			panic(t.TypeErrorf("%s() missing required argument '%s'", b.Name, b.Names[i]))
		}
	}
	if b.owner != nil {
		slots[0] = t.receiver(b.owner, slots[0])
	}
	return slots
}

// Parameters describes what a function takes.
type Parameters struct {
	// Names has the positional parameters, and then the keyword-only ones.
	Names                      []string
	Positional, PositionalOnly int
	HasRest, HasKeywords       bool

	// Incomplete says that the real function takes more arguments, which are then refused and not a TypeError.
	Incomplete bool
	// Imitated says that the function stands for one of CPython's, which may take keywords that this one lacks.
	Imitated bool

	optional []bool // of a builtin
}

// assign puts arguments in the slots of the parameters that they are for, and returns those that are left over.
func (p *Parameters) assign(t *Thread, function string, slots, args []Value, names []string) ([]Value, *Dict) {
	positional := len(args) - len(names)
	direct := min(positional, p.Positional)
	Copy(slots, args[:direct])
	if positional > direct && !p.HasRest {
		if p.Incomplete {
			panic(p.refuse(t, function, "this many positional arguments"))
		}
		panic(t.TypeErrorf("%s() takes %s but %d %s given", function, count(p.Positional, "positional argument"),
			positional, plural(positional, "was", "were")))
	}
	var keywords *Dict
	for i, name := range names {
		t.Work(2 + len(p.Names))
		v := args[positional+i]
		at := slices.Index(p.Names[p.PositionalOnly:], name)
		switch {
		case at >= 0 && slots[p.PositionalOnly+at].IsAbsent():
			slots[p.PositionalOnly+at] = v
		case at >= 0:
			panic(t.TypeErrorf("%s() got multiple values for argument '%s'", function, name))
		case p.HasKeywords:
			if keywords == nil {
				keywords = t.NewDict()
			}
			keywords.SetText(t, name, v)
		case p.Incomplete || p.Imitated && !t.InVersion1():
			panic(p.refuse(t, function, "the argument "+name))
		case slices.Contains(p.Names, name):
			panic(t.TypeErrorf("%s() got some positional-only arguments passed as keyword arguments: '%s'", function, name))
		default:
			panic(t.TypeErrorf("%s() got an unexpected keyword argument '%s'", function, name))
		}
	}
	return args[direct:positional], keywords
}

func (p *Parameters) refuse(t *Thread, function, what string) *Stop {
	names := slices.DeleteFunc(slices.Clone(p.Names), func(name string) bool { return name == "self" })
	return t.Refusef("%s() does not support %s; call it as %s(%s)", function, what, function, strings.Join(names, ", "))
}
