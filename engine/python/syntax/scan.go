package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// line is a logical line: physical lines joined by brackets and backslashes.
type line struct {
	tokens []token // the last is an endToken
	depth  int     // of indentation, in levels
}

func (l line) first() token { return l.tokens[0] }
func (l line) end() int     { return l.tokens[len(l.tokens)-1].start }

func (l line) opensBlock() bool { return l.tokens[len(l.tokens)-2].text == ":" }

// indent is measured with tabs of two widths. Lines are consistent if both measures order them alike.
type indent struct{ wide, narrow int }

type scanner struct {
	*source
	at       int // the offset of the next byte
	lines    []line
	indents  []indent
	brackets []int   // offsets of the open ones
	tokens   []token // of this logical line, or of this field of an f-string
	count    int     // of the tokens on this logical line, with those in its f-strings
}

func scan(src *source) []line {
	s := &scanner{source: src, indents: []indent{{}}}
	for s.at < len(s.text) {
		width := s.indentation()
		if c := s.text[s.at]; c == '#' || c == '\n' {
			s.at += strings.IndexByte(s.text[s.at:], '\n') + 1
			continue
		}
		s.enterLevel(width)
		s.logicalLine()
	}
	if s.blockExpected() {
		s.rejectEmptyBlock(s.lines[len(s.lines)-1].end())
	}
	return s.lines
}

func (s *scanner) indentation() indent {
	var width indent
	for ; ; s.at++ {
		switch s.text[s.at] {
		case ' ':
			width = indent{width.wide + 1, width.narrow + 1}
		case '\t':
			width = indent{(width.wide/8 + 1) * 8, width.narrow + 1}
		case '\f':
			width = indent{}
		case '\\':
			refuse(s.pos(s.at), "a statement cannot start with a backslash: remove it")
		default:
			return width
		}
	}
}

func (s *scanner) blockExpected() bool {
	return len(s.lines) > 0 && s.lines[len(s.lines)-1].opensBlock()
}

func (s *scanner) rejectEmptyBlock(at int) {
	header := s.pos(s.lines[len(s.lines)-1].first().start)
	reject(s.pos(at), "expected an indented block after line %d: write pass if it has nothing to do", header.Line)
}

// enterLevel follows the indentation of the line that starts here.
func (s *scanner) enterLevel(width indent) {
	const inconsistent = "inconsistent use of tabs and spaces in indentation"
	top := func() indent { return s.indents[len(s.indents)-1] }
	if width.wide > top().wide {
		switch {
		case width.narrow <= top().narrow:
			reject(s.pos(s.at), inconsistent)
		case !s.blockExpected():
			s.rejectIndent()
		case len(s.indents) > MaxIndents:
			refuse(s.pos(s.at), "this is past the limit on nesting of %d levels of indentation", MaxIndents)
		}
		s.indents = append(s.indents, width)
		return
	}
	for width.wide < top().wide {
		s.indents = s.indents[:len(s.indents)-1]
	}
	switch {
	case width.wide != top().wide:
		reject(s.pos(s.at), "unindent does not match any outer indentation level")
	case width.narrow != top().narrow:
		reject(s.pos(s.at), inconsistent)
	case s.blockExpected():
		s.rejectEmptyBlock(s.at)
	}
}

// rejectIndent blames the line before if that is a header without its colon.
func (s *scanner) rejectIndent() {
	if len(s.lines) > 0 {
		before := s.lines[len(s.lines)-1]
		if blockWords[before.first().text] {
			reject(s.pos(before.end()), "expected ':' at the end of this line, since the next one is indented")
		}
	}
	reject(s.pos(s.at), "unexpected indent")
}

func (s *scanner) logicalLine() {
	s.count = 0
	s.lines = append(s.lines, line{s.code(0), len(s.indents) - 1})
	s.at++
}

// code returns the tokens up to the end of the logical line. For a field of an f-string, fieldDepth is the number of
// brackets that are open there, and the tokens stop at the end of the field's expression.
func (s *scanner) code(fieldDepth int) []token {
	outer := s.tokens
	s.tokens = nil
	defer func() { s.tokens = outer }()
	for s.at < len(s.text) {
		rest := s.text[s.at:]
		switch c := rest[0]; {
		case c == '\n' && len(s.brackets) == 0, fieldDepth > 0 && fieldDepth == len(s.brackets) && endsField(rest):
			return append(s.tokens, token{kind: endToken, start: s.at})
		case c == ' ' || c == '\t' || c == '\f' || c == '\n':
			s.at++
		case c == '#':
			s.at += strings.IndexByte(rest, '\n')
		case c == '\\':
			if rest[1] != '\n' || len(rest) == 2 {
				reject(s.pos(s.at), "a backslash must end its line, and another line must follow")
			}
			s.at += 2
		default:
			s.token()
		}
	}
	open := s.brackets[len(s.brackets)-1]
	reject(s.pos(open), "'%c' was never closed", s.text[open])
	return nil
}

