package format

import (
	"strings"
	"unicode/utf8"
)

// Directive is one conversion of a % template: %[(key)][flags][width][.precision]verb. The caller picks the argument,
// and calls the method that suits the verb.
type Directive struct {
	Key    string
	HasKey bool
	// StarWidth and StarPrecision say that the next arguments go to SetWidth and SetPrecision, in that order.
	StarWidth, StarPrecision bool
	// Verb is not checked, since Python reports an unknown one only after it has taken its argument.
	Verb rune

	spec     spec
	zeroFill bool
}

// NextDirective splits a template around its first directive, which is nil if it has none. The text before it comes
// with each %% as one %.
func NextDirective(template string) (literal string, d *Directive, rest string, err error) {
	var text strings.Builder
	for c := (cursor{template}); ; text.WriteByte('%') {
		before, after, found := strings.Cut(c.rest, "%")
		text.WriteString(before)
		if !found {
			return text.String(), nil, "", nil
		}
		c.rest = after
		if c.take("%") == 0 {
			d, err = parseDirective(&c)
			return text.String(), d, c.rest, err
		}
	}
}

func parseDirective(c *cursor) (*Directive, error) {
	d := &Directive{spec: spec{fill: ' ', precision: noPrecision}}
	if c.take("(") != 0 {
		end := closing(c.rest, '(', ')')
		if end < 0 {
			return nil, valueError("incomplete format key")
		}
		d.Key, d.HasKey, c.rest = c.rest[:end], true, c.rest[end+1:]
	}
	d.parseFlags(c)
	if d.StarWidth = c.take("*") != 0; !d.StarWidth {
		d.spec.width, _ = c.number()
	}
	if c.take(".") != 0 {
		if d.StarPrecision = c.take("*") != 0; !d.StarPrecision {
			d.spec.precision, _ = c.number()
		}
	}
	c.take("hlL")
	if c.rest == "" {
		return nil, valueError("incomplete format")
	}
	verb, size := utf8.DecodeRuneInString(c.rest)
	d.Verb, d.spec.verb, c.rest = verb, verb, c.rest[size:]
	return d, d.spec.check()
}

func (d *Directive) parseFlags(c *cursor) {
	flags := c.rest[:len(c.rest)-len(strings.TrimLeft(c.rest, "-+ #0"))]
	c.rest = c.rest[len(flags):]
	d.zeroFill = strings.Contains(flags, "0")
	d.spec.alternate = strings.Contains(flags, "#")
	if strings.Contains(flags, "-") {
		d.spec.align = '<'
	}
	if strings.Contains(flags, "+") {
		d.spec.sign = '+'
	} else if strings.Contains(flags, " ") {
		d.spec.sign = ' '
	}
}

// closing returns the offset of the bracket that closes one opened just before text, or -1.
func closing(text string, opener, closer byte) int {
	depth := 1
	for i := range len(text) {
		switch text[i] {
		case opener:
			depth++
		case closer:
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return -1
}

// SetWidth aligns to the left if n is negative.
func (d *Directive) SetWidth(n int64) error {
	if n < -MaxWidth || n > MaxWidth {
		return errTooWide
	}
	if n < 0 {
		d.spec.align = '<'
	}
	d.spec.width = int(max(n, -n))
	return nil
}

// SetPrecision takes a negative n as 0.
func (d *Directive) SetPrecision(n int64) error {
	d.spec.precision = int(min(max(n, 0), MaxWidth+1))
	return d.spec.check()
}

func (d *Directive) numeric() *spec {
	s := d.spec
	if d.zeroFill && s.align != '<' && d.Verb != 'c' {
		s.fill, s.align = '0', '='
	}
	return &s
}

// Int is for the verbs d, i, u, o, x, X and c.
func (d *Directive) Int(n int64) (string, error) { return d.numeric().int(n) }

// Float is for the verbs e, E, f, F, g and G.
func (d *Directive) Float(x float64) string { return d.numeric().float(x) }

// Text is for the verbs s, r and a, and for c with a string of one character.
func (d *Directive) Text(s string) string {
	if d.Verb == 'c' {
		return d.spec.pad("", s)
	}
	return d.spec.text(s)
}
