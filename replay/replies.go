package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// replyChecker writes each reply of a cursor's run again, and compares it with the record.
type replyChecker struct {
	replayer *Replayer
	cursor   *Cursor
	// build recorded the events that the cursor is about to apply.
	build *record.Build
	// note takes a divergence, after which the cursor can go on, since its state is the recorded one.
	note func(error) error
	// change is set while the event is one that the cursor follows, and says how its engine differs.
	change string

	files   calls.ModelFiles
	context calls.Context
	text    *reply.Text
}

// checkReplies has the cursor check the replies that a build recorded, from here on.
func (c *Cursor) checkReplies(r *Replayer, build *record.Build, note func(error) error) {
	if c.replies == nil {
		c.replies = &replyChecker{replayer: r, cursor: c, note: note, files: record.FilesOf(c.log, c.First.Start), text: reply.New(0)}
	}
	c.replies.build = build
}

// prepare must come before a call's command. It returns the probe that has to watch it, or nil.
func (rc *replyChecker) prepare(e *eventlog.Event, call calls.Arguments) (*engine.Probe, error) {
	c := rc.cursor
	rc.context = calls.Context{
		SessionID: e.Session, Sim: c.Sim, StartSteps: c.First.Start.Steps, Files: rc.files, AsFormat1: rc.build.Rules == 0,
	}
	if call == nil || c.First.Start.Batch != 0 {
		return nil, nil
	}
	if err := rc.context.Prepare(call); err != nil {
		return nil, c.diverged(e, "it now fails: "+err.Error())
	}
	return rc.context.Probe, nil
}

// check follows the whole of an event. resumed says that its command went on from a checkpoint inside it.
func (rc *replyChecker) check(
	ctx context.Context, e *eventlog.Event, call calls.Arguments, outcome engine.Outcome, resumed bool,
) error {
	switch {
	case e.IsError || !record.HasReply(e):
		return nil
	case record.KindOf(e) == record.Provenance:
		return rc.note(record.CheckProvenance(rc.cursor.log, rc.cursor.First, e, rc.build))
	case call == nil:
		return nil // a picture
	case resumed && e.Tape != nil && e.Python.IsZero():
		return nil // by the cursor that entered it, and ran its source
	case resumed && rc.context.Probe != nil:
		return rc.checkFromItsStart(ctx, e)
	}
	if rc.context.Outcome = outcome; !e.Python.IsZero() {
		rc.context.Outcome.Result = record.ReportedResult(e)
	}
	return rc.compare(e, call.Answer(rc.text, &rc.context))
}

// checkFromItsStart runs a call again in one piece, since its trace needs every step, or its program cannot stop.
func (rc *replyChecker) checkFromItsStart(ctx context.Context, e *eventlog.Event) error {
	whole, err := rc.replayer.openAt(ctx, e.Run, func(whole *Cursor) error {
		whole.deviations = rc.cursor.deviations
		return whole.seekEvent(ctx, rc.cursor.lastGood(e))
	})
	if err != nil {
		return err
	}
	defer whole.Close()
	whole.checkReplies(rc.replayer, rc.build, rc.note)
	return whole.apply(ctx, e, afterEvent(e.Seq))
}

// checkStart checks the reply of the run's first event, in whose state the cursor is.
func (rc *replyChecker) checkStart(ctx context.Context, call calls.Arguments) error {
	c := rc.cursor
	if _, err := rc.prepare(c.First, call); err != nil || !record.HasReply(c.First) {
		return err
	}
	switch record.KindOf(c.First) {
	case record.LoadModel:
		// The compiler warns only when a user loads a model, and replay has no warnings to compare.
		rc.context.WriteLoaded(rc.text, recordedWarnings(c.log, c.First))
		return rc.compare(c.First, nil)
	case record.Fork:
		fork, err := record.ArgumentsAs[calls.ForkArguments](c.log, c.First)
		if err != nil {
			return err
		}
		if fork.Config != nil {
			err = c.Sim.Change(*fork.Config) // this changes nothing, and makes the draws again
		}
		return rc.compare(c.First, errors.Join(err, fork.Answer(rc.text, &rc.context)))
	}
	return rc.check(ctx, c.First, call, engine.Outcome{}, false)
}

func recordedWarnings(log *eventlog.Log, e *eventlog.Event) []string {
	var shown struct {
		Warnings []string `json:"warnings"`
	}
	text, _ := log.Reply(e) // compare reports a reply that cannot be read
	_ = args.DecodeKnown(text, &shown)
	return shown.Warnings
}

