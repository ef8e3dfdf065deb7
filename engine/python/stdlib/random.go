package stdlib

import (
	"crypto/sha512"
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mathext/prng"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var twisterType = object.NewType("random._Twister")

const (
	twisterWords = 625 // of state, with the position
	workPerSeed  = 4 * twisterWords
)

// twister is CPython's Mersenne Twister. Without a seed it has no source, and refuses to draw.
type twister struct{ source *prng.MT19937 }

func (*twister) Type() *object.Type      { return twisterType }
func (*twister) Measure(m *object.Meter) { m.Add(4 * twisterWords) }

func randomMembers() map[string]value { return map[string]value{"_Twister": object.Of(twisterType)} }

func init() {
	twisterType.Constructor("_Twister(seed, /)", newTwister)
	twisterType.Method("random()", func(t *thread, args []value) value {
		source := seeded(t, args[0])
		high, low := source.Uint32()>>5, source.Uint32()>>6
		return object.Float(float64(int64(high)<<26|int64(low)) / (1 << 53))
	})
	twisterType.Method("bits(k, /)", func(t *thread, args []value) value {
		k := nonNegative(t, args[1], "number of bits must be non-negative")
		if k >= 64 {
			panic(t.Refusef("integers past 64 bits are not supported; ask for at most 63 bits"))
		}
		return object.Int(drawBits(seeded(t, args[0]), int(k)))
	})
	twisterType.Method("below(n, /)", func(t *thread, args []value) value {
		source, n := seeded(t, args[0]), args[1].Int()
		for {
			t.Work(2)
			if drawn := drawBits(source, bits.Len64(uint64(n))); drawn < n {
				return object.Int(drawn)
			}
		}
	})
	twisterType.Method("state()", twisterState)
	twisterType.Method("restore(words, /)", restoreTwister)
}

func newTwister(t *thread, args []value) value {
	t.Alloc(4 * twisterWords)
	if args[0] == object.None {
		return object.Of(&twister{})
	}
	seed := seedBytes(t, args[0].Plain())
	t.Work(workPerSeed + len(seed))
	slices.Reverse(seed)
	keys := make([]uint32, max((len(seed)+3)/4, 1))
	for i, b := range seed {
		keys[i/4] |= uint32(b) << (8 * (i % 4))
	}
	source := prng.NewMT19937()
	source.SeedFromKeys(keys)
	return object.Of(&twister{source})
}

// seedBytes returns the number that a seed stands for, from its highest byte that is not zero.
func seedBytes(t *thread, seed value) []byte {
	switch {
	case seed.IsInt() || seed.IsBool():
		return big.NewInt(seed.Int()).Bytes()
	case seed.Type().IsSubtype(object.FloatType) && isFinite(seed.Float()):
		return new(big.Int).SetUint64(uint64(t.Hash(seed))).Bytes()
	case seed.Type().IsSubtype(object.FloatType):
		panic(t.Refusef("a seed must be finite; use an int"))
	case seed.Type() == object.StrType:
		text := t.ToString(seed)
		t.AllocItems(len(text), 4)
		digest := sha512.Sum512([]byte(text))
		return new(big.Int).SetBytes(append([]byte(text), digest[:]...)).Bytes()
	}
	panic(t.TypeErrorf("The only supported seed types are: None,\nint, float, str, bytes, and bytearray."))
}

func seeded(t *thread, self value) *prng.MT19937 {
	source := self.Object().(*twister).source
	if source == nil {
		panic(t.Refusef("random numbers without a seed cannot be replayed; " +
			`call random.seed(params["seed"]) first, or use random.Random(seed)`))
	}
	return source
}

// drawBits fills the low word first, and takes the high bits of a word that it needs only part of.
func drawBits(source *prng.MT19937, k int) (drawn int64) {
	for filled := 0; filled < k; filled += 32 {
		drawn |= int64(source.Uint32()>>max(32-(k-filled), 0)) << filled
	}
	return drawn
}

func twisterState(t *thread, args []value) value {
	t.Work(workPerSeed)
	state, _ := seeded(t, args[0]).MarshalBinary() // it cannot fail
	words := make([]value, twisterWords)
	for i := range words {
		words[i] = object.Int(int64(binary.BigEndian.Uint32(state[4*i:])))
	}
	return t.NewTuple(words...)
}

func restoreTwister(t *thread, args []value) value {
	t.Work(workPerSeed)
	words := t.Collect(args[1])
	if len(words) != twisterWords || uint64(t.ToInt(words[twisterWords-1])) >= twisterWords {
		panic(t.ValueErrorf("state vector is the wrong size"))
	}
	var state []byte
	for _, word := range words {
		state = binary.BigEndian.AppendUint32(state, uint32(t.ToInt(word)))
	}
	source := prng.NewMT19937()
	_ = source.UnmarshalBinary(state) // it checks only the length
	args[0].Object().(*twister).source = source
	return object.None
}
