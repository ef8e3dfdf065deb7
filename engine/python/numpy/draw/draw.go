// Package draw gives the random numbers that numpy gives for a seed: those of default_rng, and of the older RandomState.
package draw

import (
	"math"
	"math/bits"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

// A source is one of numpy's bit generators.
type source interface {
	next32() uint32
	next64() uint64
	// Uniform is from 0 up to 1.
	Uniform() float64
}

// A Stream draws from a source, by the methods that numpy uses with it.
type Stream struct {
	source
	legacy   bool
	spare    float64 // the second of a pair of legacy normals
	hasSpare bool
}

// UpTo returns a whole number from 0 to limit, inclusive.
func (s *Stream) UpTo(limit uint64) uint64 {
	// Lemire's method rejects the products whose low half would bias the high one.
	switch n := limit + 1; {
	case s.legacy || limit == 0 || limit == math.MaxUint32 || limit == math.MaxUint64:
		return s.MaskedUpTo(limit)
	case limit < math.MaxUint32:
		for {
			if high, low := bits.Mul32(s.next32(), uint32(n)); low >= -uint32(n)%uint32(n) {
				return uint64(high)
			}
		}
	default:
		for {
			if high, low := bits.Mul64(s.next64(), n); low >= -n%n {
				return high
			}
		}
	}
}

// MaskedUpTo is UpTo by the older method, which shuffles still use.
func (s *Stream) MaskedUpTo(limit uint64) (n uint64) {
	mask := uint64(1)<<bits.Len64(limit) - 1
	for limit > 0 {
		if limit <= math.MaxUint32 {
			n = uint64(s.next32()) & mask
		} else {
			n = s.next64() & mask
		}
		if n <= limit {
			break
		}
	}
	return n
}

// Normal draws from the standard normal distribution.
func (s *Stream) Normal() float64 {
	if !s.legacy {
		return s.ziggurat()
	}
	if s.hasSpare {
		s.hasSpare = false
		return s.spare
	}
	for {
		x, y := float64(2*s.Uniform())-1, float64(2*s.Uniform())-1
		if square := float64(x*x) + float64(y*y); 0 < square && square < 1 {
			factor := math.Sqrt(-2 * portable.Log(square) / square)
			s.spare, s.hasSpare = factor*x, true
			return factor * y
		}
	}
}

// ziggurat is Marsaglia and Tsang's method, which picks a point in one of 256 layers of equal area.
func (s *Stream) ziggurat() float64 {
	const tailStart = 3.6541528853610087963519472518
	density := func(x float64) float64 { return portable.Exp(-0.5 * x * x) }
	for {
		word := s.next64()
		layer, sign, position := word&0xff, 1-float64(word>>7&2), word>>9&(1<<52-1)
		x := float64(float64(position) * 0x1p-52 * layerWidths[layer])
		inner := layerWidths[(layer+255)%256] // the width of the layer above
		if layer == 1 {
			inner = 0
		}
		if x < inner {
			return sign * x
		}
		for layer == 0 {
			beyond, height := float64(-(1/tailStart)*portable.Log1p(-s.Uniform())), -portable.Log1p(-s.Uniform())
			if height+height > beyond*beyond {
				return (1 - float64(position>>7&2)) * (tailStart + beyond)
			}
		}
		floor := density(layerWidths[layer])
		if float64((density(inner)-floor)*s.Uniform())+floor < density(x) {
			return sign * x
		}
	}
}
