// Package index derives from events the summaries of runs and an inverted index, and searches that index.
// It stores nothing itself: a Store does.
//
// Under each term, the index has ascending event or run numbers. A commit adds one key for each term: the term
// and its last new number. The key's value holds the gaps back from that number to the other new ones.
package index

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
)

// TermKind is the first byte of a term's keys. Stores keep these bytes.
//
// A term's body is the name, the text or the number that its kind speaks of, and empty for a yes or no.
// A tag's is its name, a zero byte and its value: a string's text, or else JSON with sorted keys and shortest floats.
// A run that has rules and more than 32 tags is listed under RunsWithManyTags in place of its tags.
type TermKind byte

const (
	EventsOfTool         TermKind = 't'
	EventsOfSession      TermKind = 's'
	EventsOfRun          TermKind = 'r'
	EventsWithCheckpoint TermKind = 'c'
	EventsFailed         TermKind = 'e'
	EventsTripped        TermKind = 'g'
	EventsExternal       TermKind = 'x'
	EventsWithKey        TermKind = 'k'
	EventsAbout          TermKind = 'a'
	RunsOfSession        TermKind = 'S'
	RunsWithStatus       TermKind = 'U'
	RunsWithTag          TermKind = 'M'
	RunsWithManyTags     TermKind = 'N'
	RunsWithOutcome      TermKind = 'V'
	RunsOfBatch          TermKind = 'B'
	RunsOpen             TermKind = 'O'
)

// Changes reports whether an open run may lose a term of this kind.
func (k TermKind) Changes() bool { return k == RunsWithStatus || k == RunsWithOutcome || k == RunsOpen }

// Term is something that events or runs are listed under, such as one tool's name. It has a number, a text or neither.
type Term struct {
	Kind   TermKind
	Number uint64
	Text   string
}

func (t Term) compare(other Term) int {
	return cmp.Or(cmp.Compare(t.Kind, other.Kind), cmp.Compare(t.Number, other.Number), cmp.Compare(t.Text, other.Text))
}

// Prefix is the kind, a length and the term's text or number. No prefix starts another.
func (t Term) Prefix() []byte {
	const longest, hashedMark = 64, 255
	body := []byte(t.Text)
	if t.Number != 0 {
		body = binary.BigEndian.AppendUint64(nil, t.Number)
	}
	if len(body) > longest {
		hash := content.Sum(body)
		return append([]byte{byte(t.Kind), hashedMark}, hash[:]...)
	}
	return append([]byte{byte(t.Kind), byte(len(body))}, body...)
}

// Key is the key of the term's entry whose last number is the given one.
func (t Term) Key(number uint64) []byte { return binary.BigEndian.AppendUint64(t.Prefix(), number) }

// FormatPostings returns the index entry that lists ascending numbers under a term.
func FormatPostings(t Term, numbers []uint64) (key, gaps []byte) {
	for i := len(numbers) - 1; i > 0; i-- {
		gaps = binary.AppendUvarint(gaps, numbers[i]-numbers[i-1])
	}
	return t.Key(numbers[len(numbers)-1]), gaps
}

// ParsePostings returns the numbers of one index entry, ascending.
func ParsePostings(key, gaps []byte) ([]uint64, error) {
	if len(key) < 10 {
		return nil, damage.At(0, "an index entry is changed")
	}
	numbers := []uint64{binary.BigEndian.Uint64(key[len(key)-8:])}
	for len(gaps) > 0 {
		gap, width := binary.Uvarint(gaps)
		last := numbers[len(numbers)-1]
		if width <= 0 || gap == 0 || gap >= last {
			return nil, damage.At(0, "an index entry is changed")
		}
		numbers, gaps = append(numbers, last-gap), gaps[width:]
	}
	slices.Reverse(numbers)
	return numbers, nil
}

type TermList []Term

func (list *TermList) AddIf(applies bool, t Term) {
	if applies {
		*list = append(*list, t)
	}
}

// fixedTerms lists the index terms that the run has from its first event on.
func fixedTerms(r *event.Run) TermList {
	terms := TermList{{Kind: RunsWithManyTags}}
	if TagsAreIndexed(r) {
		terms = TagTerms(r.Metadata)
	}
	terms.AddIf(r.Batch != 0, Term{Kind: RunsOfBatch, Number: r.Batch})
	return append(terms, Term{Kind: RunsOfSession, Text: r.Session})
}

// ChangingTerms lists the terms that a run may lose while it is open.
func ChangingTerms(r *event.Run) TermList {
	terms := TermList{{Kind: RunsWithStatus, Text: r.Status()}}
	terms.AddIf(r.Outcome != "", Term{Kind: RunsWithOutcome, Text: r.Outcome})
	terms.AddIf(!r.Ended, Term{Kind: RunsOpen})
	return terms
}
