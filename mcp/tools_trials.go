package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

const (
	maxTrials     = 10_000
	maxTrialCalls = 1_000
)

type trialsArguments struct {
	inSession
	Configs []engine.Recipe `json:"configs" most:"10000" brief:"true" doc:"One config for each trial, as in mujoco_configure_experiment. Up to 10000."`
	Config  *engine.Recipe  `json:"config" brief:"true" doc:"With seeds, in place of configs."`
	Seeds   []int64         `json:"seeds" most:"10000" doc:"One trial for each."`
	Calls   []trialCall     `json:"calls" most:"1000" required:"true" doc:"What every trial does."`
	Include []string        `json:"include" most:"1000" doc:"Blocks and signals of the final state to add. Default: none."`
	calls.Rounding
	sized
}

type trialCall struct {
	Tool      string      `json:"tool" required:"true" doc:"mujoco_step, mujoco_step_guarded, mujoco_set_state, or first, mujoco_reset."`
	Arguments args.Object `json:"arguments" doc:"Without session_id."`
}

func trialToolNames() (names []string) {
	for _, declared := range calls.Tools {
		if declared.InTrials {
			names = append(names, declared.Name)
		}
	}
	return names
}

func (s *Server) trialTools() []*tool {
	trials := declareInSession("mujoco_run_trials", adds,
		"Run the same calls under many configs, on all cores. Each trial starts from the session's model and its own config, "+
			"stops at its first trip or error, and is a run that can be traced, replayed and forked. The session is untouched. Rows are in input order.",
		s.runTrials)
	trials.ofTheRun = false
	trials.unfinished = func(intent *eventlog.Event) error {
		return fmt.Errorf("the server stopped during this batch, and it is not run again. %s Run the others with a new key", batchHint(intent.Seq, 0))
	}
	return []*tool{trials}
}

func batchHint(batch, after uint64) string {
	page := ""
	if after != 0 {
		page = fmt.Sprintf(`,"after":%d`, after)
	}
	return fmt.Sprintf(`mujoco_get_history with {"view":"runs","batch":%d%s} lists the trials that finished; trial i is the session trial-%[1]d.i.`, batch, page)
}

func (s *Server) runTrials(c *recorder.Call, session *recorder.Session, a *trialsArguments) error {
	c.KeepOutOfRun()
	if err := calls.CheckInclude(session.Sim, a.Include); err != nil {
		return err
	}
	study, err := a.study()
	if err != nil {
		return err
	}
	if study.Calls, err = studyCalls(a.SessionID, a.Calls); err != nil {
		return err
	}
	table := newTrialTable(a)
	study.Report, study.Warn = table.add, table.warn
	if len(table.blocks) > 0 {
		study.Describe = table.describe
	}
	batch, err := study.Run(c)
	if err != nil && batch != 0 {
		return fmt.Errorf("the batch stopped after %d of %d trials: %w. %s", table.finished, study.Count, err, batchHint(batch, 0))
	}
	c.Text = table.reply(batch)
	return err
}

func (a *trialsArguments) study() (*recorder.Study, error) {
	study := &recorder.Study{Count: len(a.Configs), Recipe: func(trial int) engine.Recipe { return a.Configs[trial] }}
	if a.Seeds != nil {
		study.Count = len(a.Seeds)
		study.Recipe = func(trial int) engine.Recipe { return orDefault(a.Config, engine.Recipe{}).WithSeed(a.Seeds[trial]) }
	}
	switch {
	case (a.Configs == nil) == (a.Seeds == nil) || a.Configs != nil && a.Config != nil:
		return nil, errors.New("give either configs, or config and seeds")
	case study.Count < 1 || study.Count > maxTrials:
		return nil, fmt.Errorf("a call takes 1 to %d trials, not %d; split a larger study over several calls", maxTrials, study.Count)
	}
	return study, nil
}

