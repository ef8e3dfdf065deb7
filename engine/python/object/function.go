package object

import (
	"slices"
	"strconv"
	"strings"
)

// FunctionType is the type of functions written in Python.
var FunctionType = NewType("function")

var cellType = NewType("cell")

const (
	workPerCall   = 10
	functionBytes = 160
)

// Code is a compiled function, class body or module. It is shared by all runs.
type Code struct {
	Name, QualName string
	Doc            Value
	// Parameters take the first slots: the named ones, then *rest, then **keywords.
	Parameters
	// LeastDirect is the number of parameters up to the last that has no default, or more than any call has if there
	// is a *rest or a **keywords.
	LeastDirect int
	Slots       int
	// Work is the cost of the statements that every call runs.
	Work int
	// Hidden keeps a library's frames out of tracebacks.
	Hidden bool
	// Generator says that a call makes a generator, whose every step runs Body.
	Generator bool
	// Body runs in a frame and returns the result.
	Body func(f *Frame) Value
}

// Cell holds a variable that functions share.
type Cell struct{ Value Value }

// Type implements Object.
func (*Cell) Type() *Type { return cellType }

// Measure implements Measurable.
func (c *Cell) Measure(m *Meter) { m.Visit(c.Value) }

// Function is a Code with what it closes over.
type Function struct {
	Code   *Code
	Module *Module
	// Defaults is nil, or has a value for each named parameter, absent for one that is required.
	Defaults []Value
	Cells    []*Cell
	attrs    *Dict
}

// NewFunction returns a function with no defaults or cells yet.
func (t *Thread) NewFunction(code *Code, module *Module) *Function {
	t.Alloc(functionBytes + len(code.Names)*ValueBytes)
	return &Function{Code: code, Module: module}
}

// Type implements Object.
func (*Function) Type() *Type { return FunctionType }

// Measure implements Measurable.
func (fn *Function) Measure(m *Meter) {
	m.Add(functionBytes + len(fn.Cells)*ValueBytes)
	m.Values(fn.Defaults)
	for _, cell := range fn.Cells {
		m.Visit(Of(cell))
	}
	if fn.attrs != nil {
		m.Visit(Of(fn.attrs))
	}
}

// GetAttr implements HasGetAttr.
func (fn *Function) GetAttr(t *Thread, name string) (Value, bool) {
	if fn.attrs != nil {
		if v := fn.attrs.GetText(name); !v.IsAbsent() {
			return v, true
		}
	}
	switch name {
	case "__name__":
		return t.Str(fn.Code.Name), true
	case "__qualname__":
		return t.Str(fn.Code.QualName), true
	case "__module__":
		return t.Str(fn.Module.Name), true
	case "__doc__":
		return fn.Code.Doc.Or(None), true
	}
	return Value{}, false
}

// SetAttr implements HasSetAttr.
func (fn *Function) SetAttr(t *Thread, name string, v Value) bool {
	if hasWord("__code__ __defaults__ __kwdefaults__ __globals__ __closure__ __dict__", name) {
		return false
	}
	if fn.attrs == nil {
		fn.attrs = t.NewDict()
	}
	fn.attrs.SetText(t, name, v)
	return true
}

// Attrs returns the attributes that were set on the function, or nil.
func (fn *Function) Attrs() *Dict { return fn.attrs }

// Accepts reports whether a call with n positional arguments needs no more than FillDefaults.
func (fn *Function) Accepts(n int) bool { return n >= fn.Code.LeastDirect && n <= fn.Code.Positional }

// FillDefaults gives the parameters after the first n their defaults.
func (fn *Function) FillDefaults(slots []Value, n int) {
	for i := n; i < len(fn.Defaults); i++ {
		slots[i] = fn.Defaults[i]
	}
}

// Call implements Callable.
func (fn *Function) Call(t *Thread, args []Value, names []string) Value {
	mark := t.top
	slots := t.Reserve(fn.Code.Slots)
	if len(names) == 0 && fn.Accepts(len(args)) {
		Copy(slots, args)
		fn.FillDefaults(slots, len(args))
	} else {
		fn.arrange(t, slots, args, names)
	}
	result := t.Run(fn, slots)
	t.top = mark
	return result
}

