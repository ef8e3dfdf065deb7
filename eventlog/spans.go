package eventlog

import (
	"cmp"
	"slices"
)

// Span is the event numbers from its first to its second, both included.
type Span [2]uint64

type spans []Span

// add appends a span that lies after all the others, joining it to the last if they touch.
func (s *spans) add(next Span) {
	if last := len(*s) - 1; last >= 0 && (*s)[last][1]+1 == next[0] {
		(*s)[last][1] = next[1]
		return
	}
	*s = append(*s, next)
}

// firstUncovered returns the lowest number in wanted that no span of cover holds, or 0.
func firstUncovered(wanted spans, cover []Span) uint64 {
	slices.SortFunc(cover, func(a, b Span) int { return cmp.Compare(a[0], b[0]) })
	var reached uint64
	for _, span := range wanted {
		reached = max(reached, span[0]-1)
		for ; len(cover) > 0 && cover[0][0] <= reached+1; cover = cover[1:] {
			reached = max(reached, cover[0][1])
		}
		if reached < span[1] {
			return reached + 1
		}
	}
	return 0
}
