package ndarray

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	options "gonum.org/v1/gonum/lapack"
)

// corner returns a packed matrix that has as much of a's top left corner as fits, and zeros elsewhere.
func corner(h Host, a *Array, rows, columns int) *Array {
	result := New(h, Float, rows, columns)
	if shape := []int{min(rows, a.Shape[0]), min(columns, a.Shape[1])}; min(shape[0], shape[1]) > 0 {
		copyCells(result.lane(), a.lane(), shape)
	}
	return result
}

// QR returns Householder's factors of a matrix. q is square if complete is set.
func QR(h Host, a *Array, complete bool) (q, r *Array) {
	m, n := a.Shape[0], a.Shape[1]
	k := min(m, n)
	width := k
	if complete {
		width = m
	}
	if k == 0 {
		return Eye(h, m, width), New(h, Float, width, n)
	}
	a = workCopy(h, a, 2)
	tau, work := New(h, Float, k).cells, New(h, Float, max(m, n)).cells
	lapack.Dgeqr2(m, n, a.cells, n, tau, work)
	q, r = corner(h, a, m, width), corner(h, a, width, n)
	h.Work(q.size * k)
	lapack.Dorg2r(m, width, k, q.cells, width, tau, work)
	for row := range width {
		clear(r.cells[row*n : row*n+min(row, n)])
	}
	return q, r
}

// SVD returns the singular value decomposition of a matrix. u and vt are square if full is set.
//
// It takes the steps of LAPACK's dgesdd, which numpy calls, so that the vectors mostly have the same signs.
// SVDAsInNumpy is for callers who show the vectors.
func SVD(h Host, a *Array, full bool) (u, s, vt *Array) {
	m, n := a.Shape[0], a.Shape[1]
	k := min(m, n)
	uWidth, vtHeight := k, k
	if full {
		uWidth, vtHeight = m, n
	}
	if k == 0 {
		return Eye(h, m, uWidth), New(h, Float, 0), Eye(h, vtHeight, n)
	}
	const failure = "SVD did not converge"
	a = workCopy(h, a, 24)
	exponent := a.normalize(h, failure)
	switch oblong := m != n && max(m, n) >= k*11/6; {
	case oblong && m > n:
		q, r := QR(h, a, full)
		u, s, vt = SVD(h, corner(h, r, k, k), false)
		u = rotateColumns(h, q, u)
	case oblong:
		q, r := QR(h, a.T(h), full)
		u, s, vt = SVD(h, corner(h, r.T(h), k, k), false)
		vt = rotateColumns(h, q, vt.T(h)).T(h).Copy(h)
	default:
		s = New(h, Float, k)
		scratch := New(h, Float, 3*k+4*max(m, n)).cells
		e, tauQ, tauP, work := scratch[:k], scratch[k:2*k], scratch[2*k:3*k], scratch[3*k:]
		lapack.Dgebd2(m, n, a.cells, n, s.cells, e, tauQ, tauP, work)
		u, vt = corner(h, a, m, uWidth), corner(h, a, vtHeight, n)
		lapack.Dorgbr(options.GenerateQ, m, uWidth, n, u.cells, uWidth, tauQ, work, max(m, n))
		lapack.Dorgbr(options.GeneratePT, vtHeight, n, m, vt.cells, n, tauP, work, max(m, n))
		if k == 1 && s.cells[0] < 0 { // dgesdd gives this sign to u, where Dbdsqr would give it to vt
			s.cells[0] = -s.cells[0]
			for row := range m {
				u.cells[row*uWidth] = -u.cells[row*uWidth]
			}
		}
		side := blas.Upper
		if m < n {
			side = blas.Lower
		}
		if !lapack.Dbdsqr(side, k, n, m, 0, s.cells, e, vt.cells, n, u.cells, uWidth, nil, 1, work) {
			panic(h.Errorf(LinAlgError, failure))
		}
	}
	s.scale(exponent)
	return u, s, vt
}

