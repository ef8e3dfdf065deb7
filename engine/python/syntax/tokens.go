package syntax

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	symbolToken tokenKind = iota // a keyword, an operator or punctuation
	nameToken
	numberToken
	stringToken
	endToken // ends a logical line, or the expression in a field of an f-string. Its text is empty.
)

type token struct {
	kind    tokenKind
	text    string // as written
	start   int    // an offset in the source
	literal *stringLiteral
}

func (p *parser) next() token { return p.tokens[0] }
func (p *parser) here() Pos   { return p.pos(p.next().start) }

// sees reports whether the next token is one of these.
func (p *parser) sees(texts ...string) bool { return slices.Contains(texts, p.next().text) }

// seesSecond reports whether the token after the next one has this text.
func (p *parser) seesSecond(text string) bool { return len(p.tokens) > 1 && p.tokens[1].text == text }

// take passes the next token, which must not be the end.
func (p *parser) take() token {
	t := p.next()
	p.tokens = p.tokens[1:]
	return t
}

// accept passes the next token if it has this text.
func (p *parser) accept(text string) bool {
	if p.next().text != text {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(text string) {
	switch {
	case p.accept(text):
	case p.next().kind == endToken:
		reject(p.here(), "expected '%s'", text)
	case text == ":" && p.sees("="):
		reject(p.here(), "invalid syntax: perhaps you meant == in place of =")
	default:
		p.unexpected()
	}
}

func (p *parser) expectEnd() {
	if p.next().kind != endToken {
		p.unexpected()
	}
}

// unexpected rejects the next token.
func (p *parser) unexpected() {
	switch {
	case p.next().kind == endToken:
		reject(p.here(), "invalid syntax: something is missing at the end")
	case p.sees(":="):
		reject(p.here(), ":= needs a name on its left, and parentheses around it here")
	}
	reject(p.here(), "invalid syntax at %.20q: look for a missing comma, operator or operand", p.next().text)
}

// commaList calls item for each of the items up to closer, and passes that. A comma may follow the last item.
func (p *parser) commaList(closer string, item func()) {
	for !p.sees(closer) {
		item()
		if !p.accept(",") {
			break
		}
	}
	p.expect(closer)
}

// lookInside looks ahead from an opening bracket, without passing it. It reports whether one of the texts stands
// directly inside, rather than in inner brackets, and returns the token that follows the closing bracket.
func (p *parser) lookInside(texts ...string) (found bool, after token) {
	depth := 0
	for i := 0; ; i++ { // the scanner has checked that every bracket is closed
		switch text := p.tokens[i].text; text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		default:
			found = found || depth == 1 && slices.Contains(texts, text)
		}
		if depth == 0 {
			return found, p.tokens[i+1]
		}
	}
}

// name parses an identifier, and returns it in the form NFKC.
func (p *parser) name() string {
	t := p.next()
	if t.kind != nameToken {
		reject(p.here(), "invalid syntax: expected a name, and %.20q is not one", t.text)
	}
	name := norm.NFKC.String(t.text)
	if name == "__debug__" || keywords[name] || slices.ContainsFunc([]rune(name), notInNames) {
		refuse(p.here(), "%s is not supported as a name", t.text)
	}
	p.take()
	return name
}

// notInNames finds the few letters that Python bars from names, by what they normalise to.
func notInNames(r rune) bool { return r == ' ' || r == '\u2e2f' || r == '\u0e4d' || r == '\u0ecd' }
