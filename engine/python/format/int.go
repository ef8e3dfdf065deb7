package format

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

var errTooLarge = &Error{Msg: "integers past 64 bits are not supported: use a float"}

// Int is format(n, text).
func Int(n int64, text string) (string, error) {
	s, err := parseSpec(text, "int")
	switch {
	case err != nil:
		return "", err
	case s.verbIn("eEfFgG%"):
		return s.float(float64(n)), nil
	case s.verb != 0 && !s.verbIn("bcdoxXn"):
		return "", s.unknownVerb("int")
	case s.precision != noPrecision:
		return "", valueError("Precision not allowed in integer format specifier")
	case s.noNegativeZero:
		return "", valueError("Negative zero coercion (z) not allowed in integer format specifier")
	case s.verb == 'c' && s.sign != 0:
		return "", valueError("Sign not allowed with integer format specifier 'c'")
	case s.verb == 'c' && s.alternate:
		return "", valueError("Alternate form (#) not allowed with integer format specifier 'c'")
	}
	return s.int(n)
}

// int takes the precision as the least number of digits.
func (s *spec) int(n int64) (string, error) {
	base := 10
	switch s.verb {
	case 'c':
		return s.character(n)
	case 'b':
		base = 2
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	digits := strings.TrimPrefix(strconv.FormatInt(n, base), "-")
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
	prefix := ""
	if s.alternate && base != 10 {
		prefix = "0" + string(s.verb)
	}
	return s.number(n < 0, prefix, digits, ""), nil
}

func (s *spec) character(code int64) (string, error) {
	switch {
	case code < 0 || code > utf8.MaxRune:
		return "", &Error{"OverflowError", "%c arg not in range(0x110000)"}
	case !utf8.ValidRune(rune(code)):
		return "", &Error{Msg: "surrogates are not supported: use the whole character's code"}
	}
	return s.pad("", string(rune(code))), nil
}