// callDirectly calls a function that Accepts self and args.
func (fn *Function) callDirectly(t *Thread, self Value, args []Value) Value {
	mark := t.top
	slots := t.Reserve(fn.Code.Slots)
	slots[0] = self
	Copy(slots[1:], args)
	fn.FillDefaults(slots, 1+len(args))
	result := t.Run(fn, slots)
	t.top = mark
	return result
}

func (fn *Function) arrange(t *Thread, slots, args []Value, names []string) {
	code := fn.Code
	if given := len(args) - len(names); given > code.Positional && !code.HasRest && !code.Incomplete && fn.Defaults != nil {
		if required := slices.IndexFunc(fn.Defaults[:code.Positional], isPresent); required >= 0 {
			panic(t.TypeErrorf("%s() takes from %d to %d positional arguments but %d were given",
				code.QualName, required, code.Positional, given))
		}
	}
	rest, keywords := code.assign(t, code.QualName, slots, args, names)
	next := len(code.Names)
	complete := true
	for i := range next {
		if slots[i].IsAbsent() && fn.Defaults != nil {
			slots[i] = fn.Defaults[i]
		}
		complete = complete && !slots[i].IsAbsent()
	}
	if !complete {
		panic(fn.missing(t, slots))
	}
	if code.HasRest {
		slots[next] = t.NewTuple(slices.Clone(rest)...)
		next++
	}
	if code.HasKeywords {
		if keywords == nil {
			keywords = t.NewDict()
		}
		slots[next] = Of(keywords)
	}
}

func isPresent(v Value) bool { return !v.IsAbsent() }

func (fn *Function) missing(t *Thread, slots []Value) *Exception {
	code := fn.Code
	kind, names := "positional", code.Names[:code.Positional]
	if !slices.ContainsFunc(slots[:code.Positional], Value.IsAbsent) {
		kind, names = "keyword-only", code.Names
	}
	var quoted []string
	for i, name := range names {
		if slots[i].IsAbsent() {
			quoted = append(quoted, "'"+name+"'")
		}
	}
	n := len(quoted)
	list := strings.Join(quoted, " and ")
	if n > 2 {
		list = strings.Join(quoted[:n-1], ", ") + ", and " + quoted[n-1]
	}
	return t.TypeErrorf("%s() missing %s: %s", code.QualName, count(n, "required "+kind+" argument"), list)
}

func count(n int, noun string) string { return strconv.Itoa(n) + " " + plural(n, noun, noun+"s") }

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Frame is one call of a function.
type Frame struct {
	T     *Thread
	Slots []Value
	// Module is the function's, kept here to save a load.
	Module   *Module
	Function *Function
	// Place is the latest place at which an operation may have failed.
	Place Place
	// Result is what a return or a yield hands over.
	Result Value
	// Generator is set in a generator's frame.
	Generator *Generator
	caller    *Frame
}

// Measure implements Measurable.
func (f *Frame) Measure(m *Meter) {
	m.Visit(Of(f.Function), f.Result)
	if f.Generator != nil {
		m.Visit(Of(f.Generator))
	}
}

// Run calls a function whose arguments are in place. Slots come from Reserve, and number fn.Code.Slots.
func (t *Thread) Run(fn *Function, slots []Value) Value {
	code := fn.Code
	t.Work(workPerCall + code.Work)
	if code.Generator {
		return t.newGenerator(fn, slots)
	}
	t.Enter()
	for t.depth >= len(t.frames) {
		t.frames = append(t.frames, &Frame{T: t})
	}
	f := t.frames[t.depth]
	f.Slots, f.Module, f.Function, f.caller = slots, fn.Module, fn, t.frame
	t.frame = f
	result := code.Body(f)
	f.Result = Value{}
	t.frame = f.caller
	t.depth--
	return result
}
