package object

import "math"

// SumSlots is the length of a Sum.
const SumSlots = 2

// Sum is a running sum() in slots: the total, and then True while it adds ints, the compensation while it adds
// floats, or None. As in CPython 3.12, it adds ints, then floats by Neumaier's method, then anything, and never goes
// back.
type Sum []Value

// Start sets the first total.
func (s Sum) Start(total Value) {
	s[0], s[1] = total, None
	if total.IsInt() {
		s[1] = True
	} else if total.IsFloat() {
		s[1] = Float(0)
	}
}

// Add adds an item.
func (s Sum) Add(t *Thread, item Value) {
	if s[1].IsFloat() && item.IsFloat() {
		large, small := s[0].Float(), item.Float()
		if math.Abs(large) < math.Abs(small) {
			large, small = small, large
		}
		total := large + small
		s[0], s[1] = Float(total), Float(s[1].Float()+((large-total)+small))
		return
	}
	inInts := s[1] == True
	if plain := item.Plain(); !plain.IsInt() && !plain.IsBool() {
		s[0], s[1] = s.Total(), None
	}
	s[0] = t.Binary(Add, s[0], item)
	if inInts && !item.IsInt() && !item.IsBool() {
		s.Start(s[0])
		if s[1] == True {
			s[1] = None
		}
	}
}

// Total returns the sum so far.
func (s Sum) Total() Value {
	if compensation := s[1].Float(); s[1].IsFloat() && compensation != 0 && isFinite(compensation) {
		return Float(s[0].Float() + compensation)
	}
	return s[0]
}
