package stdlib

import (
	"math/big"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// workPerBigInt is the cost of a short computation with math/big.
const workPerBigInt = 200

func fromBig(t *thread, n *big.Int) value {
	t.Work(workPerBigInt)
	if !n.IsInt64() {
		panic(tooLarge(t))
	}
	return object.Int(n.Int64())
}

func nonNegative(t *thread, v value, complaint string) int64 {
	n := t.ToInt(v)
	if n < 0 {
		panic(t.ValueErrorf("%s", complaint))
	}
	return n
}

func factorial(t *thread, args []value) value {
	n := nonNegative(t, args[0], "factorial() not defined for negative values")
	return fallingProduct(t, n, n)
}

// fallingProduct returns n (n-1) ... with k factors.
func fallingProduct(t *thread, n, k int64) value {
	const mostFactors = 20 // 21! is past 64 bits
	switch {
	case k > n:
		return object.Int(0)
	case k > mostFactors:
		panic(tooLarge(t))
	case k == 0:
		return object.Int(1)
	}
	return fromBig(t, new(big.Int).MulRange(n-k+1, n))
}

func chosen(t *thread, args []value) (n, k int64) {
	return nonNegative(t, args[0], "n must be a non-negative integer"),
		nonNegative(t, args[1], "k must be a non-negative integer")
}

func permutations(t *thread, args []value) value {
	if !args[1].Given() {
		return factorial(t, args)
	}
	n, k := chosen(t, args)
	return fallingProduct(t, n, k)
}

func combinations(t *thread, args []value) value {
	const mostChosen = 33 // 68 choose 34 is past 64 bits
	n, k := chosen(t, args)
	switch {
	case k > n:
		return object.Int(0)
	case min(k, n-k) > mostChosen:
		panic(tooLarge(t))
	}
	t.Work(int(min(k, n-k)) * workPerBigInt / 4)
	return fromBig(t, new(big.Int).Binomial(n, k))
}

func gcd(t *thread, args []value) value {
	divisor := new(big.Int)
	for _, arg := range args {
		t.Work(workPerBigInt)
		divisor.GCD(nil, nil, divisor, big.NewInt(t.ToInt(arg)))
	}
	return fromBig(t, divisor)
}

func lcm(t *thread, args []value) value {
	multiple := object.Int(1)
	for _, arg := range args {
		a, b := big.NewInt(multiple.Int()), big.NewInt(t.ToInt(arg))
		if a.Sign() != 0 {
			a.Div(a, new(big.Int).GCD(nil, nil, a, b))
		}
		multiple = fromBig(t, a.Abs(a.Mul(a, b)))
	}
	return multiple
}

func integerRoot(t *thread, args []value) value {
	n := big.NewInt(nonNegative(t, args[0], "isqrt() argument must be nonnegative"))
	return fromBig(t, n.Sqrt(n))
}