func endsField(rest string) bool {
	return rest[0] == '}' || rest[0] == ':' || (rest[0] == '!' || rest[0] == '=') && rest[1] != '='
}

func (s *scanner) token() {
	s.count++
	if s.count > MaxStatementTokens {
		refuse(s.pos(s.at), "this statement is past the limit of %d tokens: pass long data in params", MaxStatementTokens)
	}
	t := token{kind: symbolToken, start: s.at}
	rest := s.text[s.at:]
	switch c, wordEnd := rest[0], s.wordEnd(); {
	case isDigit(c) || c == '.' && isDigit(rest[1]):
		t.kind = numberToken
		s.number()
	case isQuote(s.text[wordEnd]) && stringPrefixes[strings.ToLower(s.text[s.at:wordEnd])]:
		t.kind, t.literal = stringToken, s.stringLiteral(wordEnd)
	case wordEnd > s.at:
		t.kind = s.word(wordEnd)
	case c == '(' || c == '[' || c == '{':
		s.openBracket()
	case c == ')' || c == ']' || c == '}':
		s.closeBracket()
	case strings.HasPrefix(rest, "..."):
		s.at += 3
	default:
		s.operator()
		if last := len(s.tokens) - 1; last >= 0 && joinedOperators[s.text[s.tokens[last].start:s.at]] {
			t.start, s.tokens = s.tokens[last].start, s.tokens[:last]
		}
	}
	t.text = s.text[t.start:s.at]
	s.tokens = append(s.tokens, t)
}

func (s *scanner) openBracket() {
	if len(s.brackets) == MaxBrackets {
		refuse(s.pos(s.at), "this is past the limit on nesting of %d brackets", MaxBrackets)
	}
	s.brackets = append(s.brackets, s.at)
	s.at++
}

func (s *scanner) closeBracket() {
	closer := s.text[s.at]
	if len(s.brackets) == 0 {
		reject(s.pos(s.at), "unmatched '%c'", closer)
	}
	open := s.brackets[len(s.brackets)-1]
	if strings.IndexByte("([{", s.text[open]) != strings.IndexByte(")]}", closer) {
		reject(s.pos(s.at), "closing '%c' does not match the '%c' on line %d", closer, s.text[open], s.pos(open).Line)
	}
	s.brackets = s.brackets[:len(s.brackets)-1]
	s.at++
}

func (s *scanner) operator() {
	rest := s.text[s.at:]
	switch pair := rest[:2]; {
	case pair == "&&" || pair == "||":
		reject(s.pos(s.at), "invalid syntax: Python writes && as and, and || as or")
	case pair == "**" || pair == "==" || pair == "!=" || pair == "<=" || pair == ">=":
		s.at += 2
	case strings.IndexByte("+-*/%@&|^~<>=.,:;", rest[0]) >= 0:
		s.at++
	case rest[0] == '!':
		reject(s.pos(s.at), "invalid syntax: Python writes ! as not")
	default:
		r, _ := utf8.DecodeRuneInString(rest)
		reject(s.pos(s.at), "invalid character %q (%U)", r, r)
	}
}

// word passes a name or a keyword, and says which it is.
func (s *scanner) word(end int) tokenKind {
	word := s.text[s.at:end]
	if word == "async" || word == "await" {
		refuse(s.pos(s.at), "%s is not supported: use plain functions, or generators with yield", word)
	}
	s.at = end
	if keywords[word] {
		return symbolToken
	}
	return nameToken
}

// wordEnd returns the end of the identifier that starts here.
func (s *scanner) wordEnd() int {
	for i, r := range s.text[s.at:] {
		letter := r == '_' || unicode.In(r, unicode.L, unicode.Nl)
		if !letter && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc)) {
			return s.at + i
		}
	}
	return len(s.text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isQuote(c byte) bool { return c == '"' || c == '\'' }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	keywords = wordSet(`False None True and as assert async await break class continue def del elif else except finally
		for from global if import in is lambda nonlocal not or pass raise return try while with yield`)
	blockWords = wordSet("class def elif else except finally for if try while with")
	// joinedOperators are scanned in pieces, and each piece counts towards MaxStatementTokens.
	joinedOperators = wordSet("// << >> -> := <> += -= *= /= %= @= &= |= ^= **= //= <<= >>=")
)
