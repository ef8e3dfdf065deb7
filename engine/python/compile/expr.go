package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

func constant(v value) expr { return func(*frame) value { return v } }

func readSlot(slot int) expr { return func(f *frame) value { return f.Slots[slot] } }

func (c *compiler) expr(e syntax.Expr) expr {
	c.weight++
	if slot, ok := c.hoisted[e]; ok {
		return readSlot(slot)
	}
	if c.memos != nil {
		return c.memoized(e)
	}
	return c.compute(e)
}

// optional compiles an expression that is None where it is left out.
func (c *compiler) optional(e syntax.Expr) expr {
	if e == nil {
		return constant(object.None)
	}
	return c.expr(e)
}

func (c *compiler) exprs(list []syntax.Expr) []expr {
	compiled := make([]expr, len(list))
	for i, e := range list {
		compiled[i] = c.expr(e)
	}
	return compiled
}

func (c *compiler) compute(e syntax.Expr) expr {
	if v := c.fold(e); !v.IsAbsent() {
		return constant(v)
	}
	switch n := e.(type) {
	case *syntax.Name:
		return c.load(n)
	case *syntax.BinOp:
		return c.arithmetic(n, binaryOps[n.Op], c.operand(n.Left), c.operand(n.Right), false)
	case *syntax.UnaryOp:
		return c.unary(n)
	case *syntax.BoolOp:
		return c.boolOp(n.Op, n.Values)
	case *syntax.Compare:
		return c.compare(n)
	case *syntax.IfExp:
		test, body, orElse := c.cond(n.Test), c.expr(n.Body), c.expr(n.OrElse)
		return func(f *frame) value {
			if test(f) {
				return body(f)
			}
			return orElse(f)
		}
	case *syntax.NamedExpr:
		compute, assign := c.expr(n.Value), c.storeName(n.Target.ID)
		return func(f *frame) value {
			v := compute(f)
			assign(f, v)
			return v
		}
	case *syntax.Attribute:
		return c.attribute(n)
	case *syntax.Subscript:
		return c.subscript(n)
	case *syntax.Slice:
		return c.slice(n)
	case *syntax.Call:
		return c.call(n)
	case *syntax.Lambda:
		body := &syntax.Return{Pos: n.Body.Position(), Value: n.Body}
		c.yields[body] = c.yields[n.Body]
		return c.function(n, "<lambda>", n.Args, []syntax.Stmt{body})
	case *syntax.JoinedStr:
		return c.joinedString(n)
	case *syntax.FormattedValue:
		return c.joinedString(&syntax.JoinedStr{Pos: n.Pos, Values: []syntax.Expr{n}})
	case *syntax.Yield, *syntax.YieldFrom:
		return c.nestedYield(e)
	}
	return c.display(e)
}

// operand is an expression that its user can often read without a call.
type operand struct {
	slot     int // of a local variable, or -1
	constant value
	eval     expr
	// calls says that evaluating it may run any amount of code, during which other operands must stay measurable.
	calls bool
	// isOperation says that its value comes straight from a binary operator.
	isOperation bool
}

func (c *compiler) operand(e syntax.Expr) operand {
	before := c.weight
	o := operand{slot: -1, eval: c.expr(e)}
	o.calls = c.weight > before+1
	if _, hoisted := c.hoisted[e]; !hoisted && c.memos == nil {
		o.slot, o.constant = c.localSlot(e), c.fold(e)
		_, o.isOperation = e.(*syntax.BinOp)
		o.isOperation = o.isOperation && o.constant.IsAbsent()
	}
	return o
}

// isDirect reports whether the operand is a local variable or a constant.
func (o *operand) isDirect() bool { return o.slot >= 0 || !o.constant.IsAbsent() }

// peek returns the operand's value, or an absent one if that takes eval.
func (o *operand) peek(f *frame) value {
	if o.slot >= 0 {
		return f.Slots[o.slot]
	}
	return o.constant
}

func (o *operand) get(f *frame) value {
	if v := o.peek(f); !v.IsAbsent() {
		return v
	}
	return o.eval(f)
}

// after evaluates the operand, while an earlier one is kept where the memory limit sees it.
func (o *operand) after(f *frame, earlier value) value {
	if !o.calls || earlier.IsScalar() {
		return o.eval(f)
	}
	t, mark := f.T, f.T.Mark()
	t.Keep(earlier)
	v := o.eval(f)
	t.Release(mark)
	return v
}

