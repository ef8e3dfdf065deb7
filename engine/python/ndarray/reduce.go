package ndarray

import "math"

// An AxisSet has a bit for each of its axes.
type AxisSet uint64

// AllAxes has every axis of any array.
const AllAxes = ^AxisSet(0)

func (s AxisSet) has(axis int) bool { return s>>axis&1 != 0 }

// With adds an axis of an array of ndim dimensions.
func (s AxisSet) With(h Host, axis, ndim int) AxisSet {
	axis = Axis(h, axis, ndim)
	if s.has(axis) {
		panic(h.Errorf(ValueError, "duplicate value in 'axis'"))
	}
	return s | 1<<axis
}

// A Reduction turns a run of elements into one.
type Reduction struct {
	least DType  // the elements are promoted to at least this
	empty string // the error for no elements, if that is one
	// of reduces a run. numpy sums by pairs only along the axis that is innermost in memory.
	of func(run []Cell, dtype DType, innermost bool) Scalar
}

const noIdentity = " which has no identity"

// numpy's reductions of the same names. Norm is the Euclidean one.
var (
	Sum    = &Reduction{least: Int, of: sumOf}
	Prod   = &Reduction{least: Int, of: productOf}
	Mean   = &Reduction{least: Float, of: meanOf}
	Norm   = &Reduction{least: Float, of: normOf}
	Any    = &Reduction{of: func(run []Cell, d DType, _ bool) Scalar { return BoolScalar(holds(run, d, true)) }}
	Every  = &Reduction{of: func(run []Cell, d DType, _ bool) Scalar { return BoolScalar(!holds(run, d, false)) }}
	Max    = extreme("zero-size array to reduction operation maximum"+noIdentity, 1, false)
	Min    = extreme("zero-size array to reduction operation minimum"+noIdentity, -1, false)
	ArgMax = extreme("attempt to get argmax of an empty sequence", 1, true)
	ArgMin = extreme("attempt to get argmin of an empty sequence", -1, true)
)

func (r *Reduction) prepare(h Host, a *Array, runLength int) *Array {
	if runLength == 0 && r.empty != "" {
		panic(h.Errorf(ValueError, "%s", r.empty))
	}
	h.Work(a.size)
	return a.As(h, max(a.DType, r.least))
}

// All reduces the whole array.
func (r *Reduction) All(h Host, a *Array) Scalar {
	a = r.prepare(h, a, a.size)
	if r.empty == "" && a.order() == columnMajor {
		a = a.T(h)
	}
	return r.of(a.Cells(h), a.DType, true)
}

// Along reduces some axes, which keepDims leaves with a length of 1.
func (r *Reduction) Along(h Host, a *Array, axes AxisSet, keepDims bool) *Array {
	var kept, reduced, shape []int
	runLength, innermost, leastStride := 1, true, math.MaxInt
	for axis, n := range a.Shape {
		if stride := max(a.strides[axis], -a.strides[axis]); n > 1 && stride < leastStride {
			innermost, leastStride = axes.has(axis), stride
		}
		if !axes.has(axis) {
			kept, shape = append(kept, axis), append(shape, n)
			continue
		}
		reduced = append(reduced, axis)
		runLength *= n
		if keepDims {
			shape = append(shape, 1)
		}
	}
	a = r.prepare(h, a, runLength)
	cells := a.Transpose(h, append(kept, reduced...)).Cells(h)
	result := New(h, r.of([]Cell{0}, a.DType, true).DType, shape...)
	h.Work(2 * result.size)
	for i := range result.cells {
		result.cells[i] = r.of(cells[i*runLength:(i+1)*runLength], a.DType, innermost).Cell
	}
	return result
}

func sumOf(run []Cell, dtype DType, innermost bool) Scalar {
	switch {
	case dtype != Float:
		return Scalar{sumInts(run), Int}
	case innermost:
		return FloatScalar(0 + sumByPairs(run))
	}
	return FloatScalar(sumInOrder(0, run))
}

func sumInts(run []Cell) Cell {
	var total int64
	for _, cell := range run {
		total += CellInt(cell)
	}
	return IntCell(total)
}

func sumInOrder(total float64, run []float64) float64 {
	for _, x := range run {
		total += x
	}
	return total
}

// sumByPairs adds in numpy's order: eight running sums in blocks of up to 128, and longer runs by halves.
func sumByPairs(run []float64) float64 {
	switch {
	case len(run) < 8:
		return sumInOrder(0, run)
	case len(run) > 128:
		half := len(run) / 2 &^ 7
		return sumByPairs(run[:half]) + sumByPairs(run[half:])
	}
	var s [8]float64
	for ; len(run) >= 8; run = run[8:] {
		for i := range s {
			s[i] += run[i]
		}
	}
	return sumInOrder(((s[0]+s[1])+(s[2]+s[3]))+((s[4]+s[5])+(s[6]+s[7])), run)
}

func productOf(run []Cell, dtype DType, _ bool) Scalar {
	total := IntScalar(1).As(dtype)
	for _, cell := range run {
		total = Multiply.loops[dtype].apply(total, cell)
	}
	return Scalar{total, dtype}
}

func meanOf(run []Cell, _ DType, innermost bool) Scalar {
	return FloatScalar(sumOf(run, Float, innermost).Cell / float64(len(run)))
}

func normOf(run []Cell, _ DType, _ bool) Scalar {
	total := 0.0
	for _, x := range run {
		total += float64(x * x)
	}
	return FloatScalar(math.Sqrt(total))
}

// holds reports whether any element has that truth.
func holds(run []Cell, dtype DType, truth bool) bool {
	for _, cell := range run {
		if (Scalar{cell, dtype}).Bool() == truth {
			return true
		}
	}
	return false
}

// extreme finds the first NaN, or else the first greatest (direction 1) or least (-1) element.
func extreme(empty string, direction int, position bool) *Reduction {
	return &Reduction{empty: empty, of: func(run []Cell, dtype DType, _ bool) Scalar {
		best := 0
		for i, cell := range run {
			if dtype == Float && math.IsNaN(cell) {
				best = i
				break
			}
			if compare(cell, run[best], dtype) == direction {
				best = i
			}
		}
		if position {
			return IntScalar(int64(best))
		}
		return Scalar{run[best], dtype}
	}}
}

// Accumulate returns the running results of the function along a valid axis.
func (b *Binary) Accumulate(h Host, a *Array, axis int) *Array {
	if b == Add || b == Multiply {
		a = a.As(h, max(a.DType, Int))
	}
	l := b.loopFor(h, Of(a), Of(a))
	if l.in != l.out {
		panic(h.Errorf(Unsupported, "accumulating or reducing with %s is not supported; write a loop", b.Name))
	}
	h.Work(b.cost * a.size)
	result := a.As(h, l.in).Copy(h)
	stride := result.strides[axis]
	for block := 0; block < result.size; block += stride * a.Shape[axis] {
		for i := block + stride; i < block+stride*a.Shape[axis]; i++ {
			result.cells[i] = l.apply(result.cells[i-stride], result.cells[i])
		}
	}
	return result
}
