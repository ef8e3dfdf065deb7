package study

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// TrialsArguments are those of record.TrialsTool.
type TrialsArguments struct {
	SessionID string                 `json:"session_id"`
	Name      string                 `json:"name" doc:"A title, for listings and reports."`
	Configs   []configs.Template     `json:"configs" most:"10000" brief:"true" doc:"One config for each trial, as in mujoco_configure_experiment. Up to 10000."`
	Config    *configs.Template      `json:"config" brief:"true" doc:"With trials or seeds, in place of configs."`
	Seeds     []int64                `json:"seeds" most:"10000" doc:"One trial for each."`
	Trials    *int                   `json:"trials" min:"1" max:"10000" doc:"N seeds, from 1000000*config.seed."`
	Grid      *configs.GridAsWritten `json:"grid" brief:"true" doc:"{place: [values]}: every combination, each under the same seeds, as the table groups. Places are as params.gains.kp, set.body:tool.mass or mocap.socket.pos[0]. Or a list of {place: value}."`
	Calls     []ListedCall           `json:"calls" most:"1000" doc:"What every trial does."`
	Resume    int64                  `json:"resume" min:"1" doc:"A batch: run what is left of it. Needs no other argument."`
	Options
}

// MaxCallTrials bounds the trials that one call asks for.
const MaxCallTrials = 10_000

// ListedCall is an entry of calls, as a client or a study file wrote it.
type ListedCall struct {
	Tool      string      `json:"tool" required:"true" doc:"mujoco_run_program, mujoco_step, mujoco_step_guarded, mujoco_set_state, or first, mujoco_reset."`
	Arguments args.Object `json:"arguments" doc:"Without session_id."`
}

// RerunArguments are those of record.RerunTool.
type RerunArguments struct {
	Batch     int64             `json:"batch" min:"1"`
	Run       int64             `json:"run" min:"1" doc:"In place of batch: any one run."`
	SessionID string            `json:"session_id" doc:"Use this session's model. Default: the recorded one."`
	Config    *configs.Template `json:"config" brief:"true" doc:"Merged over each trial's."`
	Program   *string           `json:"program" doc:"Another program."`
	Hash      string            `json:"program_sha256"`
	Python    bool              `json:"python"`
	Name      string            `json:"name"`
	Options
}

// Options shape one call on a batch, and change none of its trials.
type Options struct {
	// Require is for stats.ParseRequire. Only the call that starts a batch has it.
	Require    args.Object `json:"require" doc:"Criteria for a verdict, as {\"success.low\": \">= 0.95\", \"errors\": \"== 0\"}. Also trips, outcomes.NAME, changed, newly_failing, or .min .median .mean .p95 .max of peak_force_N, a metric or a signal. A missing value fails."`
	MaxSeconds *float64    `json:"max_seconds" min:"0" max:"1e9" doc:"Start no trial after this time; resume runs the remaining."`
	Include    []string    `json:"include" most:"1000" doc:"Blocks and signals of the final state to add."`
	Precision  *int        `json:"precision" min:"0" max:"17" doc:"Decimals."`
	MaxBytes   *int        `json:"max_bytes" min:"1000" max:"8000000" doc:"Bound on the reply. Default 16000."`
}

// DefaultMaxBytes bounds a batch's reply.
const DefaultMaxBytes = 16_000

// View gives the table with which a call answers. first is the call that started the batch, whose choices a resume keeps.
func (o Options) View(firstTool string, first Options) View {
	if o.Include == nil {
		o.Include = first.Include
	}
	if o.Precision == nil {
		o.Precision = first.Precision
	}
	if o.MaxBytes == nil {
		o.MaxBytes = first.MaxBytes
	}
	query := Query{Include: o.Include, Precision: o.Precision, MaxBytes: o.MaxBytes, Changed: firstTool == record.RerunTool}
	require, _ := stats.ParseRequire(first.Require) // no batch starts with a wrong one
	return View{Query: query, MaxSeconds: o.MaxSeconds, Require: require}
}
