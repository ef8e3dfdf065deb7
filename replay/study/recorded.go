package study

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// ErrUncheckable is returned for a reply of a rerun whose old runs have since been pruned.
var ErrUncheckable = errors.New("the log no longer determines this reply")

// RecordedReplies writes again the replies of the calls that worked on one batch.
// If they are asked for in order, it reads each trial only once.
type RecordedReplies struct {
	log *eventlog.Log
	// first started the batch, with these options.
	first   *eventlog.Event
	options Options
	// trials are those that had finished at the event until.
	trials []*Trial
	until  uint64
}

// NewRecordedReplies takes the event that started a batch.
func NewRecordedReplies(log *eventlog.Log, first *eventlog.Event) (*RecordedReplies, error) {
	options, err := recordedOptions(log, first)
	return &RecordedReplies{log: log, first: first, options: options}, err
}

// View is that of a call which completed some of the batch's work.
func (r *RecordedReplies) View(completing *eventlog.Event) (View, error) {
	own, ownErr := recordedOptions(r.log, completing)
	text, err := r.log.Reply(completing)
	var sent struct {
		Warnings []string `json:"warnings"`
	}
	_ = json.Unmarshal(text, &sent) // a reply that is not JSON differs from any that is written again
	view := own.View(r.first.Tool, r.options)
	view.Warnings = sent.Warnings
	return view, errors.Join(ownErr, err)
}

// Write gives the reply of such a call that had no error. The batch must not be of format 1.
func (r *RecordedReplies) Write(ctx context.Context, simulator Simulator, completing *eventlog.Event, view View) (string, error) {
	newestBefore := eventlog.Range{To: completing.Seq, NewestFirst: true}
	tally, err := eventlog.First(r.log.Seqs(eventlog.EventQuery{Tool: eventlog.TallyTool, About: r.first.Seq, Range: newestBefore}))
	if err != nil {
		return "", err
	}
	if tally == nil {
		return "", contradiction(completing.Seq, "no tally of batch %d precedes it", r.first.Seq)
	}
	b, err := r.batchAt(*tally)
	if err != nil {
		return "", err
	}
	changes, err := b.Changes(r.log, b.Number, ByResult)
	if err == nil && changes != nil && len(changes.Before) < len(b.Trials) {
		err = ErrUncheckable
	}
	if err != nil {
		return "", err
	}
	return b.Reply(ctx, simulator, view)
}

// JudgesSignals reports whether the verdict that Write last gave rests on a simulation.
func (r *RecordedReplies) JudgesSignals(view View) bool {
	recorded := Summary{Metrics: metricSpreads(r.trials)}
	return len(recorded.signalsAmong(view.Require.Statistics())) > 0
}

// batchAt returns the batch as it was at an event. It is valid until the next call.
func (r *RecordedReplies) batchAt(seq uint64) (*Batch, error) {
	if seq < r.until {
		r.trials, r.until = nil, 0
	}
	b := &Batch{Number: r.first.Seq, Study: r.first.Batch.Study, Trials: r.trials}
	if seq > r.until {
		if err := b.readTrials(r.log, eventlog.Range{From: r.until + 1, To: seq}); err != nil {
			return nil, err
		}
	}
	r.trials, r.until = b.Trials, seq
	return Assemble(r.log, b.Number, b.Study, b.Trials), nil
}

func recordedOptions(log *eventlog.Log, call *eventlog.Event) (options Options, err error) {
	text, err := log.Arguments(call)
	if err == nil {
		err = args.DecodeKnown(text, &options)
	}
	return options, err
}
