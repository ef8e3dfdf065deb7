package syntax

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

// primary converts an expression that has no operator outside its brackets.
func (p *parser) primary(n *node) Expr {
	at := p.at(n)
	switch n.kind {
	case "identifier":
		return &Name{at, p.name(n)}
	case "integer", "float":
		return p.number(n)
	case "string", "concatenated_string":
		return p.stringExpr(n)
	case "true", "false":
		return &Constant{at, n.kind == "true"}
	case "none":
		return &Constant{at, nil}
	case "ellipsis":
		return &Constant{at, Ellipsis{}}
	case "attribute":
		return &Attribute{at, p.primary(n.first()), p.name(n.last())}
	case "member_type":
		return &Attribute{at, p.primary(n.first().first()), p.name(n.last())}
	case "subscript":
		return &Subscript{at, p.primary(n.first()), p.index(n.children[2 : len(n.children)-1])}
	case "generic_type":
		return &Subscript{at, p.primary(n.first()), p.index(n.last().inner())}
	case "call":
		return p.call(n)
	case "parenthesized_expression", "tuple", "tuple_pattern":
		if inner := n.inner(); len(inner) == 1 && inner[0].kind == "yield" {
			return p.yield(inner[0])
		}
		return p.tupleOrOne(at, n.inner(), allowWalrus)
	case "list", "list_pattern":
		return &List{at, p.elements(n.inner(), allowWalrus|allowStar)}
	case "set":
		return &Set{at, p.elements(n.inner(), allowWalrus|allowStar)}
	case "dictionary":
		return p.dict(n)
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		return p.comprehension(n)
	case "*", "~":
		reject(at, "cannot use a starred expression here")
	case "yield", "lambda", "not":
		reject(at, "invalid syntax: %s needs parentheses around it here", n.kind)
	}
	p.unexpected(n)
	return nil
}

func (p *parser) name(n *node) string {
	text := p.textOf(n)
	if n.kind != "identifier" && n.kind != "_" || keywords[text] {
		reject(p.at(n), "invalid syntax: expected a name, and %.20q is not one", text)
	}
	name := norm.NFKC.String(text)
	if name == "__debug__" || keywords[name] || slices.ContainsFunc([]rune(name), notInNames) {
		refuse(p.at(n), "%s is not supported as a name", text)
	}
	return name
}

// notInNames finds the few letters that Python bars from names, by what they normalise to.
func notInNames(r rune) bool { return r == ' ' || r == '\u2e2f' || r == '\u0e4d' || r == '\u0ecd' }

func (p *parser) elements(nodes []*node, allowed allow) []Expr {
	items, _ := p.commaList(nodes)
	var elements []Expr
	for _, item := range items {
		elements = append(elements, p.expr(item, allowed))
	}
	return elements
}

// tupleOrOne converts expressions between commas. One without a comma is not a tuple, and cannot be starred.
func (p *parser) tupleOrOne(at Pos, nodes []*node, allowed allow) Expr {
	if len(nodes) == 1 {
		return p.expr(nodes[0], allowed)
	}
	return &Tuple{at, p.elements(nodes, allowed|allowStar)}
}

// list converts an expression, or a tuple without parentheses.
func (p *parser) list(n *node) Expr {
	if n.kind == "expression_list" || n.kind == "pattern_list" {
		return p.tupleOrOne(p.at(n), n.children, plain)
	}
	return p.expr(n, plain)
}

// value converts what may stand on the right of an assignment.
func (p *parser) value(n *node) Expr {
	if n.kind == "yield" {
		return p.yield(n)
	}
	return p.list(n)
}

func (p *parser) yield(n *node) Expr {
	at := p.at(n)
	switch {
	case p.place.inComprehension:
		reject(at, "'yield' inside a comprehension")
	case !p.place.inFunction:
		reject(at, "'yield' outside function")
	case p.place.inAnnotation:
		refuse(at, "yield is not supported in an annotation")
	}
	switch len(n.children) {
	case 1:
		return &Yield{Pos: at}
	case 2:
		return &Yield{at, p.list(n.last())}
	}
	return &YieldFrom{at, p.expr(n.last(), plain)}
}

func (p *parser) annotation(n *node) (annotation Expr) {
	inner := p.place
	inner.inAnnotation = true
	p.within(inner, func() { annotation = p.expr(n, plain) })
	return annotation
}

