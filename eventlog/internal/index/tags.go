package index

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
)

// A run with more than MaxIndexedTags is indexed only as having many, and a search by tag reads its
// metadata. That bounds what one run can add to a commit, for which other sessions may be waiting.
const MaxIndexedTags = 32

// TagsAreIndexed holds for every run of format 1, which had no bound.
func TagsAreIndexed(r *event.Run) bool {
	if r.Rules == 0 {
		return true
	}
	count := 0
	for range members(r.Metadata) {
		count++
		if count > MaxIndexedTags {
			return false
		}
	}
	return true
}

// members yields the names and values of a JSON object. They are valid until the next.
func members(object string) iter.Seq2[[]byte, jsontext.Value] {
	return func(yield func([]byte, jsontext.Value) bool) {
		if object == "" {
			return
		}
		// Looking for repeated names would take most of the time, and metadata was checked before it was recorded.
		decoder := jsontext.NewDecoder(strings.NewReader(object), jsontext.AllowDuplicateNames(true))
		if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
			return
		}
		var name []byte
		for decoder.PeekKind() == '"' {
			quoted, _ := decoder.ReadValue() // a failure shows in the next read
			name, _ = jsontext.AppendUnquote(name[:0], quoted)
			if value, err := decoder.ReadValue(); err != nil || !yield(name, value) {
				return
			}
		}
	}
}

// tagTerm is the same for 37, 37.0 and "37".
func tagTerm(name []byte, value jsontext.Value) Term {
	value = value.Clone()
	_ = value.Format(jsontext.CanonicalizeRawFloats(true), jsontext.ReorderRawObjects(true)) // it was just parsed
	text, notString := jsontext.AppendUnquote(nil, value)
	if notString != nil {
		text = value
	}
	return Term{Kind: RunsWithTag, Text: string(name) + "\x00" + string(text)}
}

// TagTerms gives a term for each member of a JSON object. Text that is not strict JSON has none.
func TagTerms(object string) (terms []Term) {
	if !jsontext.Value(object).IsValid() {
		return nil
	}
	for name, value := range members(object) {
		terms = append(terms, tagTerm(name, value))
	}
	return terms
}

// HasTags reads metadata that is not indexed, and reports whether it has all the wanted terms.
func HasTags(metadata string, wanted []Term) bool {
	missing := len(wanted)
	for name, value := range members(metadata) {
		for _, tag := range wanted {
			if len(tag.Text) <= len(name) || tag.Text[len(name)] != 0 || tag.Text[:len(name)] != string(name) {
				continue
			}
			if tagTerm(name, value) != tag {
				return false
			}
			missing--
		}
		if missing == 0 {
			return true
		}
	}
	return false
}
