package ndarray

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"

func floorDiv(x, y float64) float64 {
	quotient, _ := portable.DivMod(x, y)
	return quotient
}

func modulo(x, y float64) float64 {
	_, remainder := portable.DivMod(x, y)
	return remainder
}

// Dividing an int by zero gives zero, as in numpy.

func remainderOfInts(m, n int64) int64 {
	if n == 0 {
		return 0
	}
	return m % n
}

func moduloInts(m, n int64) int64 {
	rest := remainderOfInts(m, n)
	if rest != 0 && (rest < 0) != (n < 0) {
		return rest + n
	}
	return rest
}

func floorDivInts(m, n int64) int64 {
	switch {
	case n == 0:
		return 0
	case m%n != 0 && (m < 0) != (n < 0):
		return m/n - 1
	}
	return m / n
}

// powerInts wraps around on overflow.
func powerInts(base, exponent int64) int64 {
	result := int64(1)
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}
