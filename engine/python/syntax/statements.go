package syntax

import (
	"slices"
	"strings"
)

// simpleStatements converts statements between semicolons.
func (p *parser) simpleStatements(nodes []*node) (body []Stmt) {
	for _, n := range nodes {
		if n.kind != ";" {
			body = append(body, p.simpleStatement(n))
		}
	}
	return body
}

func (p *parser) simpleStatement(n *node) Stmt {
	at := p.at(n)
	switch n.kind {
	case "expression_statement":
		return p.expressionStatement(n)
	case "pass_statement":
		return &Pass{at}
	case "break_statement", "continue_statement":
		if !p.place.inLoop {
			reject(at, "'%s' outside loop", p.textOf(n))
		}
		if n.kind == "break_statement" {
			return &Break{at}
		}
		return &Continue{at}
	case "return_statement":
		if !p.place.inFunction {
			reject(at, "'return' outside function")
		}
		if len(n.children) == 1 {
			return &Return{Pos: at}
		}
		return &Return{at, p.list(n.last())}
	case "delete_statement":
		return p.deleteStatement(n)
	case "raise_statement":
		return p.raiseStatement(n)
	case "assert_statement":
		parts := append(p.elements(n.children[1:], plain), nil)
		if len(parts) > 3 {
			reject(parts[2].Position(), "assert takes a test and at most one message")
		}
		return &Assert{at, parts[0], parts[1]}
	case "global_statement":
		return &Global{at, p.names(n.children[1:], ",")}
	case "nonlocal_statement":
		return &Nonlocal{at, p.names(n.children[1:], ",")}
	case "import_statement":
		return &Import{at, p.aliases(n.children[1:])}
	case "import_from_statement", "future_import_statement":
		return p.importFrom(n)
	}
	p.unexpected(n)
	return nil
}

func (p *parser) expressionStatement(n *node) Stmt {
	at := p.at(n)
	switch first := n.first(); {
	case len(n.children) > 1:
		return &ExprStmt{at, p.tupleOrOne(at, n.children, plain)}
	case first.kind == "augmented_assignment":
		symbol := strings.TrimSuffix(first.children[1].kind, "=")
		op := Op(slices.Index(opSymbols[:], symbol))
		return &AugAssign{at, p.singleTarget(first.first(), symbol+"="), op, p.value(first.last())}
	case first.kind != "assignment":
		return &ExprStmt{at, p.value(first)}
	case first.children[1].kind == ":":
		return p.annotatedAssignment(first)
	}
	assign := &Assign{Pos: at}
	for n = n.first(); n.kind == "assignment" && n.children[1].kind == "="; n = n.last() {
		assign.Targets = append(assign.Targets, p.target(n.first()))
	}
	assign.Value = p.value(n)
	return assign
}

func (p *parser) annotatedAssignment(n *node) Stmt {
	assign := &AnnAssign{
		Pos:        p.at(n),
		Target:     p.singleTarget(n.first(), "an annotation"),
		Annotation: p.annotation(n.children[2]),
		Simple:     n.first().kind == "identifier",
	}
	if p.text[n.start] == '(' && n.first().kind != "tuple_pattern" {
		refuse(assign.Pos, "an annotated target cannot start with a parenthesis: drop the annotation")
	}
	if len(n.children) > 3 {
		assign.Value = p.value(n.last())
	}
	return assign
}

func (p *parser) singleTarget(n *node, what string) Expr {
	target := p.target(n)
	switch target.(type) {
	case *Tuple, *List:
		reject(p.at(n), "%s takes a single target, not several", what)
	}
	return target
}

func (p *parser) deleteStatement(n *node) Stmt {
	nodes := n.children[1:]
	if n.last().kind == "expression_list" {
		nodes = n.last().children
	}
	targets := p.elements(nodes, plain)
	for _, target := range targets {
		checkTarget(target, "delete")
	}
	return &Delete{p.at(n), targets}
}

func (p *parser) raiseStatement(n *node) Stmt {
	raise := &Raise{Pos: p.at(n)}
	exception, cause, hasCause := cut(n.children[1:], "from")
	if len(exception) == 0 && hasCause || len(exception) > 0 && exception[0].kind == "expression_list" {
		reject(raise.Pos, `invalid syntax: write raise SomeError("message")`)
	}
	if len(exception) > 0 {
		raise.Exc = p.expr(exception[0], plain)
	}
	if hasCause {
		raise.Cause = p.expr(cause[0], plain)
	}
	return raise
}

func (p *parser) names(nodes []*node, separator string) (names []string) {
	for _, run := range split(nodes, separator) {
		names = append(names, p.name(run[0]))
	}
	return names
}

func (p *parser) dottedName(n *node) string { return strings.Join(p.names(n.children, "."), ".") }

func (p *parser) aliases(nodes []*node) (aliases []*Alias) {
	switch last := nodes[len(nodes)-1]; last.kind {
	case ",":
		reject(p.at(last), "trailing comma not allowed without surrounding parentheses")
	case ")":
		nodes = nodes[1 : len(nodes)-1]
	}
	items, _ := p.commaList(nodes)
	for _, item := range items {
		if item.kind == "aliased_import" {
			aliases = append(aliases, &Alias{p.at(item), p.dottedName(item.first()), p.name(item.last())})
		} else {
			aliases = append(aliases, &Alias{Pos: p.at(item), Name: p.dottedName(item)})
		}
	}
	return aliases
}

// futureFeatures are those that Python 3.12 knows, but for the joke that changes its syntax.
var futureFeatures = wordSet(`annotations absolute_import division generator_stop generators nested_scopes
	print_function unicode_literals with_statement`)

func (p *parser) importFrom(n *node) Stmt {
	from := &ImportFrom{Pos: p.at(n), Module: "__future__"}
	switch module := n.children[1]; module.kind {
	case "relative_import":
		refuse(p.at(module), "relative imports are not supported: a program is one file")
	case "dotted_name":
		from.Module = p.dottedName(module)
	}
	if n.last().kind == "wildcard_import" {
		if isFutureImport(from) {
			reject(p.at(n.last()), "future feature * is not defined")
		}
		from.Names = []*Alias{{Pos: p.at(n.last()), Name: "*"}}
		return from
	}
	from.Names = p.aliases(n.children[3:])
	for _, alias := range from.Names {
		if strings.Contains(alias.Name, ".") {
			reject(alias.Pos, "invalid syntax: a name after from ... import cannot have a dot")
		}
		if isFutureImport(from) && !futureFeatures[alias.Name] {
			reject(alias.Pos, "future feature %s is not defined", alias.Name)
		}
	}
	return from
}
