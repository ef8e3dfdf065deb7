package mem

import "math"

// CompilerEpsilon is what MuJoCo's compiler takes for nothing.
const CompilerEpsilon = 1e-14

// Normalise scales a quaternion to length 1 as the compiler does, which leaves one that is nearly so alone.
func Normalise(quat []float64) {
	length := math.Sqrt(SumOfSquares(quat))
	if math.Abs(length-1) > CompilerEpsilon {
		for i := range quat {
			quat[i] /= length
		}
	}
}

// SumOfSquares has the same bits on every CPU, since no operation in it can be fused.
func SumOfSquares(values []float64) (sum float64) {
	for _, value := range values {
		sum += float64(value * value)
	}
	return sum
}
