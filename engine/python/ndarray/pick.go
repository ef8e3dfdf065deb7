package ndarray

import "slices"

// A pick is an array in a subscript, with the first axis that it applies to.
type pick struct {
	by   *Array
	axis int
}

func (a *Array) shifts(h Host, picks []pick) *Array {
	var shape []int
	shapes, fits := "", true
	for i, p := range picks {
		if p.by.DType == Float {
			panic(h.Errorf(IndexError, "arrays used as indices must be of integer (or boolean) type"))
		}
		if p.by.DType == Bool {
			picks[i] = pick{a.maskShifts(h, p), -1}
		}
		if fits {
			shape, fits = broadcastShape(nil, shape, picks[i].by.Shape)
		}
	}
	if !fits {
		for _, p := range picks {
			shapes += ShapeText(p.by.Shape) + " "
		}
		panic(h.Errorf(IndexError, "shape mismatch: indexing arrays could not be broadcast together with shapes %s", shapes))
	}
	total := New(h, Int, shape...)
	for _, p := range picks {
		h.Work(total.size)
		for i, cell := range spread(h, Of(p.by), Int, shape) {
			shift := CellInt(cell)
			if p.axis >= 0 {
				shift = int64(a.along(h, p.axis, int(shift)))
			}
			total.cells[i] = IntCell(CellInt(total.cells[i]) + shift)
		}
	}
	return total
}

func (a *Array) maskShifts(h Host, mask pick) *Array {
	for i, n := range mask.by.Shape {
		if axis := mask.axis + i; n != a.Shape[axis] && mask.by.size > 0 {
			panic(h.Errorf(IndexError, "boolean index did not match indexed array along axis %d; size of axis is %d "+
				"but size of corresponding boolean axis is %d", axis, a.Shape[axis], n))
		}
	}
	found := FlatNonzero(h, mask.by)
	h.Work(found.size * mask.by.NDim())
	for i, cell := range found.cells {
		position, shift := int(CellInt(cell)), 0
		for axis := mask.axis + mask.by.NDim() - 1; axis >= mask.axis; axis-- {
			shift += position % a.Shape[axis] * a.strides[axis]
			position /= a.Shape[axis]
		}
		found.cells[i] = IntCell(int64(shift))
	}
	return found
}

// newResult returns an array of the selection's shape. As in numpy, its picked axes are outermost in memory, so its
// buffer has one packed block for each shift.
func (s selection) newResult(h Host) (result *Array, blockStrides []int) {
	picked, rest := s.shifts.Shape, s.view.Shape
	result = New(h, s.view.DType, slices.Concat(picked, rest)...)
	h.Work(result.size*result.NDim() + 4*s.shifts.size)
	pickedStrides, blockStrides := result.strides[:len(picked)], result.strides[len(picked):]
	if s.pickedAt > 0 {
		result = result.view(h, 0,
			slices.Concat(rest[:s.pickedAt], picked, rest[s.pickedAt:]),
			slices.Concat(blockStrides[:s.pickedAt], pickedStrides, blockStrides[s.pickedAt:]))
	}
	return result, blockStrides
}

// pair calls visit with each shifted view and its block of a result.
func (s selection) pair(result *Array, blockStrides []int, visit func(picked, block lane)) {
	if result.size == 0 {
		return
	}
	for i, shift := range s.shifts.cells {
		picked := lane{s.view.cells, s.view.offset + int(CellInt(shift)), s.view.strides}
		visit(picked, lane{result.cells, i * s.view.size, blockStrides})
	}
}

// FlatNonzero returns the row-major positions of the elements that are not zero.
func FlatNonzero(h Host, a *Array) *Array {
	h.Work(2 * a.size)
	mask := a.As(h, Bool).Cells(h)
	found := New(h, Int, int(CellInt(sumInts(mask))))
	rest := found.cells
	for position, cell := range mask {
		if CellInt(cell) != 0 {
			rest[0], rest = IntCell(int64(position)), rest[1:]
		}
	}
	return found
}
