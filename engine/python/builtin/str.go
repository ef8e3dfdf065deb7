package builtin

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var emptyText = object.Text("")

// textMethod defines a method of str that reads all of its text.
func textMethod(signature string, fn func(t *thread, s string, args []value) value) {
	object.StrType.Method(signature, func(t *thread, args []value) value {
		s := t.ToString(args[0])
		t.Work(2 * len(s))
		return fn(t, s, args[1:])
	})
}

func defineStr() {
	c := object.StrType
	c.Lacks = "encode expandtabs maketrans translate isprintable"
	c.Constructor("str(object=, ...)", func(t *thread, a []value) value {
		if v := a[0].Or(emptyText); v.Type() != c {
			return t.Str(t.Display(v))
		}
		return a[0].Or(emptyText)
	})
	c.AllowSubclasses(true)
	c.Expose(sequenceMethods + " mod hash str format")
	defineSearching()
	defineSplitting()
	definePadding()
	defineCases()
	defineFormat()
	textMethod("join(iterable, /)", join)
	textMethod("replace(old, new, count=, /)", func(t *thread, s string, a []value) value {
		old, replacement, limit := t.ToString(a[0]), t.ToString(a[1]), index(t, a[2], -1)
		times := strings.Count(s, old)
		if limit >= 0 {
			times = min(times, limit)
		}
		t.Work(4 * times)
		t.AllocItems(times, len(replacement))
		return t.Str(strings.Replace(s, old, replacement, limit))
	})
	for name, trim := range map[string]func(string, func(rune) bool) string{
		"strip": strings.TrimFunc, "lstrip": strings.TrimLeftFunc, "rstrip": strings.TrimRightFunc,
	} {
		textMethod(name+"(chars=, /)", func(t *thread, s string, a []value) value {
			if !a[0].Given() {
				return t.Substring(trim(s, isSpace))
			}
			chars := t.ToString(a[0])
			return t.Substring(trim(s, func(r rune) bool {
				t.Work(1 + len(chars)/8)
				return strings.ContainsRune(chars, r)
			}))
		})
	}
	textMethod("removeprefix(prefix, /)", func(t *thread, s string, a []value) value {
		return t.Substring(strings.TrimPrefix(s, t.ToString(a[0])))
	})
	textMethod("removesuffix(suffix, /)", func(t *thread, s string, a []value) value {
		return t.Substring(strings.TrimSuffix(s, t.ToString(a[0])))
	})
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func join(t *thread, separator string, args []value) value {
	if !object.IsIterable(args[0]) {
		panic(t.TypeErrorf("can only join an iterable"))
	}
	text := object.TextBuilder{T: t}
	for i, item := range t.Collect(args[0]) {
		part, ok := item.AsString()
		if !ok {
			panic(t.TypeErrorf("sequence item %d: expected str instance, %s found", i, item.TypeName()))
		}
		if i > 0 {
			text.Write(separator)
		}
		text.Write(part)
	}
	return t.Str(text.String())
}

// window returns s[start:end] and the position at which it starts, or false if start is past the end.
func window(t *thread, s string, start, end value) (string, int, bool) {
	if !start.Given() && !end.Given() {
		return s, 0, true
	}
	str := object.NewName(s)
	length := str.Len(t)
	from, to := 0, length
	if start.Given() {
		if from = t.ToIndex(start); from < 0 {
			from = max(from+length, 0)
		}
	}
	if end.Given() {
		to = clampIndex(t.ToIndex(end), length)
	}
	if from > to {
		return "", 0, false
	}
	return s[str.Offset(t, from):str.Offset(t, to)], from, true
}

func defineSearching() {
	finder := func(name string, locate func(s, part string) int, raises bool) {
		textMethod(name+"(sub, start=, end=, /)", func(t *thread, s string, a []value) value {
			part := t.ToString(a[0])
			if within, from, ok := window(t, s, a[1], a[2]); ok {
				if at := locate(within, part); at >= 0 {
					return integer(from + utf8.RuneCountInString(within[:at]))
				}
			}
			if raises {
				panic(t.ValueErrorf("substring not found"))
			}
			return object.Int(-1)
		})
	}
	finder("find", strings.Index, false)
	finder("rfind", strings.LastIndex, false)
	finder("index", strings.Index, true)
	finder("rindex", strings.LastIndex, true)
	textMethod("count(sub, start=, end=, /)", func(t *thread, s string, a []value) value {
		part := t.ToString(a[0])
		if within, _, ok := window(t, s, a[1], a[2]); ok {
			return integer(strings.Count(within, part))
		}
		return object.Int(0)
	})
	tests := map[string]func(s, affix string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix}
	for name, has := range tests {
		textMethod(name+"(affix, start=, end=, /)", func(t *thread, s string, a []value) value {
			affixes := a[:1]
			if tuple, ok := a[0].Plain().Object().(*object.Tuple); ok {
				affixes = tuple.Items
			} else if _, ok := a[0].AsString(); !ok {
				panic(t.TypeErrorf("%s first arg must be str or a tuple of str, not %s", name, a[0].TypeName()))
			}
			within, _, ok := window(t, s, a[1], a[2])
			return object.Bool(slices.ContainsFunc(affixes, func(affix value) bool {
				t.Work(2 + len(within)/8)
				return has(within, t.ToString(affix)) && ok
			}))
		})
	}
}

// cutter cuts the next part from one end of a text. More is false if that was all of it.
type cutter func(s string) (part, rest string, more bool)

func cutAt(separator string, fromRight bool) cutter {
	if !fromRight {
		return func(s string) (string, string, bool) { return strings.Cut(s, separator) }
	}
	return func(s string) (string, string, bool) {
		at := strings.LastIndex(s, separator)
		if at < 0 {
			return s, "", false
		}
		return s[at+len(separator):], s[:at], true
	}
}

func cutAtSpace(fromRight bool) cutter {
	return func(s string) (part, rest string, more bool) {
		if fromRight {
			rest = strings.TrimRightFunc(s, func(r rune) bool { return !isSpace(r) })
			part, rest = s[len(rest):], strings.TrimRightFunc(rest, isSpace)
		} else {
			rest = strings.TrimLeftFunc(s, func(r rune) bool { return !isSpace(r) })
			part, rest = s[:len(s)-len(rest)], strings.TrimLeftFunc(rest, isSpace)
		}
		return part, rest, rest != ""
	}
}

func separatorOf(t *thread, v value) string {
	separator := t.ToString(v)
	if separator == "" {
		panic(t.ValueErrorf("empty separator"))
	}
	return separator
}

func split(t *thread, s string, separator value, limit int, fromRight bool) value {
	cut, more := cutAtSpace(fromRight), true
	switch {
	case separator.Given():
		cut = cutAt(separatorOf(t, separator), fromRight)
	case fromRight:
		s = strings.TrimRightFunc(s, isSpace)
		more = s != ""
	default:
		s = strings.TrimLeftFunc(s, isSpace)
		more = s != ""
	}
	if limit < 0 {
		limit = math.MaxInt
	}
	parts := &object.List{}
	t.Keep(object.Of(parts))
	for more {
		part := s
		if more = len(parts.Items) < limit; more {
			part, s, more = cut(s)
		}
		parts.Append(t, t.Substring(part))
	}
	if fromRight {
		slices.Reverse(parts.Items)
	}
	return object.Of(parts)
}

func defineSplitting() {
	for prefix, fromRight := range map[string]bool{"": false, "r": true} {
		textMethod(prefix+"split(sep=, maxsplit=)", func(t *thread, s string, a []value) value {
			return split(t, s, a[0], index(t, a[1], -1), fromRight)
		})
		textMethod(prefix+"partition(sep, /)", func(t *thread, s string, a []value) value {
			part, rest, found := cutAt(separatorOf(t, a[0]), fromRight)(s)
			parts := []value{t.Substring(part), emptyText, t.Substring(rest)}
			if found {
				parts[1] = a[0]
			}
			if fromRight {
				slices.Reverse(parts)
			}
			return t.NewTuple(parts...)
		})
	}
	textMethod("splitlines(keepends=)", splitLines)
}

func splitLines(t *thread, s string, args []value) value {
	keepEnds, lines := flag(t, args[0]), &object.List{}
	t.Keep(object.Of(lines))
	for s != "" {
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			end = len(s)
		}
		_, size := utf8.DecodeRuneInString(s[end:])
		if strings.HasPrefix(s[end:], "\r\n") {
			size = len("\r\n")
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines.Append(t, t.Substring(s[:end]))
		s = s[next:]
	}
	return object.Of(lines)
}

// shortfall returns how many characters s lacks of a width, if they fit in memory.
func shortfall(t *thread, s string, width int) int {
	missing := max(width, 0) - min(utf8.RuneCountInString(s), max(width, 0))
	t.AllocItems(missing, utf8.UTFMax)
	return missing
}

func definePadding() {
	padder := func(name string, left func(missing, width int) int) {
		textMethod(name+"(width, fillchar=, /)", func(t *thread, s string, a []value) value {
			width, fill := t.ToIndex(a[0]), " "
			if !a[1].IsAbsent() {
				fill = t.ToString(a[1])
			}
			if utf8.RuneCountInString(fill) != 1 {
				panic(t.TypeErrorf("The fill character must be exactly one character long"))
			}
			missing := shortfall(t, s, width)
			before := left(missing, width)
			return t.Str(strings.Repeat(fill, before) + s + strings.Repeat(fill, missing-before))
		})
	}
	padder("ljust", func(int, int) int { return 0 })
	padder("rjust", func(missing, _ int) int { return missing })
	padder("center", func(missing, width int) int { return missing/2 + missing&width&1 })
	textMethod("zfill(width, /)", func(t *thread, s string, a []value) value {
		zeros := strings.Repeat("0", shortfall(t, s, t.ToIndex(a[0])))
		if strings.HasPrefix(s, "+") || strings.HasPrefix(s, "-") {
			return t.Str(s[:1] + zeros + s[1:])
		}
		return t.Str(zeros + s)
	})
}
