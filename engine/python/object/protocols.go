package object

// An Object takes part in an operation by implementing its interface.
type (
	// HasBinary gives self op other, or other op self if reflected, or NotImplemented.
	HasBinary interface {
		Binary(t *Thread, op Op, other Value, reflected bool) Value
	}
	// HasInPlace gives self op= other, or NotImplemented to fall back on the binary operator.
	HasInPlace interface {
		InPlace(t *Thread, op Op, other Value) Value
	}
	// HasCompare gives self op other, which need not be a bool, or NotImplemented.
	HasCompare interface {
		Compare(t *Thread, op Op, other Value) Value
	}
	// HasUnary gives -self, +self, ~self or abs(self), or NotImplemented.
	HasUnary interface{ Unary(t *Thread, op Op) Value }
	// HasGetItem gives self[key]. It must not change the key.
	HasGetItem interface {
		GetItem(t *Thread, key Value) Value
	}
	// HasSetItem does self[key] = v.
	HasSetItem interface{ SetItem(t *Thread, key, v Value) }
	// HasDelItem does del self[key].
	HasDelItem interface{ DelItem(t *Thread, key Value) }
	// HasLen gives len(self), and its truth unless it has HasTruth.
	HasLen interface{ Len(t *Thread) int }
	// HasTruth gives bool(self).
	HasTruth interface{ Truth(t *Thread) bool }
	// HasContains gives item in self. Without it, self is iterated.
	HasContains interface {
		Contains(t *Thread, item Value) bool
	}
	// Iterable gives iter(self).
	Iterable interface{ Iter(t *Thread) Iterator }
	// Reversible gives reversed(self).
	Reversible interface{ Reversed(t *Thread) Iterator }
	// Iterator gives its next item, or false at the end. Step one with Thread.Next, which counts work and depth.
	Iterator interface {
		Object
		Next(t *Thread) (Value, bool)
	}
	// Rows is an iterator over tuples that a loop can unpack without their being made.
	Rows interface {
		Iterator
		// Width is the length of each tuple, or 0 if the items are not tuples after all.
		Width() int
		// Fill puts the next tuple's items in row, and reports whether there was one.
		Fill(t *Thread, row []Value) bool
	}
	// HasHash gives hash(self). Without it an object hashes by identity, or is unhashable if it has HasCompare.
	HasHash interface{ Hash(t *Thread) int64 }
	// HasRepr gives repr(self). Without it repr is refused, since CPython's would show an address.
	HasRepr interface{ Repr(t *Thread) string }
	// HasDisplay gives str(self). Without it, that is repr(self).
	HasDisplay interface{ Display(t *Thread) string }
	// HasFormat gives format(self, spec).
	HasFormat interface {
		Format(t *Thread, spec string) string
	}
	// HasFloat gives float(self).
	HasFloat interface{ ToFloat(t *Thread) float64 }
	// HasInt gives int(self).
	HasInt interface{ ToInt(t *Thread) int64 }
	// HasIndex gives operator.index(self).
	HasIndex interface{ ToIndex(t *Thread) int64 }
	// Callable gives self(*args). The last len(names) arguments are keywords. It must neither keep nor change args.
	Callable interface {
		Call(t *Thread, args []Value, names []string) Value
	}
	// HasGetAttr gives the attributes that self's type does not have.
	HasGetAttr interface {
		GetAttr(t *Thread, name string) (Value, bool)
	}
	// HasSetAttr sets an attribute, and reports whether it could.
	HasSetAttr interface {
		SetAttr(t *Thread, name string, v Value) bool
	}
	// Measurable tells the meter of the memory and the values that self holds.
	Measurable interface{ Measure(m *Meter) }
)

// Op is an operator.
type Op uint8

// The binary operators, the comparisons and the unary operators.
const (
	Add Op = iota
	Sub
	Mul
	MatMul
	Div
	FloorDiv
	Mod
	Pow
	LShift
	RShift
	And
	Or
	Xor
	DivMod
	Lt
	Le
	Eq
	Ne
	Gt
	Ge
	Neg
	Pos
	Invert
	Abs
	opCount
)

var operators = [opCount]struct{ symbol, method string }{
	{"+", "add"}, {"-", "sub"}, {"*", "mul"}, {"@", "matmul"}, {"/", "truediv"}, {"//", "floordiv"}, {"%", "mod"},
	{"**", "pow"}, {"<<", "lshift"}, {">>", "rshift"}, {"&", "and"}, {"|", "or"}, {"^", "xor"}, {"divmod()", "divmod"},
	{"<", "lt"}, {"<=", "le"}, {"==", "eq"}, {"!=", "ne"}, {">", "gt"}, {">=", "ge"},
	{"-", "neg"}, {"+", "pos"}, {"~", "invert"}, {"abs()", "abs"},
}

// The names of each operator's methods, such as __add__, __radd__ and __iadd__.
var (
	forwardNames   = operatorNames("")
	reflectedNames = operatorNames("r")
	inPlaceNames   = operatorNames("i")
)

func operatorNames(prefix string) (names [opCount]*Str) {
	for op, operator := range operators {
		names[op] = NewName("__" + prefix + operator.method + "__")
	}
	return names
}

func (op Op) String() string { return operators[op].symbol }

// Swapped returns the comparison that gives the same answer with its operands exchanged.
func (op Op) Swapped() Op {
	switch op {
	case Lt:
		return Gt
	case Le:
		return Ge
	case Gt:
		return Lt
	case Ge:
		return Le
	}
	return op
}

// Holds applies the comparison op to two numbers or strings.
func Holds[T int | int64 | float64 | string](op Op, a, b T) bool {
	switch op {
	case Lt:
		return a < b
	case Le:
		return a <= b
	case Eq:
		return a == b
	case Ne:
		return a != b
	case Gt:
		return a > b
	}
	return a >= b
}

// The special methods and attributes that the runtime looks up.
var (
	nameBool         = NewName("__bool__")
	nameCall         = NewName("__call__")
	nameClassGetItem = NewName("__class_getitem__")
	nameContains     = NewName("__contains__")
	nameDelAttr      = NewName("__delattr__")
	nameDelete       = NewName("__delete__")
	nameDelItem      = NewName("__delitem__")
	nameFloat        = NewName("__float__")
	nameFormat       = NewName("__format__")
	nameGet          = NewName("__get__")
	nameGetAttr      = NewName("__getattr__")
	nameGetItem      = NewName("__getitem__")
	nameHash         = NewName("__hash__")
	nameIndex        = NewName("__index__")
	nameInit         = NewName("__init__")
	nameInitSubclass = NewName("__init_subclass__")
	nameInt          = NewName("__int__")
	nameIter         = NewName("__iter__")
	nameLen          = NewName("__len__")
	nameMissing      = NewName("__missing__")
	nameNew          = NewName("__new__")
	nameNext         = NewName("__next__")
	nameRepr         = NewName("__repr__")
	nameReversed     = NewName("__reversed__")
	nameSet          = NewName("__set__")
	nameSetAttr      = NewName("__setattr__")
	nameSetItem      = NewName("__setitem__")
	nameSetName      = NewName("__set_name__")
	nameStr          = NewName("__str__")
)
