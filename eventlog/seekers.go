package eventlog

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/pages"
)

// seeker finds, among some numbers, the first at or after from, or going backward, at or before it. 0 means none.
type seeker func(from uint64, backward bool) (uint64, error)

// keySeeker seeks among a bucket's keys.
func keySeeker(cursor *pages.Cursor) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		key, _ := cursor.Seek(numberKey(from))
		if backward && keyNumber(key) != from {
			key, _ = cursor.Previous()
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

// termSeeker seeks among a term's stored numbers.
func termSeeker(tx *transaction, t term) seeker {
	cursor, prefix := tx.cursor(indexBucket), t.prefix()
	var numbers []uint64 // of the entry that was read last
	read := func(key, value []byte) (err error) {
		numbers = nil
		if bytes.HasPrefix(key, prefix) {
			numbers, err = parsePostings(key, value)
		}
		return err
	}
	return func(from uint64, backward bool) (uint64, error) {
		if len(numbers) == 0 || from < numbers[0] || from > numbers[len(numbers)-1] {
			err := read(cursor.Seek(t.key(from)))
			if err == nil && backward && (len(numbers) == 0 || numbers[0] > from) {
				err = read(cursor.Previous())
			}
			if err != nil || len(numbers) == 0 {
				return 0, err
			}
		}
		if found, _ := listSeeker(numbers)(from, backward); found != 0 {
			return found, nil
		}
		return 0, damage(0, "the index is out of order")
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

// listSeeker seeks among ascending numbers.
func listSeeker(numbers []uint64) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		i, exact := slices.BinarySearch(numbers, from)
		if backward && !exact {
			i--
		}
		if i < 0 || i == len(numbers) {
			return 0, nil
		}
		return numbers[i], nil
	}
}

// upTo leaves out the numbers above last.
func upTo(last uint64, seek seeker) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		if backward {
			return seek(min(from, last), true)
		}
		found, err := seek(from, false)
		if found > last {
			found = 0
		}
		return found, err
	}
}

// without leaves out the numbers of some runs.
func without(runs map[uint64]*Run, seek seeker) seeker {
	return func(from uint64, backward bool) (uint64, error) {
		for {
			found, err := seek(from, backward)
			if err != nil || runs[found] == nil {
				return found, err
			}
			from = found + 1
			if backward {
				from = found - 1
			}
		}
	}
}

// seekAll moves at to the first number that every seeker has, or to 0. If it is cut off, at keeps the progress.
func seekAll(seekers []seeker, at *uint64, backward bool) error {
	for agreed, i := 0, 0; agreed < len(seekers) && *at != 0; i = (i + 1) % len(seekers) {
		found, err := seekers[i](*at, backward)
		switch {
		case err != nil:
			return err
		case found == *at:
			agreed++
		case found != 0 && (found < *at) != backward:
			return damage(0, "the index is out of order")
		default:
			*at, agreed = found, 1
		}
	}
	return nil
}
