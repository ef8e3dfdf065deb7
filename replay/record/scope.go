package record

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Scope chooses runs: one, several, those of a session, or if it is zero, the whole log.
type Scope struct {
	Session string
	Run     uint64
	Runs    []uint64
	// Except leaves out some of the session's runs.
	Except map[uint64]bool
}

// IsWhole reports whether it is the whole log.
func (s Scope) IsWhole() bool { return s.Session == "" && s.Run == 0 && len(s.Runs) == 0 }

// RunsIn lists runs in ascending order.
func (r *Reader) RunsIn(scope Scope) (runs []*eventlog.Run, err error) {
	numbers := slices.DeleteFunc(append([]uint64{scope.Run}, scope.Runs...), func(number uint64) bool { return number == 0 })
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		run, err := r.Log.Run(number)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	if runs != nil {
		return runs, nil
	}
	runs, err = eventlog.Collect(r.Log.Runs(eventlog.RunQuery{Session: scope.Session, Except: scope.Except}))
	if err == nil && len(runs) == 0 && scope.Session != "" {
		err = fmt.Errorf("session %q is %w; the history lists its runs", scope.Session, eventlog.ErrNotFound)
	}
	return runs, err
}

// EventsIn yields the events of a scope, whose runs RunsIn has listed.
func (r *Reader) EventsIn(scope Scope, runs []*eventlog.Run) iter.Seq2[*eventlog.Event, error] {
	if scope.IsWhole() {
		return r.Log.Events(eventlog.EventQuery{})
	}
	return func(yield func(*eventlog.Event, error) bool) {
		for _, run := range runs {
			for e, err := range r.Log.RunEvents(run, nil) {
				if !yield(e, err) {
					return
				}
			}
		}
	}
}

// OutsideRuns yields the events between those of all the log's runs, without reading the runs' own.
func (r *Reader) OutsideRuns(runs []*eventlog.Run) iter.Seq2[*eventlog.Event, error] {
	return func(yield func(*eventlog.Event, error) bool) {
		gaps, err := r.gapsBetween(runs)
		if err != nil {
			yield(nil, err)
		}
		for _, gap := range gaps {
			for e, err := range r.Log.Events(eventlog.EventQuery{Range: gap}) {
				if !yield(e, err) {
					return
				}
			}
		}
	}
}

func (r *Reader) gapsBetween(runs []*eventlog.Run) (gaps []eventlog.Range, err error) {
	var taken []eventlog.Range
	for _, run := range runs {
		if run.Last-run.Number+1 == run.Events {
			taken = append(taken, eventlog.Range{From: run.Number, To: run.Last})
			continue
		}
		for seq, err := range r.Log.Seqs(eventlog.EventQuery{Run: run.Number}) {
			if err != nil {
				return nil, err
			}
			if last := len(taken) - 1; last >= 0 && taken[last].To+1 == *seq {
				taken[last].To++
			} else {
				taken = append(taken, eventlog.Range{From: *seq, To: *seq})
			}
		}
	}
	slices.SortFunc(taken, func(a, b eventlog.Range) int { return cmp.Compare(a.From, b.From) })
	next := uint64(1)
	for _, span := range taken {
		if span.From > next {
			gaps = append(gaps, eventlog.Range{From: next, To: span.From - 1})
		}
		next = span.To + 1
	}
	return append(gaps, eventlog.Range{From: next}), nil
}
