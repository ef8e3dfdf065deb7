package replay

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A recorded script's episode ran on the script's own MuJoCo. This engine follows it as it does any other engine's
// record. Only that MuJoCo is sure to give the same bits, so a replay may hand episodes to it.

// tapeOrCommand gives the tape of a recorded script in place of its command, and any other command as it is.
func (c *Cursor) tapeOrCommand(e *eventlog.Event, command engine.Command) engine.Command {
	if _, isRecorded := command.(*engine.Recorded); isRecorded && e.Tape != nil {
		return c.reelOf(e).play
	}
	return command
}

// Script returns the event that has the tape of the cursor's episode, and all that its script gave to the physics.
// The cursor must be at the episode's start, which shows that its state is safe to load.
func (c *Cursor) Script() (script *eventlog.Event, inputs engine.ScriptInputs, err error) {
	if script, err = eventlog.First(c.log.RunEvents(c.Run, c.First)); err != nil {
		return nil, inputs, err
	}
	if script == nil || record.KindOf(script) != record.Script || script.Tape == nil || script.Seq != c.Run.Last || len(c.First.Checkpoints) != 1 {
		return nil, inputs, record.Altered(c.First, "its episode is not its start and one tape")
	}
	start, err := record.ReadCheckpoint(c.log, c.First, record.Point{Event: c.First, Checkpoint: c.First.Checkpoints[0]})
	return script, engine.ScriptInputs{Model: c.Sim.Model, Start: start, Index: script.Tape, Blobs: record.Pieces(c.log)}, err
}

// EpisodePlayer checks the episode of a cursor that is at its start. The error for one that gives other bits is a *Divergence.
type EpisodePlayer func(context.Context, *Replayer, *Cursor) error

// CheckEpisode has PlayEpisode check one.
func (r *Replayer) CheckEpisode(ctx context.Context, run uint64) error {
	c, err := r.openAt(ctx, run, func(c *Cursor) error { return c.JumpBefore(0) })
	if err != nil {
		return err
	}
	defer c.Close()
	return r.PlayEpisode(ctx, r, c)
}

// handOverEpisodes checks those that PlayEpisode can, and returns the other runs.
func (j *job) handOverEpisodes(ctx context.Context, runs []*eventlog.Run) (others []*eventlog.Run, err error) {
	if j.PlayEpisode == nil {
		return runs, nil
	}
	for _, run := range runs {
		if run.Tool != record.Episode.Name {
			others = append(others, run)
			continue
		}
		first, err := j.Log.Event(run.Number)
		if err == nil {
			err = j.checkClaims(first)
		}
		if err == nil {
			err = j.CheckEpisode(ctx, run.Number)
		}
		if err == nil {
			j.result.Events, j.result.Steps = j.result.Events+int64(run.Events), j.result.Steps+run.Steps
		}
		if err = j.note(err); err != nil {
			return nil, err
		}
	}
	return others, nil
}
