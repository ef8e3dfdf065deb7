package object

import "slices"

var hintType = NewType("typing._Hint")

// Hint stands for a type expression such as list[float] or int | None. It can be subscripted and joined with |,
// but not looked into.
type Hint struct {
	text   string
	origin *Type   // the class that was subscripted, if any
	union  []Value // the classes that were joined, if it is no more than that
}

// NewHint returns a hint that prints as text.
func NewHint(text string) Value { return Of(&Hint{text: text}) }

// Type implements Object.
func (h *Hint) Type() *Type { return hintType }

// Text returns the expression as it was written, or its outermost part.
func (h *Hint) Text() string { return h.text }

// Repr implements HasRepr.
func (h *Hint) Repr(t *Thread) string {
	if !t.inLibrary() {
		panic(t.Refusef("a type expression cannot be printed; print its name as a string"))
	}
	return h.text
}

// Compare implements HasCompare.
func (h *Hint) Compare(t *Thread, _ Op, _ Value) Value {
	panic(t.Refusef("type expressions cannot be compared; use isinstance with a class"))
}

// GetItem implements HasGetItem.
func (h *Hint) GetItem(t *Thread, key Value) Value {
	wanted, counted := hintArity[h.text]
	if !counted {
		return Of(h)
	}
	given := 1
	if tuple, ok := key.Object().(*Tuple); ok {
		given = len(tuple.Items)
	}
	if given != wanted {
		panic(t.TypeErrorf("%s takes %d in its brackets, not %d", h.text, wanted, given))
	}
	t.Alloc(2 * ObjectBytes)
	return NewHint(h.text + "[...]")
}

// hintArity has the hints that check how many arguments they are given.
var hintArity = map[string]int{
	"typing.Optional": 1, "typing.List": 1, "typing.Set": 1, "typing.Deque": 1, "typing.Sequence": 1,
	"typing.Iterable": 1, "typing.Iterator": 1, "typing.Dict": 2, "typing.Mapping": 2, "typing.Callable": 2,
	"typing.Generator": 3,
}

// Binary implements HasBinary.
func (h *Hint) Binary(t *Thread, op Op, other Value, _ bool) Value {
	return t.unite(op, Of(h), other)
}

// Call implements Callable: list[int]() is list().
func (h *Hint) Call(t *Thread, args []Value, names []string) Value {
	if h.origin == nil {
		panic(t.Refusef("%s cannot be called; call the class itself", h.text))
	}
	return h.origin.Call(t, args, names)
}

// Measure implements Measurable.
func (h *Hint) Measure(m *Meter) {
	m.Values(h.union)
	if h.origin != nil {
		m.Visit(Of(h.origin))
	}
}

// Binary implements HasBinary.
func (c *Type) Binary(t *Thread, op Op, other Value, _ bool) Value { return t.unite(op, Of(c), other) }

// Subscripted returns the hint c[...].
func (c *Type) Subscripted(t *Thread) Value {
	t.Alloc(2 * ObjectBytes)
	return Of(&Hint{text: c.Name, origin: c})
}

func (t *Thread) unite(op Op, a, b Value) Value {
	if op != Or {
		return NotImplemented
	}
	members := []Value{a, b}
	for i, member := range members {
		switch member.Object().(type) {
		case *Type, *Hint:
		default:
			if member != None {
				return NotImplemented
			}
			members[i] = Of(NoneType)
		}
	}
	t.Alloc(2 * ObjectBytes)
	return Of(&Hint{text: "a union", union: slices.Clip(members)})
}
