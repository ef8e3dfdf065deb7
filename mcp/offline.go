package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

const commandLineClient = "command line"

// Offline runs studies with no client. It records the calls with which a client would.
type Offline struct {
	Recorder *recorder.Client
	// Progress is told how many trials have finished, and Finished that a call has ended.
	Progress func(done, total int64)
	Finished func()
	// CheckSources, if not nil, is shown the files of a model as it is loaded, and may refuse it.
	CheckSources func(*content.Sources) error
}

func (o *Offline) call(ctx context.Context, tool string, arguments []byte, handle func(*recorder.Call) error) error {
	request := &recorder.Request{Tool: tool, Client: commandLineClient, Arguments: string(arguments)}
	request.Progress = func(done, total float64) { o.Progress(int64(done), int64(total)) }
	defer o.Finished()
	return failureOf(o.Recorder.Do(ctx, request, handle))
}

func failureOf(reply recorder.Reply) error {
	if reply.IsError && reply.Cause == nil {
		return errors.New(reply.Text)
	}
	return reply.Cause
}

// loadModel starts a session that only lends its model to a batch. Its run ends with the load, so a kill leaves none open.
func (o *Offline) loadModel(ctx context.Context, load calls.LoadArguments) (id string, model content.Hash, err error) {
	text, err := json.Marshal(load)
	if err != nil {
		return "", model, err
	}
	err = o.call(ctx, calls.LoadName, text, func(c *recorder.Call) error {
		s, err := loadSession(c, &load)
		if err != nil {
			return err
		}
		id, model = s.ID, s.Sim.Model.Hash
		c.Sessions().EndRun()
		if o.CheckSources == nil {
			return nil
		}
		sources, err := c.Sessions().Files(s).Sources()
		if err != nil {
			return err
		}
		return o.CheckSources(sources)
	})
	if err != nil {
		return "", model, fmt.Errorf("model: %w", err)
	}
	return id, model, nil
}

// RunStudy runs a study file's trials, or one shard's. If log, which is the store's, has a batch of exactly this
// model, program and conditions, it runs what that one lacks, after telling onResume.
func (o *Offline) RunStudy(
	ctx context.Context, log *eventlog.Log, file *plan.File, shard plan.Shard, onResume func(*eventlog.Tally),
) (worked *recorder.Worked, err error) {
	if file.Size > plan.MaxShardTrials*max(shard.Count, 1) {
		return nil, fmt.Errorf("one process takes at most %d trials, not %d; split them with --shard",
			plan.MaxShardTrials, file.Size)
	}
	id, model, err := o.loadModel(ctx, file.Model)
	if err != nil {
		return nil, err
	}
	text, err := file.Arguments(id)
	if err != nil {
		return nil, err
	}
	earlier, err := findBatch(log, text, model, shard)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		onResume(earlier)
		text = fmt.Appendf(nil, `{"resume":%d}`, earlier.Batch)
	}
	var a study.TrialsArguments
	if err := args.DecodeRecorded(text, &a); err != nil { // a file has limits of its own
		return nil, err
	}
	err = o.call(ctx, study.TrialsTool, text, func(c *recorder.Call) (err error) {
		worked, err = workOnBatch(c, &a, shard)
		return err
	})
	return worked, err
}

// findBatch returns the tally of the latest batch that is a shard of a study, or nil.
func findBatch(log *eventlog.Log, arguments []byte, model content.Hash, shard plan.Shard) (*eventlog.Tally, error) {
	identity, err := plan.Identity(arguments, model)
	if err != nil {
		return nil, err
	}
	studies := eventlog.EventQuery{Tool: study.TrialsTool, Range: eventlog.Range{NewestFirst: true}}
	for e, err := range log.Events(studies) {
		if err != nil {
			return nil, err
		}
		if e.Batch == nil {
			continue
		}
		if s := e.Batch.Study; s.Hash == identity && s.Shard == shard.Index && s.Shards == shard.Count {
			return log.Tally(e.Seq)
		}
	}
	return nil, nil
}

// Rerun repeats runs of another log.
func (o *Offline) Rerun(
	ctx context.Context, old *replay.Replayer, arguments RerunRequest,
) (worked *recorder.Worked, err error) {
	if arguments.Model != nil {
		if arguments.SessionID, _, err = o.loadModel(ctx, *arguments.Model); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	var decoded study.RerunArguments
	if err := args.Decode(text, &decoded); err != nil {
		return nil, err
	}
	err = o.call(ctx, study.RerunTool, text, func(c *recorder.Call) (err error) {
		worked, err = c.Batches().Rerun(&decoded, old)
		return err
	})
	return worked, err
}

// RerunRequest is written as the arguments of mujoco_rerun.
type RerunRequest struct {
	Batch     uint64      `json:"batch,omitzero"`
	Run       uint64      `json:"run,omitzero"`
	SessionID string      `json:"session_id,omitempty"`
	Config    args.Object `json:"config,omitzero"`
	Program   *string     `json:"program,omitzero"`
	// Model is nil for the recorded one.
	Model *calls.LoadArguments `json:"-"`
}
