package syntax

// display parses an atom in brackets: a group, a tuple, a list, a set, a dict or a comprehension.
func (p *parser) display() Expr {
	if p.seesComprehension() {
		return p.comprehension()
	}
	switch at := p.here(); p.take().text {
	case "(":
		return p.parenthesized(at)
	case "[":
		list := &List{Pos: at}
		p.commaList("]", func() { list.Elts = append(list.Elts, p.element()) })
		return list
	default:
		return p.dictOrSet(at)
	}
}

// parenthesized parses what follows the opening parenthesis.
func (p *parser) parenthesized(at Pos) (e Expr) {
	switch {
	case p.sees(")"):
		e = &Tuple{Pos: at}
	case p.sees("yield"):
		e = p.yield()
	default:
		e = p.tupleOrOne(at, p.element)
	}
	p.expect(")")
	return e
}

// dictOrSet parses what follows the opening brace.
func (p *parser) dictOrSet(at Pos) Expr {
	dict := &Dict{Pos: at}
	if !p.sees("}", "**") {
		first, value := p.elementOrPair()
		if value == nil {
			set := &Set{at, p.moreItems(first, p.element)}
			p.expect("}")
			return set
		}
		dict.Keys, dict.Values = []Expr{first}, []Expr{value}
		if !p.sees("}") {
			p.expect(",")
		}
	}
	p.commaList("}", func() {
		if p.accept("**") {
			dict.Keys, dict.Values = append(dict.Keys, nil), append(dict.Values, p.bitwiseOr())
			return
		}
		dict.Keys = append(dict.Keys, p.expression())
		p.expect(":")
		dict.Values = append(dict.Values, p.expression())
	})
	return dict
}

// elementOrPair parses the first item in braces. For the element of a set, value is nil.
func (p *parser) elementOrPair() (first, value Expr) {
	mayBeKey := !p.sees("*") && !p.seesSecond(":=")
	first = p.element()
	if mayBeKey && p.accept(":") {
		value = p.expression()
	}
	return first, value
}

// seesComprehension looks ahead from an opening bracket, since the element comes first but has the inner scope.
func (p *parser) seesComprehension() bool {
	found, _ := p.lookInside("for")
	return found
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

func (p *parser) comprehension() Expr {
	at, opener, outer := p.here(), p.take().text, p.place
	p.place.inComprehension = true
	var element, value Expr
	if opener == "{" {
		element, value = p.elementOrPair()
	} else {
		element = p.element()
	}
	if isStarred(element) {
		reject(element.Position(), "cannot use a starred expression here")
	}
	generators := p.generators(outer)
	p.place = outer
	p.expect(closers[opener])
	switch {
	case opener == "(":
		return &GeneratorExp{at, element, generators}
	case opener == "[":
		return &ListComp{at, element, generators}
	case value == nil:
		return &SetComp{at, element, generators}
	}
	return &DictComp{at, element, value, generators}
}

// generators parses a comprehension's for and if clauses. The first iterable alone runs in the outer place.
func (p *parser) generators(outer place) (generators []*Comprehension) {
	for where := outer; p.accept("for"); where = p.place {
		generator := &Comprehension{Target: p.loopTarget()}
		p.within(where, func() { generator.Iter = p.disjunction() })
		for p.accept("if") {
			generator.Ifs = append(generator.Ifs, p.disjunction())
		}
		generators = append(generators, generator)
	}
	if p.sees(",") {
		reject(p.here(), "put parentheses around the generator expression, or around its tuple")
	}
	return generators
}
