package isaac

import (
	"regexp"
	"strconv"
	"strings"
)

const redactedMarker = "[redacted]"

// announcedToken matches the line in which Isaac logs its token. That token is
// a secret even when the operator gave us another one, or none.
var announcedToken = regexp.MustCompile(`(server authentication token: )[\w.~+/=-]+`)

type redactor struct{ token string }

func (r redactor) redact(text string) string {
	if r.token != "" {
		quoted := strconv.Quote(r.token)
		escaped := quoted[1 : len(quoted)-1] // as in JSON or a Python string
		text = strings.NewReplacer(escaped, redactedMarker, r.token, redactedMarker).Replace(text)
	}
	return announcedToken.ReplaceAllString(text, "${1}"+redactedMarker)
}
