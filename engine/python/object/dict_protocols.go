package object

// GetItem implements HasGetItem.
func (d *Dict) GetItem(t *Thread, key Value) Value {
	v, found := d.Get(t, key)
	if !found {
		panic(t.MissingKey(key))
	}
	return v
}

// SetItem implements HasSetItem.
func (d *Dict) SetItem(t *Thread, key, v Value) { d.Set(t, key, v) }

// DelItem implements HasDelItem.
func (d *Dict) DelItem(t *Thread, key Value) {
	if _, found := d.Delete(t, key); !found {
		panic(t.MissingKey(key))
	}
}

// Contains implements HasContains.
func (d *Dict) Contains(t *Thread, key Value) bool {
	_, found := d.Get(t, key)
	return found
}

// Iter implements Iterable.
func (d *Dict) Iter(t *Thread) Iterator { return d.iterate(t, DictKeysType, 1) }

// Reversed implements Reversible.
func (d *Dict) Reversed(t *Thread) Iterator { return d.iterate(t, DictKeysType, -1) }

// Compare implements HasCompare.
func (d *Dict) Compare(t *Thread, op Op, other Value) Value {
	o, ok := other.Plain().Object().(*Dict)
	if !ok || op != Eq && op != Ne {
		return NotImplemented
	}
	if d.count != o.count {
		return Bool(op == Ne)
	}
	for key, v := range d.All() {
		if w, found := o.Get(t, key); !found || !t.Same(v, w) {
			return Bool(op == Ne)
		}
	}
	return Bool(op == Eq)
}

// Binary implements HasBinary.
func (d *Dict) Binary(t *Thread, op Op, other Value, reflected bool) Value {
	o, ok := other.Plain().Object().(*Dict)
	if !ok || op != Or {
		return NotImplemented
	}
	if reflected {
		d, o = o, d
	}
	return d.Copy(t).InPlace(t, Or, Of(o))
}

// InPlace implements HasInPlace.
func (d *Dict) InPlace(t *Thread, op Op, other Value) Value {
	if op != Or {
		return NotImplemented
	}
	d.Update(t, other)
	return Of(d)
}

// Update is dict.update for a mapping or an iterable of pairs.
func (d *Dict) Update(t *Thread, source Value) {
	if t.EachEntry(source, func(key, v Value) { d.Set(t, key, v) }) {
		return
	}
	n := 0
	for item := range t.Each(source) {
		if !IsIterable(item) {
			panic(t.TypeErrorf("cannot convert dictionary update sequence element #%d to a sequence", n))
		}
		pair, ok := SequenceItems(item)
		if !ok {
			pair = t.Collect(item)
		}
		if len(pair) != 2 {
			panic(t.ValueErrorf("dictionary update sequence element #%d has length %d; 2 is required", n, len(pair)))
		}
		d.Set(t, pair[0], pair[1])
		n++
	}
}

var nameKeys = NewName("keys")

// EachEntry visits the entries of a mapping, and reports whether it is one.
func (t *Thread) EachEntry(mapping Value, visit func(key, v Value)) bool {
	if d, ok := mapping.Plain().Object().(*Dict); ok && mapping.Type().Lookup(nameIter) == DictType.Lookup(nameIter) {
		for key, v := range d.All() {
			t.Work(workPerBuiltin)
			visit(key, v)
		}
		return true
	}
	keys, ok := t.CallSpecial(mapping, nameKeys)
	if !ok {
		return false
	}
	for _, key := range t.Collect(keys) {
		visit(key, t.GetItem(mapping, key))
	}
	return true
}

// Repr implements HasRepr.
func (d *Dict) Repr(t *Thread) string {
	return t.ReprOnce(d, "{...}", func() string {
		text, separator := TextBuilder{T: t}, ""
		text.Write("{")
		for key, v := range d.All() {
			text.Write(separator + t.Repr(key) + ": ")
			text.Write(t.Repr(v))
			separator = ", "
		}
		text.Write("}")
		return text.String()
	})
}

// The types of a dict's views.
var (
	DictKeysType   = NewType("dict_keys")
	DictValuesType = NewType("dict_values")
	DictItemsType  = NewType("dict_items")

	dictIteratorType = NewType("dict_iterator")
)

type dictIterator struct {
	dict       *Dict // nil once it has ended
	view       *Type
	next, step int
	count      int
	version    uint32
}

