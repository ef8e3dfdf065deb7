package object

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// minTextBytes is the room that a TextBuilder starts with.
const minTextBytes = 32

// maxEagerHashBytes is the length up to which a string's hash is worked out when it is made.
const maxEagerHashBytes = 48

// Str is a str. Its text is valid UTF-8.
type Str struct {
	text  string
	runes int
	hash  int64 // 0 if it has not been worked out
}

// NewName returns a string, uncharged and hashed, to look up attributes with.
func NewName(text string) *Str { return &Str{text, utf8.RuneCountInString(text), hashText(text)} }

// Text returns a constant str, uncharged.
func Text(text string) Value { return Of(NewName(text)) }

// Str returns a str. Whoever builds a text that may be large must call Alloc before, or use a TextBuilder.
func (t *Thread) Str(text string) Value {
	t.Alloc(ObjectBytes + len(text))
	s := &Str{text: text, runes: utf8.RuneCountInString(text)}
	if len(text) <= maxEagerHashBytes {
		s.hash = hashText(text)
	}
	t.Work(len(text) / 4)
	return Of(s)
}

// Substring returns a str for a part of another's text. It copies, so that the whole can be freed.
func (t *Thread) Substring(text string) Value { return t.Str(strings.Clone(text)) }

// hashText is the same in every process, so that counts of work are, and is never zero.
func hashText(text string) int64 {
	const multiplier = 0x9E3779B97F4A7C15
	hash := uint64(len(text))
	for ; len(text) >= 8; text = text[8:] {
		hash = (hash ^ binary.LittleEndian.Uint64([]byte(text[:8]))) * multiplier
		hash ^= hash >> 32
	}
	var tail uint64
	for i := range len(text) {
		tail = tail<<8 | uint64(text[i])
	}
	hash = (hash ^ tail) * multiplier
	hash = (hash ^ hash>>32) * multiplier
	return int64((hash^hash>>32)>>1 | 1<<62)
}

func (s *Str) String() string { return s.text }

// Type implements Object.
func (*Str) Type() *Type { return StrType }

// Measure implements Measurable.
func (s *Str) Measure(m *Meter) { m.Add(len(s.text)) }

// Len implements HasLen.
func (s *Str) Len(*Thread) int { return s.runes }

// Hash implements HasHash.
func (s *Str) Hash(t *Thread) int64 {
	t.hashVaries = true
	if s.hash != 0 {
		return s.hash
	}
	t.Work(len(s.text) / 2)
	return hashText(s.text)
}

// Display implements HasDisplay.
func (s *Str) Display(*Thread) string { return s.text }

// Offset returns the byte at which character i starts, for i up to the length.
func (s *Str) Offset(t *Thread, i int) int {
	if s.runes == len(s.text) {
		return i
	}
	t.Work(i)
	for offset := range s.text {
		if i == 0 {
			return offset
		}
		i--
	}
	return len(s.text)
}

// GetItem implements HasGetItem.
func (s *Str) GetItem(t *Thread, key Value) Value {
	slice, ok := key.Object().(*Slice)
	if !ok {
		if !HasIndexValue(key) {
			panic(t.TypeErrorf("string indices must be integers, not '%s'", key.TypeName()))
		}
		r, _ := utf8.DecodeRuneInString(s.text[s.Offset(t, t.position(key, s.runes, "string")):])
		return t.Str(string(r))
	}
	start, step, n := slice.Indices(t, s.runes)
	if step == 1 {
		return t.Substring(s.text[s.Offset(t, start):s.Offset(t, start+n)])
	}
	t.AllocItems(s.runes+n, utf8.UTFMax)
	runes, picked := []rune(s.text), make([]rune, n)
	for i := range picked {
		picked[i] = runes[start+i*step]
	}
	return t.Str(string(picked))
}

// Contains implements HasContains.
func (s *Str) Contains(t *Thread, item Value) bool {
	part, ok := item.Plain().Object().(*Str)
	if !ok {
		panic(t.TypeErrorf("'in <string>' requires string as left operand, not %s", item.TypeName()))
	}
	t.Work(len(s.text))
	return strings.Contains(s.text, part.text)
}

var strIteratorType = NewType("str_iterator")

// Iter implements Iterable.
func (s *Str) Iter(t *Thread) Iterator {
	rest := s.text
	return t.NewIterator(strIteratorType, func(t *Thread) (Value, bool) {
		r, size := utf8.DecodeRuneInString(rest)
		if size == 0 {
			return Value{}, false
		}
		rest = rest[size:]
		return t.Str(string(r)), true
	}, Of(s))
}

// Compare implements HasCompare. UTF-8 sorts as its code points do.
func (s *Str) Compare(t *Thread, op Op, other Value) Value {
	o, ok := other.Plain().Object().(*Str)
	if !ok {
		return NotImplemented
	}
	t.Work(min(len(s.text), len(o.text)) / bytesPerWork)
	return Bool(Holds(op, s.text, o.text))
}

// Binary implements HasBinary.
func (s *Str) Binary(t *Thread, op Op, other Value, reflected bool) Value {
	switch {
	case op == Add && !reflected:
		if o, ok := other.Plain().Object().(*Str); ok {
			t.Afford(len(s.text) + len(o.text))
			return t.Str(s.text + o.text)
		}
	case op == Mul && isRepeatCount(other):
		times := max(t.ToIndex(other), 0)
		t.AllocItems(times, len(s.text))
		return t.Str(strings.Repeat(s.text, times))
	case op == Mod && !reflected:
		return t.Str(t.percent(s.text, other))
	}
	return NotImplemented
}

// Afford checks that a buffer fits in memory before it is built, where what is built is charged afterwards.
func (t *Thread) Afford(bytes int) {
	if int64(bytes) > t.headroom {
		t.Alloc(bytes)
	}
}

// TextBuilder builds a text within the limits.
type TextBuilder struct {
	T       *Thread
	builder strings.Builder
}

// Write adds to the text.
func (b *TextBuilder) Write(text string) {
	b.T.Work(2 + len(text)/bytesPerWork)
	if size := b.builder.Len() + len(text); size > b.builder.Cap() {
		if int64(size) > b.T.limits.MemoryBytes/4 {
			panic(b.T.outOfMemory())
		}
		b.T.Alloc(size)
		b.T.keepBuffer(size)
		b.builder.Grow(max(len(text), minTextBytes))
	}
	b.builder.WriteString(text)
}

func (b *TextBuilder) String() string { return b.builder.String() }
