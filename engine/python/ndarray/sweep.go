package ndarray

import "slices"

// A line is an operand's elements along the result's last axis: cells[at], cells[at+step] and so on.
type line struct {
	cells    []Cell
	at, step int
}

// A sheet is an operand as rows of lines, each rowStep after the last.
type sheet struct {
	line
	rowStep int
}

// run fills result, which is packed or has one dimension.
func (b *Binary) run(h Host, l *binaryLoop, result *Array, x, y Operand) {
	h.Work(b.cost * result.size)
	var xRoom, yRoom [1]Cell
	xs, ys := sheet{line: line{cells: xRoom[:]}}, sheet{line: line{cells: yRoom[:]}}
	xs.read(h, &x, l.in, result.Shape)
	ys.read(h, &y, l.in, result.Shape)
	out, rows, columns := line{result.cells, result.offset, 1}, 1, result.size
	switch result.NDim() {
	case 1:
		out.step = result.strides[0]
	case 2:
		if width := result.Shape[1]; xs.rowStep != width*xs.step || ys.rowStep != width*ys.step {
			rows, columns = result.Shape[0], width
		}
	}
	for range rows {
		b.sweep(l, &out, &xs.line, &ys.line, columns)
		out.at, xs.at, ys.at = out.at+columns, xs.at+xs.rowStep, ys.at+ys.rowStep
	}
}

// read shows an operand's elements, cast and broadcast. The sheet comes with one cell, which is for a scalar.
func (s *sheet) read(h Host, o *Operand, dtype DType, shape []int) {
	switch {
	case o.Array == nil:
		s.cells[0] = o.Scalar.As(dtype)
	case len(shape) > 2:
		s.cells, s.step = spread(h, *o, dtype, shape), 1
	default:
		a := o.Array.As(h, dtype)
		s.cells, s.at, s.step, s.rowStep = a.cells, a.offset, a.strideFromEnd(1), a.strideFromEnd(2)
	}
}

// strideFromEnd is the stride of an axis as broadcasting sees it, which is 0 if the axis is missing or of length 1.
func (a *Array) strideFromEnd(n int) int {
	if axis := len(a.Shape) - n; axis >= 0 && a.Shape[axis] != 1 {
		return a.strides[axis]
	}
	return 0
}

// sweep computes n elements. The four operations on floats are written out, since a call costs more than they do.
func (b *Binary) sweep(l *binaryLoop, out, x, y *line, n int) {
	zs, xs, ys := out.cells, x.cells, y.cells
	k, i, j := out.at, x.at, y.at
	dk, di, dj := out.step, x.step, y.step
	switch floats := l.in == Float; {
	case floats && b == Add:
		for ; n > 0; n, k, i, j = n-1, k+dk, i+di, j+dj {
			zs[k] = xs[i] + ys[j]
		}
	case floats && b == Subtract:
		for ; n > 0; n, k, i, j = n-1, k+dk, i+di, j+dj {
			zs[k] = xs[i] - ys[j]
		}
	case floats && b == Multiply:
		for ; n > 0; n, k, i, j = n-1, k+dk, i+di, j+dj {
			zs[k] = xs[i] * ys[j]
		}
	case floats && b == Divide:
		for ; n > 0; n, k, i, j = n-1, k+dk, i+di, j+dj {
			zs[k] = xs[i] / ys[j]
		}
	case floats && b == Power && len(ys) == 1 && ys[0] == 2:
		for ; n > 0; n, k, i = n-1, k+dk, i+di {
			zs[k] = xs[i] * xs[i]
		}
	default:
		for apply := l.apply; n > 0; n, k, i, j = n-1, k+dk, i+di, j+dj {
			zs[k] = apply(xs[i], ys[j])
		}
	}
}

// canHold reports whether an array that nobody else can see may serve as a new one of this type and shape.
func (a *Array) canHold(dtype DType, shape []int) bool {
	return a != nil && a.packed && a.DType == dtype && slices.Equal(a.Shape, shape)
}
