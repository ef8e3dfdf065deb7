package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// annotation gives the value of a bare name or a constant, and otherwise a Hint. It evaluates a program's annotation,
// so that one which fails under CPython does not pass here.
func (c *compiler) annotation(e syntax.Expr) expr {
	if c.lazyAnnotations {
		return constant(object.Text(annotationText(e)))
	}
	if v := c.fold(e); !v.IsAbsent() {
		return constant(v)
	}
	if _, bare := e.(*syntax.Name); bare {
		return c.typeExpression(e)
	}
	hint := object.NewHint(annotationText(e))
	if c.library != nil {
		return constant(hint)
	}
	evaluate, place := c.typeExpression(e), placeOf(e)
	return func(f *frame) value {
		mark := f.T.Mark()
		fault := f.T.Try(func() { evaluate(f) })
		f.T.Release(mark)
		switch {
		case fault == nil:
			return hint
		case !fault.Is(object.TypeError):
			panic(f.T.Reraise(fault))
		}
		// Some of CPython's classes are functions here, so a TypeError may be ours alone, and must not be caught.
		f.Place = place
		panic(f.T.Refusef("this annotation cannot be evaluated (%s); correct it, or put it in quotes", f.T.Display(fault.Self)))
	}
}

// missingTypes are what the libraries lack and an annotation may still name.
var missingTypes = strings.Fields(`numpy.float16 numpy.float32 numpy.int8 numpy.int16 numpy.int32 numpy.uint8
	numpy.uint16 numpy.uint32 numpy.uint64 numpy.complex64 numpy.complex128 numpy.matrix numpy.single
	numpy.str_ numpy.object_ numpy.signedinteger numpy.complexfloating`)

// typeExpression is c.expr, but with a Hint in the place of each type that the subset lacks.
func (c *compiler) typeExpression(e syntax.Expr) expr {
	c.weight++
	switch n := e.(type) {
	case *syntax.Name:
		if _, missing := c.env.MissingBuiltins[n.ID]; missing && c.variable(n.ID) == nil {
			return constant(object.NewHint(n.ID))
		}
	case *syntax.Attribute:
		if name := c.importedName(n); slices.Contains(missingTypes, name) {
			return constant(object.NewHint(name))
		}
	case *syntax.Call:
		panic(unsupported(n, "a call in an annotation is not supported; put the annotation in quotes"))
	case *syntax.Tuple:
		return c.typeExpressions(n.Elts, func(t *object.Thread, items []value) value { return t.NewTuple(items...) })
	case *syntax.List:
		return c.typeExpressions(n.Elts, (*object.Thread).NewList)
	case *syntax.Subscript:
		return c.typeExpressions([]syntax.Expr{n.Value, n.Index}, func(t *object.Thread, parts []value) value {
			return t.GetItem(parts[0], parts[1])
		})
	case *syntax.BinOp:
		c.checkUnion(n)
		if n.Op == syntax.BitOr {
			return c.typeExpressions([]syntax.Expr{n.Left, n.Right}, func(t *object.Thread, sides []value) value {
				return t.Binary(object.Or, sides[0], sides[1])
			})
		}
	}
	return c.expr(e)
}

func (c *compiler) typeExpressions(nodes []syntax.Expr, combine func(*object.Thread, []value) value) expr {
	parts := make([]expr, len(nodes))
	for i, node := range nodes {
		parts[i] = c.typeExpression(node)
	}
	return func(f *frame) value {
		values := make([]value, len(parts))
		for i, part := range parts {
			values[i] = part(f)
			f.T.Keep(values[i])
		}
		return combine(f.T, values)
	}
}

// checkUnion refuses "Name" | None, which CPython fails on.
func (c *compiler) checkUnion(n *syntax.BinOp) {
	for _, side := range []syntax.Expr{n.Left, n.Right} {
		if _, quoted := c.fold(side).AsString(); quoted {
			panic(unsupported(side, "a string cannot be joined with | in an annotation; put the whole annotation in quotes"))
		}
	}
}

// annotationText writes the usual forms of annotation as CPython does.
func annotationText(e syntax.Expr) string {
	list := func(items []syntax.Expr) string {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = annotationText(item)
		}
		return strings.Join(texts, ", ")
	}
	switch n := e.(type) {
	case *syntax.Name:
		return n.ID
	case *syntax.Attribute:
		return annotationText(n.Value) + "." + n.Attr
	case *syntax.Subscript:
		return annotationText(n.Value) + "[" + annotationText(n.Index) + "]"
	case *syntax.BinOp:
		return annotationText(n.Left) + " " + n.Op.String() + " " + annotationText(n.Right)
	case *syntax.Tuple:
		return list(n.Elts)
	case *syntax.List:
		return "[" + list(n.Elts) + "]"
	case *syntax.Constant:
		switch v := n.Value.(type) {
		case nil:
			return "None"
		case string:
			return "'" + v + "'"
		case int64:
			return fmt.Sprint(v)
		}
	}
	return "..."
}

func (c *compiler) annotatedAssignment(n *syntax.AnnAssign) stmt {
	var steps []stmt
	if n.Value != nil {
		steps = append(steps, c.assignment([]syntax.Expr{n.Target}, n.Value))
	}
	if c.scope.kind == functionScope {
		return sequence(steps)
	}
	annotation := c.annotation(n.Annotation)
	name, isName := n.Target.(*syntax.Name)
	if !isName || !n.Simple || c.scope.kind != classScope {
		return sequence(append(steps, discard(annotation)))
	}
	key := object.Of(c.intern(c.scope.mangle(name.ID)))
	return sequence(append(steps, func(f *frame) signal {
		annotations := namespace(f).GetText("__annotations__")
		if annotations.IsAbsent() {
			annotations = object.Of(f.T.NewDict())
			namespace(f).SetText(f.T, "__annotations__", annotations)
		}
		f.T.SetItem(annotations, key, annotation(f))
		return proceed
	}))
}
