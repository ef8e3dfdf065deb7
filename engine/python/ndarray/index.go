package ndarray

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

// Get returns a[index]: a view, or a copy if the subscript has arrays.
func (a *Array) Get(h Host, index ...Index) *Array {
	s := a.selectBy(h, index)
	if s.shifts == nil {
		return s.view
	}
	result, blockStrides := s.newResult(h)
	s.pair(result, blockStrides, func(picked, block lane) { copyCells(block, picked, s.view.Shape) })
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
	values, blockStrides := s.newResult(h)
	if from := value.Array; from != nil {
		if from.NDim() > 1 && len(index) == 1 && index[0].Array.DType == Bool && index[0].axes() == a.NDim() {
			panic(h.Errorf(TypeError, "NumPy boolean array indexing assignment requires a 0 or 1-dimensional input, "+
				"input has %d dimensions", from.NDim()))
		}
		if extra := from.NDim() - values.NDim(); extra > 0 && sizeOf(h, from.Shape[extra:]) == 0 {
			from = from.Reshape(h, from.Shape[extra:]...) // numpy drops any leading axes that leave the size as it is
			value = Of(from)
		}
		if _, ok := from.stretch(nil, values.Shape); !ok {
			panic(h.Errorf(ValueError, "shape mismatch: value array of shape %s could not be broadcast to indexing "+
				"result of shape %s", ShapeText(from.Shape), ShapeText(values.Shape)))
		}
	}
	values.Assign(h, value)
	s.pair(values, blockStrides, func(picked, block lane) { copyCells(picked, block, s.view.Shape) })
}
