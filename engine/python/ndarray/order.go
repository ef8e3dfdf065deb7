package ndarray

import (
	"math"
	"slices"
)

// A decomposition has many right answers, which differ in order and in sign. This file has the steps by which
// numpy's LAPACK comes to its own, where gonum takes others.

// Above these sizes LAPACK changes to algorithms that gonum lacks, which give other signs and another order.
const (
	maxRowsForVectors     = 25
	maxRowsForEigenvalues = 75
)

// SVDAsInNumpy is SVD with numpy's order for equal singular values. It refuses where it cannot give numpy's signs.
func SVDAsInNumpy(h Host, a *Array, full bool) (u, s, vt *Array) {
	descending := func(x, y float64) bool { return x > y }
	if n := min(a.Shape[0], a.Shape[1]); n > maxRowsForVectors {
		s = variances(h, a)
		u, vt = Eye(h, n, n), Eye(h, n, n)
		selectionSort(h, u, s, vt, descending)
		return u, s, vt
	}
	u, s, vt = SVD(h, a, full)
	// dlasdq sorts upwards and dbdsdc then sorts downwards. Neither is stable, so together they shuffle equal values.
	if len(slices.Compact(slices.Clone(s.cells))) < s.size {
		selectionSort(h, u, s, vt, func(x, y float64) bool { return x < y })
		selectionSort(h, u, s, vt, descending)
	}
	// The vectors of a singular value that is zero to rounding take their signs from that rounding.
	u.arbitrary = hasTie(append(slices.Clone(s.cells), 0)) && !isDiagonal(h, a)
	vt.arbitrary = u.arbitrary
	return u, s, vt
}

// hasTie reports whether two neighbours among sorted values are equal to rounding.
func hasTie(values []float64) bool {
	const rounding = 1e-14
	for i := 1; i < len(values); i++ {
		if math.Abs(values[i]-values[i-1]) <= rounding*max(math.Abs(values[0]), math.Abs(values[len(values)-1])) {
			return true
		}
	}
	return false
}

// isDiagonal finds the matrices whose decomposition involves no rounding.
func isDiagonal(h Host, a *Array) bool {
	for i, x := range workCopy(h, a, 0).cells {
		if x != 0 && i/a.Shape[1] != i%a.Shape[1] {
			return false
		}
	}
	return true
}

// CheckSettled refuses to single out a vector that numpy may choose otherwise. A product such as U @ Vh is the
// same for every choice, so the whole matrix stays usable.
func (a *Array) CheckSettled(h Host) {
	if a.arbitrary {
		panic(h.Errorf(Unsupported, "picking one of these vectors is not supported, since the matrix has values that are zero or "+
			"equal to rounding, which then decides the vectors and their signs; if any right choice will do, pick it from a .copy()"))
	}
}

// variances returns the diagonal of a large matrix, which must be square, diagonal, finite and not negative.
func variances(h Host, a *Array) *Array {
	n, cells := a.Shape[1], workCopy(h, a, 0).cells
	diagonal := New(h, Float, n)
	for i, x := range cells {
		isOnDiagonal := i/n == i%n
		if a.Shape[0] != n || !isOnDiagonal && x != 0 || x < 0 || !finite(x) {
			panic(h.Errorf(Unsupported, "the singular vectors of a matrix past %d rows and columns are not supported; "+
				"use svdvals, pinv or lstsq", maxRowsForVectors))
		}
		if isOnDiagonal {
			diagonal.cells[i/n] = math.Abs(x)
		}
	}
	return diagonal
}

// selectionSort sorts singular values, and with them the columns of u and the rows of vt.
func selectionSort(h Host, u, s, vt *Array, comesBefore func(x, y float64) bool) {
	h.Work(u.size + vt.size)
	for i := range s.cells {
		first := i
		for j := i + 1; j < s.size; j++ {
			if comesBefore(s.cells[j], s.cells[first]) {
				first = j
			}
		}
		s.cells[i], s.cells[first] = s.cells[first], s.cells[i]
		u.swapColumns(i, first)
		vt.swapRows(i, first)
	}
}

