package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// process is a Gaussian process with a Matérn 5/2 kernel.
type process struct {
	// axes has a direction in each row, or is nil for the cube's own. points and lengths are along those.
	axes   *mat.Dense
	points [][]float64
	values []float64
	// lengths has how far each coordinate must move to matter. roughness is the share of the variance that is noise.
	lengths   []float64
	roughness float64
	// logPosterior compares processes that were fitted to the same values.
	logPosterior float64

	mean, variance float64
	// upper is the Cholesky factor U of the points' correlations, and whitened solves Uᵀw = values - mean.
	upper    blas64.Triangular
	whitened []float64
	scratch  []float64
}

// fit finds the most probable process. With reshape, it also chooses a power of the values (a Box-Cox transform), so that
// a few very bad ones do not hide the differences among the good, and the tip of a cone is rounded.
func fit(points [][]float64, values []float64, axes *mat.Dense, reshape bool) *process {
	var turned [][]float64
	for _, point := range points {
		turned = append(turned, along(axes, point))
	}
	dimensions, n := len(points[0]), float64(len(values))
	least, typical := floats.Min(values), typicalExcess(values)
	// Each setting has a standard normal prior. They are for the lengths, the roughness, and the reshaping's knee and power.
	build := func(settings []float64) *process {
		p := &process{axes: axes, points: turned, values: slices.Clone(values)}
		for _, setting := range settings[:dimensions] {
			p.lengths = append(p.lengths, math.Exp(setting))
		}
		p.roughness = 1e-8 + 3e-5*math.Exp(3*settings[dimensions])
		knee, power := typical*math.Exp(1.5*settings[dimensions+1]), 0.501+settings[dimensions+2] // the simplex never meets 0
		for i := 0; reshape && i < len(values); i++ {
			logarithm := math.Log1p((values[i] - least) / knee)
			p.values[i] = math.Expm1(power*logarithm) / power
			p.logPosterior += (power-1)*logarithm - math.Log(knee) // the change of variables
		}
		p.mean = stat.Mean(p.values, nil)
		logDeterminant := p.factorize()
		p.variance = max(floats.Dot(p.whitened, p.whitened)/n, 1e-12)
		p.logPosterior -= (logDeterminant + n*math.Log(p.variance) + floats.Dot(settings, settings)) / 2
		return p
	}
	improbability := func(settings []float64) float64 { return -build(settings).logPosterior }
	return build(minimize(improbability, make([]float64, dimensions+3), 60+20*dimensions, &optimize.NelderMead{SimplexSize: 1}))
}

// fitObjective also tries the principal axes of the better points, which run along any valley that those lie in.
func fitObjective(points [][]float64, values []float64) *process {
	plain, dimensions := fit(points, values, nil, true), len(points[0])
	if dimensions == 1 || len(points) <= dimensions {
		return plain
	}
	order := make([]int, len(values))
	floats.Argsort(slices.Clone(values), order)
	rows, weights := mat.NewDense(len(points), dimensions, nil), make([]float64, len(points))
	for rank, i := range order {
		rows.SetRow(rank, points[i])
		weights[rank] = math.Pow(float64(len(order)-rank), 4)
	}
	var components stat.PC
	if !components.PrincipalComponents(rows, weights) {
		return plain
	}
	var columns mat.Dense
	components.VectorsTo(&columns)
	if turned := fit(points, values, mat.DenseCopyOf(columns.T()), true); turned.logPosterior > plain.logPosterior {
		return turned
	}
	return plain
}

func along(axes *mat.Dense, point []float64) []float64 {
	turned := slices.Clone(point)
	for i := 0; axes != nil && i < len(point); i++ {
		turned[i] = floats.Dot(axes.RawRowView(i), point)
	}
	return turned
}

// typicalExcess is the median of how far values lie above the least. It is positive.
func typicalExcess(values []float64) float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(distinct) == 1 {
		return 1
	}
	return distinct[len(distinct)/2] - distinct[0]
}

// minimize returns the best point among a number of evaluations, the first of which is at start.
func minimize(f func([]float64) float64, start []float64, evaluations int, method optimize.Method) []float64 {
	best, least := slices.Clone(start), f(start)
	keepBest := func(x []float64) float64 {
		value := f(x)
		if value < least {
			best, least = slices.Clone(x), value
		}
		return value
	}
	// A method that gives up has still shown its best point.
	_, _ = optimize.Minimize(optimize.Problem{Func: keepBest}, start, &optimize.Settings{FuncEvaluations: evaluations}, method)
	return best
}

func (p *process) correlation(a, b []float64) float64 {
	var squared float64
	for i, length := range p.lengths {
		gap := (a[i] - b[i]) / length
		squared += gap * gap
	}
	r := math.Sqrt(5 * squared)
	return (1 + r + r*r/3) * math.Exp(-r)
}

// factorize returns the logarithm of the correlations' determinant.
func (p *process) factorize() float64 {
	n := len(p.points)
	correlations := mat.NewSymDense(n, nil)
	for i, a := range p.points {
		for j, b := range p.points[:i] {
			correlations.SetSym(i, j, p.correlation(a, b))
		}
		correlations.SetSym(i, i, 1+p.roughness)
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(correlations) { // the roughness makes it positive definite, unless a setting overflowed
		return math.Inf(1)
	}
	p.upper, p.scratch = cholesky.RawU().(*mat.TriDense).RawTriangular(), make([]float64, n)
	p.whitened = slices.Clone(p.values)
	floats.AddConst(-p.mean, p.whitened)
	p.whiten(p.whitened)
	return cholesky.LogDet()
}

func (p *process) whiten(vector []float64) {
	blas64.Trsv(blas.Trans, p.upper, blas64.Vector{N: len(vector), Inc: 1, Data: vector})
}

func (p *process) predict(point []float64) (mean, deviation float64) {
	point = along(p.axes, point)
	for i, known := range p.points {
		p.scratch[i] = p.correlation(point, known)
	}
	p.whiten(p.scratch)
	return p.mean + floats.Dot(p.scratch, p.whitened), math.Sqrt(p.variance * max(1-floats.Dot(p.scratch, p.scratch), 1e-12))
}

// expect takes the prediction at a point for a result, so that the next point of a round is sought elsewhere.
func (p *process) expect(point []float64) (value float64) {
	value, _ = p.predict(point)
	p.points, p.values = append(slices.Clip(p.points), along(p.axes, point)), append(p.values, value)
	p.factorize()
	return value
}
