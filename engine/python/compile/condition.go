package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

var comparisonOps = map[syntax.Op]object.Op{
	syntax.Lt: object.Lt, syntax.LtE: object.Le, syntax.Eq: object.Eq,
	syntax.NotEq: object.Ne, syntax.Gt: object.Gt, syntax.GtE: object.Ge,
}

// cond compiles an expression of which only the truth is wanted.
func (c *compiler) cond(e syntax.Expr) cond {
	if c.memos != nil {
		return c.memoizedTruth(c.expr(e), placeOf(e))
	}
	if _, hoisted := c.hoisted[e]; !hoisted {
		if test := c.shortcut(e); test != nil {
			c.weight++
			return test
		}
	}
	return truthOf(c.expr(e), placeOf(e))
}

func truthOf(e expr, place object.Place) cond {
	return func(f *frame) bool {
		v := e(f)
		if v.IsBool() {
			return v.Bool()
		}
		f.Place = place
		return f.T.Truth(v)
	}
}

// shortcut returns a test that makes no value on the way, or nil.
func (c *compiler) shortcut(e syntax.Expr) cond {
	switch n := e.(type) {
	case *syntax.UnaryOp:
		if n.Op == syntax.Not {
			operand := c.cond(n.Operand)
			return func(f *frame) bool { return !operand(f) }
		}
	case *syntax.BoolOp:
		tests := make([]cond, len(n.Values))
		for i, operand := range n.Values {
			tests[i] = c.cond(operand)
		}
		decisive := n.Op == syntax.Or
		return func(f *frame) bool {
			for _, test := range tests {
				if test(f) == decisive {
					return decisive
				}
			}
			return !decisive
		}
	case *syntax.IfExp:
		test, body, orElse := c.cond(n.Test), c.cond(n.Body), c.cond(n.OrElse)
		return func(f *frame) bool {
			if test(f) {
				return body(f)
			}
			return orElse(f)
		}
	case *syntax.Compare:
		if len(n.Ops) == 1 {
			return c.singleComparison(n)
		}
		chain := c.chain(n)
		return func(f *frame) bool {
			result, failed := chain(f)
			return !failed && f.T.Truth(result)
		}
	}
	return nil
}

// comparison is one link of a chain of comparisons.
type comparison struct {
	kind  syntax.Op
	op    object.Op // for a kind that is not is or in
	rich  bool
	right operand
	place object.Place
}

func (c *compiler) comparison(n *syntax.Compare, i int) *comparison {
	op, rich := comparisonOps[n.Ops[i]]
	link := &comparison{kind: n.Ops[i], op: op, rich: rich, place: placeOf(n)}
	if i == len(n.Ops)-1 && link.kind >= syntax.In {
		c.foldReadOnly(n.Comparators[i])
	}
	link.right = c.operand(n.Comparators[i])
	return link
}

func (l *comparison) apply(f *frame, a, b value) value {
	f.Place = l.place
	switch {
	case l.rich && a.IsFloat() && b.IsFloat():
		return object.Bool(object.Holds(l.op, a.Float(), b.Float()))
	case l.rich && a.IsInt() && b.IsInt():
		return object.Bool(object.Holds(l.op, a.Int(), b.Int()))
	case l.rich:
		return f.T.Compare(l.op, a, b)
	case l.kind == syntax.Is || l.kind == syntax.IsNot:
		return object.Bool(f.T.Identical(a, b) == (l.kind == syntax.Is))
	}
	return object.Bool(f.T.Contains(b, a) == (l.kind == syntax.In))
}

func (c *compiler) singleComparison(n *syntax.Compare) cond {
	left := c.operand(n.Left)
	link := c.comparison(n, 0)
	if link.right.constant == object.None && (link.kind == syntax.Is || link.kind == syntax.IsNot) {
		wanted := link.kind == syntax.Is
		return func(f *frame) bool { return (left.get(f) == object.None) == wanted }
	}
	return func(f *frame) bool {
		a := left.peek(f)
		if a.IsAbsent() {
			a = left.eval(f)
		}
		b := link.right.peek(f)
		if b.IsAbsent() {
			b = link.right.after(f, a)
		}
		switch {
		case !link.rich:
		case a.IsFloating() && b.IsFloating():
			return object.Holds(link.op, a.Float(), b.Float())
		case a.IsInt() && b.IsInt():
			return object.Holds(link.op, a.Int(), b.Int())
		case link.op == object.Eq:
			f.Place = link.place
			return f.T.Equal(a, b)
		}
		return f.T.Truth(link.apply(f, a, b))
	}
}

func (c *compiler) compare(n *syntax.Compare) expr {
	chain := c.chain(n)
	return func(f *frame) value {
		result, _ := chain(f)
		return result
	}
}

// chain gives the result of the last comparison made, and whether that was an early one, found false.
func (c *compiler) chain(n *syntax.Compare) func(f *frame) (value, bool) {
	if c.memos != nil && len(n.Ops) > 1 {
		panic(misplacedYield(n))
	}
	first := c.operand(n.Left)
	links := make([]*comparison, len(n.Ops))
	for i := range links {
		links[i] = c.comparison(n, i)
	}
	return func(f *frame) (value, bool) {
		a := first.get(f)
		for i := 0; ; i++ {
			link := links[i]
			b := link.right.peek(f)
			if b.IsAbsent() {
				b = link.right.after(f, a)
			}
			result := link.apply(f, a, b)
			if i == len(links)-1 {
				return result, false
			}
			if !f.T.Truth(result) {
				return result, true
			}
			a = b
		}
	}
}
