package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// stringLiteral is one quoted string.
type stringLiteral struct {
	start          int
	quote          string
	raw, formatted bool
	parts          []stringPart
}

// stringPart is text with its escapes decoded, and then perhaps a field.
type stringPart struct {
	text  string
	field *stringField
}

type stringField struct {
	open       int     // offset of its brace
	tokens     []token // of its expression
	conversion rune
	spec       []stringPart // nil without a colon
}

var stringPrefixes = map[string]bool{
	"": true, "u": true, "r": true, "f": true, "fr": true, "rf": true, "b": true, "br": true, "rb": true,
}

func (s *scanner) stringLiteral(quoteAt int) *stringLiteral {
	prefix := strings.ToLower(s.text[s.at:quoteAt])
	if strings.Contains(prefix, "b") {
		refuse(s.pos(s.at), "bytes are not supported: use a str, or a list of ints")
	}
	literal := &stringLiteral{
		start:     s.at,
		quote:     s.text[quoteAt : quoteAt+1],
		raw:       strings.Contains(prefix, "r"),
		formatted: strings.Contains(prefix, "f"),
	}
	if triple := strings.Repeat(literal.quote, 3); strings.HasPrefix(s.text[quoteAt:], triple) {
		literal.quote = triple
	}
	s.at = quoteAt + len(literal.quote)
	literal.parts = s.stringParts(literal, 0)
	s.at += len(literal.quote)
	return literal
}

// stringParts scans up to the closing quote or, inside specDepth format specs, up to the brace that ends the spec.
func (s *scanner) stringParts(literal *stringLiteral, specDepth int) []stringPart {
	var parts []stringPart
	var text strings.Builder
	for {
		rest := s.text[s.at:]
		if rest == "" || rest[0] == '\n' && len(literal.quote) == 1 {
			reject(s.pos(literal.start), "unterminated string literal")
		}
		closing := strings.HasPrefix(rest, literal.quote)
		brace := literal.formatted && (rest[0] == '{' || rest[0] == '}')
		switch {
		case closing && specDepth > 0:
			reject(s.pos(s.at), "f-string: expecting '}'")
		case closing || specDepth > 0 && rest[0] == '}':
			return append(parts, stringPart{text: text.String()})
		case rest[0] == '\\' && specDepth > 0 && literal.raw, rest[0] == '{' && specDepth > 0 && rest[1] == '{':
			refuse(s.pos(s.at), "f-string: put this format spec in a variable, and write {value:{spec}}")
		case rest[0] == '\\':
			decoded, size := s.escape(literal)
			text.WriteString(decoded)
			s.at += size
		case brace && rest[1] == rest[0]:
			text.WriteByte(rest[0])
			s.at += 2
		case brace && rest[0] == '}':
			reject(s.pos(s.at), "f-string: single '}' is not allowed: write }} for a brace")
		case brace:
			field, echo := s.stringField(literal, specDepth)
			parts = append(parts, stringPart{text.String() + echo, field})
			text.Reset()
		default:
			text.WriteByte(rest[0])
			s.at++
		}
	}
}

// stringField scans from a field's brace to its end. It also returns the text that {x=} echoes.
func (s *scanner) stringField(literal *stringLiteral, specDepth int) (field *stringField, echo string) {
	if specDepth > 1 {
		refuse(s.pos(s.at), "f-string: fields are nested too deeply: put the format spec in a variable")
	}
	field = &stringField{open: s.at}
	s.openBracket()
	field.tokens = s.code(len(s.brackets))
	if field.tokens[0].kind == endToken {
		reject(s.pos(s.at), "f-string: valid expression required before '%c'", s.text[s.at])
	}
	if s.text[s.at] == '=' {
		s.at++
		s.skipSpaces()
		echo = s.text[field.open+1 : s.at]
		if specDepth > 0 || strings.ContainsAny(echo, "\n\\#!") {
			refuse(s.pos(field.open), "f-string: write this expression's label as text, in place of {...=}")
		}
	}
	if s.text[s.at] == '!' {
		field.conversion = rune(s.text[s.at+1])
		if !strings.ContainsRune("sra", field.conversion) {
			reject(s.pos(s.at), "f-string: invalid conversion character: expected 's', 'r', or 'a'")
		}
		s.at += 2
		s.skipSpaces()
	}
	if s.text[s.at] == ':' {
		s.at++
		field.spec = s.stringParts(literal, specDepth+1)
	}
	if s.text[s.at] != '}' {
		reject(s.pos(s.at), "f-string: expecting '}'")
	}
	s.closeBracket()
	if echo != "" && field.conversion == 0 && field.spec == nil {
		field.conversion = 'r'
	}
	return field, echo
}

