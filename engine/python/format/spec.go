// Package format converts between numbers and text as Python 3.12 does: repr, format(), % and round(), and the
// parsing in int() and float(). It works on plain Go values.
package format

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxWidth bounds a width or a precision, so that one conversion cannot take much memory.
const MaxWidth = 10_000

// Error is what Python raises. Type is the name of its class, or "" where Python has an answer and we have none.
type Error struct{ Type, Msg string }

func (e *Error) Error() string { return e.Msg }

func valueError(format string, args ...any) error {
	return &Error{"ValueError", fmt.Sprintf(format, args...)}
}

var errTooWide = &Error{Msg: fmt.Sprintf("a width or precision is past the limit of %d", MaxWidth)}

const noPrecision = -1

// spec is [[fill]align][sign][z][#][0][width][grouping][.precision][verb]. A part that is absent is 0.
type spec struct {
	fill           rune
	align          byte
	sign           byte
	noNegativeZero bool
	alternate      bool
	width          int
	grouping       byte
	precision      int
	verb           rune
}

// cursor reads a template or a spec from its front.
type cursor struct{ rest string }

// take passes the next byte and returns it if it is one of choices, and otherwise returns 0.
func (c *cursor) take(choices string) byte {
	if c.rest == "" || strings.IndexByte(choices, c.rest[0]) < 0 {
		return 0
	}
	taken := c.rest[0]
	c.rest = c.rest[1:]
	return taken
}

// number passes digits. Any number past MaxWidth reads as MaxWidth+1.
func (c *cursor) number() (n int, found bool) {
	for digit := c.take("0123456789"); digit != 0; digit = c.take("0123456789") {
		n, found = min(n*10+int(digit-'0'), MaxWidth+1), true
	}
	return n, found
}

func parseSpec(text, typeName string) (spec, error) {
	const aligns = "<>=^"
	s := spec{precision: noPrecision}
	c := cursor{text}
	fill, size := utf8.DecodeRuneInString(text)
	hasFill := size < len(text) && strings.IndexByte(aligns, text[size]) >= 0
	s.fill = ' '
	if hasFill {
		s.fill, c.rest = fill, text[size:]
	}
	s.align = c.take(aligns)
	s.sign = c.take("+- ")
	s.noNegativeZero = c.take("z") != 0
	s.alternate = c.take("#") != 0
	if !hasFill && c.take("0") != 0 {
		s.fill = '0'
		if s.align == 0 && typeName != "str" {
			s.align = '='
		}
	}
	s.width, _ = c.number()
	s.grouping = c.take(",_")
	if other := c.take(",_"); other != 0 && other != s.grouping {
		return s, valueError("Cannot specify both ',' and '_'.")
	} else if other != 0 {
		c.rest = string(other) + c.rest
	}
	if c.take(".") != 0 {
		var found bool
		if s.precision, found = c.number(); !found {
			return s, valueError("Format specifier missing precision")
		}
	}
	if utf8.RuneCountInString(c.rest) > 1 {
		return s, valueError("Invalid format specifier '%s' for object of type '%s'", text, typeName)
	}
	if c.rest != "" {
		s.verb, _ = utf8.DecodeRuneInString(c.rest)
	} else if typeName == "str" {
		s.verb = 's'
	}
	return s, s.check()
}

func (s *spec) check() error {
	groupable := s.verb == 0 || s.verbIn("deEfFgG%") || s.grouping == '_' && s.verbIn("boxX")
	switch {
	case s.grouping != 0 && !groupable:
		return valueError("Cannot specify '%c' with '%s'.", s.grouping, s.verbName())
	case s.width > MaxWidth || s.precision > MaxWidth:
		return errTooWide
	}
	return nil
}

func (s *spec) verbIn(verbs string) bool { return strings.ContainsRune(verbs, s.verb) }

func (s *spec) verbName() string {
	if s.verb <= ' ' || s.verb > '\x7f' {
		return fmt.Sprintf(`\x%x`, s.verb)
	}
	return string(s.verb)
}

func (s *spec) unknownVerb(typeName string) error {
	return valueError("Unknown format code '%s' for object of type '%s'", s.verbName(), typeName)
}

// pad fills out to the width. With the alignment '=', the fill goes between prefix and body.
func (s *spec) pad(prefix, body string) string {
	missing := s.width - len(prefix) - utf8.RuneCountInString(body)
	if missing <= 0 {
		return prefix + body
	}
	fill := func(n int) string { return strings.Repeat(string(s.fill), n) }
	switch s.align {
	case '<':
		return prefix + body + fill(missing)
	case '^':
		return fill(missing/2) + prefix + body + fill(missing-missing/2)
	case '=':
		return prefix + fill(missing) + body
	}
	return fill(missing) + prefix + body
}

// number lays out a sign, a prefix such as 0x, the digits of the whole part, and what follows them.
func (s *spec) number(negative bool, prefix, digits, tail string) string {
	switch {
	case negative:
		prefix = "-" + prefix
	case s.sign == '+' || s.sign == ' ':
		prefix = string(s.sign) + prefix
	}
	if s.grouping != 0 && digits != "" {
		digits = s.group(digits, s.width-len(prefix)-len(tail))
	}
	return s.pad(prefix, digits+tail)
}

// group separates the digits. Zeros that fill them out to room are separated too.
func (s *spec) group(digits string, room int) string {
	size := 3
	if s.verbIn("boxX") {
		size = 4
	}
	if s.fill == '0' && s.align == '=' {
		wanted := room - (room-1)/(size+1)
		digits = strings.Repeat("0", max(wanted-len(digits), 0)) + digits
	}
	var grouped strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			grouped.WriteByte(s.grouping)
		}
		grouped.WriteByte(digits[i])
	}
	return grouped.String()
}
