package ndarray

import "math"

// A DType is the type of an array's elements. Two types promote to the greater.
type DType uint8

// The supported types.
const (
	Bool DType = iota
	Int
	Float
)

func (d DType) String() string { return [...]string{"bool", "int64", "float64"}[d] }

// A Cell stores one element: a float64 as itself, an int64 by its bits, and a bool as the int64 0 or 1.
// So code that only moves elements need not know their type.
type Cell = float64

// IntCell stores an int64.
func IntCell(n int64) Cell { return math.Float64frombits(uint64(n)) }

// CellInt reads a cell of an int64 or a bool.
func CellInt(c Cell) int64 { return int64(math.Float64bits(c)) }

func boolCell(b bool) Cell {
	if b {
		return IntCell(1)
	}
	return 0
}

// A Scalar is one element with its type.
type Scalar struct {
	Cell  Cell
	DType DType
}

// FloatScalar returns x as a scalar.
func FloatScalar(x float64) Scalar { return Scalar{x, Float} }

// IntScalar returns n as a scalar.
func IntScalar(n int64) Scalar { return Scalar{IntCell(n), Int} }

// BoolScalar returns b as a scalar.
func BoolScalar(b bool) Scalar { return Scalar{boolCell(b), Bool} }

// Float returns the scalar as a float64.
func (s Scalar) Float() float64 {
	if s.DType == Float {
		return s.Cell
	}
	return float64(CellInt(s.Cell))
}

// Int returns the scalar truncated to an int64. What does not fit is the least int64, as for numpy on x86.
func (s Scalar) Int() int64 {
	switch {
	case s.DType != Float:
		return CellInt(s.Cell)
	case math.Abs(s.Cell) < 1<<63:
		return int64(s.Cell)
	}
	return math.MinInt64
}

// Bool reports whether the scalar is other than zero.
func (s Scalar) Bool() bool { return s.Float() != 0 }

// As casts the scalar to a cell of any type.
func (s Scalar) As(dtype DType) Cell {
	switch dtype {
	case Float:
		return s.Float()
	case Int:
		return IntCell(s.Int())
	}
	return boolCell(s.Bool())
}

// An Operand is an array or, if Array is nil, a scalar, which needs no allocation.
type Operand struct {
	Array  *Array
	Scalar Scalar
}

// Of returns an array as an operand.
func Of(a *Array) Operand { return Operand{Array: a} }

// DType returns the type of the operand's elements.
func (o Operand) DType() DType {
	if o.Array != nil {
		return o.Array.DType
	}
	return o.Scalar.DType
}

func (o Operand) shape() []int {
	if o.Array != nil {
		return o.Array.Shape
	}
	return nil
}

// ToArray returns the operand as an array.
func (o Operand) ToArray(h Host) *Array {
	if o.Array != nil {
		return o.Array
	}
	return FromScalar(h, o.Scalar)
}