// rotateColumns multiplies the first columns of q by a square matrix, in place.
func rotateColumns(h Host, q, by *Array) *Array {
	first := q.view(h, 0, []int{q.Shape[0], by.Shape[0]}, q.strides)
	first.Assign(h, MatMul(h, first, by))
	return q
}

// Eigh returns the ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns. It reads one triangle.
func Eigh(h Host, a *Array, upper bool) (values, vectors *Array) {
	const failure = "Eigenvalues did not converge"
	n, triangle := a.Shape[0], blas.Lower
	if upper {
		triangle = blas.Upper
	}
	values, vectors = New(h, Float, n), workCopy(h, a, 24)
	exponent := vectors.normalize(h, failure)
	work := New(h, Float, 3*n+1).cells
	if !lapack.Dsyev(options.EVCompute, triangle, n, vectors.cells, max(n, 1), values.cells, work, len(work)) {
		panic(h.Errorf(LinAlgError, failure))
	}
	values.scale(exponent)
	return values, vectors
}

// Eigenvalues returns the real and the imaginary parts of a square matrix's eigenvalues, by the steps of LAPACK's dgeev.
// Version 1 of the language left their order to gonum.
func Eigenvalues(h Host, a *Array, inVersion1 bool) (re, im *Array) {
	n := a.Shape[0]
	re, im, a = New(h, Float, n), New(h, Float, n), workCopy(h, a, 48)
	if n == 0 {
		return re, im
	}
	exponent := a.normalize(h, "Array must not contain infs or NaNs")
	if !inVersion1 {
		isolateEigenvalues(h, a)
	}
	scratch := New(h, Float, 3*n).cells
	low, high := lapack.Dgebal(options.PermuteScale, n, a.cells, n, scratch[:n])
	lapack.Dgehd2(n, low, high, a.cells, n, scratch[n:2*n-1], scratch[2*n:])
	for i := range n { // balancing may have left eigenvalues on the diagonal, outside low to high
		re.cells[i] = a.cells[i*n+i]
	}
	pairs := balancedPairs(a)
	if lapack.Dlahqr(false, false, n, low, high, a.cells, n, re.cells[:high+1], im.cells[:high+1], 0, 0, nil, 1) > 0 {
		panic(h.Errorf(LinAlgError, "Eigenvalues did not converge"))
	}
	if !inVersion1 && high-low >= 2 && isMirrored(re.cells[low:high+1], im.cells[low:high+1]) {
		panic(h.Errorf(Unsupported, "the eigenvalues of this matrix are not supported, since they come in pairs x and -x, whose "+
			"order rounding decides; for an undamped system, take the square roots of those of its stiffness block"))
	}
	for _, i := range pairs {
		if !inVersion1 && re.cells[i] < re.cells[i+1] {
			re.cells[i], re.cells[i+1] = re.cells[i+1], re.cells[i]
		}
	}
	re.scale(exponent)
	im.scale(exponent)
	return re, im
}

// Digest hashes samples of every decomposition that gonum does. Its last bits vary with the architecture and with
// how it was compiled, so this belongs in the fingerprint of an engine that runs programs. It takes about 0.1 ms.
func Digest() [sha256.Size]byte {
	var h unlimited
	a := New(h, Float, 6, 7)
	for i := range a.cells {
		a.cells[i] = float64(i*i*i%53-26) / 7
	}
	square := MatMul(h, a, a.T(h)).Array
	u, s, vt := SVD(h, a, true)
	q, r := QR(h, a, true)
	values, vectors := Eigh(h, square, false)
	var samples []byte
	for _, result := range []*Array{u, s, vt, q, r, values, vectors, Solve(h, square, a)} {
		for _, x := range result.cells {
			samples = binary.LittleEndian.AppendUint64(samples, math.Float64bits(x))
		}
	}
	return sha256.Sum256(samples)
}

// unlimited is the Host of work that no program asked for.
type unlimited struct{}

func (unlimited) Work(int)  {}
func (unlimited) Alloc(int) {}
func (unlimited) Errorf(_ Fault, format string, values ...any) any {
	return fmt.Errorf(format, values...)
}
