package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
)

// removal is what a pruning removes. For chosen runs it is made from the index, and reads nothing of other runs.
type removal struct {
	log  *Log
	runs map[uint64]*Run
	// events has the number of each event that goes.
	events     map[uint64]bool
	eventBytes int64
	// ended lists kept runs that a removed event had ended.
	ended []uint64
	// trials counts the removed trials of each batch.
	trials map[uint64]int
	// batchCalls lists the batches whose calls go.
	batchCalls []uint64
	// intents lists the removed events that may have started a batch.
	intents []uint64
	tallies []Tally
	open    []OpenRun
}

func chooseRemoval(l *Log, request PruneRequest) (*removal, error) {
	p := &removal{log: l, runs: map[uint64]*Run{}, events: map[uint64]bool{}, trials: map[uint64]int{}}
	if err := p.chooseRuns(request); err != nil {
		return nil, err
	}
	for _, run := range p.runs {
		if err := cmp.Or(p.removeAll(EventQuery{Run: run.Number}), p.removeAll(EventQuery{About: run.Number})); err != nil {
			return nil, err
		}
		if run.Batch != 0 {
			p.trials[run.Batch]++
		}
	}
	for _, batch := range slices.Sorted(maps.Keys(p.trials)) {
		if err := p.removeBatchCalls(batch); err != nil {
			return nil, err
		}
	}
	if !request.Before.IsZero() {
		if err := p.removeOutsideRuns(request.Before); err != nil {
			return nil, err
		}
	}
	return p, p.keepTallies()
}

// keepTallies saves the counts of each batch that loses its first event and keeps a trial.
func (p *removal) keepTallies() error {
	for _, batch := range p.intents {
		kept, err := p.keepsAny(RunQuery{Batch: batch})
		if err != nil {
			return err
		}
		if !kept {
			continue
		}
		tally, err := p.log.Tally(batch)
		if err != nil {
			return err
		}
		if tally != nil {
			p.tallies = append(p.tallies, *tally)
		}
	}
	return nil
}

func (p *removal) chooseRuns(request PruneRequest) error {
	for _, number := range request.Runs {
		run, err := p.log.Run(number)
		if err != nil {
			return err
		}
		if !run.Ended {
			return fmt.Errorf("run %d is still open in session %q; close that session first", number, run.Session)
		}
		p.runs[number] = run
	}
	if request.Before.IsZero() {
		return nil
	}
	for run, err := range p.log.Runs(RunQuery{}) {
		switch {
		case err != nil:
			return err
		case !run.Updated().Before(request.Before):
		case run.Ended:
			p.runs[run.Number] = run
		default:
			p.open = append(p.open, OpenRun{run.Number, run.Session, run.Updated()})
		}
	}
	return nil
}

func (p *removal) remove(e *Event) {
	if p.events[e.Seq] {
		return
	}
	p.events[e.Seq] = true
	p.eventBytes += int64(len(content.Pack(e)))
	if e.Intent {
		p.intents = append(p.intents, e.Seq)
	}
	if e.Ends != 0 && p.runs[e.Ends] == nil {
		p.ended = append(p.ended, e.Ends)
	}
}

func (p *removal) removeAll(q EventQuery) error {
	for e, err := range p.log.Events(q) {
		if err != nil {
			return err
		}
		p.remove(e)
	}
	return nil
}

// removeBatchCalls removes the calls that started or resumed a batch, since they hold every trial's config
// and row. So do those of its search, whose answer can no longer be checked.
// What else is said about the batch stays as long as one of its trials does.
func (p *removal) removeBatchCalls(batch uint64) error {
	kept, err := p.keepsAny(RunQuery{Batch: batch})
	if err != nil {
		return err
	}
	about, err := Collect(p.log.Events(EventQuery{About: batch}))
	if err != nil {
		return err
	}
	switch first, err := p.log.Event(batch); {
	case err == nil && first.StartsBatch():
		about, p.batchCalls = append(about, first), append(p.batchCalls, batch)
		if first.Batch != nil && first.Batch.Round != nil && !p.events[first.Batch.Round.Search] {
			if err := p.removeBatchCalls(first.Batch.Round.Search); err != nil {
				return err
			}
		}
	case err == nil && first.Search != nil:
		about = append(about, first)
	case err != nil && !errors.Is(err, ErrNotFound):
		return err
	}
	for _, e := range about {
		if !kept || e.IsHalfOfCall() {
			p.remove(e)
		}
		if e.Intent {
			if err := p.removeAnswers(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeAnswers removes the event that completes an intent, and those that repeat either of the two.
func (p *removal) removeAnswers(intent *Event) error {
	for e, err := range p.log.Events(EventQuery{Tool: intent.Tool, Range: Range{From: intent.Seq + 1}}) {
		if err != nil {
			return err
		}
		if e.Completes == intent.Seq || p.events[e.Repeats] {
			p.remove(e)
		}
		if e.Completes == intent.Seq && intent.Key == "" {
			break // without a key nothing repeats it
		}
	}
	return nil
}

func (p *removal) keepsAny(q RunQuery) (bool, error) {
	run, err := First(where(p.log.Runs(q), func(run *Run) bool { return p.runs[run.Number] == nil }))
	return run != nil, err
}

// removeOutsideRuns removes the old events that neither belong to a kept run nor concern one.
// The records of losses stay for good.
func (p *removal) removeOutsideRuns(before time.Time) error {
	for e, err := range p.log.Events(EventQuery{}) {
		if err != nil {
			return err
		}
		if e.Run != 0 || e.Pruning != nil || e.RecordsLostJournal() || !e.Time().Before(before) {
			continue
		}
		if e.About != 0 && !e.IsHalfOfCall() {
			keepsRun, runErr := p.keepsAny(RunQuery{Run: e.About})
			keepsTrial, trialErr := p.keepsAny(RunQuery{Batch: e.About})
			if err := cmp.Or(runErr, trialErr); err != nil {
				return err
			}
			if keepsRun || keepsTrial {
				continue
			}
		}
		p.remove(e)
	}
	return nil
}

func (p *removal) record(reason string) *Pruning {
	record := &Pruning{Runs: slices.Sorted(maps.Keys(p.runs)), Ended: slices.Sorted(slices.Values(p.ended)), Reason: reason}
	record.Tallies = p.tallies
	for _, seq := range slices.Sorted(maps.Keys(p.events)) {
		(*event.Spans)(&record.Events).Add(Span{seq, seq})
	}
	for _, batch := range slices.Sorted(maps.Keys(p.trials)) {
		record.Batches = append(record.Batches, PrunedTrials{Batch: batch, Trials: p.trials[batch]})
	}
	return record
}
