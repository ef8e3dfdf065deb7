package object

import "fmt"

// workPerRaise is the cost of a Go panic.
const workPerRaise = 400

// ExceptionTypes are the builtin exception classes.
var ExceptionTypes []*Type

// The builtin exceptions that the runtime or a library raises.
var (
	BaseException       = builtinException("BaseException", ObjectType)
	GeneratorExit       = builtinException("GeneratorExit", BaseException)
	ExceptionType       = builtinException("Exception", BaseException)
	ArithmeticError     = builtinException("ArithmeticError", ExceptionType)
	FloatingPointError  = builtinException("FloatingPointError", ArithmeticError)
	OverflowError       = builtinException("OverflowError", ArithmeticError)
	ZeroDivisionError   = builtinException("ZeroDivisionError", ArithmeticError)
	AssertionError      = builtinException("AssertionError", ExceptionType)
	AttributeError      = builtinException("AttributeError", ExceptionType)
	LookupError         = builtinException("LookupError", ExceptionType)
	IndexError          = builtinException("IndexError", LookupError)
	KeyError            = builtinException("KeyError", LookupError)
	NameError           = builtinException("NameError", ExceptionType)
	UnboundLocalError   = builtinException("UnboundLocalError", NameError)
	RuntimeError        = builtinException("RuntimeError", ExceptionType)
	NotImplementedError = builtinException("NotImplementedError", RuntimeError)
	StopIteration       = builtinException("StopIteration", ExceptionType)
	SystemExit          = builtinException("SystemExit", BaseException)
	TypeError           = builtinException("TypeError", ExceptionType)
	ValueError          = builtinException("ValueError", ExceptionType)
	OSError             = builtinException("OSError", ExceptionType)
	ImportError         = builtinException("ImportError", ExceptionType)
	Warning             = builtinException("Warning", ExceptionType)
)

// The builtin exceptions that only a program raises.
func init() {
	builtinException("KeyboardInterrupt", BaseException)
	builtinException("MemoryError", ExceptionType)
	builtinException("RecursionError", RuntimeError)
	builtinException("ModuleNotFoundError", ImportError)
	for _, name := range []string{"TimeoutError", "ConnectionError", "FileNotFoundError", "PermissionError"} {
		builtinException(name, OSError)
	}
	for _, name := range []string{"UserWarning", "RuntimeWarning", "DeprecationWarning", "FutureWarning"} {
		builtinException(name, Warning)
	}
}

func builtinException(name string, base *Type) *Type {
	typ := NewExceptionType(name, base)
	ExceptionTypes = append(ExceptionTypes, typ)
	return typ
}

// NewExceptionType returns a native exception class. The name has its module in front.
func NewExceptionType(name string, base *Type) *Type {
	typ := NewType(name)
	typ.Inherit(base)
	typ.Subclassable, typ.hasInstances, typ.hasAttrs, typ.isException = true, true, true, true
	typ.Lacks = "__traceback__ __notes__ add_note with_traceback errno strerror filename name obj path msg"
	return typ
}

// Exception is the native part of an exception, and what a raise panics with.
type Exception struct {
	// Self is the Instance that the program sees.
	Self            Value
	Args            *Tuple
	Cause, Context  *Exception
	SuppressContext bool
	trace           []TraceEntry
}

// Type implements Object.
func (e *Exception) Type() *Type { return e.Self.Type() }

// Is reports whether except class would catch e.
func (e *Exception) Is(class *Type) bool { return e.Type().IsSubtype(class) }

// Measure implements Measurable.
func (e *Exception) Measure(m *Meter) {
	m.Add(len(e.trace) * 2 * ValueBytes)
	m.Visit(e.Self, Of(e.Args))
	for _, earlier := range []*Exception{e.Cause, e.Context} {
		if earlier != nil {
			m.Visit(earlier.Self)
		}
	}
}

// NewException returns class(*args) without calling any __init__. It owns args.
func (t *Thread) NewException(class *Type, args ...Value) *Exception {
	instance := t.NewInstance(class)
	e := &Exception{Self: Of(instance), Args: t.NewTuple(args...).Object().(*Tuple)}
	instance.Base = Of(e)
	return e
}

// ToException returns the exception that raise v raises.
func (t *Thread) ToException(v Value) *Exception {
	if class, ok := v.Object().(*Type); ok && class.isException {
		v = t.Call(v)
	}
	e, ok := v.Plain().Object().(*Exception)
	if !ok {
		panic(t.TypeErrorf("exceptions must derive from BaseException"))
	}
	return e
}

// Raise notes where e is raised and what was being handled, and returns it for a panic.
func (t *Thread) Raise(e *Exception) *Exception {
	t.Work(workPerRaise + t.depth*workPerAllocation)
	t.Alloc(t.depth * 2 * ValueBytes)
	e.trace = t.trace()
	if t.Handling == nil || t.Handling == e {
		return e
	}
	for link := t.Handling; link != nil; link = link.Context { // contexts never form a cycle
		t.Work(1)
		if link.Context == e {
			link.Context = nil
		}
	}
	e.Context = t.Handling
	return e
}

// Reraise returns e, with the traceback that it has, for a panic.
func (t *Thread) Reraise(e *Exception) *Exception {
	t.Work(workPerRaise)
	return e
}

// Errorf returns an exception with a message, for a panic.
func (t *Thread) Errorf(class *Type, format string, args ...any) *Exception {
	return t.Raise(t.NewException(class, t.Str(fmt.Sprintf(format, args...))))
}

// TypeErrorf returns a TypeError, for a panic.
func (t *Thread) TypeErrorf(format string, args ...any) *Exception {
	return t.Errorf(TypeError, format, args...)
}

// ValueErrorf returns a ValueError, for a panic.
func (t *Thread) ValueErrorf(format string, args ...any) *Exception {
	return t.Errorf(ValueError, format, args...)
}

// IndexErrorf returns an IndexError, for a panic.
func (t *Thread) IndexErrorf(format string, args ...any) *Exception {
	return t.Errorf(IndexError, format, args...)
}

// MissingKey returns the KeyError for a key, for a panic.
func (t *Thread) MissingKey(key Value) *Exception { return t.Raise(t.NewException(KeyError, key)) }

// Catch runs body, and reports whether it raised an exception of a class. Any other passes through.
func (t *Thread) Catch(class *Type, body func()) bool {
	e := t.Try(body)
	if e != nil && !e.Is(class) {
		panic(t.Reraise(e))
	}
	return e != nil
}
