package eventlog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	bolt "go.etcd.io/bbolt"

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
	runsOfSession        termKind = 'S'
	runsWithStatus       termKind = 'U'
	runsWithTag          termKind = 'M'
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
func parsePostings(key, value []byte) ([]uint64, error) {
	gaps, intact := checked(value)
	if !intact || len(key) < 10 {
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
type boltIndex struct{ tx *bolt.Tx }

func (b boltIndex) run(number uint64) (*Run, error) {
	stored := b.tx.Bucket(runsBucket).Get(numberKey(number))
	if stored == nil {
		return nil, nil
	}
	var run Run
	if !unpackChecked(stored, &run) || run.Number != number {
		return nil, damage(0, "the summary of run %d is changed", number)
	}
	return &run, nil
}

func packRun(run *Run) []byte { return withChecksum(content.Pack(run)) }

func (b boltIndex) putRun(_, after *Run) error {
	runs := b.tx.Bucket(runsBucket)
	runs.FillPercent = 0.9
	return runs.Put(numberKey(after.Number), packRun(after))
}

func (b boltIndex) post(t term, numbers []uint64) error {
	var gaps []byte
	for i := len(numbers) - 1; i > 0; i-- {
		gaps = binary.AppendUvarint(gaps, numbers[i]-numbers[i-1])
	}
	return b.tx.Bucket(indexBucket).Put(t.key(numbers[len(numbers)-1]), withChecksum(gaps))
}

func (b boltIndex) unpost(t term, number uint64) error {
	return b.tx.Bucket(indexBucket).Delete(t.key(number))
}

// seeker finds, among some numbers, the first at or after from, or going backward, at or before it. 0 means none.
type seeker func(from uint64, backward bool) (uint64, error)

// keySeeker seeks among a bucket's keys.
func keySeeker(bucket *bolt.Bucket) seeker {
	cursor := bucket.Cursor()
	return func(from uint64, backward bool) (uint64, error) {
		target := numberKey(from)
		key, _ := cursor.Seek(target)
		if backward && !bytes.Equal(key, target) {
			key, _ = stepBack(cursor, key)
		}
		if key == nil {
			return 0, nil
		}
		if len(key) != 8 {
			return 0, damage(0, "a key has %d bytes", len(key))
		}
		return binary.BigEndian.Uint64(key), nil
	}
}

func stepBack(cursor *bolt.Cursor, current []byte) (key, value []byte) {
	if current == nil {
		return cursor.Last()
	}
	return cursor.Prev()
}

// termSeeker seeks among a term's numbers.
func termSeeker(tx *bolt.Tx, t term) seeker {
	cursor, prefix := tx.Bucket(indexBucket).Cursor(), t.prefix()
	var numbers []uint64 // of the entry that was read last
	read := func(key, value []byte) (err error) {
		if numbers = nil; bytes.HasPrefix(key, prefix) {
			numbers, err = parsePostings(key, value)
		}
		return err
	}
	return func(from uint64, backward bool) (uint64, error) {
		if len(numbers) == 0 || from < numbers[0] || from > numbers[len(numbers)-1] {
			key, value := cursor.Seek(t.key(from))
			err := read(key, value)
			if err == nil && backward && (len(numbers) == 0 || numbers[0] > from) {
				err = read(stepBack(cursor, key))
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
