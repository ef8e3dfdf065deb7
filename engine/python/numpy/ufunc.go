package numpy

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var ufuncType = object.NewType("numpy.ufunc")

// ufunc is an elementwise function of one operand or of two.
type ufunc struct {
	unary  *ndarray.Unary
	binary *ndarray.Binary
	full   *object.Builtin // reads the calls that have more than the operands
}

func ufuncs() map[string]value {
	all := map[string]value{}
	add := func(u *ufunc, name, operands string) {
		u.full = object.NewBuiltin(name+"("+operands+", /, out=, *, where=, ...)", u.callWithOptions)
		all[name] = object.Of(u)
	}
	for _, f := range ndarray.Unaries() {
		add(&ufunc{unary: f}, f.Name, "x")
	}
	for _, f := range ndarray.Binaries() {
		add(&ufunc{binary: f}, f.Name, "x1, x2")
	}
	return all
}

func (*ufunc) Type() *object.Type    { return ufuncType }
func (u *ufunc) Repr(*thread) string { return "<ufunc '" + u.full.Name + "'>" }

func (u *ufunc) Call(t *thread, args []value, names []string) value {
	switch {
	case len(names) == 0 && len(args) == 1 && u.unary != nil:
		return applyUnary(t, u.unary, args[0])
	case len(names) == 0 && len(args) == 2 && u.binary != nil:
		return applyBinary(t, u.binary, toOperand(t, args[0]), toOperand(t, args[1]))
	}
	return u.full.Call(t, args, names)
}

func (u *ufunc) callWithOptions(t *thread, args []value) value {
	operands, out, where := args[:len(args)-2], args[len(args)-2], args[len(args)-1]
	answer := u.Call(t, operands, nil)
	if !where.IsAbsent() {
		if !out.Given() {
			panic(t.Refusef("where= without out= leaves elements unset; pass out= too, or use np.where"))
		}
		answer = wrap(ndarray.Where(host(t), toOperand(t, where), toOperand(t, answer), toOperand(t, out)))
	}
	return deliver(t, u.full.Name, answer, out)
}

// deliver returns a function's answer, in its out argument if that was given.
func deliver(t *thread, name string, answer, out value) value {
	if !out.Given() {
		return answer
	}
	if tuple, ok := out.Object().(*object.Tuple); ok && len(tuple.Items) == 1 {
		out = tuple.Items[0]
	}
	if !IsArray(out) {
		panic(t.TypeErrorf("return arrays must be of ArrayType"))
	}
	asArray(out).Receive(host(t), name, toArray(t, answer))
	return out
}

func init() {
	ufuncType.Getter("__name__", func(t *thread, self value) value { return t.Str(self.Object().(*ufunc).full.Name) })
	method := func(signature string, fn func(t *thread, f *ndarray.Binary, args []value) value) {
		ufuncType.Method(signature, func(t *thread, args []value) value {
			f := args[0].Object().(*ufunc).binary
			if f == nil {
				panic(t.ValueErrorf("this method is only supported for binary functions"))
			}
			return fn(t, f, args[1:])
		})
	}
	method("outer(a, b, /, ...)", func(t *thread, f *ndarray.Binary, args []value) value {
		a, b := toArray(t, args[0]), toArray(t, args[1])
		a = a.Reshape(host(t), slices.Concat(a.Shape, slices.Repeat([]int{1}, b.NDim()))...)
		return applyBinary(t, f, ndarray.Of(a), ndarray.Of(b))
	})
	method("accumulate(array, axis=, ...)", func(t *thread, f *ndarray.Binary, args []value) value {
		a := toArray(t, args[0])
		return wrap(f.Accumulate(host(t), a, ndarray.Axis(host(t), optionalInt(t, args[1], 0), a.NDim())))
	})
	method("reduce(array, axis=, *, keepdims=, ...)", func(t *thread, f *ndarray.Binary, args []value) value {
		for _, r := range reductions {
			if r.ufunc == f.Name {
				return r.call(t, []value{args[0], args[1].Or(object.Int(0)), {}, args[2]})
			}
		}
		panic(t.Refusef("np.%s.reduce is not supported; write functools.reduce(np.%[1]s, array)", f.Name))
	})
}
