package object

import "math"

// CPython hashes a number as its value modulo this prime, so that equal numbers hash alike.
const (
	hashBits    = 61
	hashModulus = 1<<hashBits - 1
	hashInf     = 314159
	hashNone    = 0xFCA86420
)

// Hash returns a hash of v. It is CPython's wherever that is the same in every process.
func (t *Thread) Hash(v Value) int64 {
	if tuple := v.tuple(); tuple != nil {
		t.Enter()
		hash := tuple.Hash(t)
		t.Leave()
		return hash
	}
	switch o := v.Object().(type) {
	case nil:
		return t.hashScalar(v)
	case *Str:
		return o.Hash(t)
	case *Instance:
		return t.hashInstance(o)
	case HasHash:
		t.Enter()
		hash := o.Hash(t)
		t.Leave()
		return hash
	case HasCompare:
		if v.Type() != DictValuesType {
			panic(t.TypeErrorf("unhashable type: '%s'", v.TypeName()))
		}
	case *Type:
		return NewName(o.Name).Hash(t)
	case *Function:
		return NewName(o.Code.Name).Hash(t)
	}
	return NewName(v.Type().Name).Hash(t)
}

// CheckedHash returns Hash, and whether CPython's would differ from one process to the next.
func (t *Thread) CheckedHash(v Value) (hash int64, varies bool) {
	outer := t.hashVaries
	t.hashVaries = false
	hash = t.Hash(v)
	varies = t.hashVaries
	t.hashVaries = outer || varies
	return hash, varies
}

// InHashMethod reports whether a __hash__ method is running, and so may see a hash that varies.
func (t *Thread) InHashMethod() bool { return t.hashing > 0 }

func (t *Thread) hashInstance(o *Instance) int64 {
	method := o.Class.Lookup(nameHash)
	if method == None {
		panic(t.TypeErrorf("unhashable type: '%s'", o.Class.Name))
	}
	if method == objectHash {
		return t.Identity(Of(o))
	}
	t.hashing++
	result := t.callSpecial(method, Of(o)).Plain()
	t.hashing--
	if !result.IsInt() && !result.IsBool() {
		panic(t.TypeErrorf("__hash__ method should return an integer"))
	}
	return notMinusOne(result.Int())
}

// Identity returns a hash that stands for v's address.
func (t *Thread) Identity(v Value) int64 {
	t.hashVaries = true
	o, ok := v.Object().(*Instance)
	if !ok {
		return hashText(v.Type().Name)
	}
	if o.identity == 0 {
		t.identities++
		o.identity = t.identities
	}
	return o.identity
}

func (t *Thread) hashScalar(v Value) int64 {
	if v == None {
		return hashNone
	}
	if !v.IsFloating() {
		return notMinusOne(v.Int() % hashModulus)
	}
	x := v.Float()
	switch {
	case math.IsNaN(x):
		panic(t.Refusef("NaN is hashed by identity, which is not kept; use None for a missing key"))
	case math.IsInf(x, 0):
		return int64(math.Copysign(hashInf, x))
	}
	const mantissaBits = 53
	fraction, exponent := math.Frexp(math.Abs(x))
	mantissa := uint64(math.Ldexp(fraction, mantissaBits))
	turn := ((exponent-mantissaBits)%hashBits + hashBits) % hashBits
	hash := int64(mantissa<<turn&hashModulus | mantissa>>(hashBits-turn))
	if x < 0 {
		hash = -hash
	}
	return notMinusOne(hash)
}

func notMinusOne(hash int64) int64 {
	if hash == -1 {
		return -2
	}
	return hash
}
