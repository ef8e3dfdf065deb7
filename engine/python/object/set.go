package object

import "iter"

// The constants of CPython's set, on which its order depends.
const (
	minSetSlots  = 8
	linearProbes = 9
	largeSet     = 50000
	setSlotBytes = 24
	deletedHash  = -1
)

// Set is a set or a frozenset. Its table is laid out as CPython's, and so it iterates in the same order.
type Set struct {
	table        []setSlot
	used, filled int // filled counts deleted slots too
	finger       int // where pop looks first
	frozen       bool
	// unordered is set once it has held a key, such as a string, that CPython hashes differently in each process.
	unordered bool
}

// setSlot has an absent key if it is free, and then deletedHash if it has been used.
type setSlot struct {
	key  Value
	hash int64
}

// NewSet returns an empty set.
func (t *Thread) NewSet() *Set {
	t.Alloc(ObjectBytes + minSetSlots*setSlotBytes)
	return &Set{table: make([]setSlot, minSetSlots)}
}

// SetOf returns set(iterable).
func (t *Thread) SetOf(iterable Value) *Set {
	s := t.NewSet()
	t.Keep(Of(s))
	s.Update(t, iterable)
	return s
}

// Freeze turns a new set into a frozenset.
func (s *Set) Freeze() Value {
	s.frozen = true
	return Of(s)
}

// Type implements Object.
func (s *Set) Type() *Type {
	if s.frozen {
		return FrozenSetType
	}
	return SetType
}

// Measure implements Measurable.
func (s *Set) Measure(m *Meter) {
	m.Add(len(s.table) * setSlotBytes)
	for _, slot := range s.table {
		m.Visit(slot.key)
	}
}

// Len implements HasLen.
func (s *Set) Len(*Thread) int { return s.used }

// probes yields, without end, the positions in which a hash may be.
func (s *Set) probes(t *Thread, hash int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		mask, perturb := uint64(len(s.table)-1), uint64(hash)
		for i := perturb & mask; ; i = (i*5 + 1 + perturb) & mask {
			last := i
			if i+linearProbes <= mask {
				last += linearProbes
			}
			for j := i; j <= last; j++ {
				t.Work(2)
				if !yield(int(j)) {
					return
				}
			}
			perturb >>= 5
		}
	}
}

// find returns the slot that holds a key, or else the one that would take it.
func (s *Set) find(t *Thread, wanted setSlot) (slot *setSlot, found bool) {
	table, filled := s.table, s.filled
	var reusable *setSlot
	for i := range s.probes(t, wanted.hash) {
		slot = &table[i]
		if !slot.key.IsAbsent() {
			found = slot.hash == wanted.hash && t.Same(slot.key, wanted.key)
			if s.filled != filled || &s.table[0] != &table[0] || slot.key.IsAbsent() {
				panic(t.Refusef("__eq__ changed the set that was being searched; make it a plain comparison"))
			}
			if found {
				return slot, true
			}
		} else if slot.hash == deletedHash {
			reusable = slot
		} else {
			break
		}
	}
	if reusable != nil {
		return reusable, false
	}
	return slot, false
}

// slotFor hashes a key, and reports whether CPython's hash of it varies.
func (t *Thread) slotFor(key Value) (setSlot, bool) {
	hash, varies := t.CheckedHash(key)
	return setSlot{key, hash}, varies
}

// Add adds a key.
func (s *Set) Add(t *Thread, key Value) {
	slot, varies := t.slotFor(key)
	s.unordered = s.unordered || varies
	s.add(t, slot)
}

func (s *Set) add(t *Thread, added setSlot) {
	slot, found := s.find(t, added)
	if found {
		return
	}
	fresh := slot.hash != deletedHash
	*slot = added
	s.used++
	if !fresh {
		return
	}
	s.filled++
	if s.filled*5 >= (len(s.table)-1)*3 {
		s.grow(t)
	}
}

func (s *Set) grow(t *Thread) {
	if s.used > largeSet {
		s.resize(t, s.used*2)
	} else {
		s.resize(t, s.used*4)
	}
}

