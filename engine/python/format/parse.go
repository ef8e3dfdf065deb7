package format

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// ParseFloat is float(text).
func ParseFloat(text string) (float64, error) {
	sign, body := splitSign(text)
	if body == "nan" {
		return math.NaN(), nil
	}
	if body == "inf" || body == "infinity" || strings.Trim(body, "0123456789.e+-_") == "" {
		plain, ok := withoutUnderscores(body, "0123456789")
		x, err := strconv.ParseFloat(sign+plain, 64)
		if ok && (err == nil || errors.Is(err, strconv.ErrRange)) {
			return x, nil
		}
	}
	return 0, valueError("could not convert string to float: %s", StringRepr(text))
}

// ParseInt is int(text, base).
func ParseInt(text string, base int) (int64, error) {
	if base != 0 && (base < 2 || base > 36) {
		return 0, valueError("int() base must be >= 2 and <= 36, or 0")
	}
	sign, body := splitSign(text)
	radix := base
	for prefix, prefixed := range map[string]int{"0b": 2, "0o": 8, "0x": 16} {
		if strings.HasPrefix(body, prefix) && (base == 0 || base == prefixed) {
			body, radix = strings.TrimPrefix(body[2:], "_"), prefixed
			break
		}
	}
	leadingZero := radix == 0 && strings.HasPrefix(body, "0") && strings.Trim(body, "0_") != ""
	if radix == 0 {
		radix = 10
	}
	digits := "0123456789abcdefghijklmnopqrstuvwxyz"[:radix]
	plain, ok := withoutUnderscores(body, digits)
	if !ok || leadingZero || plain == "" || strings.Trim(plain, digits) != "" {
		return 0, valueError("invalid literal for int() with base %d: %.200s", base, StringRepr(text))
	}
	n, err := strconv.ParseInt(sign+plain, radix, 64)
	if err != nil {
		return 0, errTooLarge
	}
	return n, nil
}

// splitSign trims a number, and writes it in ASCII digits and small letters. The sign is "+" or "-".
func splitSign(text string) (sign, body string) {
	c := cursor{strings.Map(asciiForm, strings.TrimSpace(text))}
	if c.take("+-") == '-' {
		return "-", c.rest
	}
	return "+", c.rest
}

func asciiForm(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return unicode.ToLower(r)
	case unicode.IsDigit(r):
		first := r // Unicode keeps each script's digits in a row, from its zero
		for unicode.IsDigit(first - 1) {
			first--
		}
		return '0' + (r-first)%10
	}
	return r
}

// withoutUnderscores also says whether each of them stood between two digits.
func withoutUnderscores(text, digits string) (string, bool) {
	isDigit := func(i int) bool { return 0 <= i && i < len(text) && strings.IndexByte(digits, text[i]) >= 0 }
	for i := range len(text) {
		if text[i] == '_' && (!isDigit(i-1) || !isDigit(i+1)) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}
