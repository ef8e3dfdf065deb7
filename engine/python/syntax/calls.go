package syntax

func (p *parser) call(n *node) Expr {
	call := &Call{Pos: p.at(n), Func: p.primary(n.first())}
	if n.last().kind == "generator_expression" {
		call.Args = []Expr{p.comprehension(n.last())}
	} else {
		call.Args, call.Keywords = p.arguments(n.last())
	}
	return call
}

func (p *parser) arguments(list *node) (args []Expr, keywords []*Keyword) {
	seen := map[string]bool{}
	items, _ := p.commaList(list.inner())
	for _, item := range items {
		at := p.at(item)
		if item.kind == "keyword_argument" || item.kind == "dictionary_splat" {
			keyword := &Keyword{Pos: at, Value: p.expr(item.last(), plain)}
			if item.kind == "keyword_argument" {
				keyword.Name = p.name(item.first())
			}
			if keyword.Name != "" && seen[keyword.Name] {
				reject(at, "keyword argument repeated: %s", keyword.Name)
			}
			seen[keyword.Name] = true
			keywords = append(keywords, keyword)
			continue
		}
		arg := p.expr(item, allowWalrus|allowAnyStar)
		switch {
		case seen[""]:
			reject(at, "positional argument follows keyword argument unpacking")
		case len(keywords) > 0 && !isStarred(arg):
			reject(at, "positional argument follows keyword argument")
		}
		args = append(args, arg)
	}
	return args, keywords
}

// parameters converts those of a def or, without annotations, of a lambda.
func (p *parser) parameters(nodes []*node, annotated bool) *Arguments {
	list := &parameterList{names: map[string]bool{}}
	items, _ := p.commaList(nodes)
	for _, item := range items {
		if list.KwArg != nil {
			reject(p.at(item), "arguments cannot follow var-keyword argument")
		}
		switch item.kind {
		case "positional_separator":
			list.endPositionalOnly(p.at(item))
		case "keyword_separator":
			list.startKeywordOnly(p.at(item))
		default:
			stars, arg := p.parameter(item)
			if arg.Annotation != nil && !annotated {
				reject(arg.Pos, "a lambda's parameters cannot have annotations")
			}
			list.add(stars, arg)
		}
	}
	if list.star != nil && list.VarArg == nil && len(list.KwOnly) == 0 {
		reject(*list.star, "named arguments must follow bare *")
	}
	return &list.Arguments
}

// parameter returns a parameter, and the stars before its name.
func (p *parser) parameter(n *node) (stars string, arg *Arg) {
	arg = &Arg{}
	if n.kind == "typed_parameter" || n.kind == "default_parameter" || n.kind == "typed_default_parameter" {
		if _, after, found := cut(n.children, ":"); found {
			arg.Annotation = p.annotation(after[0])
		}
		if _, after, found := cut(n.children, "="); found {
			arg.Default = p.expr(after[0], plain)
		}
		n = n.first()
	}
	if n.kind == "list_splat_pattern" || n.kind == "dictionary_splat_pattern" {
		stars, n = n.first().kind, n.last()
	}
	arg.Pos, arg.Name = p.at(n), p.name(n)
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