func (d *Dict) iterate(t *Thread, view *Type, step int) Iterator {
	t.Alloc(ObjectBytes)
	it := &dictIterator{dict: d, view: view, step: step, count: d.count, version: d.version}
	if step < 0 {
		it.next = len(d.entries) - 1
	}
	return it
}

func (*dictIterator) Type() *Type { return dictIteratorType }

func (it *dictIterator) Measure(m *Meter) {
	if it.dict != nil {
		m.Visit(Of(it.dict))
	}
}

func (it *dictIterator) Next(t *Thread) (Value, bool) {
	e := it.advance(t)
	switch {
	case e == nil:
		return Value{}, false
	case it.view == DictKeysType:
		return e.key, true
	case it.view == DictValuesType:
		return e.value, true
	}
	return t.Pair(e.key, e.value), true
}

func (it *dictIterator) Width() int {
	if it.view == DictItemsType {
		return 2
	}
	return 0
}

func (it *dictIterator) Fill(t *Thread, row []Value) bool {
	e := it.advance(t)
	if e != nil {
		row[0], row[1] = e.key, e.value
	}
	return e != nil
}

func (it *dictIterator) advance(t *Thread) *entry {
	d := it.dict
	switch {
	case d == nil:
		return nil
	case d.count != it.count:
		panic(t.Errorf(RuntimeError, "dictionary changed size during iteration"))
	case d.version != it.version:
		panic(t.Refusef("the dict's keys changed during iteration; iterate over list(d)"))
	}
	for ; uint(it.next) < uint(len(d.entries)); t.Work(1) {
		e := &d.entries[it.next]
		it.next += it.step
		if !e.key.IsAbsent() {
			return e
		}
	}
	it.dict = nil
	return nil
}

// DictView is the keys, values or items of a dict.
type DictView struct {
	dict *Dict
	typ  *Type
	// Prefix goes before the type's name in the view's text, as in odict_keys.
	Prefix string
}

// View returns the view of d that has one of the three types.
func (d *Dict) View(t *Thread, typ *Type) Value {
	t.Alloc(ObjectBytes)
	return Of(&DictView{dict: d, typ: typ})
}

// Type implements Object.
func (v *DictView) Type() *Type { return v.typ }

// Measure implements Measurable.
func (v *DictView) Measure(m *Meter) { m.Visit(Of(v.dict)) }

// Len implements HasLen.
func (v *DictView) Len(*Thread) int { return v.dict.count }

// Iter implements Iterable.
func (v *DictView) Iter(t *Thread) Iterator { return v.dict.iterate(t, v.typ, 1) }

// Reversed implements Reversible.
func (v *DictView) Reversed(t *Thread) Iterator { return v.dict.iterate(t, v.typ, -1) }

// Repr implements HasRepr.
func (v *DictView) Repr(t *Thread) string {
	return t.ReprOnce(v, "...", func() string {
		return v.Prefix + v.typ.Name + "(" + t.Repr(t.NewList(t.Collect(Of(v)))) + ")"
	})
}

// Contains implements HasContains.
func (v *DictView) Contains(t *Thread, item Value) bool {
	switch v.typ {
	case DictKeysType:
		return v.dict.Contains(t, item)
	case DictValuesType:
		return t.searchIterable(Of(v), item)
	}
	pair, ok := item.Plain().Object().(*Tuple)
	if !ok || len(pair.Items) != 2 {
		return false
	}
	value, found := v.dict.Get(t, pair.Items[0])
	return found && t.Same(value, pair.Items[1])
}

func isSetLike(v Value) bool {
	switch o := v.Plain().Object().(type) {
	case *Set:
		return true
	case *DictView:
		return o.typ != DictValuesType
	}
	return false
}

// Compare implements HasCompare.
func (v *DictView) Compare(t *Thread, op Op, other Value) Value {
	if !isSetLike(Of(v)) || !isSetLike(other) {
		return NotImplemented
	}
	return t.compareSets(op, Of(v), other.Plain())
}

// Binary implements HasBinary. The order of the resulting set is not kept as CPython's.
func (v *DictView) Binary(t *Thread, op Op, other Value, reflected bool) Value {
	if !isSetLike(Of(v)) || op != And && op != Or && op != Xor && op != Sub {
		return NotImplemented
	}
	result := t.SetOf(Of(v)).Binary(t, op, Of(t.SetOf(other)), reflected)
	result.Object().(*Set).unordered = true
	return result
}
