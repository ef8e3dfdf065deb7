package event

import (
	"cmp"
	"slices"
)

// PruneTool is the name under which a pruning is recorded.
const PruneTool = "prune"

// Pruning lists what a prune removed. The events' leaf hashes stay, so earlier seals still verify.
type Pruning struct {
	Runs   []uint64 `msgpack:"runs" json:"runs"`
	Events []Span   `msgpack:"events" json:"events"`
	// Ended lists kept runs whose ending was recorded by a removed event.
	Ended []uint64 `msgpack:"ended,omitempty" json:"-"`
	// Batches says how many of the runs were trials, and of what.
	Batches []PrunedTrials `msgpack:"batches,omitempty" json:"batches,omitempty"`
	// Tallies has the counts, as they were before, of each batch that lost its first event and kept a trial.
	Tallies []Tally `msgpack:"tallies,omitempty" json:"tallies,omitempty"`
	Reason  string  `msgpack:"reason,omitempty" json:"reason,omitempty"`
}

// PrunedTrials counts the trials of one batch that a pruning removed.
type PrunedTrials struct {
	Batch  uint64 `msgpack:"batch" json:"batch"`
	Trials int    `msgpack:"trials" json:"trials"`
}

// Span is the event numbers from its first to its second, both included.
type Span [2]uint64

// Spans is an ascending list of spans that do not touch.
type Spans []Span

// Add appends a span that lies after all the others, joining it to the last if they touch.
func (s *Spans) Add(next Span) {
	if last := len(*s) - 1; last >= 0 && (*s)[last][1]+1 == next[0] {
		(*s)[last][1] = next[1]
		return
	}
	*s = append(*s, next)
}

// FirstUncovered returns the lowest number in wanted that no span of cover holds, or 0.
func FirstUncovered(wanted Spans, cover []Span) uint64 {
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
