package audit

import (
	"cmp"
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

// checkReply takes a call of nil for an event that package calls does not declare.
func (a *runAudit) checkReply(kind *record.Kind, e *eventlog.Event, call calls.Arguments, outcome engine.Outcome) error {
	switch {
	case e.IsError || !record.HasText(e) || kind == record.Step && a.isPlainStep(e):
		return nil
	case kind == record.Provenance:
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
	if kind == record.Snapshot {
		if err := a.checkSnapshotReply(e, text); err != nil {
			return err
		}
	}
	expected, err := a.expected(e, call, outcome, recorded)
	if mismatches := reply.Compare(recorded, expected, toleratesPhysics); err == nil && len(mismatches) > 0 {
		return record.Altered(e, "%s", mismatches[0])
	}
	return err
}

func (a *runAudit) checkSnapshotReply(e *eventlog.Event, text []byte) error {
	var snapshot struct {
		engine.Snapshot
		Config jsontext.Value `json:"config"`
	}
	if err := json.Unmarshal(text, &snapshot); err != nil {
		return record.Altered(e, "its reply is no snapshot: %v", err)
	}
	return checkSnapshot(a.first, e, &snapshot.Snapshot)
}

// isPlainStep passes, without parsing it, the reply that most events have. That halves the time to verify a control loop.
// Without a checkpoint, the log tells only the session and the steps, which stand at its two ends, and that there is no latch.
func (a *runAudit) isPlainStep(e *eventlog.Event) bool {
	return a.state == nil && strings.HasPrefix(e.Reply, a.replyStart) &&
		strings.HasSuffix(e.Reply, `,"steps_taken":`+strconv.FormatInt(e.Step-a.previous.Step, 10)+"}") &&
		!strings.Contains(e.Reply, "latched") && !strings.Contains(e.Reply, `\u`)
}

// expected has the call write its reply again, without a simulation.
func (a *runAudit) expected(e *eventlog.Event, call calls.Arguments, outcome engine.Outcome, recorded reply.Object) (reply.Object, error) {
	if !record.KindOf(e).ShowsState() {
		return reply.Object{{Name: "session_id", Value: a.text.Reset(0).Quote(e.Session).Bytes()}}, nil
	}
	// Earlier builds wrote a peak for a program that guarded nothing, too.
	outcome.Guarded = outcome.Guarded || a.recorder.Rules < 3 && e.Program != nil
	context := calls.Context{
		SessionID: e.Session, Outcome: outcome, Recorded: calls.Recorded{Steps: e.Step, Latch: a.ledger.Latch},
	}
	if e.Start != nil {
		config, _ := record.RunConfig(e.Start) // CheckFirst has read it
		context.Recorded.Config = &config
	}
	var err error
	if call == nil { // a fork
		err = context.WriteState(a.text, calls.Showing{}, nil)
	} else {
		err = call.Answer(a.text, &context)
	}
	expected, parseErr := reply.ParseObject(a.text.Bytes())
	return append(expected, a.savedMembers(call, recorded)...), cmp.Or(err, parseErr)
}

// savedMembers gives those of a reply's numbers that a checkpoint has too, if there is one of the present state.
func (a *runAudit) savedMembers(call calls.Arguments, recorded reply.Object) reply.Object {
	if a.state == nil || len(a.state.Physics.Integration) == 0 {
		return nil
	}
	t := reply.New(reply.DefaultPrecision)
	if rounding, rounds := call.(interface{ Decimals() int }); rounds {
		t.Reset(rounding.Decimals())
	}
	// MuJoCo's state starts with the time, qpos and qvel. Only the model knows their lengths, so the reply's are taken.
	rest := a.state.Physics.Integration
	t.Raw("{").Key("time").Rounded(rest[0])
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
	members, _ := reply.ParseObject(t.End('}').Bytes()) // it was just written
	return members
}

// notInEvents are the members that a call writes without a simulation, though no event has their values.
var notInEvents = []string{"viewer_open", "running", "runtime_error", "stopped_by", "printed"}

// toleratesPhysics passes over the members that only a replay can tell.
func toleratesPhysics(place, name string, _, expected jsontext.Value) bool {
	isClosed := place == "metrics" || place == "config" || strings.HasPrefix(place, "config.") || place == "" && name == "latched"
	return expected == nil && !isClosed || place == "" && slices.Contains(notInEvents, name)
}