func (p *parser) index(nodes []*node) Expr {
	items, comma := p.commaList(nodes)
	tuple := &Tuple{Pos: p.at(nodes[0])}
	for _, item := range items {
		if item.kind == "slice" {
			tuple.Elts = append(tuple.Elts, p.slice(item))
		} else {
			tuple.Elts = append(tuple.Elts, p.expr(item, allowWalrus|allowAnyStar))
		}
	}
	if comma || isStarred(tuple.Elts[0]) {
		return tuple
	}
	return tuple.Elts[0]
}

func isStarred(e Expr) bool {
	_, ok := e.(*Starred)
	return ok
}

func (p *parser) slice(n *node) Expr {
	var bounds [3]Expr
	for i, run := range split(n.children, ":") {
		if len(run) > 0 {
			bounds[i] = p.expr(run[0], plain)
		}
	}
	return &Slice{p.at(n), bounds[0], bounds[1], bounds[2]}
}

func (p *parser) dict(n *node) Expr {
	dict := &Dict{Pos: p.at(n)}
	items, _ := p.commaList(n.inner())
	for _, item := range items {
		var key, value Expr
		if item.kind == "pair" {
			key, value = p.expr(item.first(), plain), p.expr(item.last(), plain)
		} else {
			o := p.operands(item.last())
			value = o.finish(o.binary(0))
		}
		dict.Keys = append(dict.Keys, key)
		dict.Values = append(dict.Values, value)
	}
	return dict
}

func (p *parser) comprehension(n *node) (result Expr) {
	at, body, clauses := p.at(n), n.inner()[0], n.inner()[1:]
	firstIter := p.iterable(clauses[0]) // it alone runs in the surrounding scope
	inner := p.place
	inner.inComprehension = true
	p.within(inner, func() {
		generators := p.generators(clauses, firstIter)
		switch n.kind {
		case "dictionary_comprehension":
			result = &DictComp{at, p.expr(body.first(), plain), p.expr(body.last(), plain), generators}
		case "list_comprehension":
			result = &ListComp{at, p.expr(body, allowWalrus), generators}
		case "set_comprehension":
			result = &SetComp{at, p.expr(body, allowWalrus), generators}
		default:
			result = &GeneratorExp{at, p.expr(body, allowWalrus), generators}
		}
	})
	return result
}

func (p *parser) generators(clauses []*node, firstIter Expr) (generators []*Comprehension) {
	for i, clause := range clauses {
		if clause.kind == "if_clause" {
			current := generators[len(generators)-1]
			current.Ifs = append(current.Ifs, p.clauseOperand(clause.last()))
			continue
		}
		generator := &Comprehension{Target: p.target(clause.children[1]), Iter: firstIter}
		if i > 0 {
			generator.Iter = p.iterable(clause)
		}
		generators = append(generators, generator)
	}
	return generators
}

func (p *parser) iterable(forClause *node) Expr {
	if len(forClause.children) > 4 {
		reject(p.at(forClause.children[4]), "put parentheses around the generator expression, or around its tuple")
	}
	return p.clauseOperand(forClause.last())
}

func (p *parser) clauseOperand(n *node) Expr {
	o := p.operands(n)
	return o.finish(o.disjunction())
}

// target converts what is assigned to.
func (p *parser) target(n *node) Expr { return checkTarget(p.list(n), "assign to") }

// maxBeforeStar is how many targets CPython can unpack ahead of a starred one.
const maxBeforeStar = 255

// checkTarget returns e if it can be assigned to or, with the verb "delete", deleted.
func checkTarget(e Expr, verb string) Expr {
	var elements []Expr
	switch e := e.(type) {
	case *Name, *Attribute, *Subscript:
	case *Tuple:
		elements = e.Elts
	case *List:
		elements = e.Elts
	default:
		reject(e.Position(), "cannot %s this expression", verb)
	}
	starAllowed := verb != "delete"
	for i, element := range elements {
		if starred, ok := element.(*Starred); ok {
			if !starAllowed || i > maxBeforeStar {
				reject(starred.Pos, "cannot %s this starred expression", verb)
			}
			starAllowed = false
			element = starred.Value
		}
		checkTarget(element, verb)
	}
	return e
}
