package eventlog

import (
	"errors"
	"iter"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
)

// These are described in package event.
type (
	SearchStart = event.SearchStart
	Round       = event.Round
)

// These too.
const (
	SearchTool     = event.SearchTool
	ConfirmsAnswer = event.ConfirmsAnswer
	ConfirmsStart  = event.ConfirmsStart
)

// SearchSession is the session id of the calls of a search's rounds.
func SearchSession(search uint64) string { return event.SearchSession(search) }

// Searches yields the first event of each search.
func (l *Log) Searches(within Range) iter.Seq2[*Event, error] {
	return where(l.Events(EventQuery{Tool: SearchTool, Range: within}), func(e *Event) bool { return e.Search != nil })
}

// Rounds yields the first event of each batch of a search.
func (l *Log) Rounds(search uint64, within Range) iter.Seq2[*Event, error] {
	return where(l.Events(EventQuery{Session: SearchSession(search), Range: within}), func(e *Event) bool {
		return e.Batch != nil && e.Batch.Round != nil && e.Batch.Round.Search == search
	})
}

// RoundsOf lists the batches of a search. isSearch is false for any other number.
func (l *Log) RoundsOf(number uint64) (batches []uint64, isSearch bool, err error) {
	first, err := l.Event(number)
	if errors.Is(err, ErrNotFound) || err == nil && first.Search == nil {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	for e, err := range l.Rounds(number, Range{}) {
		if err != nil {
			return nil, true, err
		}
		batches = append(batches, e.Seq)
	}
	return batches, true, nil
}