// swapColumns and swapRows need a packed matrix.
func (a *Array) swapColumns(i, j int) {
	for row := range slices.Chunk(a.cells, a.Shape[1]) {
		row[i], row[j] = row[j], row[i]
	}
}

func (a *Array) swapRows(i, j int) {
	for n, column := a.Shape[1], 0; column < n; column++ {
		a.cells[i*n+column], a.cells[j*n+column] = a.cells[j*n+column], a.cells[i*n+column]
	}
}

// EighAsInNumpy is Eigh, but refuses where it cannot give numpy's signs.
func EighAsInNumpy(h Host, a *Array, upper bool) (values, vectors *Array) {
	if a.Shape[0] > maxRowsForVectors {
		panic(h.Errorf(Unsupported, "the eigenvectors of a matrix past %d rows are not supported; use eigvalsh, "+
			"cholesky or solve", maxRowsForVectors))
	}
	values, vectors = Eigh(h, a, upper)
	vectors.arbitrary = hasTie(values.cells) && !isDiagonal(h, a)
	return values, vectors
}

// isolateEigenvalues permutes a packed square matrix as dgebal of LAPACK 3.12 does: rows that are empty but for the
// diagonal go to the bottom, and then such columns to the left. gonum starts its search again after each one.
func isolateEigenvalues(h Host, a *Array) {
	n := a.Shape[0]
	if n > maxRowsForEigenvalues {
		panic(h.Errorf(Unsupported, "the eigenvalues of a matrix past %d rows are not supported; use eigvalsh if it is "+
			"symmetric, or power iteration for the largest", maxRowsForEigenvalues))
	}
	low, high := 0, n-1
	// moveIfEmpty reads a row with the strides (n, 1), and a column with (1, n).
	moveIfEmpty := func(line, to, lineStride, stride int) bool {
		for k := low; k <= high; k++ {
			if k != line && a.cells[line*lineStride+k*stride] != 0 {
				return false
			}
		}
		a.swapRows(line, to)
		a.swapColumns(line, to)
		return true
	}
	for moved := true; moved; {
		moved = false
		for row := high; row >= 0; row-- {
			if moveIfEmpty(row, high, n, 1) {
				moved, high = true, high-1
			}
		}
	}
	for moved := true; moved; {
		moved = false
		for column := low; column <= high; column++ {
			if moveIfEmpty(column, low, 1, n) {
				moved, low = true, low+1
			}
		}
	}
}

// balancedPairs finds where a Hessenberg matrix has a separate 2×2 block [[d, b], [c, d]] with b c > 0, as an inverted
// pendulum has. LAPACK's dlanv2 gives the larger of its eigenvalues first, and gonum's the smaller.
func balancedPairs(a *Array) (firstRows []int) {
	n := a.Shape[0]
	at := func(row, column int) float64 { return a.cells[row*n+column] }
	for i := range n - 1 {
		isSeparate := (i == 0 || at(i, i-1) == 0) && (i+2 == n || at(i+2, i+1) == 0)
		difference := at(i, i) - at(i+1, i+1) // for -0.0 the two agree
		if isSeparate && difference == 0 && !math.Signbit(difference) && at(i, i+1)*at(i+1, i) > 0 {
			firstRows = append(firstRows, i)
		}
	}
	return firstRows
}

// isMirrored reports whether -x is an eigenvalue with each x, and not only as its conjugate.
// The QR iteration then has no reason to find one before the other.
func isMirrored(re, im []float64) bool {
	const rounding = 1e-9
	var largest, largestReal float64
	for i := range re {
		largest, largestReal = max(largest, math.Abs(re[i]), math.Abs(im[i])), max(largestReal, math.Abs(re[i]))
	}
	for i := range re {
		hasMirror := false
		for k := range re {
			hasMirror = hasMirror || max(math.Abs(re[i]+re[k]), math.Abs(im[i]+im[k])) <= rounding*largest
		}
		if !hasMirror {
			return false
		}
	}
	return largestReal > rounding*largest
}
