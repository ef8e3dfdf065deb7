package recorder

import (
	"errors"
	"fmt"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

const (
	// checkpointEvery bounds the re-simulation that a recovery or a seek needs.
	checkpointEvery = 40 * time.Millisecond
	// A long call stores its checkpoints as it goes once they come to this much.
	maxHeldCheckpointBytes = 2 << 20
	// eventCost is about what replay spends on reading and decoding an event.
	eventCost = 8 * time.Microsecond
)

var errCheckpointLost = errors.New("a checkpoint could not be stored")

// Session is a live simulation. Only the call whose turn it is may touch it.
type Session struct {
	ID  string
	Sim *engine.Sim
	// RuntimeError says why playback stopped by itself, until the next reset or start.
	RuntimeError string

	model   *compiler.Lease
	source  string
	sources content.Hash
	origin  *eventlog.Origin

	run        uint64
	startSteps int64
	last       content.Hash
	// unsaved is about how long replaying from the last checkpoint takes, and saved is that checkpoint's state hash.
	unsaved time.Duration
	saved   content.Hash

	player *player
	// status is as of the last recorded event, and is guarded by the registry's mutex.
	status Status
}

// Status is what list_sessions says of a session.
type Status struct {
	SessionID  string  `json:"session_id"`
	Source     string  `json:"source"`
	Run        uint64  `json:"run"`
	Steps      int64   `json:"steps"`
	Time       float64 `json:"time"`
	Tripped    bool    `json:"tripped"`
	ViewerOpen bool    `json:"viewer_open"`
	Running    bool    `json:"running"`
}

// Source says where the model came from, as "sample:peg" or a path.
func (s *Session) Source() string { return s.source }

// Origin is where the current run was forked from, or nil.
func (s *Session) Origin() *eventlog.Origin { return s.origin }

// Describe fills in the session's part of what a reply is made from.
func (s *Session) Describe(c *calls.Context) {
	c.SessionID, c.Sim, c.StartSteps = s.ID, s.Sim, s.startSteps
	c.ViewerOpen, c.Running, c.RuntimeError = s.ViewerOpen(), s.Running(), s.RuntimeError
}

func (s *Session) step() int64 { return s.Sim.State().Steps - s.startSteps }

// apply runs a command and notes in e what replay needs: the outcome, and checkpoints inside a long call.
// interrupted is asked every few steps whether to give up.
func (s *Session) apply(
	store *eventlog.Store, e *eventlog.Event, command engine.Command, probe *engine.Probe,
	interrupted func(taken int) error,
) (engine.Outcome, error) {
	firstStep, unsaved, since := s.step(), s.unsaved, time.Now()
	var checkpoints []eventlog.Checkpoint
	var blobs []eventlog.Blob
	pause := func(taken int, checkpoint func() []byte) error {
		if checkpoint != nil && unsaved+time.Since(since) >= checkpointEvery {
			data := checkpoint()
			hash := content.Sum(data)
			blobs = append(blobs, eventlog.Blob{Hash: hash, Data: data})
			checkpoints = append(checkpoints, eventlog.Checkpoint{Step: firstStep + int64(taken), Blob: hash, Midway: true})
			if len(blobs)*len(data) > maxHeldCheckpointBytes {
				if err := store.PutBlobs(blobs); err != nil {
					return fmt.Errorf("%w, so the call changed nothing: %w", errCheckpointLost, err)
				}
				blobs = nil
			}
			unsaved, since = 0, time.Now()
		}
		return interrupted(taken)
	}
	outcome, err := s.Sim.Apply(command, &engine.Watch{Probe: probe, Pause: pause})
	if err != nil {
		e.Failure = engine.IsFailure(err)
		return outcome, err
	}
	for _, blob := range blobs {
		e.Attach(blob.Data)
	}
	e.Checkpoints, s.unsaved = checkpoints, unsaved+time.Since(since)
	e.Guard, e.Program = replay.GuardOf(outcome), replay.ProgramOf(outcome, s.step())
	return outcome, nil
}

// startRun makes e the first event of a run that starts from the present state.
func (s *Session) startRun(e *eventlog.Event, build content.Hash) {
	config := *s.Sim.Config()
	metadata := config.Metadata
	config.Metadata = nil
	e.Start = &eventlog.RunStart{
		Source: s.source, Sources: s.sources, Model: s.model.Hash, Steps: s.Sim.State().Steps,
		Config: string(config.JSON()), ConfigHash: config.Hash(), Metadata: string(metadata), Rules: s.Sim.Rules().Version,
	}
	e.Ends, e.Build = s.run, build
	s.checkpoint(e)
}

// checkpoint saves the present state with e.
func (s *Session) checkpoint(e *eventlog.Event) {
	e.Checkpoints = append(e.Checkpoints, eventlog.Checkpoint{Step: s.stepAfter(e), Blob: e.Attach(s.Sim.Checkpoint())})
}

func (s *Session) stepAfter(e *eventlog.Event) int64 {
	if e.Start != nil {
		return 0
	}
	return s.step()
}

func endsWithCheckpoint(e *eventlog.Event) bool {
	return len(e.Checkpoints) > 0 && !e.Checkpoints[len(e.Checkpoints)-1].Midway
}

// stamp makes e the session's next event, with a checkpoint if one is due.
func (s *Session) stamp(e *eventlog.Event) {
	e.Session, e.Run, e.Prev, e.State, e.Step = s.ID, s.run, s.last, s.Sim.Hash(), s.stepAfter(e)
	s.unsaved += eventCost
	if s.unsaved >= checkpointEvery && !endsWithCheckpoint(e) {
		s.checkpoint(e)
	}
}

// advance makes e, which stamp prepared, the session's latest event.
func (s *Session) advance(e *eventlog.Event) {
	s.run, s.last = e.Run, e.Hash
	if e.Start != nil {
		s.startSteps, s.origin = e.Start.Steps, e.Start.Origin
	}
	if endsWithCheckpoint(e) {
		s.unsaved, s.saved = 0, e.State
	}
}
