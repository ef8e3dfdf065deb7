package record

import (
	"errors"
	"fmt"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

const (
	// checkpointEvery bounds the re-simulation that a recovery or a seek needs.
	checkpointEvery = 40 * time.Millisecond
	// MaxHeldBytes is how much of checkpoints and tapes may wait in memory for their event. More is stored ahead of it.
	MaxHeldBytes = 2 << 20
	// eventCost is about what replay spends on reading and decoding an event.
	eventCost = 8 * time.Microsecond
)

// ErrCheckpointLost marks an error of the store, as opposed to one of the command that was running.
var ErrCheckpointLost = errors.New("a checkpoint or a tape could not be stored")

// Writer turns what is done to one simulation into a chain of events. Sessions and trials both record through it.
// It appends nothing: the caller fills in an event with Apply, StartRun or Checkpoint, then calls Stamp,
// gives the event to the store, and calls Advance. It is not safe for concurrent use.
type Writer struct {
	// ID is the session's, which each event carries.
	ID    string
	Sim   *engine.Sim
	Model Model
	// ReplayCost is about how long it takes to replay from the last checkpoint to the present state.
	// Whoever steps or rolls back Sim without Apply keeps it up to date.
	ReplayCost time.Duration

	run        uint64
	startSteps int64
	origin     *eventlog.Origin
	// last is the hash of the latest event, and checkpointed is the state hash of the latest checkpoint.
	last, checkpointed content.Hash
	// dueStep is the step of the run at which the next checkpoint is due, whatever the clock says.
	dueStep int64
}

// Close frees the simulation and the model.
func (w *Writer) Close() {
	w.Sim.Close()
	w.Model.Release()
}

// Run is the number of the current run.
func (w *Writer) Run() uint64 { return w.run }

// StartSteps is how many steps the simulation had taken when the current run began.
func (w *Writer) StartSteps() int64 { return w.startSteps }

// Origin is where the current run was forked from, or nil.
func (w *Writer) Origin() *eventlog.Origin { return w.origin }

// IsCheckpointed reports whether the latest checkpoint holds the present state.
func (w *Writer) IsCheckpointed() bool { return w.checkpointed == w.Sim.Hash() }

func (w *Writer) step() int64 { return w.Sim.State().Steps - w.startSteps }

// Apply runs a command and notes in e what replay needs: the outcome, a program's tape, and checkpoints inside any
// other long call. interrupted is asked every few steps whether to give up. probe may be nil.
func (w *Writer) Apply(
	store *eventlog.Store, e *eventlog.Event, command engine.Command, probe *engine.Probe,
	interrupted func(taken int) error,
) (engine.Outcome, error) {
	firstStep, cost, since := w.step(), w.ReplayCost, time.Now()
	var checkpoints []eventlog.Checkpoint
	held := heldBlobs{store: store}
	due, watch := w.dueStep, &engine.Watch{Probe: probe}
	pauseWhenDue := func(step int64) { watch.PauseEvery = int(min(max(due-step, 1), int64(w.Sim.Model.PauseSpacing()))) }
	watch.Pause = func(taken int, checkpoint func() []byte) error {
		if checkpoint == nil {
			return interrupted(taken)
		}
		step := firstStep + int64(taken)
		if step >= due || cost+time.Since(since) >= checkpointEvery {
			hash, err := held.add(checkpoint())
			if err != nil {
				return err
			}
			checkpoints = append(checkpoints, eventlog.Checkpoint{Step: step, Blob: hash, Midway: true})
			cost, since, due = 0, time.Now(), step+w.Sim.Model.PlainSpacing()
		}
		pauseWhenDue(step)
		return interrupted(taken)
	}
	var index *content.Tape
	if _, isProgram := command.(*engine.Script); isProgram {
		taped := &tape.Writer{Store: held.add}
		watch.Tape, index = taped, &taped.Index
	} else {
		pauseWhenDue(firstStep)
	}
	outcome, err := w.Sim.Apply(command, watch)
	if err == nil || engine.IsFailure(err) {
		programs.Describe(e, command)
	}
	if e.Failure = engine.IsFailure(err); e.Failure && index != nil {
		e.Tape, e.Attempt = new(*index), AttemptOf(outcome, err, firstStep)
		e.AttachHashed(held.blobs)
	}
	if err != nil {
		return outcome, err
	}
	if index != nil {
		e.Tape = new(*index) // a copy, so that the event does not keep the writer's memory
	}
	e.AttachHashed(held.blobs)
	e.Checkpoints, w.ReplayCost = checkpoints, cost+time.Since(since)
	e.Guard, e.Program = GuardOf(outcome), ProgramOf(outcome, w.step())
	return outcome, nil
}

// heldBlobs are those of a call that is still running. They wait for its event and its sync, unless they grow large.
type heldBlobs struct {
	store *eventlog.Store
	blobs []eventlog.Blob
	bytes int
}

func (h *heldBlobs) add(data []byte) (content.Hash, error) {
	hash := content.Sum(data)
	h.blobs, h.bytes = append(h.blobs, eventlog.Blob{Hash: hash, Data: data}), h.bytes+len(data)
	if h.bytes > MaxHeldBytes {
		if err := h.store.PutBlobs(h.blobs); err != nil {
			return hash, fmt.Errorf("%w, so the call changed nothing: %w", ErrCheckpointLost, err)
		}
		h.blobs, h.bytes = nil, 0
	}
	return hash, nil
}

// StartRun makes e the first event of a run that starts from the present state. build is the blob that describes this program.
func (w *Writer) StartRun(e *eventlog.Event, build content.Hash) {
	config := *w.Sim.Config()
	metadata := config.Metadata
	config.Metadata = nil
	e.Start = &eventlog.RunStart{
		Source: w.Model.Source, Sources: w.Model.Sources, Model: w.Model.Hash, Steps: w.Sim.State().Steps,
		Config: string(config.JSON()), ConfigHash: config.Hash(), Metadata: string(metadata), Rules: w.Sim.Rules().Version,
	}
	e.Ends, e.Build = w.run, build
	w.Checkpoint(e)
}

// ResumeRun goes on with a recorded run, from its first event and its last. Sim must be in the state after the last.
func (w *Writer) ResumeRun(first, last *eventlog.Event) {
	w.startSteps, w.origin = first.Start.Steps, first.Start.Origin
	// How far the last checkpoint lies back is not known, so it is taken to be half the usual spacing.
	w.ReplayCost = checkpointEvery / 2
	w.Advance(last)
	if !endsWithCheckpoint(last) {
		w.dueStep = last.Step + 1
	}
}

// EndRun makes e, which belongs to no run, end the current one.
func (w *Writer) EndRun(e *eventlog.Event) { e.Ends, e.Prev = w.run, w.last }

// Checkpoint saves the present state with e.
func (w *Writer) Checkpoint(e *eventlog.Event) {
	e.Checkpoints = append(e.Checkpoints, eventlog.Checkpoint{Step: w.stepAfter(e), Blob: e.Attach(w.Sim.Checkpoint())})
}

func (w *Writer) stepAfter(e *eventlog.Event) int64 {
	if e.Start != nil {
		return 0
	}
	return w.step()
}

func endsWithCheckpoint(e *eventlog.Event) bool {
	return len(e.Checkpoints) > 0 && !e.Checkpoints[len(e.Checkpoints)-1].Midway
}

// Stamp makes e the next event of the chain, with a checkpoint if one is due.
func (w *Writer) Stamp(e *eventlog.Event) {
	e.Session, e.Run, e.Prev, e.State, e.Step = w.ID, w.run, w.last, w.Sim.Hash(), w.stepAfter(e)
	w.ReplayCost += eventCost
	if (w.ReplayCost >= checkpointEvery || e.Step >= w.dueAfter(e)) && !endsWithCheckpoint(e) {
		w.Checkpoint(e)
	}
}

// dueAfter is what dueStep will be after an event.
func (w *Writer) dueAfter(e *eventlog.Event) int64 {
	switch spacing := w.Sim.Model.PlainSpacing(); {
	case len(e.Checkpoints) > 0:
		return e.Checkpoints[len(e.Checkpoints)-1].Step + spacing
	case e.HasCheckpointOnTape():
		return e.Step - e.Tape.Steps%e.Tape.Every + spacing
	}
	return w.dueStep
}

// Advance makes e, which Stamp prepared, the latest event of the chain.
func (w *Writer) Advance(e *eventlog.Event) {
	w.run, w.last, w.dueStep = e.Run, e.Hash, w.dueAfter(e)
	if e.Start != nil {
		w.startSteps, w.origin = e.Start.Steps, e.Start.Origin
	}
	if endsWithCheckpoint(e) {
		w.ReplayCost, w.checkpointed = 0, e.State
	}
}