func (s *Set) resize(t *Thread, least int) {
	size := minSetSlots
	for size <= least {
		size *= 2
	}
	t.AllocItems(size, setSlotBytes)
	old := s.table
	s.table, s.filled = make([]setSlot, size), s.used
	s.placeAll(t, old)
}

// placeAll puts distinct keys in a table that has no deleted slots.
func (s *Set) placeAll(t *Thread, slots []setSlot) {
	for _, slot := range slots {
		if slot.key.IsAbsent() {
			continue
		}
		for i := range s.probes(t, slot.hash) {
			if s.table[i].key.IsAbsent() {
				s.table[i] = slot
				break
			}
		}
	}
}

// slots yields the keys and their hashes in the table's order.
func (s *Set) slots(t *Thread) iter.Seq[setSlot] {
	return func(yield func(setSlot) bool) {
		t.Work(len(s.table))
		for i := 0; i < len(s.table); i++ {
			if slot := s.table[i]; !slot.key.IsAbsent() && !yield(slot) {
				return
			}
		}
	}
}

func (s *Set) has(t *Thread, slot setSlot) bool {
	_, found := s.find(t, slot)
	return found
}

// lookupSlot lets a set stand for the equal frozenset, as in {frozenset()}.remove(set()).
func (t *Thread) lookupSlot(key Value) setSlot {
	if s, ok := key.Object().(*Set); ok && !s.frozen {
		key = s.Copy(t).Freeze()
	}
	return setSlot{key, t.Hash(key)}
}

// Contains implements HasContains.
func (s *Set) Contains(t *Thread, key Value) bool { return s.has(t, t.lookupSlot(key)) }

// Discard removes a key, and reports whether it was there.
func (s *Set) Discard(t *Thread, key Value) bool { return s.discard(t, t.lookupSlot(key)) }

func (s *Set) discard(t *Thread, wanted setSlot) bool {
	slot, found := s.find(t, wanted)
	if found {
		*slot = setSlot{hash: deletedHash}
		s.used--
	}
	return found
}

// Pop removes a key from a set that is not empty.
func (s *Set) Pop(t *Thread) Value {
	s.checkOrder(t)
	i := s.finger & (len(s.table) - 1)
	for s.table[i].key.IsAbsent() {
		t.Work(1)
		i = (i + 1) & (len(s.table) - 1)
	}
	key := s.table[i].key
	s.table[i] = setSlot{hash: deletedHash}
	s.used--
	s.finger = i + 1
	return key
}

// Clear removes all the keys.
func (s *Set) Clear(t *Thread) {
	empty := t.NewSet()
	empty.finger, empty.frozen = s.finger, s.frozen
	*s = *empty
}

// Copy returns a set with the same keys, frozen if s is.
func (s *Set) Copy(t *Thread) *Set {
	copied := t.NewSet()
	copied.merge(t, s)
	copied.frozen = s.frozen
	return copied
}

func (s *Set) presize(t *Thread, more int) {
	if (s.filled+more)*5 >= (len(s.table)-1)*3 {
		s.resize(t, (s.used+more)*2)
	}
}

func (s *Set) merge(t *Thread, other *Set) {
	if other == s || other.used == 0 {
		return
	}
	s.unordered = s.unordered || other.unordered
	s.presize(t, other.used)
	t.Work(len(other.table))
	switch {
	case s.filled > 0:
		for slot := range other.slots(t) {
			s.add(t, slot)
		}
		return
	case len(s.table) == len(other.table) && other.filled == other.used:
		copy(s.table, other.table)
	default:
		s.placeAll(t, other.table)
	}
	s.used, s.filled = other.used, other.used
}

// Update adds the items of an iterable.
func (s *Set) Update(t *Thread, iterable Value) {
	if other, ok := iterable.Plain().Object().(*Set); ok {
		s.merge(t, other)
		return
	}
	if d, ok := iterable.Object().(*Dict); ok {
		s.presize(t, d.count)
	}
	for item := range t.Each(iterable) {
		s.Add(t, item)
	}
}
