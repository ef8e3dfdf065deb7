package format

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// String is format(value, text).
func String(value, text string) (string, error) {
	s, err := parseSpec(text, "str")
	switch {
	case err != nil:
		return "", err
	case s.verb != 's':
		return "", s.unknownVerb("str")
	case s.sign == ' ':
		return "", valueError("Space not allowed in string format specifier")
	case s.sign != 0:
		return "", valueError("Sign not allowed in string format specifier")
	case s.noNegativeZero:
		return "", valueError("Negative zero coercion (z) not allowed in string format specifier")
	case s.alternate:
		return "", valueError("Alternate form (#) not allowed in string format specifier")
	case s.align == '=':
		return "", valueError("'=' alignment not allowed in string format specifier")
	case s.align == 0:
		s.align = '<'
	}
	return s.text(value), nil
}

// text cuts a string to the precision, and pads it.
func (s *spec) text(value string) string {
	if s.precision != noPrecision {
		value = fmt.Sprintf("%.*s", s.precision, value)
	}
	return s.pad("", value)
}

// StringRepr is repr(s).
func StringRepr(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	var out strings.Builder
	out.Grow(len(s) + 2)
	out.WriteRune(quote)
	for _, r := range s {
		switch named := strings.IndexRune("\n\r\t", r); {
		case r == quote || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case named >= 0:
			out.WriteByte('\\')
			out.WriteByte("nrt"[named])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			writeEscape(&out, r)
		}
	}
	out.WriteRune(quote)
	return out.String()
}

// ASCII is ascii(x), given repr(x).
func ASCII(repr string) string {
	var out strings.Builder
	for _, r := range repr {
		if r < utf8.RuneSelf {
			out.WriteRune(r)
		} else {
			writeEscape(&out, r)
		}
	}
	return out.String()
}

func writeEscape(out *strings.Builder, r rune) {
	switch {
	case r <= 0xff:
		fmt.Fprintf(out, `\x%02x`, r)
	case r <= 0xffff:
		fmt.Fprintf(out, `\u%04x`, r)
	default:
		fmt.Fprintf(out, `\U%08x`, r)
	}
}
