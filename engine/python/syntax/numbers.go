package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	const digits = `[0-9](_?[0-9])*`
	return regexp.MustCompile(`^(?i:0x(_?[0-9a-f])+|0o(_?[0-7])+|0b(_?[01])+|` +
		`(` + digits + `(\.(` + digits + `)?)?|\.` + digits + `)(e[-+]?` + digits + `)?)`)
})

// number passes a numeric literal.
func (s *scanner) number() {
	start := s.at
	literal := numberPattern().FindString(s.text[start:])
	s.at += len(literal)
	switch suffix := s.text[s.at:s.wordEnd()]; {
	case suffix == "j" || suffix == "J":
		refuse(s.pos(start), "complex numbers are not supported: keep the real and imaginary parts in two floats")
	case keywords[suffix]:
		refuse(s.pos(s.at), "put a space between the number and %s", suffix)
	case suffix != "" || isDigit(s.text[s.at]) || isInteger(literal) && s.text[s.at] == '.':
		reject(s.pos(start), "invalid number literal: a product needs its *, as in 2 * x")
	}
}

func isInteger(literal string) bool {
	return strings.ContainsAny(literal, "xX") || !strings.ContainsAny(literal, ".eE")
}

func (p *parser) number() *Constant {
	at := p.here()
	literal := strings.ReplaceAll(p.take().text, "_", "")
	if !isInteger(literal) {
		value, _ := strconv.ParseFloat(literal, 64) // too large a literal is infinite, in Python too
		return &Constant{at, value}
	}
	if len(literal) > 1 && literal[0] == '0' && isDigit(literal[1]) && strings.Trim(literal, "0") != "" {
		reject(at, "leading zeros in decimal integer literals are not permitted")
	}
	value, err := strconv.ParseInt(literal, 0, 64)
	if err != nil {
		refuse(at, "integers past 64 bits are not supported: write a float, such as 1e20")
	}
	return &Constant{at, value}
}
