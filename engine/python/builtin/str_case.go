package builtin

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// plainLetters are the letters past ASCII whose cases map one to one, wherever they stand: most of Latin-1, Greek and
// Cyrillic. Others, such as ß and Σ, follow rules that Go's library does not.
var plainLetters = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 'À', Hi: 'Þ', Stride: 1}, {Lo: 'à', Hi: 'ÿ', Stride: 1},
	{Lo: 'Α', Hi: 'Ρ', Stride: 1}, {Lo: 'Τ', Hi: 'Ω', Stride: 1},
	{Lo: 'α', Hi: 'ρ', Stride: 1}, {Lo: 'σ', Hi: 'ω', Stride: 1},
	{Lo: 'А', Hi: 'я', Stride: 1},
}}

// hasPlainRules reports whether Go and Python agree on a character's class and case.
func hasPlainRules(r rune) bool {
	return r <= unicode.MaxASCII || unicode.Is(plainLetters, r) ||
		unicode.In(r, unicode.Sm, unicode.So, unicode.Sc, unicode.Pd, unicode.Pi, unicode.Pf, unicode.Zs) &&
			!unicode.In(r, unicode.Other_Lowercase, unicode.Other_Uppercase, unicode.Other_ID_Start)
}

// letterMethod defines a method that depends on which characters are letters or digits.
func letterMethod(name string, fn func(t *thread, s string) value) {
	textMethod(name+"()", func(t *thread, s string, _ []value) value {
		t.Work(8 * len(s))
		for _, r := range s {
			if !hasPlainRules(r) {
				panic(t.Refusef("str.%s is not supported for the character %q; keep such text as it is", name, r))
			}
		}
		return fn(t, s)
	})
}

func defineCases() {
	for name, convert := range map[string]func(string) string{
		"lower": strings.ToLower, "casefold": strings.ToLower, "upper": strings.ToUpper,
		"title": title, "capitalize": capitalize, "swapcase": swapCase,
	} {
		letterMethod(name, func(t *thread, s string) value { return t.Str(convert(s)) })
	}
	hasLetter := func(s string) bool { return strings.ContainsFunc(s, unicode.IsLetter) }
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for name, holds := range map[string]func(string) bool{
		"isalpha": only(unicode.IsLetter), "isalnum": only(isAlphanumeric),
		"isdigit": only(unicode.IsDigit), "isdecimal": only(unicode.IsDigit), "isnumeric": only(unicode.IsDigit),
		"islower": func(s string) bool { return hasLetter(s) && s == strings.ToLower(s) },
		"isupper": func(s string) bool { return hasLetter(s) && s == strings.ToUpper(s) },
		"istitle": func(s string) bool { return hasLetter(s) && s == title(s) },
		"isidentifier": func(s string) bool {
			return only(isAlphanumeric)(strings.ReplaceAll(s, "_", "a")) && !unicode.IsDigit(rune(s[0]))
		},
	} {
		letterMethod(name, func(_ *thread, s string) value { return object.Bool(holds(s)) })
	}
	textMethod("isspace()", func(_ *thread, s string, _ []value) value { return object.Bool(only(isSpace)(s)) })
	textMethod("isascii()", func(_ *thread, s string, _ []value) value {
		return object.Bool(!strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }))
	})
}

// only returns the test that a text is not empty, and that all its characters are of a class.
func only(class func(rune) bool) func(string) bool {
	return func(s string) bool { return s != "" && strings.TrimLeftFunc(s, class) == "" }
}

func title(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		follows := inWord
		inWord = unicode.IsLetter(r)
		if follows {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func capitalize(s string) string {
	_, first := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:first]) + strings.ToLower(s[first:])
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}
