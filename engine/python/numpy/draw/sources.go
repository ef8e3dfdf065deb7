package draw

import (
	"math/bits"

	"gonum.org/v1/gonum/mathext/prng"
)

// pcg64 is O'Neill's PCG XSL RR 128/64.
type pcg64 struct {
	high, low                   uint64
	incrementHigh, incrementLow uint64
	half                        uint32 // what next32 left of a word
	hasHalf                     bool
}

// NewPCG64 returns the stream of default_rng(seeds). No seed is negative.
func NewPCG64(seeds []int) *Stream {
	state := seedSequence(seeds)
	p := &pcg64{incrementHigh: state[2]<<1 | state[3]>>63, incrementLow: state[3]<<1 | 1}
	p.next64()
	p.add(state[0], state[1])
	p.next64()
	return &Stream{source: p}
}

func (p *pcg64) add(high, low uint64) {
	var carry uint64
	p.low, carry = bits.Add64(p.low, low, 0)
	p.high += high + carry
}

func (p *pcg64) next64() uint64 {
	const multiplierHigh, multiplierLow = 0x2360ed051fc65da4, 0x4385df649fccf645
	high, low := bits.Mul64(p.low, multiplierLow)
	p.high, p.low = high+p.high*multiplierLow+p.low*multiplierHigh, low
	p.add(p.incrementHigh, p.incrementLow)
	return bits.RotateLeft64(p.high^p.low, -int(p.high>>58))
}

func (p *pcg64) next32() uint32 {
	p.hasHalf = !p.hasHalf
	if !p.hasHalf {
		return p.half
	}
	word := p.next64()
	p.half = uint32(word >> 32)
	return uint32(word)
}

func (p *pcg64) Uniform() float64 { return float64(p.next64()>>11) / (1 << 53) }

// hasher returns a hash whose multiplier changes with each call.
func hasher(multiplier, step uint32) func(uint32) uint32 {
	return func(word uint32) uint32 {
		word ^= multiplier
		multiplier *= step
		word *= multiplier
		return word ^ word>>16
	}
}

// seedSequence is the state that numpy's SeedSequence generates.
func seedSequence(seeds []int) (state [4]uint64) {
	var entropy []uint32
	for _, seed := range seeds {
		entropy = append(entropy, uint32(seed))
		if seed>>32 != 0 {
			entropy = append(entropy, uint32(seed>>32))
		}
	}
	var pool [4]uint32
	rest := entropy[copy(pool[:], entropy):]
	hash := hasher(0x43b0d7e5, 0x931e8875)
	mix := func(into int, word uint32) {
		mixed := 0xca01f9dd*pool[into] - 0x4973f715*hash(word)
		pool[into] = mixed ^ mixed>>16
	}
	for i := range pool {
		pool[i] = hash(pool[i])
	}
	for from := range pool {
		for into := range pool {
			if into != from {
				mix(into, pool[from])
			}
		}
	}
	for _, word := range rest {
		for into := range pool {
			mix(into, word)
		}
	}
	hash = hasher(0x8b51f9dd, 0x58f38ded)
	for i := range 8 {
		state[i/2] |= uint64(hash(pool[i%4])) << (32 * (i % 2))
	}
	return state
}

// mt19937 is the Mersenne Twister.
type mt19937 struct{ *prng.MT19937 }

// NewMT19937 returns the stream of RandomState(seed).
func NewMT19937(seed uint32) *Stream {
	m := mt19937{prng.NewMT19937()}
	m.Seed(uint64(seed))
	return &Stream{source: m, legacy: true}
}

func (m mt19937) next32() uint32 { return m.Uint32() }
func (m mt19937) next64() uint64 { return m.Uint64() }

func (m mt19937) Uniform() float64 {
	return float64(uint64(m.Uint32()>>5)<<26|uint64(m.Uint32()>>6)) / (1 << 53)
}
