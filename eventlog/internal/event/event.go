// Package event has the types that the log stores: events, what they carry, and the summaries of runs.
package event

import (
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// MaxInlineBytes is the size above which arguments and replies move to blobs.
const MaxInlineBytes = 16 << 10

// Event is one record of the log. Package replay/record declares which fields each kind of event has.
// A hash that names a blob has the tag blob, at any depth. That alone has the blob verified, bundled and kept from pruning.
type Event struct {
	Seq    uint64 `msgpack:"seq"`
	Micros int64  `msgpack:"time"`
	// Tool is the tool that was called, or the name of something that the server did by itself.
	Tool    string `msgpack:"tool"`
	Client  string `msgpack:"client,omitempty"`
	Session string `msgpack:"session,omitempty"`

	// Run is the run that the event belongs to, if any. Prev is the hash of the session's previous event in a run.
	Run  uint64       `msgpack:"run,omitempty"`
	Prev content.Hash `msgpack:"prev,omitempty"`
	// Start is set on a run's first event.
	Start *RunStart `msgpack:"start,omitempty"`
	// Ends names an earlier run that is over with this event. Final says that the event's own run is.
	Ends  uint64 `msgpack:"ends,omitempty"`
	Final bool   `msgpack:"final,omitempty"`

	// The arguments and the reply are here or in a blob; read them with Log.Arguments and
	// Log.Reply. A reply that is derived from the log is kept as ReplyHash only.
	Arguments     string       `msgpack:"args,omitempty"`
	ArgumentsBlob content.Hash `msgpack:"args_blob,omitempty" blob:"true"`
	Reply         string       `msgpack:"reply,omitempty"`
	ReplyBlob     content.Hash `msgpack:"reply_blob,omitempty" blob:"true"`
	ReplyHash     content.Hash `msgpack:"reply_hash,omitempty"`
	IsError       bool         `msgpack:"error,omitempty"`
	// Failure marks an error that came from the physics, so that replay must meet it too.
	Failure bool `msgpack:"failure,omitempty"`

	// State and Step are the session's state hash and the run's step count after the event.
	State content.Hash `msgpack:"state,omitempty"`
	Step  int64        `msgpack:"step,omitempty"`
	Guard *Guard       `msgpack:"guard,omitempty"`
	// Program is what a program concluded.
	Program *ProgramResult `msgpack:"program,omitempty"`
	// Tape is what a program put into the physics, also if it failed.
	Tape *content.Tape `msgpack:"tape,omitempty"`
	// Attempt is what a program did before it failed.
	Attempt *Attempt `msgpack:"attempt,omitempty"`
	// Code names the lists of files of programs for real Python: that of the event's call, or those of the calls that it plans.
	Code []content.Hash `msgpack:"code,omitempty" blob:"true"`
	// Python describes the real interpreter under which the event's program ran.
	Python content.Hash `msgpack:"python,omitempty" blob:"true"`
	// Checkpoints are in order of step.
	Checkpoints []Checkpoint `msgpack:"checkpoints,omitempty"`
	// Build names a blob that describes the engine and the server, from this event of the run on.
	Build content.Hash `msgpack:"engine,omitempty" blob:"true"`

	// Key is the call's idempotency key. Repeats is the event whose reply was given again.
	Key     string `msgpack:"key,omitempty"`
	Repeats uint64 `msgpack:"repeats,omitempty"`
	// Intent marks the first of a call's two events, written before its work. The second Completes it.
	Intent    bool   `msgpack:"intent,omitempty"`
	Completes uint64 `msgpack:"completes,omitempty"`
	// About is the run or the batch that an event outside every run concerns, as a remark does.
	About uint64 `msgpack:"about,omitempty"`
	// External marks work done outside the engine, which replay cannot check. Facts is JSON about the event.
	External bool   `msgpack:"external,omitempty"`
	Facts    string `msgpack:"facts,omitempty"`

	Batch   *BatchStart  `msgpack:"batch,omitempty"`
	Search  *SearchStart `msgpack:"search,omitempty"`
	Trial   *TrialStart  `msgpack:"trial,omitempty"`
	Tally   *Tally       `msgpack:"tally,omitempty"`
	Pruning *Pruning     `msgpack:"pruning,omitempty"`

	// Hash is the Merkle leaf hash of the stored bytes.
	Hash     content.Hash `msgpack:"-"`
	attached []Blob
}

// RunStart is all that a run needs to be replayed on its own, besides its first checkpoint.
type RunStart struct {
	// Source says where the model came from, in the user's words. Sources names the blob that lists its files.
	Source  string       `msgpack:"source"`
	Sources content.Hash `msgpack:"sources" blob:"true"`
	Model   content.Hash `msgpack:"model"`
	// Config is JSON, without the metadata.
	Config     string       `msgpack:"config"`
	ConfigHash content.Hash `msgpack:"config_hash"`
	Metadata   string       `msgpack:"metadata,omitempty"`
	// Steps is the simulation's step count at the start, which a restore or a fork carries over.
	Steps  int64   `msgpack:"steps,omitempty"`
	Origin *Origin `msgpack:"origin,omitempty"`
	// Batch is the intent event of the trials that the run is one of.
	Batch uint64 `msgpack:"batch,omitempty"`
	// Rules is the version of the engine's rules that the run follows. It is absent in format 1.
	Rules int `msgpack:"rules,omitempty"`
}

// ProgramResult is the outcome that a program returned, and the metrics that it recorded, in order of first use.
type ProgramResult struct {
	Outcome string   `msgpack:"outcome,omitempty"`
	Metrics []Metric `msgpack:"metrics,omitempty"`
	// Marks has the program's phases, trips and acknowledgements, in order.
	Marks []Mark `msgpack:"marks,omitempty"`
	// Guarded names the bodies that it guarded.
	Guarded []string `msgpack:"guarded,omitempty"`
	// Moved names the joints and mocap bodies that it placed, whose start positions then no longer hold.
	Moved []string `msgpack:"moved,omitempty"`
	// Writes has what a recorded script wrote in mid-episode, besides its controls.
	Writes []content.Write `msgpack:"writes,omitempty"`
}

// Attempt has the results of a failed program. They are kept apart from an event's own, since the failure took all
// its steps back: they are not the run's. Its marks count as if the run had gone on through it.
type Attempt struct {
	Guard   *Guard         `msgpack:"guard,omitempty"`
	Program *ProgramResult `msgpack:"program"`
	// InPhysics says that MuJoCo could not go on from its last state.
	InPhysics bool `msgpack:"in_physics,omitempty"`
}

// Metric is a number that a program recorded.
type Metric = content.Metric

// Mark is something that happened inside a program.
type Mark = content.Mark

// Origin is the state from which a run was forked.
type Origin struct {
	// Store is set if the origin is in another log, which only format 1 allowed.
	Store string `msgpack:"store,omitempty" json:"store,omitempty"`
	Run   uint64 `msgpack:"run" json:"run"`
	Seq   uint64 `msgpack:"seq" json:"seq"`
	Step  int64  `msgpack:"step" json:"step"`
}

// Guard is what the force guard saw during one call.
type Guard struct {
	PeakN   float64 `msgpack:"peak"`
	Tripped bool    `msgpack:"tripped,omitempty"`
}

// Checkpoint names a saved state: after the event, or if Midway, at a step inside it.
type Checkpoint struct {
	Step   int64        `msgpack:"step"`
	Blob   content.Hash `msgpack:"blob" blob:"true"`
	Midway bool         `msgpack:"midway,omitempty"`
}

// Blob is bytes with their hash.
type Blob struct {
	Hash content.Hash
	Data []byte
}

// Time is when the event was appended.
func (e *Event) Time() time.Time { return time.UnixMicro(e.Micros).UTC() }

// HasCheckpointOnTape reports whether the event's steps are its run's, and have a checkpoint among them on a tape.
func (e *Event) HasCheckpointOnTape() bool {
	return e.Tape != nil && !e.IsError && e.Tape.Steps >= e.Tape.Every
}

// Attach has data stored together with the event, and returns its name.
func (e *Event) Attach(data []byte) content.Hash {
	hash := content.Sum(data)
	e.attached = append(e.attached, Blob{hash, data})
	return hash
}

// AttachHashed is Attach for blobs whose names are known.
func (e *Event) AttachHashed(blobs []Blob) { e.attached = append(e.attached, blobs...) }

// TakeAttached returns the blobs to be stored with the event, which then holds them no longer.
func (e *Event) TakeAttached() (blobs []Blob) {
	blobs, e.attached = e.attached, nil
	return blobs
}

// Spill moves long arguments and a long reply into attached blobs.
func (e *Event) Spill() {
	if len(e.Arguments) > MaxInlineBytes {
		e.Arguments, e.ArgumentsBlob = "", e.Attach([]byte(e.Arguments))
	}
	if len(e.Reply) > MaxInlineBytes {
		e.Reply, e.ReplyBlob = "", e.Attach([]byte(e.Reply))
	}
}

// StartsBatch reports whether the event is the intent whose number a batch has.
func (e *Event) StartsBatch() bool { return e.Intent && !e.External && e.About == 0 && e.Search == nil }

// IsHalfOfCall reports whether the event is one of the two of a call that is logged before its work.
func (e *Event) IsHalfOfCall() bool { return e.Intent || e.Completes != 0 }

// Outcome is what the event's program returned, or "".
func (e *Event) Outcome() string {
	if e.Program == nil {
		return ""
	}
	return e.Program.Outcome
}

// Loads is what the guard saw in the call, also if that was a program that then failed. It may be nil.
func (e *Event) Loads() *Guard {
	if e.Attempt != nil {
		return e.Attempt.Guard
	}
	return e.Guard
}

// Status is StatusError for a failed call, StatusTripped for one in which the guard tripped, and otherwise StatusOK.
func (e *Event) Status() string { return status(e.IsError, e.Guard) }

// JournalLostTool is the name of the event with which a writer records that it went on without the journal.
const JournalLostTool = "journal_lost"

// RecordsLostJournal reports whether a writer recorded this event.
// It is false for a client's call of a tool named JournalLostTool, which is refused.
func (e *Event) RecordsLostJournal() bool { return e.Tool == JournalLostTool && !e.IsError }

// AttachedBytes is the size of what is attached to the event, and not yet stored.
func (e *Event) AttachedBytes() (bytes int) {
	for _, blob := range e.attached {
		bytes += len(blob.Data)
	}
	return bytes
}