func (o *operand) afterAll(f *frame, earlier ...value) value {
	if !o.calls {
		return o.eval(f)
	}
	mark := f.T.Mark()
	object.Copy(f.T.Reserve(len(earlier)), earlier)
	v := o.eval(f)
	f.T.Release(mark)
	return v
}

func (c *compiler) boolOp(op syntax.Op, values []syntax.Expr) expr {
	first := c.expr(values[0])
	if len(values) == 1 {
		return first
	}
	place, decisive := placeOf(values[0]), op == syntax.Or
	if c.memos != nil {
		truth, rest := c.memoizedTruth(first, place), c.boolOp(op, values[1:])
		return func(f *frame) value {
			if truth(f) == decisive {
				return first(f)
			}
			return rest(f)
		}
	}
	others := c.exprs(values[1:])
	return func(f *frame) value {
		v := first(f)
		for _, next := range others {
			f.Place = place
			if f.T.Truth(v) == decisive {
				break
			}
			v = next(f)
		}
		return v
	}
}

func (c *compiler) attribute(n *syntax.Attribute) expr {
	if member := c.libraryMember(n); member != nil {
		return member
	}
	a := &attributeGetter{c.operand(n.Value), c.intern(c.scope.mangle(n.Attr)), c.newCache(), placeOf(n)}
	c.weight++
	if a.owner.slot < 0 {
		return a.get
	}
	return func(f *frame) value {
		if own := f.Module.Caches[a.cache].Own(f.T, f.Slots[a.owner.slot], a.name); !own.IsAbsent() {
			return own
		}
		return a.get(f)
	}
}

type attributeGetter struct {
	owner operand
	name  *object.Str
	cache int
	place object.Place
}

func (a *attributeGetter) get(f *frame) value {
	v := a.owner.get(f)
	f.Place = a.place
	return f.T.CachedAttr(v, a.name, &f.Module.Caches[a.cache])
}

func (c *compiler) subscript(n *syntax.Subscript) expr {
	container, index, place := c.operand(n.Value), c.operand(n.Index), placeOf(n)
	return func(f *frame) value {
		v := container.peek(f)
		if v.IsAbsent() {
			v = container.eval(f)
		}
		key := index.peek(f)
		if key.IsAbsent() {
			key = index.after(f, v)
		}
		if key.IsInt() {
			if items, _ := object.SequenceItems(v); uint64(key.Int()) < uint64(len(items)) {
				return items[key.Int()]
			}
		}
		f.Place = place
		return f.T.GetItem(v, key)
	}
}

func (c *compiler) slice(n *syntax.Slice) expr {
	parts := []expr{c.optional(n.Lower), c.optional(n.Upper), c.optional(n.Step)}
	return func(f *frame) value {
		mark := f.T.Mark()
		values := onStack(f, parts)
		slice := f.T.NewSlice(values[0], values[1], values[2])
		f.T.Release(mark)
		return slice
	}
}

func (c *compiler) joinedString(n *syntax.JoinedStr) expr {
	parts := make([]func(f *frame) string, len(n.Values))
	for i, part := range n.Values {
		if field, ok := part.(*syntax.FormattedValue); ok {
			parts[i] = c.field(field)
			continue
		}
		text := part.(*syntax.Constant).Value.(string)
		parts[i] = func(*frame) string { return text }
	}
	return func(f *frame) value {
		text, mark := object.TextBuilder{T: f.T}, f.T.Mark()
		for _, part := range parts {
			text.Write(part(f))
		}
		f.T.Release(mark)
		return f.T.Str(text.String())
	}
}

func (c *compiler) field(n *syntax.FormattedValue) func(f *frame) string {
	subject, spec := c.expr(n.Value), constant(object.Text(""))
	if n.Spec != nil {
		spec = c.expr(n.Spec)
	}
	place, conversion := placeOf(n), n.Conversion
	return func(f *frame) string {
		v := subject(f)
		f.T.Keep(v)
		text := f.T.ToString(spec(f))
		f.Place = place
		if conversion != 0 {
			v = f.T.Str(f.T.Convert(v, conversion))
		}
		return f.T.Format(v, text)
	}
}
