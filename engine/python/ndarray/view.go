package ndarray

import "slices"

// view returns an array on the same cells.
func (a *Array) view(h Host, offset int, shape, strides []int) *Array {
	checkDims(h, len(shape))
	h.Alloc(HeaderBytes)
	v := &Array{cells: a.cells, offset: offset, DType: a.DType, readOnly: a.readOnly, arbitrary: a.arbitrary, size: 1, packed: true}
	v.setDims(len(shape))
	for i := len(shape) - 1; i >= 0; i-- {
		v.Shape[i], v.strides[i] = shape[i], strides[i]
		if shape[i] != 1 && strides[i] != v.size {
			v.packed = false
		}
		v.size *= shape[i]
	}
	if v.size == 0 {
		v.offset, v.packed = 0, true
	}
	return v
}

// T returns the view with the axes reversed.
func (a *Array) T(h Host) *Array {
	var shapeBuffer, strideBuffer shapeRoom
	shape, strides := append(shapeBuffer[:0], a.Shape...), append(strideBuffer[:0], a.strides...)
	slices.Reverse(shape)
	slices.Reverse(strides)
	return a.view(h, a.offset, shape, strides)
}

// Transpose returns the view whose axis i is axes[i].
func (a *Array) Transpose(h Host, axes []int) *Array {
	if len(axes) != a.NDim() {
		panic(h.Errorf(ValueError, "axes don't match array"))
	}
	var shape, strides []int
	var seen AxisSet
	for _, axis := range axes {
		axis = Axis(h, axis, a.NDim())
		if seen.has(axis) {
			panic(h.Errorf(ValueError, "repeated axis in transpose"))
		}
		seen |= 1 << axis
		shape, strides = append(shape, a.Shape[axis]), append(strides, a.strides[axis])
	}
	return a.view(h, a.offset, shape, strides)
}

// SwapAxes returns the array with two valid axes exchanged: a view, or itself if they are the same.
func (a *Array) SwapAxes(h Host, i, j int) *Array {
	if i == j {
		return a
	}
	shape, strides := slices.Clone(a.Shape), slices.Clone(a.strides)
	shape[i], shape[j] = shape[j], shape[i]
	strides[i], strides[j] = strides[j], strides[i]
	return a.view(h, a.offset, shape, strides)
}

// Reshape returns the elements in another shape, in which one length may be negative to stand for the rest.
// The result is a view wherever strides can express it, and otherwise a copy.
func (a *Array) Reshape(h Host, wanted ...int) *Array {
	var shapeBuffer, strideBuffer shapeRoom
	shape := append(shapeBuffer[:0], wanted...)
	unknown := -1
	for i, n := range shape {
		if n < 0 && unknown >= 0 {
			panic(h.Errorf(ValueError, "can only specify one unknown dimension"))
		}
		if n < 0 {
			unknown, shape[i] = i, 1
		}
	}
	size := sizeOf(h, shape)
	if unknown >= 0 && size > 0 {
		shape[unknown] = a.size / size
		size *= shape[unknown]
	} else if unknown >= 0 {
		size = -1
	}
	if size != a.size {
		panic(h.Errorf(ValueError, "cannot reshape array of size %d into shape %s", a.size, ShapeText(wanted)))
	}
	strides := append(strideBuffer[:0], shape...)
	if !a.restride(shape, strides) {
		a = a.Copy(h)
		a.restride(shape, strides)
	}
	return a.view(h, a.offset, shape, strides)
}

// restride finds strides that show the array in a shape of the same size, if there are any.
func (a *Array) restride(shape, strides []int) bool {
	// Going from the last axis, run elements are left that lie stride apart.
	old, run, stride := a.NDim(), 1, 1
	if a.packed {
		run = a.size
	}
	for i := len(shape) - 1; i >= 0; i-- {
		for a.size > 0 && run%shape[i] != 0 {
			old--
			switch {
			case a.Shape[old] == 1:
			case run == 1:
				run, stride = a.Shape[old], a.strides[old]
			case a.strides[old] == stride*run:
				run *= a.Shape[old]
			default:
				return false
			}
		}
		strides[i] = stride
		run, stride = run/max(shape[i], 1), stride*shape[i]
	}
	return true
}

