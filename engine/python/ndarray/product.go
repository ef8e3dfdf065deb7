package ndarray

import "slices"

// A matrix is the last two axes of an array, or a vector as one row or one column.
type matrix struct {
	cells                   []Cell
	at                      int
	rows, columns           int
	rowStride, columnStride int
}

func (a *Array) matrix(vectorIsRow bool) matrix {
	last := a.NDim() - 1
	switch {
	case last > 0:
		return matrix{a.cells, a.offset, a.Shape[last-1], a.Shape[last], a.strides[last-1], a.strides[last]}
	case vectorIsRow:
		return matrix{a.cells, a.offset, 1, a.Shape[0], 0, a.strides[0]}
	}
	return matrix{a.cells, a.offset, a.Shape[0], 1, a.strides[0], 0}
}

// multiply writes x y to out, row by row.
func multiply(out []Cell, x, y *matrix, dtype DType) {
	if dtype == Float && x.rows > 1 && y.columns >= abreast {
		multiplyAbreast(out, x, y)
		return
	}
	for row := range x.rows {
		for column := range y.columns {
			i, j := x.at+row*x.rowStride, y.at+column*y.columnStride
			if dtype == Float {
				out[0] = dotFloats(x.cells, y.cells, i, j, x.columnStride, y.rowStride, x.columns)
			} else {
				out[0] = IntScalar(dotInts(x.cells, y.cells, i, j, x.columnStride, y.rowStride, x.columns)).As(dtype)
			}
			out = out[1:]
		}
	}
}

func dotFloats(xs, ys []Cell, i, j, xStep, yStep, n int) (total float64) {
	for range n {
		total += float64(xs[i] * ys[j])
		i, j = i+xStep, j+yStep
	}
	return total
}

// abreast is how many sums dotsAbreast takes at once. With more, Go's compiler runs out of amd64's registers.
const abreast = 6

// dotsAbreast is dotFloats for lines of y that start at neighbouring cells. One sum must wait for each of its
// additions, but several can overlap. Each keeps its order, and so its bits.
func dotsAbreast(out []Cell, x, y line, n int) {
	var s0, s1, s2, s3, s4, s5 float64
	for i, j := x.at, y.at; n > 0; n, i, j = n-1, i+x.step, j+y.step {
		factor, row := x.cells[i], (*[abreast]Cell)(y.cells[j:j+abreast])
		s0 += float64(factor * row[0])
		s1 += float64(factor * row[1])
		s2 += float64(factor * row[2])
		s3 += float64(factor * row[3])
		s4 += float64(factor * row[4])
		s5 += float64(factor * row[5])
	}
	*(*[abreast]Cell)(out) = [...]Cell{s0, s1, s2, s3, s4, s5}
}

// multiplyAbreast copies a few columns of y at a time to a panel, which stays in the cache while x goes by.
func multiplyAbreast(out []Cell, x, y *matrix) {
	panel := slices.Grow(make([]Cell, 0, 16*abreast), y.rows*abreast)[:y.rows*abreast]
	for next := 0; next < y.columns; next += abreast {
		column := min(next, y.columns-abreast) // the last panel may overlap the one before
		from := lane{y.cells, y.at + column*y.columnStride, []int{y.rowStride, y.columnStride}}
		copyCells(lane{panel, 0, []int{abreast, 1}}, from, []int{y.rows, abreast})
		for row := range x.rows {
			dotsAbreast(out[row*y.columns+column:], line{x.cells, x.at + row*x.rowStride, x.columnStride}, line{panel, 0, abreast}, y.rows)
		}
	}
}

func dotInts(xs, ys []Cell, i, j, xStep, yStep, n int) (total int64) {
	for range n {
		total += CellInt(xs[i]) * CellInt(ys[j])
		i, j = i+xStep, j+yStep
	}
	return total
}

// MatMul is a @ b. For two vectors it gives a scalar.
func MatMul(h Host, a, b *Array) Operand {
	const signature = "(n?,k),(k,m?)->(n?,m?)"
	if a.NDim() == 0 || b.NDim() == 0 {
		panic(h.Errorf(ValueError, "matmul: Input operand %d does not have enough dimensions (has 0, gufunc core "+
			"with signature %s requires 1)", min(a.NDim(), 1), signature))
	}
	dtype := max(a.DType, b.DType)
	a, b = a.As(h, dtype), b.As(h, dtype)
	x, y := a.matrix(true), b.matrix(false)
	if x.columns != y.rows {
		panic(h.Errorf(ValueError, "matmul: Input operand 1 has a mismatch in its core dimension 0, with gufunc "+
			"signature %s (size %d is different from %d)", signature, y.rows, x.columns))
	}
	if a.NDim() == 1 && b.NDim() == 1 {
		h.Work(x.columns)
		var out [1]Cell
		multiply(out[:], &x, &y, dtype)
		return Operand{Scalar: Scalar{out[0], dtype}}
	}
	var room shapeRoom
	var stack []int
	if a.NDim() > 2 || b.NDim() > 2 {
		stack = Broadcast(h, a.stackShape(), b.stackShape())
	}
	shape := append(room[:0], stack...)
	if a.NDim() > 1 {
		shape = append(shape, x.rows)
	}
	if b.NDim() > 1 {
		shape = append(shape, y.columns)
	}
	result := New(h, dtype, shape...)
	h.Work(result.size * (1 + x.columns/2))
	for i, block := 0, x.rows*y.columns; i*block < result.size; i++ {
		x.at, y.at = a.stackOffset(stack, i), b.stackOffset(stack, i)
		multiply(result.cells[i*block:], &x, &y, dtype)
	}
	return Of(result)
}

