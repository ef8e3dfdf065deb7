package object

import (
	"math"
	"slices"
)

// Binary returns a op b.
func (t *Thread) Binary(op Op, a, b Value) Value {
	result := t.dispatchBinary(op, a, b)
	if result == NotImplemented {
		panic(t.unsupportedOperands(op, op.String(), a, b))
	}
	return result
}

func (t *Thread) dispatchBinary(op Op, a, b Value) Value {
	if a.isNumber() && b.isNumber() {
		return t.numberBinary(op, a, b)
	}
	t.Work(workPerBuiltin)
	if scalarMeetsArray(op, a, b) {
		if result := NumpyBinary(t, op, a, b); result != NotImplemented {
			return result
		}
	}
	a = t.handedOver(a, b)
	swapped := overrides(a, b, reflectedNames[op])
	if swapped {
		if result := t.tryBinary(op, b, a, true); result != NotImplemented {
			return result
		}
	}
	if result := t.tryBinary(op, a, b, false); result != NotImplemented || swapped {
		return result
	}
	if a.Type() == b.Type() {
		return NotImplemented
	}
	return t.tryBinary(op, b, a, true)
}

func isSequence(v Value) bool {
	_, ok := SequenceItems(v)
	return ok
}

// overrides reports whether b is of a subclass of a's class that has its own version of a method.
func overrides(a, b Value, method *Str) bool {
	o, ok := b.Object().(*Instance)
	return ok && o.Class != a.Type() && o.Class.IsSubtype(a.Type()) && o.Class.Lookup(method) != a.Type().Lookup(method)
}

func (t *Thread) tryBinary(op Op, self, other Value, reflected bool) Value {
	name := forwardNames[op]
	if reflected {
		name = reflectedNames[op]
	}
	if method := special(self, name); !method.IsAbsent() {
		if reflected && other.IsNumpy() {
			other = t.CallMethod(other, "item") // numpy hands an object one of Python's own numbers
		}
		return t.callSpecial(method, self, other)
	}
	if o, ok := self.Object().(HasBinary); ok {
		return o.Binary(t, op, other, reflected)
	}
	if !self.isNumber() || !other.Plain().isNumber() {
		return NotImplemented
	}
	if reflected {
		return t.numberBinary(op, other.Plain(), self)
	}
	return t.numberBinary(op, self, other.Plain())
}

func (t *Thread) unsupportedOperands(op Op, symbol string, a, b Value) *Exception {
	repeatable := func(v Value) bool { return isSequence(v) || v.Type() == StrType }
	switch {
	case op == Add && repeatable(a):
		return t.TypeErrorf("can only concatenate %[1]s (not \"%[2]s\") to %[1]s", a.TypeName(), b.TypeName())
	case op == Mul && repeatable(a):
		return t.TypeErrorf("can't multiply sequence by non-int of type '%s'", b.TypeName())
	case op == Mul && repeatable(b):
		return t.TypeErrorf("can't multiply sequence by non-int of type '%s'", a.TypeName())
	case symbol == "**":
		symbol = "** or pow()"
	}
	return t.TypeErrorf("unsupported operand type(s) for %s: '%s' and '%s'", symbol, a.TypeName(), b.TypeName())
}

// InPlace returns what a op= b assigns.
func (t *Thread) InPlace(op Op, a, b Value) Value {
	result := NotImplemented
	if method := special(a, inPlaceNames[op]); !method.IsAbsent() {
		result = t.callSpecial(method, a, b)
	} else if o, ok := a.Object().(HasInPlace); ok {
		result = o.InPlace(t, op, b)
	}
	if result == NotImplemented {
		result = t.dispatchBinary(op, a, b)
	}
	if result == NotImplemented {
		panic(t.unsupportedOperands(op, op.String()+"=", a, b))
	}
	return result
}

// Unary returns -v, +v, ~v or abs(v).
func (t *Thread) Unary(op Op, v Value) Value {
	result := NotImplemented
	if v.isNumber() {
		result = t.numberUnary(op, v)
	} else if method := special(v, forwardNames[op]); !method.IsAbsent() {
		return t.callSpecial(method, v)
	} else if o, ok := v.Object().(HasUnary); ok {
		result = o.Unary(t, op)
	}
	if result != NotImplemented {
		return result
	}
	if op == Abs {
		panic(t.TypeErrorf("bad operand type for abs(): '%s'", v.TypeName()))
	}
	panic(t.TypeErrorf("bad operand type for unary %s: '%s'", op, v.TypeName()))
}

// Compare returns a op b, which need not be a bool.
func (t *Thread) Compare(op Op, a, b Value) Value {
	if a.isNumber() && b.isNumber() {
		return compareNumbers(op, a, b)
	}
	if x, y := a.tuple(), b.tuple(); x != nil && y != nil {
		return t.compareTuples(op, x, y)
	}
	if scalarMeetsArray(op, a, b) {
		return NumpyBinary(t, op, a, b)
	}
	t.Work(workPerBuiltin)
	t.Enter()
	result := t.dispatchCompare(op, t.handedOver(a, b), b)
	t.Leave()
	switch {
	case result != NotImplemented:
		return result
	case op == Eq || op == Ne:
		if a.IsNumpy() && b.Type() == StrType || b.IsNumpy() && a.Type() == StrType {
			return NpBool(op == Ne)
		}
		return Bool((a == b) == (op == Eq))
	}
	panic(t.TypeErrorf("'%s' not supported between instances of '%s' and '%s'", op, a.TypeName(), b.TypeName()))
}

