package object

// The operations here take CPython's steps in CPython's order, since the order of the result depends on them.

// Hash implements HasHash.
func (s *Set) Hash(t *Thread) int64 {
	if !s.frozen {
		panic(t.TypeErrorf("unhashable type: 'set'"))
	}
	t.hashVaries = t.hashVaries || s.unordered
	var hash uint64
	for slot := range s.slots(t) {
		h := uint64(slot.hash)
		hash ^= (h ^ 89869747 ^ h<<16) * 3644798167
	}
	hash ^= uint64(s.used+1) * 1927868237
	hash ^= hash>>11 ^ hash>>25
	hash = hash*69069 + 907133923
	if int64(hash) == -1 {
		return 590923713
	}
	return int64(hash)
}

// Compare implements HasCompare.
func (s *Set) Compare(t *Thread, op Op, other Value) Value {
	if _, ok := other.Plain().Object().(*Set); !ok {
		return NotImplemented
	}
	return t.compareSets(op, Of(s), other.Plain())
}

// compareSets compares sets, or the keys or items of dicts.
func (t *Thread) compareSets(op Op, a, b Value) Value {
	switch op {
	case Gt, Ge:
		return t.compareSets(op.Swapped(), b, a)
	case Ne:
		return Bool(t.compareSets(Eq, a, b) == False)
	}
	if !Holds(op, t.Len(a), t.Len(b)) {
		return False
	}
	for _, item := range t.CollectUnordered(a) {
		if !t.Contains(b, item) {
			return False
		}
	}
	return True
}

// Binary implements HasBinary.
func (s *Set) Binary(t *Thread, op Op, other Value, reflected bool) Value {
	o, ok := other.Plain().Object().(*Set)
	if !ok || op != And && op != Or && op != Xor && op != Sub {
		return NotImplemented
	}
	if reflected {
		s, o = o, s
	}
	return Of(s.Combine(t, op, Of(o)))
}

// InPlace implements HasInPlace.
func (s *Set) InPlace(t *Thread, op Op, other Value) Value {
	_, ok := other.Plain().Object().(*Set)
	if !ok || s.frozen || op != And && op != Or && op != Xor && op != Sub {
		return NotImplemented
	}
	s.Apply(t, op, other)
	return Of(s)
}

// Combine returns s op iterable, where op is And, Or, Xor or Sub. The result is frozen if s is.
func (s *Set) Combine(t *Thread, op Op, iterable Value) *Set {
	var result *Set
	switch op {
	case And:
		result = s.intersection(t, iterable)
	case Sub:
		result = s.difference(t, iterable)
	case Or:
		result = s.Copy(t)
		t.Keep(Of(result))
		if iterable != Of(s) {
			result.Update(t, iterable)
		}
	default:
		result = t.SetOf(iterable)
		result.Apply(t, Xor, Of(s))
	}
	result.frozen = s.frozen
	return result
}

// Apply does s op= iterable, where op is And, Or, Xor or Sub.
func (s *Set) Apply(t *Thread, op Op, iterable Value) {
	switch {
	case op == Or:
		s.Update(t, iterable)
	case op == And:
		common := s.intersection(t, iterable)
		common.finger, common.frozen = s.finger, s.frozen
		*s = *common
	case iterable.Plain() == Of(s):
		s.Clear(t)
	case op == Sub:
		s.subtract(t, iterable)
	default:
		s.toggle(t, iterable)
	}
}

func (s *Set) intersection(t *Thread, iterable Value) *Set {
	other, isSet := iterable.Plain().Object().(*Set)
	if other == s {
		return s.Copy(t)
	}
	result := t.NewSet()
	if !isSet {
		for item := range t.Each(iterable) {
			if slot, _ := t.slotFor(item); s.has(t, slot) {
				result.Add(t, item)
			}
		}
		return result
	}
	if other.used > s.used {
		s, other = other, s
	}
	result.unordered = other.unordered
	for slot := range other.slots(t) {
		if s.has(t, slot) {
			result.add(t, slot)
		}
	}
	return result
}

func (s *Set) difference(t *Thread, iterable Value) *Set {
	_, isSet := iterable.Plain().Object().(*Set)
	if !isSet && iterable.Type() != DictType || s.used>>2 > t.Len(iterable.Plain()) {
		result := s.Copy(t)
		result.subtract(t, iterable)
		return result
	}
	result := t.NewSet()
	result.unordered = s.unordered
	for slot := range s.slots(t) {
		if !t.Contains(iterable.Plain(), slot.key) {
			result.add(t, slot)
		}
	}
	return result
}

func (s *Set) subtract(t *Thread, iterable Value) {
	if other, ok := iterable.Plain().Object().(*Set); ok {
		for slot := range other.slots(t) {
			s.discard(t, slot)
		}
	} else {
		for item := range t.Each(iterable) {
			s.discard(t, setSlot{item, t.Hash(item)})
		}
	}
	if s.filled-s.used > (len(s.table)-1)/4 {
		s.grow(t)
	}
}

func (s *Set) toggle(t *Thread, iterable Value) {
	if d, ok := iterable.Object().(*Dict); ok {
		for key := range d.All() {
			if !s.Discard(t, key) {
				s.Add(t, key)
			}
		}
		return
	}
	other, ok := iterable.Plain().Object().(*Set)
	if !ok {
		other = t.SetOf(iterable)
	}
	s.unordered = s.unordered || other.unordered
	for slot := range other.slots(t) {
		if !s.discard(t, slot) {
			s.add(t, slot)
		}
	}
}
