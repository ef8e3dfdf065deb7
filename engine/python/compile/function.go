package compile

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// code compiles a scope that has a frame of its own.
func (c *compiler) code(s *scope, name string, args *syntax.Arguments, build func() stmt) *object.Code {
	outer, memos := c.scope, c.memos
	c.scope, c.memos = s, nil
	code := &object.Code{Name: name, QualName: s.qualName, Hidden: c.library != nil, Generator: s.generator}
	if args != nil {
		code.Parameters = object.Parameters{
			PositionalOnly: len(args.PosOnly), Positional: len(args.PosOnly) + len(args.Args),
			HasRest: args.VarArg != nil, HasKeywords: args.KwArg != nil,
			Imitated:   c.library != nil,
			Incomplete: c.library != nil && c.library.Incomplete,
		}
		for _, v := range s.ordered[:code.Positional+len(args.KwOnly)] {
			code.Names = append(code.Names, v.name)
		}
		code.LeastDirect = leastDirect(args)
	}
	var makeCells func(f *frame)
	switch s.kind {
	case moduleScope:
	case classScope:
		s.slots = namespaceSlot + 1
		s.classCell.captured = true
		makeCells = c.allocate([]*variable{s.classCell})
	default:
		makeCells = c.allocate(s.ordered)
	}
	var body stmt
	weight := c.weigh(func() { body = build() })
	code.Slots, code.Work = s.slots, weight+s.slots/2
	code.Body = func(f *frame) value {
		if makeCells != nil && !resuming(f) {
			makeCells(f)
		}
		switch body(f) {
		case yielded:
			f.Generator.Suspended = true
		case proceed:
			return object.None
		}
		return f.Result
	}
	c.scope, c.memos = outer, memos
	return code
}

func leastDirect(args *syntax.Arguments) (least int) {
	if args.VarArg != nil || args.KwArg != nil {
		return math.MaxInt
	}
	for i, arg := range parameters(args) {
		if arg.Default == nil {
			least = i + 1
		}
	}
	return least
}

// closure returns what makes a function of code, with the cells that its scope takes from the current frame.
func (c *compiler) closure(s *scope, code *object.Code) func(f *frame) *object.Function {
	cells := make([]cellAddress, len(s.free))
	for i, v := range s.free {
		cells[i] = c.cell(v)
	}
	c.weight += len(cells)
	return func(f *frame) *object.Function {
		function := f.T.NewFunction(code, f.Module)
		if len(cells) > 0 {
			function.Cells = make([]*object.Cell, len(cells))
			for i, cell := range cells {
				function.Cells[i] = cell.in(f)
			}
		}
		return function
	}
}

func (c *compiler) function(n syntax.Node, name string, args *syntax.Arguments, body []syntax.Stmt) expr {
	defaults := map[int]expr{}
	var annotations []expr
	all := parameters(args)
	for i, arg := range all {
		if arg.Default != nil {
			defaults[i] = c.expr(arg.Default)
		}
		if arg.Annotation != nil {
			annotations = append(annotations, c.annotation(arg.Annotation))
		}
	}
	def, isDef := n.(*syntax.FunctionDef)
	if isDef && def.Returns != nil {
		annotations = append(annotations, c.annotation(def.Returns))
	}
	code := c.code(c.scopes[n], name, args, func() stmt {
		if c.unreachable[def] {
			return c.deferRefusal(func() stmt { return c.statements(body) })
		}
		return c.statements(body)
	})
	code.Doc = docstring(body)
	closure := c.closure(c.scopes[n], code)
	return func(f *frame) value {
		function := closure(f)
		if len(defaults) > 0 {
			f.T.Keep(object.Of(function))
			function.Defaults = make([]value, len(code.Names))
			for i := range function.Defaults {
				if compute := defaults[i]; compute != nil {
					function.Defaults[i] = compute(f)
				}
			}
		}
		for _, annotation := range annotations {
			annotation(f)
		}
		return object.Of(function)
	}
}

// deferRefusal compiles code that should never run, and so refuses what it lacks only if it does.
func (c *compiler) deferRefusal(build func() stmt) (compiled stmt) {
	defer func() {
		caught := recover()
		if caught == nil {
			return
		}
		refusal, ok := caught.(*syntax.Error)
		if !ok || !refusal.Unsupported {
			panic(caught)
		}
		compiled = func(f *frame) signal {
			f.Place = placeOf(refusal)
			panic(f.T.Refusef("%s", refusal.Msg))
		}
	}()
	return build()
}

