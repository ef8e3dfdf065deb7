package object

import "math"

// HasIndexValue reports whether v's type can stand for an integer.
func HasIndexValue(v Value) bool {
	_, ok := v.Object().(HasIndex)
	return ok || isRepeatCount(v)
}

// ToInt returns operator.index(v): it takes no float.
func (t *Thread) ToInt(v Value) int64 {
	switch plain := v.Plain(); plain.Kind() {
	case KindInt, KindBool, KindNpInt:
		return plain.Int()
	}
	if o, ok := v.Object().(HasIndex); ok {
		return o.ToIndex(t)
	}
	method := special(v, nameIndex)
	if method.IsAbsent() {
		panic(t.TypeErrorf("'%s' object cannot be interpreted as an integer", v.TypeName()))
	}
	return t.returnedInt(t.callSpecial(method, v), nameIndex)
}

func (t *Thread) returnedInt(result Value, method *Str) int64 {
	if plain := result.Plain(); plain.IsInt() || plain.IsBool() {
		return plain.Int()
	}
	panic(t.TypeErrorf("%s returned non-int (type %s)", method, result.TypeName()))
}

// ToIndex is ToInt as an int.
func (t *Thread) ToIndex(v Value) int { return int(t.ToInt(v)) }

// ToFloat returns a real number as a float64. It takes no string.
func (t *Thread) ToFloat(v Value) float64 {
	x, ok := t.TryFloat(v)
	if !ok {
		panic(t.TypeErrorf("must be real number, not %s", v.TypeName()))
	}
	return x
}

// TryFloat is ToFloat, but reports whether v is a real number.
func (t *Thread) TryFloat(v Value) (float64, bool) {
	if x, ok := v.Number(); ok {
		return x, true
	}
	if o, ok := v.Object().(HasFloat); ok {
		return o.ToFloat(t), true
	}
	if method := special(v, nameFloat); !method.IsAbsent() {
		result := t.callSpecial(method, v)
		if !result.Plain().IsFloating() {
			panic(t.TypeErrorf("%s.__float__ returned non-float (type %s)", v.TypeName(), result.TypeName()))
		}
		return result.Plain().Float(), true
	}
	if HasIndexValue(v) {
		return float64(t.ToInt(v)), true
	}
	return 0, false
}

// TryTruncate returns int(v) for a number, and reports whether v is one.
func (t *Thread) TryTruncate(v Value) (int64, bool) {
	switch {
	case v.IsFloating():
		return t.FloatToInt(v.Float()), true
	case v.isNumber():
		return v.Int(), true
	}
	if o, ok := v.Object().(HasInt); ok {
		return o.ToInt(t), true
	}
	if method := special(v, nameInt); !method.IsAbsent() {
		return t.returnedInt(t.callSpecial(method, v), nameInt), true
	}
	if HasIndexValue(v) {
		return t.ToInt(v), true
	}
	return 0, false
}

// FloatToInt returns int(x).
func (t *Thread) FloatToInt(x float64) int64 {
	switch {
	case x >= -(1<<63) && x < 1<<63:
		return int64(x)
	case math.IsNaN(x):
		panic(t.ValueErrorf("cannot convert float NaN to integer"))
	case math.IsInf(x, 0):
		panic(t.Errorf(OverflowError, "cannot convert float infinity to integer"))
	}
	panic(t.Overflow())
}

// ToString returns the text of a str.
func (t *Thread) ToString(v Value) string {
	text, ok := v.AsString()
	if !ok {
		panic(t.TypeErrorf("must be str, not %s", v.TypeName()))
	}
	return text
}

// AsString returns the text of a str, or of an instance of a subclass.
func (v Value) AsString() (string, bool) {
	if s, ok := v.Plain().Object().(*Str); ok {
		return s.text, true
	}
	return "", false
}
