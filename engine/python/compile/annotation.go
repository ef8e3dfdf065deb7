package compile

import (
	"fmt"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// annotation evaluates the names in an annotation, so that one that is not yet defined fails as it does in CPython.
// It gives the value of a bare name or a constant, and otherwise a Hint.
func (c *compiler) annotation(e syntax.Expr) expr {
	if c.lazyAnnotations {
		return constant(object.Text(annotationText(e)))
	}
	if v := c.fold(e); !v.IsAbsent() {
		return constant(v)
	}
	var loads []expr
	syntax.Inspect(e, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Name:
			if _, missing := c.env.MissingBuiltins[n.ID]; !missing || c.variable(n.ID) != nil {
				loads = append(loads, c.load(n))
			}
		case *syntax.BinOp:
			c.checkUnion(n)
		case *syntax.Call:
			panic(unsupported(n, "a call in an annotation is not supported; put the annotation in quotes"))
		}
		return c.scopes[node] == nil
	})
	c.weight += len(loads)
	if _, bare := e.(*syntax.Name); bare && len(loads) == 1 {
		return loads[0]
	}
	hint := object.NewHint(annotationText(e))
	return func(f *frame) value {
		for _, load := range loads {
			load(f)
		}
		return hint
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
