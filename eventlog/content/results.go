package content

import (
	"fmt"
	"slices"
)

// Metric is a number that a program recorded.
type Metric struct {
	Name  string  `msgpack:"name"`
	Value float64 `msgpack:"value"`
}

func (m Metric) String() string { return fmt.Sprintf("%s=%v", m.Name, m.Value) }

// WithMetric sets a metric in a list, where it keeps the place of its first use.
func WithMetric(metrics []Metric, metric Metric) []Metric {
	if i := slices.IndexFunc(metrics, func(m Metric) bool { return m.Name == metric.Name }); i >= 0 {
		metrics[i] = metric
		return metrics
	}
	return append(metrics, metric)
}

// MarkKind tells a program's own marks from those that the guard adds.
type MarkKind string

// The kinds of mark.
const (
	// PhaseMark names the phase that starts at its step.
	PhaseMark MarkKind = ""
	// TripMark has the guarded body as its label.
	TripMark MarkKind = "trip"
	// AcknowledgeMark has the reason as its label.
	AcknowledgeMark MarkKind = "acknowledge"
)

// Mark is something that happened inside a program. In the log, Step counts from the run's start.
type Mark struct {
	Step  int64    `msgpack:"step" json:"step"`
	Kind  MarkKind `msgpack:"kind,omitempty" json:"kind,omitempty"`
	Label string   `msgpack:"label" json:"label"`
	// ForceN and LimitN are those of a trip.
	ForceN float64 `msgpack:"force,omitempty" json:"force_N,omitzero"`
	LimitN float64 `msgpack:"limit,omitempty" json:"force_limit,omitzero"`
}

// Write sums up a recorded script's writes to one field of its state or its model, after its episode had begun.
type Write struct {
	// Field is as in "data.qpos" or "model.opt.gravity".
	Field     string `msgpack:"field"`
	Times     int64  `msgpack:"times"`
	FirstStep int64  `msgpack:"first"`
	LastStep  int64  `msgpack:"last"`
}
