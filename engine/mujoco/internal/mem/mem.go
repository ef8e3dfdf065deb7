// Package mem reads MuJoCo's arrays as Go slices, which share their memory.
// It is generic because each package that imports "C" has C types of its own.
package mem

import (
	"slices"
	"unsafe"
)

// At is one element of an array.
func At[T any](first *T, index int) T { return unsafe.Slice(first, index+1)[index] }

// Reals is an array of mjtNum.
func Reals[T ~float64, N ~int | ~int32 | ~int64](first *T, count N) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(first)), count)
}

// Ints is an array of int.
func Ints[T ~int32, N ~int | ~int32 | ~int64](first *T, count N) []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(first)), count)
}

// Row is one row of a matrix of mjtNum.
func Row[T ~float64](first *T, width, index int) []float64 {
	return slices.Clip(Reals(first, width*(index+1))[width*index:])
}

// Limit is a copy of an object's range, or nil if it is not limited.
func Limit[B ~bool, T ~float64](limited *B, ranges *T, index int) *[2]float64 {
	if !At(limited, index) {
		return nil
	}
	return new([2]float64(Row(ranges, 2, index)))
}
