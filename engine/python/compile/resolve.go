package compile

import (
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// resolution is what the first pass learns.
type resolution struct {
	root   *scope
	scopes map[syntax.Node]*scope
	yields map[syntax.Node]bool // the nodes that hold a yield of the function that they are in
	// unreachable has the functions that only code which never runs, such as a main block, could call.
	unreachable map[*syntax.FunctionDef]bool
	// guardedYields says that some yield is inside a try or a with.
	guardedYields bool
	// lazyAnnotations is set by from __future__ import annotations.
	lazyAnnotations bool
	doc             object.Value
}

// mention is a use or a binding of a name, which is resolved once every scope is known.
type mention struct {
	scope    *scope
	name     string
	binds    bool
	imported string
	// within is the top-level function that holds the mention, or nil; dead says that it never runs.
	within *syntax.FunctionDef
	dead   bool
}

type resolver struct {
	*resolution
	scope      *scope
	mentions   []mention
	nonlocals  []mention
	within     *syntax.FunctionDef
	dead       bool
	inIterable bool            // of a comprehension
	rebound    map[string]bool // the reductions whose names may mean something else
	asLoops    map[*syntax.GeneratorExp]bool
	yieldCount int
	walruses   map[*scope][]string // the names that := has bound from inside each comprehension
}

// resolve starts again if it finds that the program binds a reduction's name that is not yet in rebound.
func resolve(tree *syntax.Module, entry string, rebound map[string]bool, shared globals) *resolution {
	root := newScope(moduleScope, nil, "")
	r := &resolver{
		scope: root, rebound: rebound, asLoops: map[*syntax.GeneratorExp]bool{}, walruses: map[*scope][]string{},
		resolution: &resolution{
			root: root, scopes: map[syntax.Node]*scope{}, yields: map[syntax.Node]bool{},
			unreachable: map[*syntax.FunctionDef]bool{},
		},
	}
	for _, statement := range tree.Body {
		r.visit(statement)
	}
	for _, m := range r.mentions {
		if _, inOtherPart := shared.slots[m.name]; inOtherPart && root.variables[m.name] == nil {
			r.bindIn(root, m.name, shared.imported[m.name])
		}
	}
	known := len(rebound)
	for _, m := range r.mentions {
		if m.binds && slices.Contains(reductions, m.name) {
			rebound[m.name] = true
		}
	}
	if len(rebound) > known {
		return resolve(tree, entry, rebound, shared)
	}
	for _, m := range r.nonlocals {
		if v := m.scope.lookup(m.name); v == nil || v.owner.kind == moduleScope {
			panic(invalid(m.scope.declared[m.name], "no binding for nonlocal '%s' found", m.name))
		}
	}
	if entry != "" {
		r.findUnreachable(entry)
	}
	for _, m := range r.mentions {
		v := m.scope.lookup(m.name)
		if v == nil {
			continue
		}
		m.scope.capture(v)
		v.note(m, m.dead || r.unreachable[m.within])
	}
	return r.resolution
}

func (v *variable) note(m mention, dead bool) {
	switch {
	case !m.binds:
		v.usedDead, v.usedLive = v.usedDead || dead, v.usedLive || !dead
	case m.dead:
	case v.bindings == 0:
		v.bindings, v.imported = 1, m.imported
	case v.imported != m.imported:
		v.bindings, v.imported = v.bindings+1, ""
	default:
		v.bindings++
	}
}

func (r *resolver) mention(s *scope, name string, binds bool, imported string) {
	r.mentions = append(r.mentions, mention{s, name, binds, imported, r.within, r.dead})
}

func (r *resolver) use(name string) {
	name = r.scope.mangle(name)
	r.scope.used[name] = true
	r.mention(r.scope, name, false, "")
}

func (r *resolver) bind(name string) { r.bindIn(r.scope, name, "") }

func (r *resolver) bindIn(s *scope, name, imported string) {
	if name == "" {
		return
	}
	name = s.mangle(name)
	if s.isGlobal(name) {
		r.root.define(name)
	} else if s.declared[name] == nil {
		s.define(name)
	}
	s.bound[name] = true
	r.mention(s, name, true, imported)
}

func visitAll[N syntax.Node](r *resolver, nodes ...N) {
	for _, node := range nodes {
		r.visit(node)
	}
}

func (r *resolver) visit(node syntax.Node) {
	if node == nil {
		return
	}
	before := r.yieldCount
	if !r.visitBinder(node) && !r.visitScope(node) {
		syntax.Inspect(node, func(child syntax.Node) bool {
			if child != node {
				r.visit(child)
			}
			return child == node
		})
	}
	if r.yieldCount > before {
		r.yields[node] = true
		switch node.(type) {
		case *syntax.Try, *syntax.With:
			r.guardedYields = true
		}
	}
}

// visitBinder handles the nodes that bind or use names, and reports whether it has visited their children.
func (r *resolver) visitBinder(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Name:
		r.use(n.ID)
		if n.ID == "super" {
			r.use(classCell)
		}
	case *syntax.Yield, *syntax.YieldFrom:
		r.yieldCount++
		r.scope.unit.generator = true
		return false
	case *syntax.Assign:
		_, generator := unpacked(n.Targets, n.Value)
		r.asLoops[generator] = true
		r.visit(n.Value)
		r.targets(n.Targets...)
		if r.yields[n.Value] && generator != nil {
			panic(misplacedYield(n))
		}
	case *syntax.AugAssign:
		r.targets(n.Target)
		r.visit(n.Value)
	case *syntax.AnnAssign:
		r.annotatedAssignment(n)
	case *syntax.Delete:
		r.targets(n.Targets...)
	case *syntax.NamedExpr:
		r.visit(n.Value)
		r.walrus(n)
	case *syntax.For:
		r.targets(n.Target)
		r.visit(n.Iter)
		visitAll(r, slices.Concat(n.Body, n.OrElse)...)
	case *syntax.If:
		r.visit(n.Test)
		outer := r.dead
		r.dead = outer || isMainTest(n.Test)
		visitAll(r, n.Body...)
		r.dead = outer
		visitAll(r, n.OrElse...)
	case *syntax.With:
		for _, item := range n.Items {
			r.visit(item.Context)
			r.targets(item.Target)
		}
		visitAll(r, n.Body...)
	case *syntax.Import, *syntax.ImportFrom:
		r.imports(node)
	case *syntax.Global:
		r.declare(n, "global", n.Names)
	case *syntax.Nonlocal:
		r.declare(n, "nonlocal", n.Names)
	default:
		r.bind(capturedName(node))
		return false
	}
	return true
}