func (s *scanner) skipSpaces() {
	for s.text[s.at] == ' ' || s.text[s.at] == '\t' {
		s.at++
	}
}

// escape decodes what starts at a backslash, and returns how many bytes that takes.
func (s *scanner) escape(literal *stringLiteral) (decoded string, size int) {
	rest := s.text[s.at:]
	c := rest[1]
	simple := strings.IndexByte(`abfnrtv\'"`, c)
	switch {
	case c == '{' || c == '}':
		return `\`, 1
	case literal.raw:
		return rest[:2], 2
	case c == '\n':
		return "", 2
	case simple >= 0:
		return "\a\b\f\n\r\t\v\\'\""[simple : simple+1], 2
	case '0' <= c && c <= '7':
		octal := rest[1:min(4, len(rest))]
		size = 1 + len(octal) - len(strings.TrimLeft(octal, "01234567"))
		return s.codePoint(rest[1:size], 8), size
	case c == 'x' || c == 'u' || c == 'U':
		size = 2 + 2<<strings.IndexByte("xuU", c)
		return s.codePoint(rest[2:min(size, len(rest))], 16), size
	case c == 'N':
		refuse(s.pos(s.at), `\N{...} is not supported: write the character itself, or its \u escape`)
	}
	return `\`, 1
}

func (s *scanner) codePoint(digits string, base int) string {
	code, err := strconv.ParseUint(digits, base, 32)
	if err != nil || code > utf8.MaxRune {
		reject(s.pos(s.at), `invalid \%c escape: write \\ for a backslash`, s.text[s.at+1])
	}
	if !utf8.ValidRune(rune(code)) {
		refuse(s.pos(s.at), `surrogates are not supported: write the whole character, as \U and eight digits`)
	}
	return string(rune(code))
}

// stringExpr parses one literal, or several in a row.
func (p *parser) stringExpr() Expr {
	at := p.here()
	var parts []stringPart
	formatted := false
	for p.next().kind == stringToken {
		literal := p.take().literal
		parts = append(parts, literal.parts...)
		formatted = formatted || literal.formatted
	}
	joined := p.joinedStr(at, parts)
	switch {
	case formatted:
		return joined
	case len(joined.Values) == 0:
		return &Constant{at, ""}
	}
	return joined.Values[0]
}

func (p *parser) joinedStr(at Pos, parts []stringPart) *JoinedStr {
	joined := &JoinedStr{Pos: at}
	var text strings.Builder
	for i, part := range parts {
		text.WriteString(part.text)
		if text.Len() > 0 && (part.field != nil || i == len(parts)-1) {
			joined.Values = append(joined.Values, &Constant{at, text.String()})
			text.Reset()
		}
		if part.field == nil {
			continue
		}
		value := &FormattedValue{Pos: p.pos(part.field.open), Conversion: part.field.conversion}
		value.Value = p.fieldValue(part.field)
		if part.field.spec != nil {
			value.Spec = p.joinedStr(value.Pos, part.field.spec)
		}
		joined.Values = append(joined.Values, value)
	}
	return joined
}

func (p *parser) fieldValue(field *stringField) Expr {
	outer := p.tokens
	p.tokens = field.tokens
	value := p.value()
	p.expectEnd()
	p.tokens = outer
	return value
}
