package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// visitScope handles the nodes that open a scope, and reports whether node is one.
func (r *resolver) visitScope(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.FunctionDef:
		visitAll(r, n.Decorators...)
		r.visit(n.Returns)
		r.bind(n.Name)
		r.function(n, n.Name, n.Args, func() {
			if r.scope.parent == r.root && len(n.Decorators) == 0 {
				r.within = n
				defer func() { r.within = nil }()
			}
			visitAll(r, n.Body...)
		})
	case *syntax.Lambda:
		r.function(n, "<lambda>", n.Args, func() { r.visit(n.Body) })
	case *syntax.ClassDef:
		visitAll(r, slices.Concat(n.Decorators, n.Bases)...)
		visitAll(r, n.Keywords...)
		r.bind(n.Name)
		r.enter(n, classScope, n.Name, func() { visitAll(r, n.Body...) })
	case *syntax.ListComp:
		r.comprehension(n, comprehensionScope, n.Generators, n.Elt)
	case *syntax.SetComp:
		r.comprehension(n, comprehensionScope, n.Generators, n.Elt)
	case *syntax.DictComp:
		r.comprehension(n, comprehensionScope, n.Generators, n.Key, n.Value)
	case *syntax.GeneratorExp:
		kind := generatorScope
		if r.asLoops[n] {
			kind = comprehensionScope
		}
		r.comprehension(n, kind, n.Generators, n.Elt)
	case *syntax.Call:
		if name, generator := reduced(n); generator != nil && !r.rebound[name] {
			r.asLoops[generator] = true
		}
		return false
	default:
		return false
	}
	return true
}

func (r *resolver) enter(node syntax.Node, kind scopeKind, name string, visit func()) {
	outer, yields := r.scope, r.yieldCount
	r.scope = newScope(kind, outer, name)
	r.scope.generator = kind == generatorScope
	if _, ok := node.(*syntax.GeneratorExp); ok && kind == comprehensionScope {
		r.scope.inReduction = true
	}
	r.scopes[node] = r.scope
	visit()
	r.scope, r.yieldCount = outer, yields
}

// parameters returns a function's parameters in the order of their slots.
func parameters(args *syntax.Arguments) []*syntax.Arg {
	all := slices.Concat(args.PosOnly, args.Args, args.KwOnly, []*syntax.Arg{args.VarArg, args.KwArg})
	return slices.DeleteFunc(all, func(arg *syntax.Arg) bool { return arg == nil })
}

func (r *resolver) function(node syntax.Node, name string, args *syntax.Arguments, visitBody func()) {
	for _, arg := range parameters(args) {
		r.visit(arg.Default)
		r.visit(arg.Annotation)
	}
	r.enter(node, functionScope, name, func() {
		for i, arg := range parameters(args) {
			if r.scope.variables[r.scope.mangle(arg.Name)] != nil {
				panic(invalid(arg, "duplicate argument '%s' in function definition", arg.Name))
			}
			r.bind(arg.Name)
			r.scope.ordered[i].parameter = true
		}
		if len(args.PosOnly)+len(args.Args) > 0 {
			r.scope.self = r.scope.ordered[0].name
		}
		visitBody()
	})
}

func (r *resolver) comprehension(node syntax.Node, kind scopeKind, loops []*syntax.Comprehension, items ...syntax.Expr) {
	iterable := func(e syntax.Expr) {
		outer := r.inIterable
		r.inIterable = true
		r.visit(e)
		r.inIterable = outer
	}
	iterable(loops[0].Iter)
	r.enter(node, kind, "<genexpr>", func() {
		for i, loop := range loops {
			r.targets(loop.Target)
			if i > 0 {
				iterable(loop.Iter)
			}
			visitAll(r, loop.Ifs...)
		}
		visitAll(r, items...)
	})
}

func (r *resolver) walrus(n *syntax.NamedExpr) {
	if r.inIterable {
		panic(invalid(n, "assignment expression cannot be used in a comprehension iterable expression"))
	}
	name, s := r.scope.mangle(n.Target.ID), r.scope
	for ; s.isComprehension(); s = s.parent {
		if s.variables[name] != nil {
			panic(invalid(n, "assignment expression cannot rebind comprehension iteration variable '%s'", name))
		}
	}
	if s != r.scope {
		if s.kind == classScope {
			panic(invalid(n, "assignment expression within a comprehension cannot be used in a class body"))
		}
		r.walruses[r.scope] = append(r.walruses[r.scope], name)
		r.use(name)
	}
	r.bindIn(s, n.Target.ID, "")
}

func (r *resolver) declare(statement syntax.Stmt, keyword string, names []string) {
	s := r.scope
	if keyword == "nonlocal" && s.kind == moduleScope {
		panic(invalid(statement, "nonlocal declaration not allowed at module level"))
	}
	for _, name := range names {
		name = s.mangle(name)
		switch v := s.variables[name]; {
		case v != nil && v.parameter:
			panic(invalid(statement, "name '%s' is parameter and %s", name, keyword))
		case s.used[name]:
			panic(invalid(statement, "name '%s' is used prior to %s declaration", name, keyword))
		case s.bound[name]:
			panic(invalid(statement, "name '%s' is assigned to before %s declaration", name, keyword))
		case s.declared[name] != nil && s.isGlobal(name) != (keyword == "global"):
			panic(invalid(statement, "name '%s' is nonlocal and global", name))
		}
		s.declared[name] = statement
		if keyword == "nonlocal" {
			r.nonlocals = append(r.nonlocals, mention{scope: s, name: name})
		}
	}
}