// Ravel returns the elements in one dimension: a view of a packed array, and a copy of any other.
func (a *Array) Ravel(h Host) *Array {
	if !a.packed {
		a = a.Copy(h)
	}
	return a.view(h, a.offset, []int{a.size}, []int{1})
}

// Diagonal returns a read-only view of a diagonal of two valid axes, as the last axis.
func (a *Array) Diagonal(h Host, above, rowAxis, columnAxis int) *Array {
	if rowAxis == columnAxis {
		panic(h.Errorf(ValueError, "axis1 and axis2 cannot be the same"))
	}
	var shape, strides []int
	for axis, n := range a.Shape {
		if axis != rowAxis && axis != columnAxis {
			shape, strides = append(shape, n), append(strides, a.strides[axis])
		}
	}
	above = min(max(above, -maxSize), maxSize)
	row, column := max(-above, 0), max(above, 0)
	length := max(0, min(a.Shape[rowAxis]-row, a.Shape[columnAxis]-column))
	offset := a.offset + row*a.strides[rowAxis] + column*a.strides[columnAxis]
	v := a.view(h, offset, append(shape, length), append(strides, a.strides[rowAxis]+a.strides[columnAxis]))
	v.readOnly = true
	return v
}

// broadcastShape appends to room the shape that both broadcast to.
func broadcastShape(room, a, b []int) (shape []int, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape = append(room, a...)
	tail := shape[len(a)-len(b):]
	for i, n := range b {
		if tail[i] == 1 {
			tail[i] = n
		} else if n != 1 && n != tail[i] {
			return nil, false
		}
	}
	return shape, true
}

// Broadcast returns the shape that both broadcast to.
func Broadcast(h Host, a, b []int) []int {
	shape, ok := broadcastShape(nil, a, b)
	if !ok {
		panic(h.Errorf(ValueError, "operands could not be broadcast together with shapes %s %s ",
			ShapeText(a), ShapeText(b)))
	}
	return shape
}

// stretch appends to room the strides that show the array in a larger shape. Leading axes of length 1 may go.
func (a *Array) stretch(room, shape []int) (strides []int, ok bool) {
	extra := a.NDim() - len(shape)
	for axis := range extra {
		if a.Shape[axis] != 1 {
			return nil, false
		}
	}
	for i, n := range shape {
		switch axis := i + extra; {
		case axis < 0 || a.Shape[axis] == 1:
			room = append(room, 0)
		case a.Shape[axis] == n:
			room = append(room, a.strides[axis])
		default:
			return nil, false
		}
	}
	return room, true
}

// BroadcastTo returns a read-only view in a larger shape. It is charged as a copy would be, so that no array is
// larger than a loop can afford.
func (a *Array) BroadcastTo(h Host, shape []int) *Array {
	h.Alloc(8 * sizeOf(h, shape))
	var room shapeRoom
	strides, ok := a.stretch(room[:0], shape)
	if !ok || a.NDim() > len(shape) {
		panic(h.Errorf(ValueError, "operands could not be broadcast together with shapes %s %s ",
			ShapeText(a.Shape), ShapeText(shape)))
	}
	v := a.view(h, a.offset, shape, strides)
	v.readOnly = true
	return v
}

// order is how an array lies in memory, which numpy's results inherit. It shows in whether a reshape is a view.
type order int

const (
	anyOrder order = iota
	columnMajor
	rowMajor
)

// newInOrder returns an array of zeros.
func newInOrder(h Host, dtype DType, shape []int, layout order) *Array {
	if layout != columnMajor {
		return New(h, dtype, shape...)
	}
	reversed := slices.Clone(shape)
	slices.Reverse(reversed)
	return New(h, dtype, reversed...).T(h)
}

func (a *Array) order() order {
	if a == nil || len(a.Shape) < 2 {
		return anyOrder
	}
	found, previous := anyOrder, 0
	for axis, stride := range a.strides {
		stride = max(stride, -stride)
		switch {
		case a.Shape[axis] == 1 || stride == 0:
			continue
		case previous >= stride:
			return rowMajor
		case previous > 0:
			found = columnMajor
		}
		previous = stride
	}
	return found
}
