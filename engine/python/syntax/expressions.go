package syntax

// startsExpression reports whether the next token can be the first of an expression, starred or not.
func (p *parser) startsExpression() bool {
	if kind := p.next().kind; kind != symbolToken {
		return kind != endToken
	}
	return p.sees("(", "[", "{", "+", "-", "~", "*", "...", "not", "lambda", "yield", "None", "True", "False")
}

// value parses what may stand on the right of an assignment.
func (p *parser) value() Expr {
	if p.sees("yield") {
		return p.yield()
	}
	return p.expressionList()
}

// expressionList parses an expression, or a tuple without parentheses.
func (p *parser) expressionList() Expr {
	return p.tupleOrOne(p.here(), func() Expr { return p.starredOr(p.expression) })
}

// element parses an item of a list, a set or a tuple in parentheses.
func (p *parser) element() Expr { return p.starredOr(p.namedExpression) }

func (p *parser) starredOr(unstarred func() Expr) Expr {
	if at := p.here(); p.accept("*") {
		return &Starred{at, p.bitwiseOr()}
	}
	return unstarred()
}

func isStarred(e Expr) bool {
	_, ok := e.(*Starred)
	return ok
}

// tupleOrOne parses items between commas. One without a comma is not a tuple, and cannot be starred.
func (p *parser) tupleOrOne(at Pos, item func() Expr) Expr {
	first := item()
	if p.sees(",") {
		return &Tuple{at, p.moreItems(first, item)}
	}
	if isStarred(first) {
		reject(first.Position(), "cannot use a starred expression here")
	}
	return first
}

// moreItems returns first with the items that follow it after commas. A comma may follow the last item.
func (p *parser) moreItems(first Expr, item func() Expr) []Expr {
	items := []Expr{first}
	for p.accept(",") && p.startsExpression() {
		items = append(items, item())
	}
	return items
}

func (p *parser) yield() Expr {
	at := p.here()
	switch {
	case p.place.inComprehension:
		reject(at, "'yield' inside a comprehension")
	case !p.place.inFunction:
		reject(at, "'yield' outside function")
	case p.place.inAnnotation:
		refuse(at, "yield is not supported in an annotation")
	}
	p.expect("yield")
	switch {
	case p.accept("from"):
		return &YieldFrom{at, p.expression()}
	case p.startsExpression():
		return &Yield{at, p.expressionList()}
	}
	return &Yield{Pos: at}
}

func (p *parser) annotation() (annotation Expr) {
	inner := p.place
	inner.inAnnotation = true
	p.within(inner, func() { annotation = p.expression() })
	return annotation
}

// primary parses an atom with the attributes, subscripts and calls that follow it.
func (p *parser) primary() Expr {
	at := p.here()
	for e := p.atom(); ; {
		switch {
		case p.accept("."):
			e = &Attribute{at, e, p.name()}
		case p.accept("["):
			e = &Subscript{at, e, p.index()}
		case !p.sees("("):
			return e
		case p.seesComprehension():
			e = &Call{Pos: at, Func: e, Args: []Expr{p.comprehension()}}
		default:
			args, keywords := p.arguments()
			e = &Call{at, e, args, keywords}
		}
	}
}

func (p *parser) atom() Expr {
	switch at, kind := p.here(), p.next().kind; {
	case kind == nameToken:
		return &Name{at, p.name()}
	case kind == numberToken:
		return p.number()
	case kind == stringToken:
		return p.stringExpr()
	case p.sees("True", "False"):
		return &Constant{at, p.take().text == "True"}
	case p.accept("None"):
		return &Constant{at, nil}
	case p.accept("..."):
		return &Constant{at, Ellipsis{}}
	case p.sees("(", "[", "{"):
		return p.display()
	case p.sees("*"):
		reject(at, "cannot use a starred expression here")
	case p.sees("yield", "lambda", "not"):
		reject(at, "invalid syntax: %s needs parentheses around it here", p.next().text)
	}
	p.unexpected()
	return nil
}

// index parses what follows a subscript's opening bracket.
func (p *parser) index() Expr {
	tuple := &Tuple{Pos: p.here(), Elts: []Expr{p.indexItem()}}
	if !isStarred(tuple.Elts[0]) && p.accept("]") {
		return tuple.Elts[0]
	}
	for p.accept(",") && !p.sees("]") {
		tuple.Elts = append(tuple.Elts, p.indexItem())
	}
	p.expect("]")
	return tuple
}

func (p *parser) indexItem() Expr {
	if p.sees("*") || p.seesSecond(":=") {
		return p.argument()
	}
	slice := &Slice{Pos: p.here()}
	if !p.sees(":") {
		slice.Lower = p.expression()
	}
	if !p.accept(":") {
		return slice.Lower
	}
	if p.startsExpression() {
		slice.Upper = p.expression()
	}
	if p.accept(":") && p.startsExpression() {
		slice.Step = p.expression()
	}
	return slice
}
