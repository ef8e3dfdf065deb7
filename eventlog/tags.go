package eventlog

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A run with more than maxIndexedTags is indexed only as having many, and a search by tag reads its
// metadata. That bounds what one run can add to a commit, for which other sessions may be waiting.
const maxIndexedTags = 32

// tagsAreIndexed holds for every run of format 1, which had no bound.
func (r *Run) tagsAreIndexed() bool {
	if r.Rules == 0 || strings.Count(r.Metadata, ":") <= maxIndexedTags {
		return true
	}
	members := jsontext.NewDecoder(strings.NewReader(r.Metadata))
	_, _ = members.ReadToken() // what is not an object has no tags
	for range 2 * (maxIndexedTags + 1) {
		if members.SkipValue() != nil {
			return true
		}
	}
	return false
}

// tagTerms gives a term for each member of a JSON object. 37, 37.0 and "37" are the same tag.
func tagTerms(object string) []term {
	var members map[string]jsontext.Value
	if object == "" || json.Unmarshal([]byte(object), &members) != nil {
		return nil
	}
	terms := make([]term, 0, len(members))
	for name, value := range members {
		// It was just parsed, so it can be formatted.
		_ = value.Format(jsontext.CanonicalizeRawFloats(true), jsontext.ReorderRawObjects(true))
		text, notString := jsontext.AppendUnquote(nil, value)
		if notString != nil {
			text = value
		}
		terms = append(terms, term{kind: runsWithTag, text: name + "\x00" + string(text)})
	}
	return terms
}

func hasTags(metadata string, wanted []term) bool {
	tags := tagTerms(metadata)
	return !slices.ContainsFunc(wanted, func(tag term) bool { return !slices.Contains(tags, tag) })
}