// stateMembers are the members that the state hash and the event settle. Where those reproduce, no engine gives others.
var stateMembers = []string{
	"session_id", "source", "time", "qpos", "qvel", "ctrl", "latched", "steps_taken", "guard", "outcome", "metrics", "marks",
	"config", "config_sha256", "model_sha256", "state", "state_hash", "steps", "body_name",
}

// compare judges the text that was just written, or the failure to write it.
func (rc *replyChecker) compare(e *eventlog.Event, unwritten error) error {
	c, expected := rc.cursor, rc.text.Bytes()
	if unwritten != nil {
		return rc.note(c.diverged(e, "its reply cannot be written again: "+unwritten.Error()))
	}
	hashDiffers := rc.context.Derived && content.Sum(expected) != e.ReplyHash
	if hashDiffers && rc.change != "" && !e.ReplyHash.IsZero() {
		c.follower.Differs = true // the record has no text to hold to a tolerance
	} else if hashDiffers || rc.context.Derived != !e.ReplyHash.IsZero() {
		return rc.note(record.Altered(e, "its reply does not have the hash that it records"))
	}
	if rc.context.Derived || e.Reply == string(expected) {
		return nil
	}
	mismatches, err := record.CompareReply(c.log, e, expected, rc.build.Tolerance(e.Tool))
	isSettled := record.KindOf(e) != record.IK && (rc.change == "" || !c.follower.Differs && c.Sim.Hash() == e.State)
	mayDiffer := func(m *reply.Mismatch) bool { return !isSettled || !slices.Contains(stateMembers, m.Member) }
	if rc.change != "" && len(mismatches) > 0 && !slices.ContainsFunc(mismatches, func(m *reply.Mismatch) bool { return !mayDiffer(m) }) {
		c.follower.Differs = true
		mismatches, err = record.CompareReply(c.log, e, expected, Loosely(e.Tool, rc.build.Tolerance(e.Tool)))
	}
	for _, m := range mismatches {
		if !e.Python.IsZero() && strings.HasPrefix(m.Member, "printed") {
			continue // only the reply has that
		}
		d := DivergenceOf(e, m)
		d.LastGood = c.lastGood(e)
		if mayDiffer(m) && rc.change != "" {
			d.EngineChange, d.step = rc.change, math.MaxInt64 // what the physics gave comes first
			err = c.tolerate(d)
		} else if mayDiffer(m) {
			err = rc.note(c.explain(e, d))
		} else {
			err = rc.note(d)
		}
		if err != nil {
			break
		}
	}
	return rc.note(err)
}

// DivergenceOf is a mismatch in an event's reply, that no engine explains.
func DivergenceOf(e *eventlog.Event, m *reply.Mismatch) *Divergence {
	d := &Divergence{Seq: e.Seq, Run: e.Run, Tool: e.Tool, Field: "reply." + args.Clip(m.Path), Problem: m.String()}
	d.Recorded, d.Replayed = m.Numbers()
	return d
}

// momentOfFailure finds the step and the time in the text of a failure.
var momentOfFailure = regexp.MustCompile(`at (step|time) \d+(\.\d+)?(e[-+]?\d+)?`)

// checkFailure compares the text of a call that has failed again. Another build may word it differently.
func (rc *replyChecker) checkFailure(e *eventlog.Event, cause error) error {
	text, err := rc.cursor.log.Reply(e)
	if err != nil {
		return rc.note(err)
	}
	recorded := string(text)
	same := recorded == record.ErrorText(cause) || recorded == record.ErrorText(fmt.Errorf("%w%s", cause, record.FailureAdvice))
	isElsewhere := rc.cursor.changeAt(e) != ""
	if same || (isElsewhere || !rc.build.IsCurrent()) && rc.failsAlike(recorded, cause) {
		rc.cursor.follower.Differs = rc.cursor.follower.Differs || !same && isElsewhere && rc.build.IsCurrent()
		return nil
	}
	problem := fmt.Sprintf("it fails with %q where the record has %q", wording.Excerpt(cause), wording.Excerpt(recorded))
	return rc.note(rc.cursor.diverged(e, problem))
}

// failsAlike compares what no wording changes: the place and the kind of a program's failure, or else the moment.
func (rc *replyChecker) failsAlike(recorded string, cause error) bool {
	if _, isProgram := errors.AsType[*engine.ScriptFailure](cause); isProgram {
		return program.SameFailure(recorded, record.ErrorText(cause))
	}
	if physical, isPhysical := errors.AsType[*engine.Failure](cause); isPhysical && rc.build.Rules == 0 {
		cause = physical // format 1 did not say at which step
	}
	return slices.Equal(momentOfFailure.FindAllString(recorded, -1), momentOfFailure.FindAllString(cause.Error(), -1))
}
