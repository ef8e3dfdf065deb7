package object

import (
	"iter"
	"math/bits"
)

const (
	entryBytes = 48
	// maxScanned is the number of entries up to which a dict has no index, and is searched from end to end.
	maxScanned = 8
	// maxNameProbes bounds a search that is not charged. Only keys that were made to collide can reach it.
	maxNameProbes = 128
)

// Dict is a dict. The zero Dict is empty.
type Dict struct {
	entries []entry // in order of insertion
	index   []int32 // open addressing: an entry's position plus one, or 0
	count   int
	filled  int    // the index's slots that are in use
	version uint32 // rises when a key comes or goes
}

// entry has an absent key once it is deleted.
type entry struct {
	hash       int64
	key, value Value
}

// NewDict returns an empty dict.
func (t *Thread) NewDict() *Dict {
	t.Alloc(2 * ObjectBytes)
	return &Dict{}
}

// Type implements Object.
func (*Dict) Type() *Type { return DictType }

// Measure implements Measurable.
func (d *Dict) Measure(m *Meter) {
	m.Add(ObjectBytes + len(d.entries)*entryBytes)
	for i := range d.entries {
		m.Visit(d.entries[i].key, d.entries[i].value)
	}
}

// Len implements HasLen. The thread may be nil.
func (d *Dict) Len(*Thread) int { return d.count }

// probe is the sequence of slots in which a hash may be.
type probe struct{ slot, perturb, mask uint64 }

func (d *Dict) probe(hash int64) probe {
	mask := uint64(len(d.index) - 1)
	return probe{uint64(hash) & mask, uint64(hash), mask}
}

func (p *probe) advance() {
	p.perturb >>= 5
	p.slot = (p.slot*5 + p.perturb + 1) & p.mask
}

// find returns the position of a key, or -1.
func (d *Dict) find(t *Thread, key Value, hash int64) int {
	version := d.version
	if d.index == nil {
		for i := 0; i < len(d.entries); i++ {
			if d.entries[i].hash == hash && d.holds(t, i, key, version) {
				return i
			}
		}
		return -1
	}
	for p := d.probe(hash); d.index[p.slot] != 0; p.advance() {
		t.Work(2)
		i := int(d.index[p.slot] - 1)
		if i < len(d.entries) && d.entries[i].hash == hash && d.holds(t, i, key, version) {
			return i
		}
	}
	return -1
}

func (d *Dict) holds(t *Thread, i int, key Value, version uint32) bool {
	held := d.entries[i].key
	same := held == key || !held.IsAbsent() && t.Same(held, key)
	if d.version != version {
		panic(t.Refusef("__eq__ changed the dict that was being searched; make it a plain comparison"))
	}
	return same
}

// indexOfName is find for a hashed string. It runs no Python, and so needs no thread.
func (d *Dict) indexOfName(name *Str) int {
	if d.index == nil {
		for i := range d.entries {
			if e := &d.entries[i]; e.hash == name.hash && e.isNamed(name) {
				return i
			}
		}
		return -1
	}
	for p, tries := d.probe(name.hash), 0; d.index[p.slot] != 0; p.advance() {
		if tries++; tries > maxNameProbes {
			panic(&Stop{Cause: OverLimit, Name: limitExceeded, Limit: "work", Message: "work limit: too many keys collide"})
		}
		i := int(d.index[p.slot] - 1)
		if i < len(d.entries) && d.entries[i].hash == name.hash && d.entries[i].isNamed(name) {
			return i
		}
	}
	return -1
}

func (e *entry) isNamed(name *Str) bool {
	key, ok := e.key.Plain().Object().(*Str)
	return ok && (key == name || key.text == name.text)
}

// Named returns the value for a name from NewName, or an absent value.
func (d *Dict) Named(name *Str) Value {
	if i := d.indexOfName(name); i >= 0 {
		return d.entries[i].value
	}
	return Value{}
}

// GetText returns the value for a string key, or an absent value.
func (d *Dict) GetText(key string) Value { return d.Named(NewName(key)) }

// SetText sets the value for a string key.
func (d *Dict) SetText(t *Thread, key string, v Value) {
	t.Alloc(ObjectBytes + len(key))
	d.setNamed(t, NewName(key), v)
}

// setNamed returns the entry's position. The thread is nil while a native type is defined.
func (d *Dict) setNamed(t *Thread, name *Str, v Value) int {
	if i := d.indexOfName(name); i >= 0 {
		d.entries[i].value = v
		return i
	}
	d.insert(t, name.hash, Of(name), v)
	return len(d.entries) - 1
}

