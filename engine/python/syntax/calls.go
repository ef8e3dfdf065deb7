package syntax

// arguments parses those of a call or of a class, from the opening parenthesis.
func (p *parser) arguments() (args []Expr, keywords []*Keyword) {
	seen := map[string]bool{} // "" stands for **
	p.expect("(")
	p.commaList(")", func() {
		at := p.here()
		if p.sees("**") || p.seesSecond("=") {
			keyword := p.keywordArgument()
			if keyword.Name != "" && seen[keyword.Name] {
				reject(at, "keyword argument repeated: %s", keyword.Name)
			}
			seen[keyword.Name] = true
			keywords = append(keywords, keyword)
			return
		}
		arg := p.argument()
		switch {
		case seen[""]:
			reject(at, "positional argument follows keyword argument unpacking")
		case len(keywords) > 0 && !isStarred(arg):
			reject(at, "positional argument follows keyword argument")
		}
		args = append(args, arg)
	})
	return args, keywords
}

// argument parses a positional argument, or an index that is no slice. Here a star may precede any expression.
func (p *parser) argument() Expr {
	if at := p.here(); p.accept("*") {
		return &Starred{at, p.expression()}
	}
	return p.namedExpression()
}

func (p *parser) keywordArgument() *Keyword {
	keyword := &Keyword{Pos: p.here()}
	if !p.accept("**") {
		keyword.Name = p.name()
		p.expect("=")
	}
	keyword.Value = p.expression()
	return keyword
}

// parameters parses those of a def, which end at ")", or of a lambda, which end at ":" and have no annotations.
func (p *parser) parameters(closer string) *Arguments {
	list := &parameterList{names: map[string]bool{}}
	p.commaList(closer, func() {
		switch at := p.here(); {
		case list.KwArg != nil:
			reject(at, "arguments cannot follow var-keyword argument")
		case p.accept("/"):
			list.endPositionalOnly(at)
		case p.sees("*") && (p.seesSecond(",") || p.seesSecond(closer)):
			p.take()
			list.startKeywordOnly(at)
		default:
			list.add(p.parameter(closer == ")"))
		}
	})
	if list.star != nil && list.VarArg == nil && len(list.KwOnly) == 0 {
		reject(*list.star, "named arguments must follow bare *")
	}
	return &list.Arguments
}

// parameter returns a parameter, and the stars before its name.
func (p *parser) parameter(mayBeAnnotated bool) (stars string, arg *Arg) {
	if p.sees("*", "**") {
		stars = p.take().text
	}
	arg = &Arg{Pos: p.here(), Name: p.name()}
	if mayBeAnnotated && p.accept(":") {
		arg.Annotation = p.annotation()
	}
	if stars == "" && p.accept("=") {
		arg.Default = p.expression()
	}
	return stars, arg
}

// parameterList holds parameters to Python's order as they are added.
type parameterList struct {
	Arguments
	names     map[string]bool
	star      *Pos
	defaulted bool
}

func (l *parameterList) endPositionalOnly(at Pos) {
	if l.star != nil || l.PosOnly != nil || l.Args == nil {
		reject(at, "/ may appear only once, after a parameter and ahead of *")
	}
	l.PosOnly, l.Args = l.Args, nil
}

func (l *parameterList) startKeywordOnly(at Pos) {
	if l.star != nil {
		reject(at, "* argument may appear only once")
	}
	l.star = &at
}

func (l *parameterList) add(stars string, arg *Arg) {
	if l.names[arg.Name] {
		reject(arg.Pos, "duplicate argument '%s' in function definition", arg.Name)
	}
	l.names[arg.Name] = true
	switch {
	case stars == "**":
		l.KwArg = arg
	case stars == "*":
		l.startKeywordOnly(arg.Pos)
		l.VarArg = arg
	case l.star != nil:
		l.KwOnly = append(l.KwOnly, arg)
	case l.defaulted && arg.Default == nil:
		reject(arg.Pos, "parameter without a default follows parameter with a default")
	default:
		l.defaulted = arg.Default != nil
		l.Args = append(l.Args, arg)
	}
}