// compareTuples is a short cut for keys and the entries of heaps. It charges what the long way does.
func (t *Thread) compareTuples(op Op, a, b *Tuple) Value {
	t.Work(workPerBuiltin)
	t.Enter()
	result := t.compareSequences(op, &a.Items, &b.Items)
	t.Leave()
	return result
}

func (t *Thread) dispatchCompare(op Op, a, b Value) Value {
	if o, ok := b.Object().(*Instance); ok && o.Class != a.Type() && o.Class.IsSubtype(a.Type()) {
		op, a, b = op.Swapped(), b, a
	}
	if result := t.tryCompare(op, a, b); result != NotImplemented {
		return result
	}
	return t.tryCompare(op.Swapped(), b, a)
}

func (t *Thread) tryCompare(op Op, self, other Value) Value {
	if o, ok := self.Object().(HasCompare); ok {
		return o.Compare(t, op, other)
	}
	if method := special(self, forwardNames[op]); method == objectEq {
		return identityEqual(self, other)
	} else if !method.IsAbsent() {
		return t.callSpecial(method, self, other)
	}
	if self.isNumber() && other.Plain().isNumber() {
		return compareNumbers(op, self, other.Plain())
	}
	return NotImplemented
}

func identityEqual(a, b Value) Value {
	if a == b {
		return True
	}
	return NotImplemented
}

// Equal returns bool(a == b).
func (t *Thread) Equal(a, b Value) bool {
	if x, ok := a.Object().(*Str); ok {
		if y, ok := b.Object().(*Str); ok {
			t.Work(len(x.text) / bytesPerWork)
			return x.text == y.text
		}
	}
	return t.Truth(t.Compare(Eq, a, b))
}

// Less returns bool(a < b).
func (t *Thread) Less(a, b Value) bool {
	if a.IsFloat() && b.IsFloat() {
		return a.Float() < b.Float()
	}
	if x, y := a.tuple(), b.tuple(); x != nil && y != nil {
		return t.Truth(t.compareTuples(Lt, x, y))
	}
	return t.Truth(t.Compare(Lt, a, b))
}

// Same returns a is b or a == b, which is how containers compare their items.
func (t *Thread) Same(a, b Value) bool {
	t.Work(2)
	if a != b {
		if x, y := a.tuple(), b.tuple(); x != nil && y != nil {
			return t.compareTuples(Eq, x, y).Bool()
		}
		return t.Equal(a, b)
	}
	if a.IsFloating() && math.IsNaN(a.Float()) {
		panic(t.Refusef("a container compares one NaN with another by identity, which is not kept; use math.isnan"))
	}
	return true
}

// Identical returns a is b. Whether two equal numbers, strings or tuples are one object is up to CPython's
// implementation, but for small ints, and so that question is refused.
func (t *Thread) Identical(a, b Value) bool {
	const leastCached, mostCached = -5, 256
	undecided := false
	switch a.Kind() {
	case KindInt:
		undecided = a == b && (a.Int() < leastCached || a.Int() > mostCached)
	case KindFloat, KindNpFloat, KindNpInt:
		undecided = a == b
	case KindObject:
		x, isText := a.Object().(*Str)
		y, alsoText := b.Object().(*Str)
		undecided = isText && alsoText && x != y && t.Equal(a, b)
		if u, ok := a.Object().(*Tuple); ok && a != b && b.Type() == TupleType {
			t.Work(len(u.Items))
			undecided = slices.Equal(u.Items, b.Object().(*Tuple).Items)
		}
	}
	if undecided && !t.inLibrary() {
		panic(t.Refusef("'is' between two equal values of type %s is not supported; use ==", a.TypeName()))
	}
	return a == b
}

// Truth returns bool(v).
func (t *Thread) Truth(v Value) bool {
	if v.IsBool() {
		return v.Bool()
	}
	return t.truth(v)
}

func (t *Thread) truth(v Value) bool {
	if v.IsFloating() {
		return v.Float() != 0
	}
	if v.IsScalar() {
		return v.bits != 0
	}
	if method := special(v, nameBool); !method.IsAbsent() {
		result := t.callSpecial(method, v)
		if !result.IsBool() {
			panic(t.TypeErrorf("__bool__ should return bool, returned %s", result.TypeName()))
		}
		return result.Bool()
	}
	switch o := v.Object().(type) {
	case HasTruth:
		return o.Truth(t)
	case HasLen:
		return o.Len(t) > 0
	}
	return special(v, nameLen).IsAbsent() || t.Len(v) > 0
}
