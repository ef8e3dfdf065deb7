package eventlog

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The index is inverted: under each term, ascending event or run numbers. A commit adds one
// key for each term, the term and its last new number, whose value holds the gaps back from there.

type termKind byte

const (
	eventsOfTool         termKind = 't'
	eventsOfSession      termKind = 's'
	eventsOfRun          termKind = 'r'
	eventsWithCheckpoint termKind = 'c'
	eventsFailed         termKind = 'e'
	eventsTripped        termKind = 'g'
	eventsExternal       termKind = 'x'
	eventsWithKey        termKind = 'k'
	eventsAbout          termKind = 'a'
	runsOfSession        termKind = 'S'
	runsWithStatus       termKind = 'U'
	runsWithTag          termKind = 'M'
	runsWithManyTags     termKind = 'N'
	runsWithOutcome      termKind = 'V'
	runsOfBatch          termKind = 'B'
	runsOpen             termKind = 'O'
)

// changes reports whether an open run may lose a term of this kind.
func (k termKind) changes() bool { return k == runsWithStatus || k == runsWithOutcome || k == runsOpen }

type term struct {
	kind   termKind
	number uint64
	text   string
}

func (t term) compare(other term) int {
	return cmp.Or(cmp.Compare(t.kind, other.kind), cmp.Compare(t.number, other.number), cmp.Compare(t.text, other.text))
}

// prefix is the kind, a length and the term's text or number. No prefix starts another.
func (t term) prefix() []byte {
	const longest, hashedMark = 64, 255
	body := []byte(t.text)
	if t.number != 0 {
		body = numberKey(t.number)
	}
	if len(body) > longest {
		hash := content.Sum(body)
		return append([]byte{byte(t.kind), hashedMark}, hash[:]...)
	}
	return append([]byte{byte(t.kind), byte(len(body))}, body...)
}

func (t term) key(number uint64) []byte { return binary.BigEndian.AppendUint64(t.prefix(), number) }

// parsePostings returns the numbers of one index entry, ascending.
func parsePostings(key, gaps []byte) ([]uint64, error) {
	if len(key) < 10 {
		return nil, damage(0, "an index entry is changed")
	}
	numbers := []uint64{binary.BigEndian.Uint64(key[len(key)-8:])}
	for len(gaps) > 0 {
		gap, width := binary.Uvarint(gaps)
		last := numbers[len(numbers)-1]
		if width <= 0 || gap == 0 || gap >= last {
			return nil, damage(0, "an index entry is changed")
		}
		numbers, gaps = append(numbers, last-gap), gaps[width:]
	}
	slices.Reverse(numbers)
	return numbers, nil
}

// boltIndex is the indexStore of a transaction.
type boltIndex struct{ tx *transaction }

func (b boltIndex) run(number uint64) (*Run, error) {
	stored := b.tx.bucket(runsBucket).get(numberKey(number))
	if stored == nil {
		return nil, nil
	}
	var run Run
	if content.Unpack(stored, &run) != nil || run.Number != number {
		return nil, damage(0, "the summary of run %d is changed", number)
	}
	return &run, nil
}

func (b boltIndex) putRun(_, after *Run) error {
	return b.tx.bucket(runsBucket).put(numberKey(after.Number), content.Pack(after))
}

func (b boltIndex) putBlock(of block, root content.Hash) error {
	return b.tx.bucket(blocksBucket).put(of.key(), root[:])
}

func (b boltIndex) post(t term, numbers []uint64) error {
	var gaps []byte
	for i := len(numbers) - 1; i > 0; i-- {
		gaps = binary.AppendUvarint(gaps, numbers[i]-numbers[i-1])
	}
	return b.tx.bucket(indexBucket).put(t.key(numbers[len(numbers)-1]), gaps)
}

func (b boltIndex) unpost(t term, number uint64) error {
	return b.tx.bucket(indexBucket).delete(t.key(number))
}
