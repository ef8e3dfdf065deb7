package ndarray

import "slices"

// An IndexKind says what one item of a subscript is.
type IndexKind uint8

// The items of a subscript.
const (
	Position IndexKind = iota
	Range
	NewAxis
	Ellipsis
	Picks // an array of positions, or a mask
)

// An Index is one item of a subscript.
type Index struct {
	Kind              IndexKind
	HasStart, HasStop bool
	Start, Stop, Step int // a Position is in Start. Step is not zero
	Array             *Array
}

// span returns the first position and the length of a Range on an axis of length n.
func (x *Index) span(n int) (start, length int) {
	low, high := 0, n
	start, stop := low, high
	if x.Step < 0 {
		low, high = -1, n-1
		start, stop = high, low
	}
	clamp := func(i int) int {
		if i < 0 {
			i += n
		}
		return min(max(i, low), high)
	}
	if x.HasStart {
		start = clamp(x.Start)
	}
	if x.HasStop {
		stop = clamp(x.Stop)
	}
	switch {
	case x.Step == 1:
		length = max(stop-start, 0)
	case x.Step > 0 && stop > start:
		length = (stop-start-1)/x.Step + 1
	case x.Step < 0 && stop < start:
		length = (stop-start+1)/x.Step + 1
	}
	return start, length
}

// axes is the number of the array's axes that the item uses.
func (x *Index) axes() int {
	switch {
	case x.Kind == NewAxis || x.Kind == Ellipsis:
		return 0
	case x.Kind == Picks && x.Array.DType == Bool:
		return x.Array.NDim()
	}
	return 1
}

// along returns how many cells from the start of an axis a position is.
func (a *Array) along(h Host, axis, position int) int {
	n := a.Shape[axis]
	if position < -n || position >= n {
		panic(h.Errorf(IndexError, "index %d is out of bounds for axis %d with size %d", position, axis, n))
	}
	if position < 0 {
		position += n
	}
	return position * a.strides[axis]
}

func (a *Array) locate(h Host, positions []int) int {
	at := a.offset
	for axis, position := range positions {
		at += a.along(h, axis, position)
	}
	return at
}

// Element returns the element that has a position on each axis.
func (a *Array) Element(h Host, positions ...int) Scalar {
	return Scalar{a.cells[a.locate(h, positions)], a.DType}
}

// SetElement sets the element that has a position on each axis.
func (a *Array) SetElement(h Host, value Scalar, positions ...int) {
	a.checkWritable(h)
	a.cells[a.locate(h, positions)] = value.As(a.DType)
}

// Row returns the view of a position on the first axis.
func (a *Array) Row(h Host, position int) *Array {
	return a.view(h, a.offset+a.along(h, 0, position), a.Shape[1:], a.strides[1:])
}

// A selection is what a subscript picks. Its basic items give a view. Its arrays, if any, give the distances by which
// copies of that view are shifted; their axes stand before the view's axis pickedAt.
type selection struct {
	view     *Array
	shifts   *Array
	pickedAt int
}

// spareAxes checks a subscript, and returns the number of axes that it leaves to an ellipsis.
func (a *Array) spareAxes(h Host, index []Index) int {
	used, ellipses := 0, 0
	for i := range index {
		used += index[i].axes()
		if index[i].Kind == Ellipsis {
			ellipses++
		}
	}
	if ellipses > 1 {
		panic(h.Errorf(IndexError, "an index can only have a single ellipsis ('...')"))
	}
	if used > a.NDim() {
		panic(h.Errorf(IndexError, "too many indices for array: array is %d-dimensional, but %d were indexed",
			a.NDim(), used))
	}
	return a.NDim() - used
}

func (a *Array) selectBy(h Host, index []Index) (s selection) {
	spare := a.spareAxes(h, index)
	var shapeBuffer, strideBuffer shapeRoom
	shape, strides := shapeBuffer[:0], strideBuffer[:0]
	var picks []pick
	offset, axis, lastPick := a.offset, 0, -1
	for i := range index {
		x := &index[i]
		switch x.Kind {
		case Position:
			offset += a.along(h, axis, x.Start)
		case Picks:
			picks = append(picks, pick{x.Array, axis})
		case Range:
			start, length := x.span(a.Shape[axis])
			offset += start * a.strides[axis]
			stride := a.strides[axis]
			if length > 1 {
				stride *= x.Step
			}
			shape, strides = append(shape, length), append(strides, stride)
		case NewAxis:
			shape, strides = append(shape, 1), append(strides, 0)
		case Ellipsis:
			shape, strides = append(shape, a.Shape[axis:axis+spare]...), append(strides, a.strides[axis:axis+spare]...)
			axis += spare
		}
		axis += x.axes()
		// Picked axes stay in place if their items are neighbours, and otherwise go first.
		if x.Kind == Position || x.Kind == Picks {
			if lastPick < 0 {
				s.pickedAt = len(shape)
			} else if lastPick != i-1 {
				s.pickedAt = 0
			}
			lastPick = i
		}
	}
	s.view = a.view(h, offset, append(shape, a.Shape[axis:]...), append(strides, a.strides[axis:]...))
	if picks != nil {
		s.shifts = a.shifts(h, picks)
	}
	return s
}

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

func (s selection) shape() []int {
	return slices.Concat(s.view.Shape[:s.pickedAt], s.shifts.Shape, s.view.Shape[s.pickedAt:])
}

// pair calls visit with each shifted view and the matching block of other, which has the selection's shape.
func (s selection) pair(h Host, other *Array, visit func(picked, block lane)) {
	h.Work(other.size*other.NDim() + 4*s.shifts.size)
	if other.size == 0 {
		return
	}
	after := s.pickedAt + s.shifts.NDim()
	strides := slices.Concat(other.strides[:s.pickedAt], other.strides[after:])
	step := sizeOf(h, other.Shape[after:])
	for i, shift := range s.shifts.cells {
		visit(lane{s.view.cells, s.view.offset + int(CellInt(shift)), s.view.strides}, lane{other.cells, i * step, strides})
	}
}

// Get returns a[index]: a view, or a copy if the subscript has arrays.
func (a *Array) Get(h Host, index ...Index) *Array {
	s := a.selectBy(h, index)
	if s.shifts == nil {
		return s.view
	}
	result := New(h, a.DType, s.shape()...)
	s.pair(h, result, func(picked, block lane) { copyCells(block, picked, s.view.Shape) })
	return result
}

// Set does a[index] = value. Of repeated positions, the last counts.
func (a *Array) Set(h Host, value Operand, index ...Index) {
	a.checkWritable(h)
	s := a.selectBy(h, index)
	if s.shifts == nil {
		s.view.Assign(h, value)
		return
	}
	shape := s.shape()
	if from := value.Array; from != nil {
		if from.NDim() > 1 && len(index) == 1 && index[0].Array.DType == Bool && index[0].axes() == a.NDim() {
			panic(h.Errorf(TypeError, "NumPy boolean array indexing assignment requires a 0 or 1-dimensional input, "+
				"input has %d dimensions", from.NDim()))
		}
		if _, ok := from.stretch(nil, shape); !ok {
			panic(h.Errorf(ValueError, "shape mismatch: value array of shape %s could not be broadcast to indexing "+
				"result of shape %s", ShapeText(from.Shape), ShapeText(shape)))
		}
	}
	s.pair(h, Full(h, a.DType, shape, value), func(picked, block lane) { copyCells(picked, block, s.view.Shape) })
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
