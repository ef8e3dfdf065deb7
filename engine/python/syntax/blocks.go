package syntax

// statements parses the lines of a block at the given depth of indentation.
func (p *parser) statements(depth int) (body []Stmt) {
	for p.continues(depth) {
		l := p.beginLine()
		if compound := p.compound(l); compound != nil {
			body = append(body, compound)
		} else {
			body = append(body, p.simpleStatements()...)
		}
	}
	return body
}

// continues reports whether there is another line, and it has this depth.
func (p *parser) continues(depth int) bool { return len(p.lines) > 0 && p.lines[0].depth == depth }

func (p *parser) beginLine() line {
	l := p.lines[0]
	p.lines, p.tokens = p.lines[1:], l.tokens
	return l
}

// beginClause begins the next line if it has this depth and starts with keyword.
func (p *parser) beginClause(depth int, keyword string) bool {
	if !p.continues(depth) || p.lines[0].first().text != keyword {
		return false
	}
	p.beginLine()
	return true
}

// body parses a header's colon and the statements that follow, on its line or under it.
func (p *parser) body(depth int) []Stmt {
	p.expect(":")
	if p.next().kind == endToken {
		return p.statements(depth + 1)
	}
	return p.simpleStatements()
}

// optionalClause returns the body of an else or a finally, or nil if the next line does not start one.
func (p *parser) optionalClause(depth int, keyword string) []Stmt {
	if !p.beginClause(depth, keyword) {
		return nil
	}
	if keyword == "else" && p.seesSecond("if") {
		reject(p.here(), "invalid syntax: Python writes else if as elif")
	}
	p.take()
	return p.body(depth)
}

// compound parses the statement whose header is l, the line just begun. It returns nil if l is not a header.
func (p *parser) compound(l line) Stmt {
	switch at, depth := p.here(), l.depth; {
	case p.sees("if"):
		return p.ifStatement(depth)
	case p.accept("while"):
		loop := &While{Pos: at, Test: p.namedExpression()}
		loop.Body, loop.OrElse = p.loopBodies(at, depth)
		return loop
	case p.accept("for"):
		loop := &For{Pos: at, Target: p.loopTarget(), Iter: p.expressionList()}
		loop.Body, loop.OrElse = p.loopBodies(at, depth)
		return loop
	case p.accept("try"):
		try := &Try{Pos: at}
		p.within(p.nested(at, 3), func() { p.tryClauses(try, depth) })
		return try
	case p.accept("with"):
		with := &With{Pos: at, Items: p.withItems()}
		p.within(p.nested(at, len(with.Items)), func() { with.Body = p.body(depth) })
		return with
	case p.sees("match") && l.opensBlock(): // elsewhere, match is a name
		return p.matchStatement(depth)
	case p.sees("@", "def", "class"):
		return p.definition(depth)
	case p.sees("elif", "else", "except", "finally"):
		reject(at, "'%s' does not continue any statement at this indentation", p.next().text)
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

// ifStatement parses from an if or an elif.
func (p *parser) ifStatement(depth int) Stmt {
	statement := &If{Pos: p.here()}
	p.take()
	statement.Test = p.namedExpression()
	statement.Body = p.body(depth)
	if p.beginClause(depth, "elif") {
		statement.OrElse = []Stmt{p.ifStatement(depth)}
	} else {
		statement.OrElse = p.optionalClause(depth, "else")
	}
	return statement
}

func (p *parser) loopBodies(at Pos, depth int) (body, orElse []Stmt) {
	inner := p.nested(at, 1)
	inner.inLoop = true
	p.within(inner, func() { body = p.body(depth) })
	return body, p.optionalClause(depth, "else")
}

func (p *parser) tryClauses(try *Try, depth int) {
	try.Body = p.body(depth)
	for p.beginClause(depth, "except") {
		handler := p.handlerHeader()
		if n := len(try.Handlers); n > 0 && try.Handlers[n-1].Type == nil && p.sees(":") {
			reject(try.Handlers[n-1].Pos, "default 'except:' must be last")
		}
		handler.Body = p.body(depth)
		try.Handlers = append(try.Handlers, handler)
	}
	if try.Handlers != nil {
		try.OrElse = p.optionalClause(depth, "else")
	}
	try.FinalBody = p.optionalClause(depth, "finally")
	if try.Handlers == nil && try.FinalBody == nil {
		reject(try.Pos, "expected an 'except' or 'finally' block after this 'try'")
	}
}

// handlerHeader parses an except clause up to its colon.
func (p *parser) handlerHeader() *ExceptHandler {
	handler := &ExceptHandler{Pos: p.here()}
	p.expect("except")
	if p.sees("*") {
		refuse(handler.Pos, "except* is not supported: write except")
	}
	if !p.startsExpression() {
		return handler
	}
	handler.Type = p.expression()
	if p.sees(",") {
		reject(handler.Pos, "multiple exception types must be parenthesized")
	}
	if p.accept("as") {
		handler.Name = p.name()
	}
	return handler
}

func (p *parser) withItems() (items []*WithItem) {
	add := func() {
		item := &WithItem{Context: p.expression()}
		if p.accept("as") {
			item.Target = checkTarget(p.primary(), "assign to")
		}
		items = append(items, item)
	}
	if p.seesParenthesizedItems() {
		p.expect("(")
		p.commaList(")", add)
		return items
	}
	for add(); p.accept(","); {
		add()
	}
	return items
}

// seesParenthesizedItems tells the parentheses around a with statement's items from those of an expression.
func (p *parser) seesParenthesizedItems() bool {
	if !p.sees("(") || p.seesSecond(")") {
		return false
	}
	isExpression, after := p.lookInside(":=", "yield", "for")
	return !isExpression && after.text == ":"
}

// definition parses a def or a class, from its first decorator.
func (p *parser) definition(depth int) Stmt {
	var decorators []Expr
	for p.sees("@") && p.continues(depth) {
		p.take()
		decorators = append(decorators, p.namedExpression())
		p.expectEnd()
		p.beginLine()
	}
	at := p.here()
	if !p.sees("def", "class") {
		reject(at, "a decorator must be followed by def or class")
	}
	keyword, name := p.take().text, p.name()
	if p.sees("[") {
		refuse(p.here(), "type parameters are not supported: leave them out, or use typing.TypeVar")
	}
	if keyword == "class" {
		class := &ClassDef{Pos: at, Name: name, Decorators: decorators}
		if p.sees("(") {
			class.Bases, class.Keywords = p.arguments()
		}
		p.within(place{}, func() { class.Body = p.body(depth) })
		return class
	}
	p.expect("(")
	function := &FunctionDef{Pos: at, Name: name, Decorators: decorators, Args: p.parameters(")")}
	if p.accept("->") {
		function.Returns = p.annotation()
	}
	p.within(place{inFunction: true}, func() { function.Body = p.body(depth) })
	return function
}
