// Package wording has what every command, page, plot and table needs to put a log into words.
package wording

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Printable makes anyone's text safe to show. Control characters, which can drive a terminal, and
// bidirectional ones, which can reorder what is read, are spelled out as in \u001b. Newlines and tabs stay.
// Compact JSON keeps its meaning.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if isHidden(r) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func isHidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && r != '\t' && unicode.IsControl(r)
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Count is as in "1 run" or "2 runs".
func Count[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Size is as in "512 bytes", "33 KB" or "1.5 MB".
func Size(bytes int64) string {
	switch {
	case bytes < 1000:
		return Count(bytes, "byte")
	case bytes < 999_500:
		return fmt.Sprintf("%.0f KB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// Percent has up to two decimals. It takes both where fewer could pass some for none, or most for all.
func Percent(fraction float64, decimals int) string {
	percent, unit := 100*fraction, math.Pow10(-decimals)
	if 0 < percent && percent < unit || 100-unit < percent && percent < 100 {
		return fmt.Sprintf("%.2f%%", min(max(percent, 0.01), 99.99))
	}
	return fmt.Sprintf("%.*f%%", decimals, percent)
}

// Number has the four digits that a person needs, as in "35.3" or "0.0008123", and all of a large number's whole part.
func Number(value float64) string {
	if size := math.Abs(value); size >= 1000 && size < 1e9 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// ExcerptBytes bounds an Excerpt.
const ExcerptBytes = 160

// Excerpt is the start of a value, to be quoted in a message.
func Excerpt(value any) string { return args.ClipTo(fmt.Sprint(value), ExcerptBytes) }