// stackShape is the shape without the axes of the matrix.
func (a *Array) stackShape() []int { return a.Shape[:max(a.NDim()-2, 0)] }

// stackOffset finds the matrix at a row-major position in a stack that the array broadcasts to.
func (a *Array) stackOffset(stack []int, position int) int {
	at := a.offset
	for axis, i := a.NDim()-3, len(stack)-1; axis >= 0; axis, i = axis-1, i-1 {
		if a.Shape[axis] != 1 {
			at += position % stack[i] * a.strides[axis]
		}
		position /= stack[i]
	}
	return at
}

// Dot is numpy's dot, for arrays of at least one dimension.
func Dot(h Host, a, b *Array) Operand {
	last, inner := a.NDim()-1, max(b.NDim()-2, 0)
	if a.Shape[last] != b.Shape[inner] {
		panic(h.Errorf(ValueError, "shapes %s and %s not aligned: %d (dim %d) != %d (dim %d)",
			ShapeText(a.Shape), ShapeText(b.Shape), a.Shape[last], last, b.Shape[inner], inner))
	}
	if b.NDim() <= 2 {
		return MatMul(h, a, b)
	}
	// Each row of a meets the whole of b's stack.
	rows := a.Reshape(h, slices.Concat(a.Shape[:last], slices.Repeat([]int{1}, inner+1), a.Shape[last:])...)
	shape := slices.Concat(a.Shape[:last], b.Shape[:inner], b.Shape[inner+1:])
	return Of(MatMul(h, rows, b).Array.Reshape(h, shape...))
}

// Cross returns the cross products of the vectors along the last axes.
func Cross(h Host, a, b *Array) *Array {
	if a.NDim() == 0 || b.NDim() == 0 {
		panic(h.Errorf(ValueError, "At least one array has zero dimension"))
	}
	if m, n := a.Shape[a.NDim()-1], b.Shape[b.NDim()-1]; m != 3 || n != 3 {
		panic(h.Errorf(ValueError, "Both input arrays must be (arrays of) 3-dimensional vectors, but they are %d and %d "+
			"dimensional instead.", m, n))
	}
	shape, dtype := a.Shape, max(a.DType, b.DType)
	if !slices.Equal(shape, b.Shape) {
		shape = Broadcast(h, shape, b.Shape)
	}
	times, minus := Multiply.loops[dtype].apply, Subtract.loopFor(h, Of(a), Of(b)).apply
	result := New(h, dtype, shape...)
	h.Work(3 * result.size)
	xs, ys := spread(h, Of(a), dtype, shape), spread(h, Of(b), dtype, shape)
	for at := 0; at < result.size; at += 3 {
		x, y, out := xs[at:at+3], ys[at:at+3], result.cells[at:at+3]
		out[0] = minus(times(x[1], y[2]), times(x[2], y[1]))
		out[1] = minus(times(x[2], y[0]), times(x[0], y[2]))
		out[2] = minus(times(x[0], y[1]), times(x[1], y[0]))
	}
	return result
}

// Convolve returns the full convolution of two vectors that are not empty.
func Convolve(h Host, a, b *Array) *Array {
	dtype := max(a.DType, b.DType)
	xs, ys := a.As(h, dtype).Cells(h), b.As(h, dtype).Cells(h)
	result := New(h, dtype, len(xs)+len(ys)-1)
	h.Work(len(xs)*len(ys)/2 + 4*result.size)
	if dtype == Float && result.size >= abreast && allFinite(xs) && allFinite(ys) {
		convolveAbreast(result.cells, xs, ys)
		return result
	}
	for k := range result.cells {
		first := max(0, k-len(ys)+1)
		n := min(k, len(xs)-1) - first + 1
		multiply(result.cells[k:], &matrix{xs, first, 1, n, 0, 1}, &matrix{ys, k - first, n, 1, -1, 0}, dtype)
	}
	return result
}

// convolveAbreast pads ys with zeros, so that neighbouring sums have the same range of xs. A finite number times zero
// leaves a sum's bits as they are.
func convolveAbreast(out, xs, ys []Cell) {
	var zeros [abreast - 1]Cell
	padded := slices.Concat(zeros[:], ys, zeros[:])
	for next := 0; next < len(out); next += abreast {
		k := min(next, len(out)-abreast)
		first, end := max(0, k-len(ys)+1), min(k+abreast, len(xs))
		dotsAbreast(out[k:], line{xs, first, 1}, line{padded, len(zeros) + k - first, -1}, end-first)
	}
}

func allFinite(xs []Cell) bool {
	return !slices.ContainsFunc(xs, func(x Cell) bool { return !finite(x) })
}
