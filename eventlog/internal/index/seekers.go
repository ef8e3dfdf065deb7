package index

import (
	"cmp"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
)

// Seeker finds, among some numbers, the first at or after from, or going backward, at or before it. 0 means none.
type Seeker func(from uint64, backward bool) (uint64, error)

// CountSeeker seeks among all the numbers from 1 to last.
func CountSeeker(last uint64) Seeker {
	return func(from uint64, backward bool) (uint64, error) {
		if from > last && !backward {
			return 0, nil
		}
		return min(from, last), nil
	}
}

// EitherSeeker seeks among the numbers that one seeker or the other has.
func EitherSeeker(one, other Seeker) Seeker {
	return func(from uint64, backward bool) (uint64, error) {
		a, errA := one(from, backward)
		b, errB := other(from, backward)
		if backward || a == 0 || b == 0 {
			return max(a, b), cmp.Or(errA, errB)
		}
		return min(a, b), cmp.Or(errA, errB)
	}
}

// ListSeeker seeks among ascending numbers.
func ListSeeker(numbers []uint64) Seeker {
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

// UpTo leaves out the numbers above last.
func UpTo(last uint64, seek Seeker) Seeker {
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

// Without leaves out the numbers of some runs.
func Without(runs map[uint64]*event.Run, seek Seeker) Seeker {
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

// SeekAll moves at to the first number that every seeker has, or to 0. If it is cut off, at keeps the progress.
func SeekAll(seekers []Seeker, at *uint64, backward bool) error {
	for agreed, i := 0, 0; agreed < len(seekers) && *at != 0; i = (i + 1) % len(seekers) {
		found, err := seekers[i](*at, backward)
		switch {
		case err != nil:
			return err
		case found == *at:
			agreed++
		case found != 0 && (found < *at) != backward:
			return damage.At(0, "the index is out of order")
		default:
			*at, agreed = found, 1
		}
	}
	return nil
}
