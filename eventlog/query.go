package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
)

// ErrNotFound is wrapped by the error for an event or a run that the log does not hold.
var ErrNotFound = errors.New("not in this log")

// After is the Range that goes on from the last number of a page. 0 gives the first page.
func After(last uint64, newestFirst bool) Range {
	switch {
	case last == 0:
		return Range{NewestFirst: newestFirst}
	case !newestFirst:
		return Range{From: last + 1}
	case last == 1:
		return Range{From: 2, To: 1} // nothing comes before the first
	}
	return Range{To: last - 1, NewestFirst: true}
}

// EventQuery chooses the events that meet all of its conditions.
type EventQuery struct {
	Range
	Run           uint64
	Session, Tool string
	Key           string
	// About is the run or the batch that the events concern, from outside every run.
	About uint64
	// Status is as Event.Status gives it. Seqs does not apply StatusOK.
	Status   string
	External bool
	// WithCheckpoint counts those on a tape too. It needs Run.
	WithCheckpoint bool
	// Except leaves out the events of some runs, and those that end them. Seqs does not apply it.
	Except map[uint64]bool
}

func (q *EventQuery) terms() (terms index.TermList) {
	terms.AddIf(q.WithCheckpoint, index.Term{Kind: index.EventsWithCheckpoint, Number: q.Run})
	terms.AddIf(q.Run != 0 && !q.WithCheckpoint, index.Term{Kind: index.EventsOfRun, Number: q.Run})
	terms.AddIf(q.Session != "", index.Term{Kind: index.EventsOfSession, Text: q.Session})
	terms.AddIf(q.Tool != "", index.Term{Kind: index.EventsOfTool, Text: q.Tool})
	terms.AddIf(q.Key != "", index.Term{Kind: index.EventsWithKey, Text: q.Key})
	terms.AddIf(q.Status == StatusError, index.Term{Kind: index.EventsFailed})
	terms.AddIf(q.Status == StatusTripped, index.Term{Kind: index.EventsTripped})
	terms.AddIf(q.About != 0, index.Term{Kind: index.EventsAbout, Number: q.About})
	terms.AddIf(q.External, index.Term{Kind: index.EventsExternal})
	return terms
}

// Events yields the chosen events, each checked against its hash. An error ends the sequence.
func (l *Log) Events(q EventQuery) iter.Seq2[*Event, error] {
	return where(l.db.Events(q.terms(), q.Range), func(e *Event) bool {
		return (q.Status == "" || e.Status() == q.Status) && !q.Except[cmp.Or(e.Run, e.Ends)]
	})
}

// RunEvents yields a run's events that follow after, or all of them for nil, up to the run's last.
// It follows their links, so that none is missed without an error.
func (l *Log) RunEvents(run *Run, after *Event) iter.Seq2[*Event, error] {
	return l.RunEventsUpTo(run, after, run.Last)
}

// RunEventsUpTo is RunEvents for a reader who will stop at the event with a seq. It reads no later one.
func (l *Log) RunEventsUpTo(run *Run, after *Event, last uint64) iter.Seq2[*Event, error] {
	last = min(last, run.Last)
	return func(yield func(*Event, error) bool) {
		reached := Run{Last: run.Number - 1}
		if after != nil {
			reached = Run{Last: after.Seq, LastHash: after.Hash}
		}
		for e, err := range l.Events(EventQuery{Run: run.Number, Range: Range{From: reached.Last + 1, To: last}}) {
			if err == nil && (e.Run != run.Number || (e.Start != nil) != (e.Seq == run.Number)) {
				err = damage.At(e.Seq, "the index puts it in run %d, where it does not belong", run.Number)
			} else if err == nil && e.Start == nil {
				err = reached.CheckLink(e)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			reached.Last, reached.LastHash = e.Seq, e.Hash
			if !yield(e, nil) {
				return
			}
		}
		if last < run.Last && reached.Last != last {
			yield(nil, damage.At(last, "it should be in run %d, and is missing", run.Number))
		} else if last == run.Last && reached.LastHash != run.LastHash {
			yield(nil, damage.At(run.Last, "it should be the last of run %d, and is missing or rewritten", run.Number))
		}
	}
}

// Seqs yields only the numbers of the chosen events, which is far cheaper. q must have a condition.
func (l *Log) Seqs(q EventQuery) iter.Seq2[*uint64, error] {
	return l.db.Seqs(q.terms(), q.Range)
}

// Event returns one event, checked against its hash.
func (l *Log) Event(seq uint64) (*Event, error) {
	e, err := l.db.Event(seq)
	if err == nil && e == nil {
		err = fmt.Errorf("event %d is %w", seq, ErrNotFound)
	}
	return e, err
}

// Arguments returns an event's arguments as they were sent. An event that completes an intent shares that one's.
func (l *Log) Arguments(e *Event) ([]byte, error) {
	if e.Completes != 0 {
		var err error
		if e, err = l.Event(e.Completes); errors.Is(err, ErrNotFound) {
			return nil, nil // pruned
		} else if err != nil {
			return nil, err
		}
	}
	if e.ArgumentsBlob.IsZero() {
		return []byte(e.Arguments), nil
	}
	return l.Blob(e.ArgumentsBlob)
}

// Reply returns an event's reply as it was sent. It is empty if only its hash was kept.
func (l *Log) Reply(e *Event) ([]byte, error) {
	if e.ReplyBlob.IsZero() {
		return []byte(e.Reply), nil
	}
	return l.Blob(e.ReplyBlob)
}
