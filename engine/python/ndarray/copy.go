package ndarray

import "slices"

// A lane is a place in a buffer, with the strides by which to walk from it.
type lane struct {
	cells   []Cell
	at      int
	strides []int
}

func (a *Array) lane() lane { return lane{a.cells, a.offset, a.strides} }

// copyCells copies a block that is not empty.
func copyCells(to, from lane, shape []int) {
	switch len(shape) {
	case 0:
		to.cells[to.at] = from.cells[from.at]
	case 1:
		toStride, fromStride := to.strides[0], from.strides[0]
		for i := range shape[0] {
			to.cells[to.at+i*toStride] = from.cells[from.at+i*fromStride]
		}
	case 2:
		toStride, fromStride := to.strides[1], from.strides[1]
		for row := range shape[0] {
			i, j := to.at+row*to.strides[0], from.at+row*from.strides[0]
			for range shape[1] {
				to.cells[i] = from.cells[j]
				i, j = i+toStride, j+fromStride
			}
		}
	default:
		for i := range shape[0] {
			copyCells(
				lane{to.cells, to.at + i*to.strides[0], to.strides[1:]},
				lane{from.cells, from.at + i*from.strides[0], from.strides[1:]},
				shape[1:])
		}
	}
}

// copyFrom fills the array from cells of its own type.
func (a *Array) copyFrom(h Host, from lane) {
	h.Work(a.size * max(1, a.NDim()-1))
	if a.size > 0 {
		copyCells(a.lane(), from, a.Shape)
	}
}

// Copy returns a packed copy.
func (a *Array) Copy(h Host) *Array {
	c := New(h, a.DType, a.Shape...)
	if a.packed {
		copy(c.cells, a.cells[a.offset:])
	} else {
		c.copyFrom(h, a.lane())
	}
	return c
}

// Convert returns a copy of any type, which lies in memory as the array does. Floats are truncated to ints.
func (a *Array) Convert(h Host, dtype DType) *Array {
	if a.order() == columnMajor {
		return a.T(h).Convert(h, dtype).T(h)
	}
	c := a.Copy(h)
	if dtype != a.DType {
		h.Work(a.size)
		c.DType = dtype
		for i, cell := range c.cells {
			c.cells[i] = Scalar{cell, a.DType}.As(dtype)
		}
	}
	return c
}

// As returns the array itself if it has that type, and otherwise a converted copy.
func (a *Array) As(h Host, dtype DType) *Array {
	if a.DType == dtype {
		return a
	}
	return a.Convert(h, dtype)
}

func (a *Array) checkWritable(h Host) {
	if a.readOnly {
		panic(h.Errorf(ValueError, "assignment destination is read-only"))
	}
}

// Assign sets every element from a value that is broadcast and cast. The value may overlap the array.
func (a *Array) Assign(h Host, value Operand) {
	a.checkWritable(h)
	from := value.Array
	if from == nil {
		var still [MaxDims]int
		a.copyFrom(h, lane{[]Cell{value.Scalar.As(a.DType)}, 0, still[:]})
		return
	}
	if sameBuffer(a, from) && a.NDim() == 1 && slices.Equal(a.Shape, from.Shape) && a.strides[0]*from.strides[0] > 0 {
		a.assignUnbuffered(h, from)
		return
	}
	if from.DType != a.DType || sameBuffer(a, from) {
		from = from.Convert(h, a.DType)
	}
	var room shapeRoom
	strides, ok := from.stretch(room[:0], a.Shape)
	if !ok {
		panic(h.Errorf(ValueError, "could not broadcast input array from shape %s into shape %s",
			ShapeText(from.Shape), ShapeText(a.Shape)))
	}
	a.copyFrom(h, lane{from.cells, from.offset, strides})
}

// assignUnbuffered copies between two vectors that run the same way through one buffer. As in numpy, only the
// direction of the copy protects the source, so with different strides, as in m[:, 2] = m[1], it may read an element
// that it has already written.
func (a *Array) assignUnbuffered(h Host, source *Array) {
	h.Work(a.size)
	to, from := a.lane(), source.lane()
	turn := func(l lane) lane { return lane{l.cells, l.at + (a.size-1)*l.strides[0], []int{-l.strides[0]}} }
	if to.strides[0] < 0 {
		to, from = turn(to), turn(from)
	}
	if from.at < to.at && to.at < from.at+a.size*from.strides[0] {
		to, from = turn(to), turn(from)
	}
	copyCells(to, from, a.Shape)
}

// Full returns a new array that holds a value, broadcast and cast.
func Full(h Host, dtype DType, shape []int, value Operand) *Array {
	a := New(h, dtype, shape...)
	a.Assign(h, value)
	return a
}

// spread returns the cells of a value in a shape that it broadcasts to. They may be the value's own.
func spread(h Host, value Operand, dtype DType, shape []int) []Cell {
	if a := value.Array; a != nil && a.DType == dtype && slices.Equal(a.Shape, shape) {
		return a.Cells(h)
	}
	return Full(h, dtype, shape, value).cells
}

// Concatenate joins arrays along an axis.
func Concatenate(h Host, parts []*Array, axis int) *Array {
	if len(parts) == 0 {
		panic(h.Errorf(ValueError, "need at least one array to concatenate"))
	}
	if parts[0].NDim() == 0 {
		panic(h.Errorf(ValueError, "zero-dimensional arrays cannot be concatenated"))
	}
	var room shapeRoom
	shape := append(room[:0], parts[0].Shape...)
	axis = Axis(h, axis, len(shape))
	shape[axis] = 0
	dtype, layout := Bool, anyOrder
	for i, part := range parts {
		checkJoinable(h, parts[0], part, i, axis)
		shape[axis] += part.Shape[axis]
		dtype, layout = max(dtype, part.DType), max(layout, part.order())
	}
	joined := newInOrder(h, dtype, shape, layout)
	h.Work((joined.size + len(parts)) * len(shape))
	to := joined.lane()
	for _, part := range parts {
		if part.size > 0 {
			copyCells(to, part.As(h, dtype).lane(), part.Shape)
		}
		to.at += part.Shape[axis] * joined.strides[axis]
	}
	return joined
}

func checkJoinable(h Host, first, part *Array, index, axis int) {
	if part.NDim() != first.NDim() {
		panic(h.Errorf(ValueError, "all the input arrays must have same number of dimensions, but the array at index 0 "+
			"has %d dimension(s) and the array at index %d has %d dimension(s)", first.NDim(), index, part.NDim()))
	}
	for i, n := range part.Shape {
		if i != axis && n != first.Shape[i] {
			panic(h.Errorf(ValueError, "all the input array dimensions except for the concatenation axis must match "+
				"exactly, but along dimension %d, the array at index 0 has size %d and the array at index %d has size %d",
				i, first.Shape[i], index, n))
		}
	}
}

// Where takes from yes where the condition holds, and from no elsewhere.
func Where(h Host, condition, yes, no Operand) *Array {
	shape := Broadcast(h, Broadcast(h, condition.shape(), yes.shape()), no.shape())
	if len(shape) > 1 && max(condition.Array.order(), yes.Array.order(), no.Array.order()) == columnMajor {
		return Where(h, condition.transposed(h, shape), yes.transposed(h, shape), no.transposed(h, shape)).T(h)
	}
	result := Full(h, max(yes.DType(), no.DType()), shape, no)
	chosen := spread(h, yes, result.DType, shape)
	for i, holds := range spread(h, condition, Bool, shape) {
		if CellInt(holds) != 0 {
			result.cells[i] = chosen[i]
		}
	}
	return result
}
