package eventlog

import (
	"bytes"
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

func (b boltIndex) putBlock(last uint64, root content.Hash) error {
	return b.tx.bucket(blocksBucket).put(numberKey(last), root[:])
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

// seeker finds, among some numbers, the first at or after from, or going backward, at or before it. 0 means none.
type seeker func(from uint64, backward bool) (uint64, error)

// keySeeker seeks among a bucket's keys.
func keySeeker(cursor *cursor) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		key, _ := cursor.seek(numberKey(from))
		if backward && keyNumber(key) != from {
			key, _ = cursor.previous()
		}
		return keyNumber(key), nil
	}
}

// countSeeker seeks among all the numbers from 1 to last.
func countSeeker(last uint64) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		if from > last && !backward {
			return 0, nil
		}
		return min(from, last), nil
	}
}

// termSeeker seeks among a term's numbers.
func termSeeker(tx *transaction, t term) seeker {
	cursor, prefix := tx.cursor(indexBucket), t.prefix()
	var numbers []uint64 // of the entry that was read last
	read := func(key, value []byte) (err error) {
		if numbers = nil; bytes.HasPrefix(key, prefix) {
			numbers, err = parsePostings(key, value)
		}
		return err
	}
	return func(from uint64, backward bool) (uint64, error) {
		if len(numbers) == 0 || from < numbers[0] || from > numbers[len(numbers)-1] {
			err := read(cursor.seek(t.key(from)))
			if err == nil && backward && (len(numbers) == 0 || numbers[0] > from) {
				err = read(cursor.previous())
			}
			if err != nil || len(numbers) == 0 {
				return 0, err
			}
		}
		i, exact := slices.BinarySearch(numbers, from)
		if backward && !exact {
			i--
		}
		if i < 0 || i == len(numbers) {
			return 0, damage(0, "the index is out of order")
		}
		return numbers[i], nil
	}
}

// eitherSeeker seeks among the numbers that one seeker or the other has.
func eitherSeeker(one, other seeker) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		a, errA := one(from, backward)
		b, errB := other(from, backward)
		if backward || a == 0 || b == 0 {
			return max(a, b), cmp.Or(errA, errB)
		}
		return min(a, b), cmp.Or(errA, errB)
	}
}

// seekAll finds the first number that every seeker has.
func seekAll(seekers []seeker, from uint64, backward bool) (uint64, error) {
	for agreed, i := 0, 0; agreed < len(seekers); i = (i + 1) % len(seekers) {
		found, err := seekers[i](from, backward)
		switch {
		case found == 0 || err != nil:
			return 0, err
		case found == from:
			agreed++
		case found < from != backward:
			return 0, damage(0, "the index is out of order")
		default:
			from, agreed = found, 1
		}
	}
	return from, nil
}
