package ndarray

import (
	"math"

	"gonum.org/v1/gonum/lapack/gonum"
)

// Only gonum's unblocked routines are used, or blocked ones with too little workspace to block. So it starts no
// goroutines. Each function here takes one matrix, whose shape the caller has checked.
var lapack gonum.Implementation

// workCopy returns a packed float copy, having charged for passes sweeps of an elimination over it.
func workCopy(h Host, a *Array, passes int) *Array {
	h.Work(passes * (a.size*min(a.Shape[0], a.Shape[1])/4 + 4*a.size + 50))
	return a.As(h, Float).Copy(h)
}

// Eye returns a float matrix with ones on its diagonal.
func Eye(h Host, rows, columns int) *Array {
	a := New(h, Float, rows, columns)
	for i := range min(rows, columns) {
		a.cells[i*columns+i] = 1
	}
	return a
}

// factorLU returns the LU factors of a square matrix, with the rows that were swapped in.
func factorLU(h Host, a *Array) (lu *Array, pivots []int, regular bool) {
	n := a.Shape[0]
	lu, pivots = workCopy(h, a, 1), make([]int, n)
	return lu, pivots, lapack.Dgetf2(n, n, lu.cells, max(n, 1), pivots)
}

// Solve returns the x for which a x = b. a is square, and b is a vector or a matrix of as many rows.
func Solve(h Host, a, b *Array) *Array {
	lu, pivots, regular := factorLU(h, a)
	if !regular {
		panic(h.Errorf(LinAlgError, "Singular matrix"))
	}
	n := a.Shape[0]
	h.Work(n * b.size)
	x := b.As(h, Float).Copy(h)
	if x.size == 0 {
		return x
	}
	// gonum's substitution multiplies by reciprocals, which spoils results that are exact in numpy.
	width := x.size / n
	for i, pivot := range pivots {
		for column := range width {
			p, q := i*width+column, pivot*width+column
			x.cells[p], x.cells[q] = x.cells[q], x.cells[p]
		}
	}
	for column := range width {
		for i := range n {
			x.cells[i*width+column] -= dotFloats(lu.cells, x.cells, i*n, column, 1, width, i)
		}
		for i := n - 1; i >= 0; i-- {
			at, diagonal := i*width+column, i*n+i
			known := dotFloats(lu.cells, x.cells, diagonal+1, at+width, 1, width, n-1-i)
			x.cells[at] = (x.cells[at] - known) / lu.cells[diagonal]
		}
	}
	return x
}

// Pivots returns the diagonal of a square matrix's U factor, signed so that its product is the determinant.
func Pivots(h Host, a *Array) *Array {
	lu, swaps, _ := factorLU(h, a)
	pivots := New(h, Float, len(swaps))
	for i, row := range swaps {
		pivots.cells[i] = lu.cells[i*len(swaps)+i]
		if row != i {
			pivots.cells[i] = -pivots.cells[i]
		}
	}
	return pivots
}

// Cholesky returns the lower factor of a square matrix, of which it reads the lower triangle. As in numpy, and unlike
// in gonum, NaN spreads and is no error.
func Cholesky(h Host, a *Array) *Array {
	n, factor := a.Shape[0], workCopy(h, a, 1)
	l := factor.cells
	for i := range n {
		for j := range i + 1 {
			rest := l[i*n+j] - dotFloats(l, l, i*n, j*n, 1, 1, j)
			switch {
			case j < i:
				l[i*n+j] = rest / l[j*n+j]
			case rest <= 0:
				panic(h.Errorf(LinAlgError, "Matrix is not positive definite"))
			default:
				l[i*n+i] = math.Sqrt(rest)
			}
		}
		clear(l[i*n+i+1 : (i+1)*n])
	}
	return factor
}

// normalize scales a work copy by a power of two if its size is extreme, and returns the exponent that undoes that.
// It refuses NaN and infinity, on which the iterations would not end.
func (a *Array) normalize(h Host, failure string) (exponent int) {
	largest := 0.0
	for _, x := range a.cells {
		largest = max(largest, math.Abs(x))
	}
	if !finite(largest) {
		panic(h.Errorf(LinAlgError, "%s", failure))
	}
	if _, exponent = math.Frexp(largest); -300 < exponent && exponent < 300 {
		return 0
	}
	a.scale(-exponent)
	return exponent
}

func (a *Array) scale(exponent int) {
	for i, x := range a.cells {
		a.cells[i] = math.Ldexp(x, exponent)
	}
}
