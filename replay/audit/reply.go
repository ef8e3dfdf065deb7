package audit

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// This file checks those parts of a reply that its event, its run and their checkpoints determine.

// statelessTools answer with something other than a state.
var statelessTools = []string{calls.LoadName, calls.GetWrench.Name, calls.IK.Name, calls.ModelInfo.Name}

func (a *runAudit) checkReply(e *eventlog.Event, call calls.Arguments, command engine.Command) error {
	if e.IsError || !record.HasText(e) || a.isPlainStep(e, command) {
		return nil
	}
	if e.Tool == record.ProvenanceName {
		return record.CheckProvenance(a.Log, a.first, e, a.recorder)
	}
	text, err := a.Log.Reply(e)
	if err != nil {
		return err
	}
	recorded, err := reply.ParseObject(text)
	if err != nil {
		return record.Altered(e, "its reply cannot be read: %v", err)
	}
	decimals := reply.DefaultPrecision
	if rounding, rounds := call.(interface{ Decimals() int }); rounds {
		decimals = rounding.Decimals()
	}
	t := a.text.Reset(decimals).Raw("{").Key("session_id").Quote(e.Session)
	switch {
	case e.Tool == calls.GetSnapshot.Name:
		var snapshot struct {
			engine.Snapshot
			Config jsontext.Value `json:"config"`
		}
		if err := json.Unmarshal(text, &snapshot); err != nil {
			return record.Altered(e, "its reply is no snapshot: %v", err)
		}
		err = checkSnapshot(a.first, e, &snapshot.Snapshot)
	case e.Tool == calls.Configure.Name:
		config, _ := record.RunConfig(e.Start) // CheckFirst has read it
		t.Key("config").Raw(string(config.JSON())).Key("config_sha256").Quote(e.Start.ConfigHash.String())
		fallthrough
	case !slices.Contains(statelessTools, e.Tool):
		a.writeState(t, recorded)
		a.writeResults(t, e, command)
	}
	if err != nil {
		return err
	}
	expected, err := reply.ParseObject(t.End('}').Bytes())
	if mismatches := reply.Compare(recorded, expected, toleratesPhysics); err == nil && len(mismatches) > 0 {
		return record.Altered(e, "%s", mismatches[0])
	}
	return err
}

// isPlainStep passes, without parsing it, the reply that most events have. Of that one
// the log tells only the session and the steps, which stand at its two ends, and that there is no latch.
// This halves the time to verify a log of steps.
func (a *runAudit) isPlainStep(e *eventlog.Event, command engine.Command) bool {
	if _, isStep := command.(*engine.Step); !isStep || a.state != nil || a.latch != nil {
		return false
	}
	start, end := `{"session_id":"`+e.Session+`",`, `,"steps_taken":`+strconv.FormatInt(e.Step-a.previous.Step, 10)+"}"
	return strings.HasPrefix(e.Reply, start) && strings.HasSuffix(e.Reply, end) &&
		!strings.Contains(e.Reply, "latched") && !strings.Contains(e.Reply, `\u`)
}

// toleratesPhysics passes over the members that only a replay can tell.
func toleratesPhysics(place, name string, _, expected jsontext.Value) bool {
	isClosed := place == "metrics" || place == "config" || strings.HasPrefix(place, "config.") || place == "" && name == "latched"
	return expected == nil && !isClosed
}

// writeState writes the latch, and if a checkpoint has the state, those of its vectors that the reply shows.
func (a *runAudit) writeState(t *reply.Text, recorded reply.Object) {
	if latch := a.latch; latch != nil {
		t.Key("latched").Raw("{").Key("body_name").Quote(latch.Body).Key("force_limit").Exact(latch.LimitN)
		if !math.IsNaN(latch.ForceN) {
			t.Key("force_N").Exact(latch.ForceN)
		}
		t.End('}')
	}
	if a.state == nil || len(a.state.Physics.Integration) == 0 {
		return
	}
	// MuJoCo's state starts with the time, qpos and qvel. Only the model knows their lengths, so the reply's are taken.
	rest := a.state.Physics.Integration
	t.Key("time").Rounded(rest[0])
	rest = rest[1:]
	for _, name := range []string{"qpos", "qvel"} {
		if recorded.Get(name) == nil {
			break
		}
		length := min(len(reply.Elements(recorded.Get(name))), len(rest))
		t.Key(name).Vector(rest[:length])
		rest = rest[length:]
	}
	if recorded.Get("ctrl") != nil {
		t.Key("ctrl").Vector(a.state.Ctrl)
	}
}

func (a *runAudit) writeResults(t *reply.Text, e *eventlog.Event, command engine.Command) {
	switch command.(type) {
	case *engine.Step, *engine.StepGuarded, *engine.Script:
		t.Key("steps_taken").Int(e.Step - a.previous.Step)
	}
	_, isGuarded := command.(*engine.StepGuarded)
	if !isGuarded && e.Program == nil {
		return
	}
	t.Key("guard").Raw("{").Key("tripped").Bool(e.Guard != nil && e.Guard.Tripped)
	if isGuarded && len(a.guarded) <= 1 {
		t.Key("peak_force_N").Exact(e.Guard.PeakN)
	}
	program := e.Program
	if program == nil {
		t.End('}')
		return
	}
	listed := program.Marks[:min(len(program.Marks), calls.MaxListedMarks)]
	calls.WriteTrips(t.Key("trips"), listed)
	calls.WriteAcknowledgements(t.Key("acknowledgements"), listed)
	calls.WritePhases(t.End('}').Key("marks"), listed)
	t.Key("outcome").Optional(program.Outcome).Key("metrics").Raw(string(eventlog.MetricsJSON(program.Metrics)))
}

// ownPeak is the highest load on the body that a call guarded, or NaN if the record has only that of all guarded bodies.
func (a *runAudit) ownPeak(e *eventlog.Event) float64 {
	if len(a.guarded) <= 1 {
		return e.Guard.PeakN
	}
	var shown struct {
		Guard struct {
			PeakN *float64 `json:"peak_force_N"`
		} `json:"guard"`
	}
	text, _ := a.Log.Reply(e) // checkReply reports one that cannot be read
	if json.Unmarshal(text, &shown) != nil || shown.Guard.PeakN == nil {
		return math.NaN()
	}
	return *shown.Guard.PeakN
}
