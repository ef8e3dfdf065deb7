// Package ndarray has numpy's arrays of float64, int64 and bool, and knows nothing of the interpreter.
//
// Views, broadcasting, casting, the order of summation and the text of errors are numpy's. Every function that loops or
// allocates first charges its Host, and fails by panicking with the Host's error.
//
// Results are part of the log format, so no product here may be fused into a sum: each is wrapped in float64().
package ndarray

import (
	"strconv"
	"strings"
	"unsafe"
)

// A Host pays for work and memory, and owns the errors. Work and Alloc panic at a limit.
type Host interface {
	Work(units int) // a unit is about one element touched
	Alloc(bytes int)
	// Errorf returns the value to panic with.
	Errorf(fault Fault, format string, values ...any) any
}

// A Fault is the kind of an error, named after numpy's exception.
type Fault int

// Unsupported is what numpy does and this package does not.
const (
	ValueError Fault = iota
	TypeError
	IndexError
	AxisError
	LinAlgError
	Unsupported
)

// MaxDims is the most dimensions that an array has.
const MaxDims = 32

// maxSize is beyond every memory limit, and far from overflow.
const maxSize = 1 << 40

// An Array is a strided view of cells, which other arrays may share.
type Array struct {
	Shape    []int // not to be changed
	strides  []int // in cells
	cells    []Cell
	offset   int
	size     int
	DType    DType
	packed   bool // the elements follow each other in row-major order
	readOnly bool
	// arbitrary marks a matrix of vectors that rounding chose among equally right ones, and its views.
	arbitrary bool
	dims      [4]int // backs Shape and strides, up to two dimensions
}

// HeaderBytes is the memory that an array takes apart from its cells.
const HeaderBytes = int(unsafe.Sizeof(Array{}))

// New returns an array of zeros.
func New(h Host, dtype DType, shape ...int) *Array {
	size := sizeOf(h, shape)
	h.Alloc(HeaderBytes + 8*size)
	a := allocate(size)
	a.DType, a.size, a.packed = dtype, size, true
	a.setPackedShape(shape)
	return a
}

// sizeOf counts the elements of a shape. An empty shape is charged as if its zeros were ones, so that no dimension
// is longer than a loop can afford.
func sizeOf(h Host, shape []int) int {
	checkDims(h, len(shape))
	size, empty := 1, false
	for _, n := range shape {
		switch {
		case n < 0:
			panic(h.Errorf(ValueError, "negative dimensions are not allowed"))
		case n == 0:
			empty = true
		case (n|size) >= 1<<20 && n > maxSize/size:
			size = maxSize
		default:
			size *= n
		}
	}
	if empty {
		h.Alloc(8 * size)
		return 0
	}
	return size
}

func checkDims(h Host, ndim int) {
	if ndim > MaxDims {
		panic(h.Errorf(Unsupported, "an array of more than %d dimensions is not supported; use fewer", MaxDims))
	}
}

// inline is an array and its cells in one allocation.
type inline[Cells any] struct {
	Array
	room Cells
}

func allocate(size int) *Array {
	switch {
	case size <= 4:
		block := new(inline[[4]Cell])
		block.cells = block.room[:size]
		return &block.Array
	case size <= 10:
		block := new(inline[[10]Cell])
		block.cells = block.room[:size]
		return &block.Array
	case size <= 20:
		block := new(inline[[20]Cell])
		block.cells = block.room[:size]
		return &block.Array
	case size <= 44:
		block := new(inline[[44]Cell])
		block.cells = block.room[:size]
		return &block.Array
	}
	return &Array{cells: make([]Cell, size)}
}

// setDims makes room for the shape and the strides.
func (a *Array) setDims(ndim int) {
	dims := a.dims[:]
	if ndim > 2 {
		dims = make([]int, 2*ndim)
	}
	a.Shape, a.strides = dims[:ndim:ndim], dims[ndim:2*ndim]
}

func (a *Array) setPackedShape(shape []int) {
	a.setDims(len(shape))
	stride := 1
	for i := len(shape) - 1; i >= 0; i-- {
		a.Shape[i], a.strides[i] = shape[i], stride
		stride *= shape[i]
	}
}

// FromFloats returns a float array with a copy of values, in the given shape or else in one dimension.
func FromFloats(h Host, values []float64, shape ...int) *Array {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	a := New(h, Float, shape...)
	copy(a.cells, values)
	return a
}

// FromScalar returns an array of no dimensions.
func FromScalar(h Host, s Scalar) *Array {
	a := New(h, s.DType)
	a.cells[0] = s.Cell
	return a
}

// NDim returns the number of dimensions.
func (a *Array) NDim() int { return len(a.Shape) }

// Size returns the number of elements.
func (a *Array) Size() int { return a.size }

// Packed reports whether the elements follow each other in row-major order.
func (a *Array) Packed() bool { return a.packed }

// Freeze makes the array read-only, with the views that are taken from it afterwards.
func (a *Array) Freeze() { a.readOnly = true }

// WritableLike lets a view be written to if its base can be.
func (a *Array) WritableLike(base *Array) { a.readOnly = base.readOnly }

// Buffer returns all the cells that the array keeps alive, which its views share.
func (a *Array) Buffer() []Cell { return a.cells }

// Cells returns the elements in row-major order. They are the array's own if it is packed, as a new array is, and
// otherwise a copy.
func (a *Array) Cells(h Host) []Cell {
	if !a.packed {
		return a.Copy(h).cells
	}
	return a.cells[a.offset : a.offset+a.size]
}

// Floats is Cells of the array as float64.
func (a *Array) Floats(h Host) []float64 { return a.As(h, Float).Cells(h) }

// At returns the element at a position in row-major order.
func (a *Array) At(position int) Scalar {
	if a.packed {
		return Scalar{a.cells[a.offset+position], a.DType}
	}
	at := a.offset
	for axis := len(a.Shape) - 1; axis >= 0; axis-- {
		at += position % a.Shape[axis] * a.strides[axis]
		position /= a.Shape[axis]
	}
	return Scalar{a.cells[at], a.DType}
}

// Axis checks an axis of an array of ndim dimensions, and counts a negative one from the end.
func Axis(h Host, axis, ndim int) int {
	if axis < -ndim || axis >= ndim {
		panic(h.Errorf(AxisError, "axis %d is out of bounds for array of dimension %d", axis, ndim))
	}
	if axis < 0 {
		return axis + ndim
	}
	return axis
}

// ShapeText writes a shape as numpy's errors do.
func ShapeText(shape []int) string {
	parts := make([]string, len(shape))
	for i, n := range shape {
		parts[i] = strconv.Itoa(n)
	}
	if len(shape) == 1 {
		parts = append(parts, "")
	}
	return "(" + strings.Join(parts, ",") + ")"
}

func sameBuffer(a, b *Array) bool { return a.size > 0 && b.size > 0 && &a.cells[0] == &b.cells[0] }

// shapeRoom holds the usual shapes on the stack.
type shapeRoom [4]int
