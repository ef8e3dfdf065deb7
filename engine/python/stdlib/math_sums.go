package stdlib

import (
	"math"
	"math/big"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
)

func hypot(t *thread, args []value) value {
	coordinates := make([]float64, 0, 4)
	for _, arg := range args {
		coordinates = append(coordinates, t.ToFloat(arg))
	}
	return length(t, coordinates)
}

func distance(t *thread, args []value) value {
	p, q := t.CollectIn(make([]value, 0, 3), args[0]), t.CollectIn(make([]value, 0, 3), args[1])
	if len(p) != len(q) {
		panic(t.ValueErrorf("both points must have the same number of dimensions"))
	}
	gaps := make([]float64, 0, 4)
	for i := range p {
		gaps = append(gaps, t.ToFloat(p[i])-t.ToFloat(q[i]))
	}
	return length(t, gaps)
}

// length returns the Euclidean norm, correctly rounded but for the rarest ties. The squares are summed in two floats,
// after a scaling by a power of two that keeps them in range.
func length(t *thread, coordinates []float64) value {
	t.Work(workPerTranscendental + 4*len(coordinates))
	if slices.ContainsFunc(coordinates, isInf) {
		return object.Float(math.Inf(1))
	}
	largest := 0.0
	for _, x := range coordinates {
		largest = max(largest, math.Abs(x))
	}
	if largest == 0 || math.IsNaN(largest) {
		return object.Float(largest)
	}
	_, exponent := math.Frexp(largest)
	var high, low float64
	for _, x := range coordinates {
		x = portable.Ldexp(x, -exponent)
		square := float64(x * x)
		sum := high + square
		low += min(high, square) - (sum - max(high, square)) + math.FMA(x, x, -square)
		high = sum
	}
	root := math.Sqrt(high + low)
	root += (math.FMA(-root, root, high) + low) / (root + root)
	return object.Float(portable.Ldexp(root, exponent))
}

// workPerExactTerm is the cost of adding to an accumulator.
const workPerExactTerm = 60

// accumulator sums floats, or products of two, with no rounding.
type accumulator struct {
	total     big.Float
	nonFinite float64 // the sum of the terms that total cannot hold
}

// exactBits spans the products of any two floats, with room to sum them and to multiply by their count.
const exactBits = 4400

func (a *accumulator) addProduct(t *thread, x, y float64) {
	t.Work(workPerExactTerm)
	if !isFinite(x) || !isFinite(y) {
		a.nonFinite += float64(x * y)
		return
	}
	term := new(big.Float).SetPrec(exactBits).Mul(big.NewFloat(x), big.NewFloat(y))
	a.total.Add(&a.total, term)
}

func (a *accumulator) rounded() float64 {
	if a.nonFinite != 0 {
		return a.nonFinite
	}
	sum, _ := a.total.Float64()
	return sum
}

func exactSum(t *thread, args []value) value {
	const largestExponent = 1024
	var sum accumulator
	var infinities float64
	for item := range t.Each(args[0]) {
		x := t.ToFloat(item)
		sum.addProduct(t, x, 1)
		if isInf(x) {
			infinities += x
		}
		if sum.total.MantExp(nil) > largestExponent {
			panic(t.Errorf(object.OverflowError, "intermediate overflow in fsum"))
		}
	}
	if math.IsNaN(infinities) {
		panic(t.ValueErrorf("-inf + inf in fsum"))
	}
	return object.Float(sum.rounded())
}

// sumOfProducts rounds only once over the first run of pairs with a plain float, as CPython does.
func sumOfProducts(t *thread, args []value) value {
	p, q := t.Collect(args[0]), t.Collect(args[1])
	if len(p) != len(q) {
		panic(t.ValueErrorf("Inputs are not the same length"))
	}
	total, i := object.Int(0), 0
	addNext := func() { total = t.Binary(object.Add, total, t.Binary(object.Mul, p[i], q[i])) }
	for ; i < len(p) && p[i].IsInt() && q[i].IsInt(); i++ {
		t.Work(4)
		addNext()
	}
	var run accumulator
	first := i
	for ; i < len(p) && isFloatPair(p[i], q[i]); i++ {
		run.addProduct(t, t.ToFloat(p[i]), t.ToFloat(q[i]))
	}
	if i > first {
		total = t.Binary(object.Add, total, object.Float(run.rounded()))
	}
	for ; i < len(p); i++ {
		t.Work(4)
		addNext()
	}
	return total
}

func isFloatPair(a, b value) bool {
	isPlainNumber := func(v value) bool { return v.IsFloat() || v.IsInt() || v.IsBool() }
	return a.IsFloat() && isPlainNumber(b) || b.IsFloat() && isPlainNumber(a)
}

func product(t *thread, args []value) value {
	result := args[1].Or(object.Int(1))
	for item := range t.Each(args[0]) {
		result = t.Binary(object.Mul, result, item)
	}
	return result
}