// literal finds a string in a small dict by its pointer, which equal literals of a program share. It may miss.
func (d *Dict) literal(key Value) *entry {
	if s, ok := key.Object().(*Str); ok && d.index == nil {
		for i := range d.entries {
			if d.entries[i].key.is(s) {
				return &d.entries[i]
			}
		}
	}
	return nil
}

// Get returns the value for a key.
func (d *Dict) Get(t *Thread, key Value) (Value, bool) {
	if e := d.literal(key); e != nil {
		return e.value, true
	}
	if i := d.find(t, key, t.Hash(key)); i >= 0 {
		return d.entries[i].value, true
	}
	return Value{}, false
}

// Set sets the value for a key.
func (d *Dict) Set(t *Thread, key, v Value) {
	if e := d.literal(key); e != nil {
		e.value = v
		return
	}
	hash := t.Hash(key)
	if i := d.find(t, key, hash); i >= 0 {
		d.entries[i].value = v
		return
	}
	d.insert(t, hash, key, v)
}

func (d *Dict) insert(t *Thread, hash int64, key, v Value) {
	if len(d.entries) == cap(d.entries) || d.index != nil && 3*d.filled >= 2*len(d.index) {
		d.rebuild(t, max(2*d.count, 4))
	}
	d.entries = d.entries[:len(d.entries)+1]
	e := &d.entries[len(d.entries)-1]
	e.hash, e.key, e.value = hash, key, v
	d.count++
	d.version++
	if d.index != nil {
		d.link(t, len(d.entries)-1)
	} else if len(d.entries) > maxScanned {
		d.reindex(t)
	}
}

func (d *Dict) rebuild(t *Thread, room int) {
	old := d.entries
	d.fillFrom(t, old, room)
	vacate(old)
}

func (d *Dict) fillFrom(t *Thread, source []entry, room int) {
	if t != nil {
		t.AllocItems(room, entryBytes)
	}
	entries := make([]entry, 0, room)
	for _, e := range source {
		if !e.key.IsAbsent() {
			entries = append(entries, e)
		}
	}
	d.entries, d.index, d.count = entries, nil, len(entries)
	if len(entries) > maxScanned {
		d.reindex(t)
	}
}

func (d *Dict) reindex(t *Thread) {
	d.index, d.filled = make([]int32, 1<<bits.Len(uint(cap(d.entries)*3/2))), 0
	for i := range d.entries {
		d.link(t, i)
	}
}

func (d *Dict) link(t *Thread, i int) {
	p := d.probe(d.entries[i].hash)
	for ; d.index[p.slot] != 0; p.advance() {
		if t != nil {
			t.Work(2)
		}
	}
	d.index[p.slot] = int32(i + 1)
	d.filled++
}

// Delete removes a key, and returns its value.
func (d *Dict) Delete(t *Thread, key Value) (Value, bool) {
	i := d.find(t, key, t.Hash(key))
	if i < 0 {
		return Value{}, false
	}
	return d.remove(t, i).value, true
}

// PopLast removes the latest entry of a dict that is not empty.
func (d *Dict) PopLast(t *Thread) (key, value Value) {
	e := d.remove(t, len(d.entries)-1)
	return e.key, e.value
}

// remove leaves no deleted entry at the end.
func (d *Dict) remove(t *Thread, i int) entry {
	removed := d.entries[i]
	d.entries[i] = entry{}
	d.count--
	d.version++
	for n := len(d.entries); n > 0 && d.entries[n-1].key.IsAbsent(); n-- {
		d.entries = d.entries[:n-1]
	}
	if cap(d.entries) > 8*d.count+maxAttrsHint {
		d.rebuild(t, 2*d.count)
	}
	return removed
}

// Clear removes all the entries.
func (d *Dict) Clear() {
	vacate(d.entries)
	*d = Dict{version: d.version + 1}
}

// All yields the entries in order. It is safe, but may skip or repeat some, if the dict changes meanwhile.
func (d *Dict) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for i := 0; i < len(d.entries); i++ {
			if e := d.entries[i]; !e.key.IsAbsent() && !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Copy returns a shallow copy.
func (d *Dict) Copy(t *Thread) *Dict {
	copied := t.NewDict()
	copied.fillFrom(t, d.entries, d.count)
	return copied
}