func docstring(body []syntax.Stmt) value {
	if len(body) == 0 {
		return value{}
	}
	if first, ok := body[0].(*syntax.ExprStmt); ok {
		if literal, ok := first.Value.(*syntax.Constant); ok {
			if text, ok := literal.Value.(string); ok {
				return object.Text(text)
			}
		}
	}
	return value{}
}

// definition evaluates decorators, then makes a function or a class, decorates it and binds its name.
func (c *compiler) definition(name string, decorators []syntax.Expr, build func() expr) stmt {
	compiled := c.exprs(decorators)
	create, assign := build(), c.storeName(name)
	return func(f *frame) signal {
		mark := f.T.Mark()
		functions := onStack(f, compiled)
		v := create(f)
		for i := len(functions) - 1; i >= 0; i-- {
			f.Place = placeOf(decorators[i])
			v = f.T.Call(functions[i], v)
		}
		assign(f, v)
		f.T.Release(mark)
		return proceed
	}
}

func (c *compiler) class(n *syntax.ClassDef) expr {
	s := c.scopes[n]
	for _, v := range s.ordered {
		if instead, ok := object.UnsupportedHooks[v.name]; ok {
			panic(unsupported(n, "%s is not supported; %s", v.name, instead))
		}
	}
	body := c.classBody(n, s)
	closure := c.closure(s, body)
	name, place, repeated := n.Name, placeOf(n), assignedTwice(n.Body)
	build := object.NewRawBuiltin("__build_class__", func(t *object.Thread, args []value, names []string) value {
		function, args := args[0].Object().(*object.Function), args[1:]
		namespace, slots := t.NewDict(), t.Reserve(body.Slots)
		slots[namespaceSlot] = object.Of(namespace)
		cell := t.Run(function, slots).Object().(*object.Cell)
		bases := len(args) - len(names)
		class := object.Of(t.BuildClass(object.ClassSpec{
			Name: name, Bases: args[:bases], Namespace: namespace, Keywords: names, KeywordValues: args[bases:], Cell: cell,
		}))
		if repeated != "" {
			t.CallSpecial(class, nameAssignedTwice, object.Text(repeated))
		}
		return class
	})
	call := c.spreadArguments(n, n.Bases, n.Keywords)
	return func(f *frame) value {
		f.Place = place
		return call(f, object.Of(build), object.Of(closure(f)))
	}
}

// nameAssignedTwice is a metaclass's method that hears of a name which the class body assigned twice. Enum forbids it.
var nameAssignedTwice = object.NewName("_assigned_twice_")

// assignedTwice returns the first name that a class body assigns to and then binds again, or "".
func assignedTwice(body []syntax.Stmt) string {
	assigned := map[string]bool{}
	for _, statement := range body {
		var targets []syntax.Expr
		switch n := statement.(type) {
		case *syntax.FunctionDef:
			if assigned[n.Name] {
				return n.Name
			}
		case *syntax.Assign:
			targets = n.Targets
		case *syntax.AnnAssign:
			if n.Value != nil {
				targets = []syntax.Expr{n.Target}
			}
		}
		for _, target := range targets {
			if name, ok := target.(*syntax.Name); ok {
				if assigned[name.ID] {
					return name.ID
				}
				assigned[name.ID] = true
			}
		}
	}
	return ""
}

// classBody fills the namespace in its first slot, and returns the cell for the class.
func (c *compiler) classBody(n *syntax.ClassDef, s *scope) *object.Code {
	return c.code(s, n.Name, nil, func() stmt {
		module, qualName, doc := object.Text(c.moduleName()), object.Text(s.qualName), docstring(n.Body)
		body, cell := c.block(n.Body), s.classCell.slot
		return func(f *frame) signal {
			namespace(f).SetText(f.T, "__module__", module)
			namespace(f).SetText(f.T, "__qualname__", qualName)
			if !doc.IsAbsent() {
				namespace(f).SetText(f.T, "__doc__", doc)
			}
			body(f)
			f.Result = f.Slots[cell]
			return returned
		}
	})
}
