package event

import (
	"cmp"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
)

// Run sums up a run's events. It is derived, and Verify checks it. Once Ended is set, it never changes.
type Run struct {
	Number  uint64 `msgpack:"run"`
	Session string `msgpack:"session"`
	// Tool, Source, Metadata, Batch and Rules are from the first event.
	Tool     string `msgpack:"tool"`
	Source   string `msgpack:"source"`
	Metadata string `msgpack:"metadata,omitempty"`
	Batch    uint64 `msgpack:"batch,omitempty"`
	Rules    int    `msgpack:"rules,omitempty"`

	StartedMicros int64        `msgpack:"started"`
	UpdatedMicros int64        `msgpack:"updated"`
	Events        uint64       `msgpack:"events"`
	Last          uint64       `msgpack:"last"`
	LastHash      content.Hash `msgpack:"last_hash"`
	State         content.Hash `msgpack:"state"`
	Steps         int64        `msgpack:"steps"`
	// Build is the one that the run last used.
	Build content.Hash `msgpack:"engine"`
	// Guard is the highest peak, and whether the guard ever tripped. It is nil if no call was guarded.
	// A failed program counts only in a trial.
	Guard *Guard `msgpack:"guard,omitempty"`
	// Outcome is the last that a program returned. Metrics has the last value that programs gave each name.
	Outcome string   `msgpack:"outcome,omitempty"`
	Metrics []Metric `msgpack:"metrics,omitempty"`
	// FailedSteps and FailedMetrics are those of the failed program with which a trial ended. Steps and Metrics leave them out.
	FailedSteps   int64    `msgpack:"failed_steps,omitempty"`
	FailedMetrics []Metric `msgpack:"failed_metrics,omitempty"`
	// Failed means that the physics failed, and that the state has not changed since. Any error fails a trial.
	Failed bool `msgpack:"failed,omitempty"`
	Ended  bool `msgpack:"ended,omitempty"`
}

// The statuses of a run.
const (
	StatusOK      = "ok"
	StatusTripped = "tripped"
	StatusError   = "error"
)

// Status is StatusError if the run ended in a physics failure, else StatusTripped if it ever tripped, else StatusOK.
func (r *Run) Status() string { return status(r.Failed, r.Guard) }

func status(failed bool, guard *Guard) string {
	switch {
	case failed:
		return StatusError
	case guard != nil && guard.Tripped:
		return StatusTripped
	}
	return StatusOK
}

// StepsTaken counts those of a trial's failed program too.
func (r *Run) StepsTaken() int64 { return r.Steps + r.FailedSteps }

// AllMetrics has those of a trial's failed program too, which a study's statistics leave out.
func (r *Run) AllMetrics() []Metric {
	metrics := slices.Clone(r.Metrics)
	for _, metric := range r.FailedMetrics {
		metrics = content.WithMetric(metrics, metric)
	}
	return metrics
}

// Started is the time of the first event.
func (r *Run) Started() time.Time { return time.UnixMicro(r.StartedMicros).UTC() }

// Updated is the time of the last event.
func (r *Run) Updated() time.Time { return time.UnixMicro(r.UpdatedMicros).UTC() }

// NewRun sums up a run that has only its first event.
func NewRun(first *Event) *Run {
	r := &Run{
		Number: first.Seq, Session: first.Session, Tool: first.Tool, StartedMicros: first.Micros,
		Source: first.Start.Source, Metadata: first.Start.Metadata, Batch: first.Start.Batch, Rules: first.Start.Rules,
	}
	r.Add(first)
	return r
}

// Add takes the run's next event into account.
func (r *Run) Add(e *Event) {
	r.Failed = e.Failure || e.IsError && r.Batch != 0 || r.Failed && e.State == r.State
	r.Events++
	r.Last, r.LastHash, r.UpdatedMicros = e.Seq, e.Hash, e.Micros
	r.State, r.Steps, r.Ended = e.State, e.Step, e.Final
	if !e.Build.IsZero() {
		r.Build = e.Build
	}
	if e.Program != nil {
		r.Outcome = cmp.Or(e.Program.Outcome, r.Outcome)
		r.Metrics = slices.Clone(r.Metrics) // a copy of the summary may share them
		for _, metric := range e.Program.Metrics {
			r.Metrics = content.WithMetric(r.Metrics, metric)
		}
	}
	if r.Batch != 0 && e.Tape != nil && e.Attempt != nil && e.Attempt.Program != nil {
		r.FailedSteps, r.FailedMetrics = e.Tape.Steps, e.Attempt.Program.Metrics
	}
	// A trial ends with its failure, so a study's highest force must count what it did on the way.
	if seen := e.Loads(); seen != nil && (e.Attempt == nil || r.Batch != 0) {
		guard := *seen
		if r.Guard != nil {
			guard = Guard{max(guard.PeakN, r.Guard.PeakN), guard.Tripped || r.Guard.Tripped}
		}
		r.Guard = &guard
	}
}

// IsEmpty reports whether the run ended without a step or anything else to tell, as one does
// that a configure starts and a reset replaces. A trial is never empty.
func (r *Run) IsEmpty() bool {
	return r.Ended && r.Steps == 0 && r.Batch == 0 && r.Status() == StatusOK && r.Outcome == "" && len(r.Metrics) == 0
}

// CheckLink returns damage unless e names the run's last event as its previous one.
func (r *Run) CheckLink(e *Event) error {
	if e.Prev != r.LastHash {
		return damage.At(r.Last, "the session's next event, %d, does not link to it, "+
			"so it was rewritten or an event between them is gone", e.Seq)
	}
	return nil
}
