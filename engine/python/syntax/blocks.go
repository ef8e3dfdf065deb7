package syntax

import "slices"

// statements converts the lines of a block at the given depth of indentation.
func (p *parser) statements(depth int) (body []Stmt) {
	for p.continues(depth) {
		nodes := p.parseLine(false)
		if compound := p.compound(nodes[0], depth); compound != nil {
			body = append(body, compound)
		} else {
			body = append(body, p.simpleStatements(nodes)...)
		}
	}
	return body
}

func (p *parser) continues(depth int) bool {
	return p.next < len(p.lines) && p.lines[p.next].depth == depth
}

// clause parses the next line if it has this depth and starts with word, and otherwise returns nil.
func (p *parser) clause(depth int, word string) *node {
	if !p.continues(depth) || p.lines[p.next].firstWord != word {
		return nil
	}
	return p.parseLine(word == "case")[0]
}

// body converts what follows a header's colon, on its line or under it. A nil header has no body.
func (p *parser) body(header *node, depth int) []Stmt {
	if header == nil {
		return nil
	}
	if inline := header.last().children; len(inline) > 0 {
		return p.simpleStatements(inline)
	}
	return p.statements(depth + 1)
}

// compound converts the statement that header starts, or returns nil if it is not a header.
func (p *parser) compound(header *node, depth int) Stmt {
	at := p.at(header)
	switch header.kind {
	case "if_statement":
		return p.ifStatement(header, depth)
	case "while_statement":
		loop := &While{Pos: at, Test: p.expr(header.children[1], allowWalrus)}
		loop.Body, loop.OrElse = p.loopBodies(header, depth)
		return loop
	case "for_statement":
		loop := &For{Pos: at, Target: p.target(header.children[1]), Iter: p.list(header.children[3])}
		loop.Body, loop.OrElse = p.loopBodies(header, depth)
		return loop
	case "try_statement":
		try := &Try{Pos: at}
		p.within(p.nested(at, 3), func() { p.tryClauses(try, header, depth) })
		return try
	case "with_statement":
		with := &With{Pos: at, Items: p.withItems(header.children[1])}
		p.within(p.nested(at, len(with.Items)), func() { with.Body = p.body(header, depth) })
		return with
	case "match_statement":
		return p.matchStatement(header, depth)
	case "decorator", "function_definition", "class_definition":
		return p.definition(header, depth)
	case "elif_clause", "else_clause", "except_clause", "finally_clause":
		reject(at, "'%s' does not continue any statement at this indentation", header.first().kind)
	}
	return nil
}

// nested returns the place inside more blocks.
func (p *parser) nested(at Pos, blocks int) place {
	inner := p.place
	inner.blocks += blocks
	if inner.blocks > MaxNestedBlocks {
		refuse(at, "loops, try and with are past the limit on nesting here: move the inner ones into a function")
	}
	return inner
}

func (p *parser) ifStatement(header *node, depth int) Stmt {
	statement := &If{Pos: p.at(header), Test: p.expr(header.children[1], allowWalrus), Body: p.body(header, depth)}
	if elif := p.clause(depth, "elif"); elif != nil {
		statement.OrElse = []Stmt{p.ifStatement(elif, depth)}
	} else {
		statement.OrElse = p.body(p.clause(depth, "else"), depth)
	}
	return statement
}

func (p *parser) loopBodies(header *node, depth int) (body, orElse []Stmt) {
	inner := p.nested(p.at(header), 1)
	inner.inLoop = true
	p.within(inner, func() { body = p.body(header, depth) })
	return body, p.body(p.clause(depth, "else"), depth)
}

func (p *parser) tryClauses(try *Try, header *node, depth int) {
	try.Body = p.body(header, depth)
	for clause := p.clause(depth, "except"); clause != nil; clause = p.clause(depth, "except") {
		if n := len(try.Handlers); n > 0 && try.Handlers[n-1].Type == nil {
			reject(try.Handlers[n-1].Pos, "default 'except:' must be last")
		}
		try.Handlers = append(try.Handlers, p.handler(clause, depth))
	}
	if try.Handlers != nil {
		try.OrElse = p.body(p.clause(depth, "else"), depth)
	}
	try.FinalBody = p.body(p.clause(depth, "finally"), depth)
	if try.Handlers == nil && try.FinalBody == nil {
		reject(try.Pos, "expected an 'except' or 'finally' block after this 'try'")
	}
}

func (p *parser) handler(clause *node, depth int) *ExceptHandler {
	handler := &ExceptHandler{Pos: p.at(clause)}
	if caught, _, _ := cut(clause.children[1:], ":"); len(caught) > 0 {
		if p.text[caught[0].start] == '*' {
			refuse(handler.Pos, "except* is not supported: write except")
		}
		o := p.operands(caught...)
		handler.Type = o.conditional()
		if o.peek(0) == "," {
			reject(handler.Pos, "multiple exception types must be parenthesized")
		}
		if o.accept("as") {
			handler.Name = p.name(o.take())
		}
		o.finish(nil)
	}
	handler.Body = p.body(clause, depth)
	return handler
}

func (p *parser) withItems(clause *node) (items []*WithItem) {
	nodes := clause.children
	switch {
	case clause.first().kind == "(":
		nodes = clause.inner()
	case clause.last().kind == ",":
		p.unexpected(clause.last())
	case len(nodes) == 1 && holdsWithItems(nodes[0].first()):
		nodes = nodes[0].first().inner()
	}
	listed, _ := p.commaList(nodes)
	for _, n := range listed {
		if n.kind == "with_item" {
			n = n.first()
		}
		o := p.operands(n)
		item := &WithItem{Context: o.conditional()}
		if o.accept("as") {
			item.Target = checkTarget(o.factor(), "assign to")
		}
		o.finish(nil)
		items = append(items, item)
	}
	return items
}

// holdsWithItems tells the parentheses around a with statement's items from those of an expression.
func holdsWithItems(n *node) bool {
	if n.kind != "tuple" && n.kind != "parenthesized_expression" || len(n.inner()) == 0 {
		return false
	}
	return !slices.ContainsFunc(flatten(nil, n.inner()...), func(part *node) bool {
		return part.kind == ":=" || part.kind == "yield"
	})
}

// definition converts a def or a class, from its first decorator.
func (p *parser) definition(header *node, depth int) Stmt {
	var decorators []Expr
	for header.kind == "decorator" && p.continues(depth) {
		decorators = append(decorators, p.expr(header.last(), allowWalrus))
		header = p.parseLine(false)[0]
	}
	at := p.at(header)
	if header.kind != "function_definition" && header.kind != "class_definition" {
		reject(at, "a decorator must be followed by def or class")
	}
	name, list := p.name(header.children[1]), header.children[2]
	if list.kind == "type_parameter" {
		refuse(p.at(list), "type parameters are not supported: leave them out, or use typing.TypeVar")
	}
	if header.kind == "class_definition" {
		class := &ClassDef{Pos: at, Name: name, Decorators: decorators}
		if list.kind == "argument_list" {
			class.Bases, class.Keywords = p.arguments(list)
		}
		p.within(place{}, func() { class.Body = p.body(header, depth) })
		return class
	}
	function := &FunctionDef{Pos: at, Name: name, Decorators: decorators, Args: p.parameters(list.inner(), true)}
	if _, after, found := cut(header.children, "->"); found {
		function.Returns = p.annotation(after[0])
	}
	p.within(place{inFunction: true}, func() { function.Body = p.body(header, depth) })
	return function
}
