package plan

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Intent is the recorded call that started a batch. Resuming and verifying a batch both plan from it.
type Intent struct {
	// One of Trials and Rerun is nil.
	Trials  *study.TrialsArguments
	Rerun   *study.RerunArguments
	Options study.Options

	event *eventlog.Event
	text  []byte
}

// DecodeIntent takes the event that started a batch, and the text of its arguments.
func DecodeIntent(e *eventlog.Event, text []byte) (_ *Intent, err error) {
	in := &Intent{event: e, text: text}
	if e.Tool == record.RerunTool {
		in.Rerun = &study.RerunArguments{}
		err = calls.DecodeRecorded(e.Tool, text, in.Rerun)
		in.Options = in.Rerun.Options
	} else {
		in.Trials = &study.TrialsArguments{}
		err = calls.DecodeRecorded(e.Tool, text, in.Trials)
		in.Options = in.Trials.Options
	}
	return in, err
}

// Plan plans the call as of its event, for trials on the model with a hash. A rerun's plan lacks Study.Hash,
// and is moved to moveTo (see Rerun.MoveTo) unless that is nil.
func (in *Intent) Plan(ctx context.Context, r *replay.Replayer, model content.Hash, moveTo *engine.Model) (*Plan, error) {
	var recorded eventlog.Study
	var lists string
	if start := in.event.Batch; start != nil { // format 1 has none
		recorded, lists = start.Study, start.Lists
	}
	rules, err := engine.RulesOf(recorded.Rules)
	if err != nil {
		return nil, err
	}
	if in.Rerun == nil {
		p, err := Trials(in.Trials, in.text, model, Shard{Index: recorded.Shard, Count: recorded.Shards}, rules)
		if err == nil {
			p.conditions.lists = configs.ParseDrawn(lists)
		}
		return p, err
	}
	rerun, err := NewRerun(ctx, r, in.Rerun, in.text, in.event.Seq, rules)
	if err != nil {
		return nil, err
	}
	if moveTo != nil {
		err = rerun.MoveTo(ctx, r, moveTo)
	}
	return rerun.Plan, err
}
