package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Shard is one of Count shares of a study: the trials whose index leaves the remainder Index. The zero Shard is all.
type Shard struct{ Index, Count int }

// Trials plans a call of mujoco_run_trials. text is the arguments as they are recorded.
func Trials(a *study.TrialsArguments, text []byte, model content.Hash, shard Shard, rules engine.Rules) (*Plan, error) {
	c, err := readConditions(a, rules)
	if err = cmp.Or(err, study.CheckName(a.Name)); err != nil {
		return nil, err
	}
	p := &Plan{Setup: c.setup, conditions: c}
	p.Study = eventlog.Study{Size: c.size(), Groups: c.groups(), Shard: shard.Index, Shards: shard.Count, Rules: rules.Version}
	if p.Study.Hash, err = Identity(text, model); err != nil {
		return nil, err
	}
	decoded, err := decodeCalls(a.SessionID, a.Calls)
	if err != nil {
		return nil, err
	}
	p.setCalls(decoded)
	if rules.BatchesUseAllGiven {
		if err := p.takeParams(); err != nil {
			return nil, err
		}
		p.Study.Listed, p.Warnings = a.Configs != nil, c.sharedSeeds()
		p.UsesAllGiven = c.params != nil || a.Trials != nil && c.written(0).Seed() != 0
	}
	for index := range p.Study.Size {
		if p.Study.Has(index) {
			p.Indexes = append(p.Indexes, index)
		}
		if index < Sampled || a.Configs != nil {
			p.checked = append(p.checked, index) // in every shard, so that all or none are refused
		}
	}
	return p, nil
}

// trialsAsWritten is those of a call's arguments that say what its trials are, and what they must come to.
type trialsAsWritten struct {
	Name    string                 `json:"name,omitzero"`
	Configs []args.Object          `json:"configs,omitzero"`
	Config  args.Object            `json:"config,omitzero"`
	Seeds   []int64                `json:"seeds,omitzero"`
	Trials  int                    `json:"trials,omitzero"`
	Grid    *configs.GridAsWritten `json:"grid,omitzero"`
	Calls   []study.ListedCall     `json:"calls,omitzero"`
	Require args.Object            `json:"require,omitzero"`
}

// Identity hashes a model and what a call of mujoco_run_trials or mujoco_rerun asks of it.
func Identity(arguments []byte, model content.Hash) (content.Hash, error) {
	var trials struct {
		trialsAsWritten
		Batch   int64  `json:"batch,omitzero"`
		Run     int64  `json:"run,omitzero"`
		Program string `json:"program,omitzero"`
		Hash    string `json:"program_sha256,omitzero"`
		Python  bool   `json:"python,omitzero"`
	}
	if err := args.DecodeKnown(arguments, &trials); err != nil {
		return content.Hash{}, err
	}
	text, err := json.Marshal(&trials)
	return content.Sum(append(text, model[:]...)), err
}

func decodeCalls(sessionID string, given []study.ListedCall) ([]TrialCall, error) {
	if len(given) == 0 {
		return nil, errors.New("calls: is required, with 1 to 1000 calls; segments or a program puts a whole motion in one")
	}
	decoded := make([]TrialCall, len(given))
	for i, call := range given {
		name := toolName(call)
		declared := calls.Find(name)
		if declared == nil || !declared.InTrials {
			return nil, fmt.Errorf("calls[%d]: a trial cannot call %q%s. For its final state, use include",
				i, args.Clip(call.Tool), args.Suggest(name, trialToolNames()))
		}
		text, _ := call.Arguments.MarshalJSON() // it cannot fail
		arguments := declared.New()
		err := args.DecodeWithout("session_id", text, arguments)
		if named := arguments.Session(); named != "" && named != sessionID {
			err = fmt.Errorf("session_id: every trial runs on the model of %q; leave it out here", sessionID)
		}
		if err != nil {
			return nil, fmt.Errorf("calls[%d].arguments: %w", i, err)
		}
		decoded[i] = TrialCall{Tool: name, Arguments: text, Command: arguments.Command()}
		if i > 0 && engine.StartsRun(decoded[i].Command) {
			return nil, fmt.Errorf("calls[%d]: a trial is one run, so a reset can only be its first call", i)
		}
	}
	return decoded, nil
}

func toolName(call study.ListedCall) string {
	return "mujoco_" + strings.TrimPrefix(call.Tool, "mujoco_")
}

func trialToolNames() (names []string) {
	for _, declared := range calls.Tools {
		if declared.InTrials {
			names = append(names, declared.Name)
		}
	}
	return names
}
