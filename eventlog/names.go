package eventlog

import (
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/signing"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/storelock"
)

// This file gives callers the names that they need from internal/, where each is described.

// An event, what it carries, and the summary of a run.
type (
	Event         = event.Event
	RunStart      = event.RunStart
	Origin        = event.Origin
	Guard         = event.Guard
	Checkpoint    = event.Checkpoint
	ProgramResult = event.ProgramResult
	Attempt       = event.Attempt
	Metric        = event.Metric
	Mark          = event.Mark
	Blob          = event.Blob
	Study         = event.Study
	BatchStart    = event.BatchStart
	TrialStart    = event.TrialStart
	Tally         = event.Tally
	Count         = event.Count
	Pruning       = event.Pruning
	PrunedTrials  = event.PrunedTrials
	Span          = event.Span
	Run           = event.Run
)

// The statuses of events and runs, and the names of the events that no tool makes.
const (
	StatusOK      = event.StatusOK
	StatusTripped = event.StatusTripped
	StatusError   = event.StatusError

	TallyTool       = event.TallyTool
	PruneTool       = event.PruneTool
	JournalLostTool = event.JournalLostTool
)

// NewRun sums up a run that has only its first event.
func NewRun(first *Event) *Run { return event.NewRun(first) }

// TrialSession is the session id of a trial's events.
func TrialSession(batch uint64, index int) string { return event.TrialSession(batch, index) }

type (
	// Range bounds a query by event or run number.
	Range = database.Range
	// Head is a log's size and Merkle root.
	Head = merkle.Head
	// Seal is a signed Head.
	Seal = signing.Seal
	// Key signs seals.
	Key = signing.Key
	// Damage is the error for stored data that is not what was written.
	Damage = damage.Error
	// HeldError says that another process is writing the store.
	HeldError = storelock.HeldError
)

// MaxSealBytes is more than any seal has.
const MaxSealBytes = signing.MaxSealBytes

// ErrUnknownOutcome is wrapped once a sync has failed. What was being written may or may not be stored.
var ErrUnknownOutcome = database.ErrUnknownOutcome

// LoadKey reads the key at path, making it on first use.
func LoadKey(path string) (*Key, error) { return signing.LoadKey(path) }

// ParseSeal reads a seal, and checks its signature against the key that it names.
func ParseSeal(text string) (*Seal, error) { return signing.ParseSeal(text) }

// IsHeld reports whether a writer has the store now.
func IsHeld(dir string) bool { return storelock.IsHeld(dir) }