func studyCalls(sessionID string, given []trialCall) ([]recorder.StudyCall, error) {
	if len(given) < 1 || len(given) > maxTrialCalls {
		return nil, fmt.Errorf("calls: must have 1 to %d calls, not %d; segments puts a whole schedule in one", maxTrialCalls, len(given))
	}
	decoded := make([]recorder.StudyCall, len(given))
	for i, call := range given {
		name := "mujoco_" + strings.TrimPrefix(call.Tool, "mujoco_")
		declared := calls.Find(name)
		if declared == nil || !declared.InTrials {
			return nil, fmt.Errorf("calls[%d]: a trial cannot call %q%s. For its final state, use include", i, args.Clip(call.Tool), args.Suggest(name, trialToolNames()))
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
		decoded[i] = recorder.StudyCall{Tool: name, Arguments: text, Command: arguments.Command()}
		if i > 0 && engine.StartsRun(decoded[i].Command) {
			return nil, fmt.Errorf("calls[%d]: a trial is one run, so a reset can only be its first call", i)
		}
	}
	return decoded, nil
}

// trialTable keeps as many rows as the reply can hold, and counts them all.
type trialTable struct {
	blocks   []string
	decimals int
	room     int

	rows             *reply.Text
	finished, listed int
	lastListed       uint64
	counts           map[string]int
	errors           []trialError
	warning          string
}

type trialError struct {
	Trial int    `json:"trial"`
	Error string `json:"error"`
}

func newTrialTable(a *trialsArguments) *trialTable {
	const besidesRows = 600
	table := &trialTable{decimals: a.Decimals(), room: a.bound(nil) - besidesRows, rows: reply.New(a.Decimals()).Raw("[")}
	table.counts = map[string]int{eventlog.StatusOK: 0, eventlog.StatusTripped: 0, eventlog.StatusError: 0}
	for _, block := range a.Include {
		if !slices.Contains(table.blocks, block) {
			table.blocks = append(table.blocks, block)
		}
	}
	return table
}

func (table *trialTable) warn(trial int, note string) {
	table.warning = fmt.Sprintf("trial %d, and perhaps others: %s", trial, args.ClipTo(note, 240))
	table.room -= reply.New(0).Quote(table.warning).Len() + 20
}

func (table *trialTable) describe(sim *engine.Sim) ([]byte, error) {
	t := reply.New(table.decimals)
	for _, block := range table.blocks {
		if err := calls.WriteSignal(t, sim, block); err != nil {
			return nil, err
		}
	}
	return t.Bytes(), nil
}

func (table *trialTable) add(trial recorder.Trial) {
	const mostErrors, errorBytes = 3, 240
	status := eventlog.StatusError
	if trial.Run != nil {
		status = trial.Run.Status()
	}
	table.counts[status]++
	if trial.Err != nil && len(table.errors) < mostErrors && table.room-table.rows.Len() > errorBytes {
		table.errors, table.room = append(table.errors, trialError{trial.Index, args.ClipTo(trial.Err.Error(), errorBytes)}), table.room-errorBytes-30
	}
	if table.finished++; table.listed+1 < table.finished {
		return // an earlier row did not fit
	}
	t, before := table.rows, table.rows.Len()
	if t.Raw("["); trial.Run == nil {
		t.Raw("null").Quote(status).Int(0).Raw("null")
	} else {
		writePeak(t.Int(int64(trial.Run.Number)).Quote(status).Int(trial.Run.Steps), trial.Run.Guard)
	}
	if trial.Description != nil {
		t.Raw(string(trial.Description))
	}
	for i := 0; trial.Description == nil && i < len(table.blocks); i++ {
		t.Raw("null")
	}
	if t.End(']'); t.Len() > table.room {
		t.Truncate(before)
		return
	}
	if table.listed++; trial.Run != nil {
		table.lastListed = trial.Run.Number
	}
}

// writePeak writes the guard's peak unrounded, or null if nothing was guarded.
func writePeak(t *reply.Text, guard *eventlog.Guard) *reply.Text {
	if guard == nil {
		return t.Raw("null")
	}
	return t.Exact(guard.PeakN)
}

func (table *trialTable) reply(batch uint64) string {
	t := reply.New(0).Raw("{").Key("batch").Int(int64(batch)).Key("trials").Int(int64(table.finished)).Key("counts").Value(table.counts)
	t.Key("columns").Value(append([]string{"run", "status", "steps", "peak_force_N"}, table.blocks...)).Key("rows").Raw(table.rows.String()).End(']')
	if table.warning != "" {
		t.Key("warnings").Raw("[").Quote(table.warning).End(']')
	}
	if len(table.errors) > 0 {
		t.Key("errors").Value(table.errors)
	}
	if omitted := table.finished - table.listed; omitted > 0 {
		t.Key("omitted").Int(int64(omitted))
		t.Key("note").Quote(fmt.Sprintf("The last %d rows pass max_bytes. %s", omitted, batchHint(batch, table.lastListed)))
	}
	return t.End('}').String()
}
