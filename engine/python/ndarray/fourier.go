package ndarray

import (
	"math"
	"math/bits"
	"math/cmplx"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

// Fourier transforms real numbers along the last axis, which is not empty. Frequencies after the first count are left zero.
//
// It does the operations of numpy/source/fft/fft.py's first version, and so has its bits. gonum's would vary with the CPU.
func Fourier(h Host, a *Array, count int) (re, im *Array) {
	n := a.Shape[a.NDim()-1]
	size := n
	if n&(n-1) != 0 {
		size = 1 << bits.Len(uint(2*n-1))
	}
	// The charges are the same whether or not a plan is at hand.
	h.Alloc(64 * size)
	h.Work(size * (costly + (1+a.size/n)*bits.Len(uint(size))))
	plan, _ := fourierPlans.Get().(*fourierPlan)
	if plan == nil || plan.n != n {
		plan = newFourierPlan(n, size)
	}
	defer fourierPlans.Put(plan)
	cells := a.Floats(h)
	re, im = New(h, Float, a.Shape...), New(h, Float, a.Shape...)
	for at := 0; at < a.size; at += n {
		plan.transform(cells[at:at+n], re.cells[at:at+count], im.cells[at:])
	}
	return re, im
}

// A fourierPlan has what depends only on the length. One that is no power of two takes Bluestein's convolution with a chirp.
type fourierPlan struct {
	n                    int
	turns, chirp, filter []complex128
	// orderedTurns has, from index h on, the h turns of a pass of butterfliesFromReversed whose pairs lie h apart.
	orderedTurns []complex128
	room         []complex128
}

var fourierPlans sync.Pool

func newFourierPlan(n, size int) *fourierPlan {
	p := &fourierPlan{n: n, turns: make([]complex128, size/2), room: make([]complex128, size)}
	for i := range p.turns {
		p.turns[i] = onUnitCircle(-math.Pi * float64(reversed(i, size/2)) / float64(size/2))
	}
	if n == size {
		return p
	}
	p.chirp, p.filter, p.orderedTurns = make([]complex128, n), make([]complex128, size), make([]complex128, size)
	for k := range p.chirp {
		z := onUnitCircle(math.Pi * float64(k*k%(2*n)) / float64(n))
		p.chirp[k], p.filter[k], p.filter[(size-k)%size] = cmplx.Conj(z), z, z
	}
	p.butterflies(p.filter)
	for half := 1; half < size; half *= 2 {
		for i := range half {
			p.orderedTurns[half+i] = p.turns[reversed(i, half)]
		}
	}
	return p
}

func (p *fourierPlan) transform(xs, re, im []float64) {
	size := len(p.room)
	if p.chirp == nil {
		for i, x := range xs {
			p.room[i] = complex(x, 0)
		}
		p.butterflies(p.room)
		for k := range re {
			z := p.room[reversed(k, size)]
			re[k], im[k] = real(z), imag(z)
		}
		return
	}
	for i, x := range xs {
		p.room[i] = complex(x*real(p.chirp[i]), x*imag(p.chirp[i]))
	}
	clear(p.room[len(xs):])
	p.butterflies(p.room)
	// With the parts exchanged before and after, a transform is the inverse.
	for i, z := range p.room {
		z = times(z, p.filter[i])
		p.room[i] = complex(imag(z), real(z))
	}
	p.butterfliesFromReversed(p.room, len(re))
	for k, z := range p.room[:len(re)] {
		z = times(complex(imag(z)/float64(size), real(z)/float64(size)), p.chirp[k])
		re[k], im[k] = real(z), imag(z)
	}
}

// butterflies transforms in place, and leaves each frequency at its reversed index. A pass halves each block, with the
// turn of that block's number. Two passes are made at once, which saves going through memory.
func (p *fourierPlan) butterflies(zs []complex128) {
	length := len(zs)
	if bits.TrailingZeros(uint(length))%2 == 1 {
		length /= 2
		for i, z := range zs[length:] {
			z = times(z, p.turns[0])
			zs[i], zs[length+i] = zs[i]+z, zs[i]-z
		}
	}
	for q := length / 4; q > 0; q /= 4 {
		for block, rest := 0, zs; len(rest) > 0; block, rest = block+1, rest[4*q:] {
			turn, inner := &p.turns[block], (*[2]complex128)(p.turns[2*block:])
			as, bs, cs, ds := rest[:q], rest[q:][:q], rest[2*q:][:q], rest[3*q:][:q]
			for i, b := range bs {
				d := times(ds[i], *turn)
				b, d = times(b+d, inner[0]), times(b-d, inner[1])
				c := times(cs[i], *turn)
				a, c := as[i]+c, as[i]-c
				as[i], bs[i], cs[i], ds[i] = a+b, a-b, c+d, c-d
			}
		}
	}
}

// butterfliesFromReversed does the same operations on numbers that lie at their reversed indexes, and so leaves the
// frequencies in order. It leaves out what only those after the first count need.
func (p *fourierPlan) butterfliesFromReversed(zs []complex128, count int) {
	q := 1
	if bits.TrailingZeros(uint(len(zs)))%2 == 1 {
		for i := 0; i < len(zs); i += 2 {
			z := times(zs[i+1], p.turns[0])
			zs[i], zs[i+1] = zs[i]+z, zs[i]-z
		}
		q = 2
	}
	for ; q < len(zs); q *= 4 {
		n := min(q, count)
		turns, lower, upper := p.orderedTurns[q:][:n], p.orderedTurns[2*q:][:n], p.orderedTurns[3*q:][:n]
		for rest := zs; len(rest) > 0; rest = rest[4*q:] {
			as, bs, cs, ds := rest[:n], rest[q:][:n], rest[2*q:][:n], rest[3*q:][:n]
			for i, turn := range turns {
				d := times(ds[i], turn)
				c, d := times(cs[i]+d, lower[i]), times(cs[i]-d, upper[i])
				b := times(bs[i], turn)
				a, b := as[i]+b, as[i]-b
				as[i], bs[i], cs[i], ds[i] = a+c, b+d, a-c, b-d
			}
		}
	}
}

// reversed reads an index below size, which is a power of two, from its other end.
func reversed(i, size int) int {
	return int(bits.Reverse32(uint32(i)) >> bits.LeadingZeros32(uint32(size-1)))
}

func onUnitCircle(angle float64) complex128 { return complex(portable.Cos(angle), portable.Sin(angle)) }

// times is a * b, which Go may fuse.
func times(a, b complex128) complex128 {
	return complex(float64(real(a)*real(b))-float64(imag(a)*imag(b)), float64(real(a)*imag(b))+float64(imag(a)*real(b)))
}
