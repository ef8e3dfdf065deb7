package eventlog

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Description is an event as JSON for users, with its arguments and reply read in. What an event lacks is null or left out.
type Description struct {
	Seq       uint64         `json:"seq"`
	Hash      content.Hash   `json:"hash"`
	Time      time.Time      `json:"time"`
	Tool      string         `json:"tool"`
	SessionID *string        `json:"session_id"`
	Run       *uint64        `json:"run"`
	Arguments jsontext.Value `json:"arguments"`
	// Reply is the text as sent. It is null if only ReplyHash was kept, or if no reply was sent.
	Reply     *string       `json:"reply"`
	IsError   bool          `json:"is_error"`
	StateHash *content.Hash `json:"state_hash"`

	Client     string            `json:"client,omitempty"`
	Step       *int64            `json:"step,omitzero"`
	PeakForceN *float64          `json:"peak_force_N,omitzero"`
	Tripped    bool              `json:"tripped,omitzero"`
	Outcome    string            `json:"outcome,omitempty"`
	Metrics    jsontext.Value    `json:"metrics,omitzero"`
	Attempt    *DescribedAttempt `json:"attempt,omitzero"`
	ReplyHash  content.Hash      `json:"reply_sha256,omitzero"`
	Model      content.Hash      `json:"model_sha256,omitzero"`
	Config     content.Hash      `json:"config_sha256,omitzero"`
	ForkedFrom *Origin           `json:"forked_from,omitzero"`
	Key        string            `json:"idempotency_key,omitempty"`
	Repeats    uint64            `json:"repeats,omitzero"`
	Intent     bool              `json:"intent,omitzero"`
	Completes  uint64            `json:"completes,omitzero"`
	About      uint64            `json:"about,omitzero"`
	External   bool              `json:"external,omitzero"`
	Facts      jsontext.Value    `json:"facts,omitzero"`
	Tally      *Tally            `json:"tally,omitzero"`
	Pruned     *Pruning          `json:"pruned,omitzero"`
}

// DescribedAttempt is what a failed program did, none of which is in its run.
type DescribedAttempt struct {
	StepsTaken int64          `json:"steps_taken"`
	PeakForceN *float64       `json:"peak_force_N,omitzero"`
	Tripped    bool           `json:"tripped,omitzero"`
	Metrics    jsontext.Value `json:"metrics"`
	Marks      []Mark         `json:"marks"`
}

func describeAttempt(e *Event) *DescribedAttempt {
	if e.Attempt == nil || e.Attempt.Program == nil || e.Tape == nil {
		return nil
	}
	d := &DescribedAttempt{StepsTaken: e.Tape.Steps, Metrics: MetricsJSON(e.Attempt.Program.Metrics), Marks: e.Attempt.Program.Marks}
	if guard := e.Attempt.Guard; guard != nil {
		d.PeakForceN, d.Tripped = &guard.PeakN, guard.Tripped
	}
	return d
}

// Describe reads in what an event keeps in blobs.
func (l *Log) Describe(e *Event) (*Description, error) {
	arguments, err := l.Arguments(e)
	if err != nil {
		return nil, err
	}
	reply, err := l.Reply(e)
	d := &Description{
		Seq: e.Seq, Hash: e.Hash, Time: e.Time(), Tool: e.Tool, SessionID: unlessZero(e.Session), Run: unlessZero(e.Run),
		Arguments: asJSON(arguments), Reply: unlessZero(string(reply)), IsError: e.IsError, StateHash: unlessZero(e.State),
		Client: e.Client, ReplyHash: e.ReplyHash, Key: e.Key, Repeats: e.Repeats, Intent: e.Intent, Completes: e.Completes,
		About: e.About, External: e.External, Facts: asJSON([]byte(e.Facts)), Tally: e.Tally, Pruned: e.Pruning,
		Attempt: describeAttempt(e),
	}
	if e.Run != 0 {
		d.Step = &e.Step
	}
	if e.Guard != nil {
		d.PeakForceN, d.Tripped = &e.Guard.PeakN, e.Guard.Tripped
	}
	if e.Program != nil {
		d.Outcome, d.Metrics = e.Program.Outcome, MetricsJSON(e.Program.Metrics)
	}
	if e.Start != nil {
		d.Model, d.Config, d.ForkedFrom = e.Start.Model, e.Start.ConfigHash, e.Start.Origin
	}
	return d, err
}

// MetricsJSON gives metrics as an object, in their order. A value that is not finite is null.
func MetricsJSON(metrics []Metric) jsontext.Value {
	object := []byte{'{'}
	for i, metric := range metrics {
		if i > 0 {
			object = append(object, ',')
		}
		object, _ = jsontext.AppendQuote(object, metric.Name) // invalid UTF-8 is replaced
		value, err := json.Marshal(metric.Value)
		if err != nil {
			value = []byte("null")
		}
		object = append(append(object, ':'), value...)
	}
	return append(object, '}')
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// asJSON gives text that is not strict JSON, as a refused call's arguments may be, as a string.
func asJSON(text jsontext.Value) jsontext.Value {
	if len(text) == 0 {
		return nil
	}
	if text.IsValid() {
		return text
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}
