package stdlib

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func jsonMembers() map[string]value {
	members := object.Functions(
		object.NewBuiltin("loads(s, ...)", loadJSON),
		object.NewBuiltin("_quote(text, ensure_ascii, /)", func(t *thread, args []value) value {
			const mostGrowth = 6 // one byte can become \u001f
			text := t.ToString(args[0])
			t.AllocItems(len(text), mostGrowth)
			t.Work(8 * len(text))
			return t.Str(quoteJSON(text, t.Truth(args[1])))
		}),
	)
	members["JSONDecodeError"] = object.Of(jsonDecodeError)
	return members
}

// quoteJSON escapes what Python's json escapes, which is not what Go's does.
func quoteJSON(text string, asciiOnly bool) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch named := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case named >= 0:
			out.WriteByte('\\')
			out.WriteByte(`"\bfnrt`[named])
		case r < ' ' || r > '~' && asciiOnly:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}
