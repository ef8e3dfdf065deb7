package syntax

// loopTarget parses what stands between for and in. It stops short of comparisons, which would take the in.
func (p *parser) loopTarget() Expr {
	targets := p.tupleOrOne(p.here(), func() Expr { return p.starredOr(p.bitwiseOr) })
	p.expect("in")
	return checkTarget(targets, "assign to")
}

func checkSingleTarget(e Expr, what string) Expr {
	switch checkTarget(e, "assign to").(type) {
	case *Tuple, *List:
		reject(e.Position(), "%s takes a single target, not several", what)
	}
	return e
}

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
