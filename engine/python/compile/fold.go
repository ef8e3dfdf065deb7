package compile

import (
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// foldingLimits are far above what the constants of the largest source need.
var foldingLimits = object.Limits{Work: 1 << 27, MemoryBytes: 1 << 28, Recursion: 2 * syntax.MaxDepth}

// fold returns the value of a constant expression, or an absent value.
func (c *compiler) fold(e syntax.Expr) value {
	v, known := c.folded[e]
	if !known {
		v = c.foldOnce(e)
		c.folded[e] = v
	}
	return v
}

func (c *compiler) foldOnce(e syntax.Expr) value {
	if n := c.exact(e); n != nil && n.IsInt64() {
		return object.Int(n.Int64())
	}
	t := c.folder
	isNumber := func(v value) bool { return v.IsScalar() && v != object.None }
	switch n := e.(type) {
	case nil:
		return object.None
	case *syntax.Constant:
		return c.literal(n.Value)
	case *syntax.UnaryOp:
		if operand := c.fold(n.Operand); isNumber(operand) && n.Op != syntax.Not {
			return c.attempt(n, func() value { return t.Unary(unaryOps[n.Op], operand) })
		}
	case *syntax.BinOp:
		if a, b := c.fold(n.Left), c.fold(n.Right); isNumber(a) && isNumber(b) {
			return c.attempt(n, func() value { return t.Binary(binaryOps[n.Op], a, b) })
		}
	case *syntax.Tuple:
		if items, ok := c.foldAll(n.Elts...); ok {
			return object.Of(&object.Tuple{Items: items})
		}
	case *syntax.Slice:
		if parts, ok := c.foldAll(n.Lower, n.Upper, n.Step); ok {
			return object.Of(&object.Slice{Start: parts[0], Stop: parts[1], Step: parts[2]})
		}
	case *syntax.JoinedStr:
		if len(n.Values) == 1 {
			return c.fold(n.Values[0])
		}
	}
	return value{}
}

// attempt returns an absent value where compute raises, so that it raises again if it is ever run.
func (c *compiler) attempt(at syntax.Node, compute func() value) (v value) {
	if stop := c.folder.Guard(func() { v = compute() }); stop != nil && stop.Cause == object.Refused {
		panic(unsupported(at, "%s", stop.Message))
	}
	return v
}

func (c *compiler) foldAll(list ...syntax.Expr) ([]value, bool) {
	values := make([]value, len(list))
	for i, e := range list {
		if values[i] = c.fold(e); values[i].IsAbsent() {
			return nil, false
		}
	}
	return values, true
}

func (c *compiler) literal(literal any) value {
	switch v := literal.(type) {
	case nil:
		return object.None
	case bool:
		return object.Bool(v)
	case int64:
		return object.Int(v)
	case float64:
		return object.Float(v)
	case string:
		return object.Of(c.intern(v))
	}
	return object.Ellipsis
}

// foldReadOnly makes a constant of a list or a set of constants that is only searched or looped over, as CPython does.
func (c *compiler) foldReadOnly(e syntax.Expr) {
	switch n := e.(type) {
	case *syntax.List:
		c.folded[e] = c.fold(&syntax.Tuple{Elts: n.Elts})
	case *syntax.Set:
		c.folded[e] = c.foldSet(n)
	}
}

// foldSet returns the frozenset that CPython's compiler makes of a display of constants, or an absent value. That
// compiler builds it twice, and shares it among equal displays, all of which shows in its order.
func (c *compiler) foldSet(n *syntax.Set) value {
	items, ok := c.foldAll(n.Elts...)
	if !ok {
		return value{}
	}
	t := c.folder
	return c.attempt(n, func() value {
		defer t.Release(t.Mark())
		keys := t.SetOf(t.NewTuple(items...)).Keys(t)
		texts := make([]string, len(keys))
		for i, key := range keys {
			texts[i] = t.Repr(key)
		}
		slices.Sort(texts)
		identity := strings.Join(texts, ",")
		if c.sets[identity].IsAbsent() {
			c.sets[identity] = t.SetOf(t.NewTuple(keys...)).Freeze()
		}
		return c.sets[identity]
	})
}
