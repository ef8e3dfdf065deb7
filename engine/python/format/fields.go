package format

import (
	"strings"
	"unicode/utf8"
)

// Field is one {name!conversion:spec} of a template for str.format.
type Field struct {
	Name       string // as written, such as 0.attr[key]
	Conversion rune   // 0, 's', 'r' or 'a'
	Spec       string // it may hold fields of its own
}

// NextField splits a template around its first field, which is nil if it has none. The text before it comes with each
// doubled brace as one.
func NextField(template string) (literal string, f *Field, rest string, err error) {
	var text strings.Builder
	for c := (cursor{template}); ; {
		at := strings.IndexAny(c.rest, "{}")
		if at < 0 {
			return text.String() + c.rest, nil, "", nil
		}
		text.WriteString(c.rest[:at])
		brace := c.rest[at : at+1]
		c.rest = c.rest[at+1:]
		switch {
		case c.take(brace) != 0:
			text.WriteString(brace)
		case brace == "}" || c.rest == "":
			return "", nil, "", valueError("Single '%s' encountered in format string", brace)
		default:
			f, err = parseField(&c)
			return text.String(), f, c.rest, err
		}
	}
}

func parseField(c *cursor) (*Field, error) {
	end := fieldNameEnd(c.rest)
	switch {
	case end < 0:
		return nil, valueError("expected '}' before end of string")
	case c.rest[end] == '{':
		return nil, valueError("unexpected '{' in field name")
	}
	f := &Field{Name: c.rest[:end]}
	c.rest = c.rest[end:]
	if c.take("!") != 0 {
		if c.rest == "" {
			return nil, valueError("end of string while looking for conversion specifier")
		}
		conversion, size := utf8.DecodeRuneInString(c.rest)
		f.Conversion, c.rest = conversion, c.rest[size:]
		if c.rest != "" && c.rest[0] != ':' && c.rest[0] != '}' {
			return nil, valueError("expected ':' after conversion specifier")
		}
	}
	c.take(":")
	if end = closing(c.rest, '{', '}'); end < 0 {
		return nil, valueError("unmatched '{' in format spec")
	}
	f.Spec, c.rest = c.rest[:end], c.rest[end+1:]
	if f.Conversion != 0 && !strings.ContainsRune("sra", f.Conversion) {
		return nil, valueError("Unknown conversion specifier %c", f.Conversion)
	}
	return f, nil
}

// fieldNameEnd finds the first sign that ends a name, outside square brackets.
func fieldNameEnd(text string) int {
	inKey := false
	return strings.IndexFunc(text, func(r rune) bool {
		inKey = r == '[' || inKey && r != ']'
		return !inKey && strings.ContainsRune("{}:!", r)
	})
}
