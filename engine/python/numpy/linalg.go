package numpy

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var linalgInstead = map[string]string{"eig": "use np.linalg.eigvals, or np.linalg.eigh for a symmetric matrix"}

// A decomposition takes one matrix.
type decomposition func(h ndarray.Host, matrix *ndarray.Array) []*ndarray.Array

func linalgMembers() map[string]value {
	all := object.Functions(
		object.NewBuiltin("norm(x, ord=, axis=, keepdims=)", norm),
		object.NewBuiltin("solve(a, b)", solve),
		object.NewBuiltin("inv(a)", func(t *thread, args []value) value {
			return eachMatrix(t, toSquare(t, args[0]), func(h ndarray.Host, a *ndarray.Array) []*ndarray.Array {
				return []*ndarray.Array{solveOne(t, a, ndarray.Eye(h, a.Shape[0], a.Shape[0]))}
			})
		}),
		object.NewBuiltin("cholesky(a, /, ...)", func(t *thread, args []value) value {
			return eachMatrix(t, toSquare(t, args[0]), single(ndarray.Cholesky))
		}),
		object.NewBuiltin("_pivots(a)", func(t *thread, args []value) value {
			return eachMatrix(t, toSquare(t, args[0]), single(ndarray.Pivots))
		}),
		object.NewBuiltin("_svd(a, full)", func(t *thread, args []value) value {
			return eachMatrix(t, toMatrix(t, args[0]), func(h ndarray.Host, a *ndarray.Array) []*ndarray.Array {
				u, s, vt := ndarray.SVD(h, a, t.Truth(args[1]))
				return []*ndarray.Array{u, s, vt}
			})
		}),
		object.NewBuiltin("_svd_as_in_numpy(a, full)", func(t *thread, args []value) value {
			return eachMatrix(t, toMatrix(t, args[0]), func(h ndarray.Host, a *ndarray.Array) []*ndarray.Array {
				u, s, vt := ndarray.SVDAsInNumpy(h, a, t.Truth(args[1]))
				return []*ndarray.Array{u, s, vt}
			})
		}),
		object.NewBuiltin("_eigh_as_in_numpy(a, upper)", func(t *thread, args []value) value {
			return eachMatrix(t, toSquare(t, args[0]), pair(ndarray.EighAsInNumpy, t.Truth(args[1])))
		}),
		object.NewBuiltin("_qr(a, complete)", func(t *thread, args []value) value {
			return eachMatrix(t, toMatrix(t, args[0]), pair(ndarray.QR, t.Truth(args[1])))
		}),
		object.NewBuiltin("_eigh(a, upper)", func(t *thread, args []value) value {
			return eachMatrix(t, toSquare(t, args[0]), pair(ndarray.Eigh, t.Truth(args[1])))
		}),
		object.NewBuiltin("eigvals(a)", func(t *thread, args []value) value {
			parts := decomposeStack(host(t), toSquare(t, args[0]), func(h ndarray.Host, a *ndarray.Array) []*ndarray.Array {
				re, im := ndarray.Eigenvalues(h, a, t.InVersion1())
				return []*ndarray.Array{re, im}
			})
			return newComplex(t, wrap(parts[0]), wrap(parts[1]))
		}),
		object.NewBuiltin("_square(a)", func(t *thread, args []value) value { return wrap(toSquare(t, args[0])) }),
	)
	all["LinAlgError"] = object.Of(linAlgError)
	return all
}

func single(f func(ndarray.Host, *ndarray.Array) *ndarray.Array) decomposition {
	return func(h ndarray.Host, a *ndarray.Array) []*ndarray.Array { return []*ndarray.Array{f(h, a)} }
}

func pair(f func(ndarray.Host, *ndarray.Array, bool) (*ndarray.Array, *ndarray.Array), flag bool) decomposition {
	return func(h ndarray.Host, a *ndarray.Array) []*ndarray.Array {
		first, second := f(h, a, flag)
		return []*ndarray.Array{first, second}
	}
}

func toMatrix(t *thread, v value) *ndarray.Array {
	a := toArray(t, v)
	if a.NDim() < 2 {
		panic(t.Errorf(linAlgError, "%d-dimensional array given. Array must be at least two-dimensional", a.NDim()))
	}
	return a
}

func toSquare(t *thread, v value) *ndarray.Array {
	a := toMatrix(t, v)
	if a.Shape[a.NDim()-1] != a.Shape[a.NDim()-2] {
		panic(t.Errorf(linAlgError, "Last 2 dimensions of the array must be square"))
	}
	return a
}

// eachMatrix applies f to a matrix or to each of a stack. Several results come as a tuple.
func eachMatrix(t *thread, a *ndarray.Array, f decomposition) value {
	var results []value
	for _, part := range decomposeStack(host(t), a, f) {
		results = append(results, wrap(part))
	}
	if len(results) == 1 {
		return results[0]
	}
	return t.NewTuple(results...)
}

func decomposeStack(h ndarray.Host, a *ndarray.Array, f decomposition) (stacks []*ndarray.Array) {
	if a.NDim() == 2 {
		return f(h, a)
	}
	if a.Shape[0] == 0 {
		panic(h.Errorf(ndarray.Unsupported, "an empty stack of matrices is not supported; test its length first"))
	}
	for i := range a.Shape[0] {
		for j, part := range decomposeStack(h, a.Row(h, i), f) {
			if i == 0 {
				stacks = append(stacks, ndarray.New(h, ndarray.Float, slices.Concat(a.Shape[:1], part.Shape)...))
			}
			stacks[j].Row(h, i).Assign(h, ndarray.Of(part))
		}
	}
	return stacks
}

func solve(t *thread, args []value) value {
	a, b := toSquare(t, args[0]), toArray(t, args[1])
	if b.NDim() == 0 || b.Shape[max(b.NDim()-2, 0)] != a.Shape[a.NDim()-1] {
		panic(t.ValueErrorf("solve: Input operand 1 has a mismatch in its core dimension 0: a has the shape %s, and b %s",
			ndarray.ShapeText(a.Shape), ndarray.ShapeText(b.Shape)))
	}
	if a.NDim() > 2 || b.NDim() > 2 {
		return t.Call(inSource(t, "numpy.linalg", "_solve_stack"), wrap(a), wrap(b))
	}
	return wrap(solveOne(t, a, b))
}

// solveOne refuses NaN in the matrix, since which of numpy's results it spoils depends on the BLAS.
func solveOne(t *thread, a, b *ndarray.Array) *ndarray.Array {
	if !t.InVersion1() && a.DType == ndarray.Float && slices.ContainsFunc(a.Cells(host(t)), math.IsNaN) {
		panic(t.Refusef("solving with NaN in the matrix is not supported; test it first with np.isfinite"))
	}
	return ndarray.Solve(host(t), a, b)
}

func norm(t *thread, args []value) value {
	a, order, axis, keepDims := toArray(t, args[0]), args[1], args[2], isSet(t, args[3])
	number, _ := order.Number()
	switch ofVector := a.NDim() == 1 && !axis.Given(); {
	case !order.Given() && (!axis.Given() || axis.IsInt()), number == 2 && ofVector:
		return reduce(t, ndarray.Norm, a, axis, keepDims)
	case math.IsInf(number, 1) && ofVector && a.Size() > 0:
		return reduce(t, ndarray.Max, ndarray.Absolute.Apply(host(t), a.As(host(t), ndarray.Float)), axis, keepDims)
	}
	return t.Call(inSource(t, "numpy.linalg", "_norm"),
		wrap(a), order.Or(object.None), axis.Or(object.None), object.Bool(keepDims))
}
