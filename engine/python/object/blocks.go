package object

// A small container and its first items are allocated together, since an allocation costs as much as a dozen operators.

type block[Head, Items any] struct {
	head  Head
	items Items
}

// maxInBlock is the most items that a block has.
const maxInBlock = 6

// vacate clears the items that a container has moved out of. If they are in its block, they would otherwise keep
// their values from Go's collector, unseen by the memory limit.
func vacate[Item any](items []Item) {
	if cap(items) <= maxInBlock {
		clear(items)
	}
}

// withRoom returns a zero Head and an empty slice with room for n items.
func withRoom[Head, Item any](n int) (*Head, []Item) {
	switch {
	case n == 0:
		return new(Head), nil
	case n <= 2:
		b := new(block[Head, [2]Item])
		return &b.head, b.items[:0]
	case n == 3:
		b := new(block[Head, [3]Item])
		return &b.head, b.items[:0]
	case n == 4:
		b := new(block[Head, [4]Item])
		return &b.head, b.items[:0]
	case n <= maxInBlock:
		b := new(block[Head, [maxInBlock]Item])
		return &b.head, b.items[:0]
	}
	return new(Head), make([]Item, 0, n)
}

// Copy is copy for a few values that fit, where a loop is quicker than the runtime's call.
func Copy(to, from []Value) {
	for i, v := range from {
		to[i].ptr, to[i].bits = v.ptr, v.bits
	}
}

// MakeTuple returns a tuple of n absent items to fill.
func (t *Thread) MakeTuple(n int) *Tuple {
	t.Alloc(ObjectBytes + n*ValueBytes)
	tuple, items := withRoom[Tuple, Value](n)
	tuple.Items = items[:n]
	return tuple
}

// ListWithRoom returns an empty list with room for n items.
func (t *Thread) ListWithRoom(n int) *List {
	t.Alloc(ObjectBytes + n*ValueBytes)
	list, items := withRoom[List, Value](n)
	list.Items = items
	return list
}

// DictWithRoom returns an empty dict with room for n entries.
func (t *Thread) DictWithRoom(n int) *Dict {
	t.Alloc(2*ObjectBytes + n*entryBytes)
	dict, entries := withRoom[Dict, entry](n)
	dict.entries = entries
	return dict
}

// Record returns a dict of distinct names from NewName and their values.
func (t *Thread) Record(names []*Str, values []Value) *Dict {
	d := t.DictWithRoom(len(names))
	d.entries, d.count = d.entries[:len(names)], len(names)
	for i, name := range names {
		e := &d.entries[i]
		e.hash, e.key, e.value = name.hash, Of(name), values[i]
	}
	if len(names) > maxScanned {
		d.reindex(t)
	}
	return d
}

// NewInstance returns an instance with no attributes and no Base.
func (t *Thread) NewInstance(class *Type) *Instance {
	t.Alloc(instanceBytes + class.attrsHint*entryBytes)
	instance, entries := withRoom[Instance, entry](class.attrsHint)
	instance.Class, instance.Attrs.entries = class, entries
	return instance
}