// capturedName returns the name that a pattern or an except clause binds, or "".
func capturedName(node syntax.Node) string {
	switch n := node.(type) {
	case *syntax.ExceptHandler:
		return n.Name
	case *syntax.MatchAs:
		return n.Name
	case *syntax.MatchStar:
		return n.Name
	case *syntax.MatchMapping:
		return n.Rest
	}
	return ""
}

func (r *resolver) targets(targets ...syntax.Expr) {
	for _, target := range targets {
		switch n := target.(type) {
		case nil:
		case *syntax.Name:
			if n.ID == "__name__" && r.scope.kind != classScope {
				panic(unsupported(n, "assigning to __name__ is not supported; use another name"))
			}
			if slices.Contains(r.walruses[r.scope], r.scope.mangle(n.ID)) {
				panic(invalid(n, "comprehension inner loop cannot rebind assignment expression target '%s'", n.ID))
			}
			r.bind(n.ID)
		case *syntax.Tuple:
			r.targets(n.Elts...)
		case *syntax.List:
			r.targets(n.Elts...)
		case *syntax.Starred:
			r.targets(n.Value)
		default:
			r.visit(n)
		}
	}
}

func (r *resolver) annotatedAssignment(n *syntax.AnnAssign) {
	name, isName := n.Target.(*syntax.Name)
	if isName && n.Simple && r.scope.kind != moduleScope && r.scope.declared[r.scope.mangle(name.ID)] != nil {
		panic(invalid(n, "annotated name '%s' can't be global or nonlocal", name.ID))
	}
	if !isName || n.Simple || n.Value != nil {
		r.targets(n.Target)
	}
	r.visit(n.Annotation)
	r.visit(n.Value)
}

func (r *resolver) imports(node syntax.Node) {
	if n, ok := node.(*syntax.ImportFrom); ok {
		for _, alias := range n.Names {
			r.lazyAnnotations = r.lazyAnnotations || n.Module == "__future__" && alias.Name == "annotations"
			r.bindIn(r.scope, boundName(alias), n.Module+"."+alias.Name)
		}
		return
	}
	for _, alias := range node.(*syntax.Import).Names {
		r.bindIn(r.scope, boundName(alias), boundModule(alias))
	}
}

func boundName(alias *syntax.Alias) string {
	if alias.AsName != "" {
		return alias.AsName
	}
	return boundModule(alias)
}

// boundModule returns the module that an import statement binds: import a.b binds a.
func boundModule(alias *syntax.Alias) string {
	if alias.AsName != "" {
		return alias.Name
	}
	top, _, _ := strings.Cut(alias.Name, ".")
	return top
}
