package isaac

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const redactedMarker = "[redacted]"

// announcedToken matches the line in which Isaac logs its token. That token is
// a secret even when the operator gave us another one, or none.
var announcedToken = regexp.MustCompile(`(server authentication token: )[\w.~+/=-]+`)

type redactor struct {
	token string
	// spellings matches the token however JSON or Python has escaped it, and however many times.
	spellings *regexp.Regexp
}

// newRedactor takes a token of printable ASCII, or none.
func newRedactor(token string) redactor {
	if token == "" {
		return redactor{}
	}
	var pattern strings.Builder
	for _, character := range token {
		plain := regexp.QuoteMeta(string(character))
		if !unicode.IsLetter(character) && !unicode.IsDigit(character) {
			plain = `\\*` + plain
		}
		fmt.Fprintf(&pattern, `(?:\\+(?:u00|x)(?i:%02x)|%s)`, character, plain)
	}
	return redactor{token, regexp.MustCompile(pattern.String())}
}

func (r redactor) redact(text string) string {
	if r.spellings != nil {
		text = r.spellings.ReplaceAllLiteralString(text, redactedMarker)
	}
	return announcedToken.ReplaceAllString(text, "${1}"+redactedMarker)
}
