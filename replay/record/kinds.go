package record

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file declares every kind of event. Writers and readers ask it, and keep no lists of their own.
// must and may name an event's fields by their stored keys, as docs/log-format.md does.
// A tool of package calls needs no entry if it takes no step and starts no run.

// The kinds that start a run.
var (
	LoadModel = startsRun(Kind{Name: calls.LoadName, reply: textReply})
	Configure = startsRun(Kind{Name: calls.Configure.Name, reply: stateReply})
	Reset     = startsRun(Kind{Name: calls.Reset.Name, reply: stateReply, fromWindow: true})
	Restore   = startsRun(Kind{Name: calls.Restore.Name, reply: stateReply, TakesOverState: true})
	Fork      = startsRun(Kind{Name: calls.ForkName, reply: stateReply, TakesOverState: true})
	// MovedIn starts the run of a session that format 1 moved here from another store.
	MovedIn = startsRun(Kind{Name: "session_moved_in", TakesOverState: true})
	// Episode starts a trial from the state in which a recorded script took its first step.
	Episode = startsRun(Kind{Name: "episode"})
)

// ReturnMetric is the sum of an Episode's rewards.
const ReturnMetric = "return"

// TerminatedMetric is 1 if the environment ended a recorded episode, as when a walker falls, and otherwise 0.
const TerminatedMetric = "terminated"

// Unfinished is the outcome of an Episode that its script's exit cut off. It counts in no statistic.
const Unfinished = "unfinished"

// The kinds that go on with a run.
var (
	Step        = inRun(Kind{Name: calls.Step.Name, may: keys("guard"), reply: stateReply, account: stepAccount})
	StepGuarded = inRun(Kind{Name: calls.StepGuarded.Name, must: keys("guard"), reply: stateReply, account: guardedAccount})
	Program     = inRun(Kind{
		Name: calls.RunProgram.Name, must: keys("program"), may: keys("guard tape code python"), reply: stateReply, account: programAccount,
		UsesGoMaths: true, Notable: true,
	})
	// Script is all that a recorded script did in an Episode.
	Script      = inRun(Kind{Name: calls.RecordedScript.Name, must: keys("program tape final"), account: scriptAccount, Notable: true})
	Playback    = inRun(Kind{Name: calls.Playback.Name, may: keys("guard"), account: playbackAccount})
	Acknowledge = inRun(Kind{Name: calls.Acknowledge.Name, reply: stateReply, account: acknowledgeAccount, Notable: true})
	SetState    = inRun(Kind{Name: calls.SetState.Name, reply: stateReply, fromWindow: true, Notable: true})

	_ = inRun(Kind{Name: calls.GetState.Name, reply: stateReply})
	_ = inRun(Kind{Name: calls.OpenViewer.Name, reply: stateReply})
	_ = inRun(Kind{Name: calls.CloseViewer.Name, reply: stateReply})
	_ = inRun(Kind{Name: calls.SetRunning.Name, reply: stateReply, fromWindow: true})
	_ = inRun(Kind{Name: calls.ModelInfo.Name, reply: textOrHash})

	IK       = inRun(Kind{Name: calls.IK.Name, reply: textReply, UsesGoMaths: true})
	Snapshot = inRun(Kind{Name: calls.GetSnapshot.Name, must: keys("checkpoints"), reply: textReply})
	// These two are in a run only if they show a live session.
	Provenance = declare(Kind{Name: "mujoco_get_provenance", may: keys("run checkpoints"), reply: textReply})
	Render     = declare(Kind{Name: "mujoco_render", may: keys("run checkpoints"), reply: hashOnly})

	Checkpoint   = inRun(Kind{Name: "checkpoint", must: keys("checkpoints")})
	NewEngine    = inRun(Kind{Name: "engine_change", must: keys("engine checkpoints"), Notable: true})
	ViewerClosed = inRun(Kind{Name: "viewer_closed"})

	// These two are calls of any tool that ended in an error, and changed nothing. A Failure came
	// from the physics or the program, and so happens again in a replay. A Refusal need not.
	Refusal = inRun(Kind{label: "a refusal", reply: errorReply})
	Failure = inRun(Kind{label: "a failure", must: keys("failure"), may: keys("tape attempt code python"), reply: errorReply})
)

// The kinds that belong to no run. The log does not determine their replies, except a BatchAnswer's.
var (
	serverStart = declare(Kind{Name: "server_start", may: keys("engine")})
	Close       = declare(Kind{Name: "mujoco_close_session", must: keys("ends")})
	Replaced    = declare(Kind{Name: "session_replaced", must: keys("ends")})
	Annotation  = declare(Kind{Name: "mujoco_annotate", must: keys("about")})
	Tally       = declare(Kind{Name: eventlog.TallyTool, must: keys("about tally")})
	_           = declare(Kind{Name: eventlog.PruneTool, must: keys("pruning")})

	// A call of one of BatchTools has two events: one of the first two kinds before its trials, and its answer.
	BatchStart  = declare(Kind{label: "the start of a batch", must: keys("intent"), may: keys("batch code")})
	batchResume = declare(Kind{label: "the resuming of a batch", must: keys("intent about")})
	BatchAnswer = declare(Kind{label: "the answer for a batch", must: keys("completes"), may: keys("about")})

	// Search is either of the two events of a call that starts or resumes a search. Its rounds are calls of TrialsTool.
	Search = declare(Kind{Name: SearchTool, may: keys("intent search code completes about")})

	// Recording is either of the two events of the command record, whose batch has the script's episodes.
	Recording = declare(Kind{Name: "record", may: keys("intent batch completes about")})

	// External is work outside the engine, whether it succeeded or not.
	External = declare(Kind{label: "external work", must: keys("external"), may: keys("facts intent completes")})
	// Repeat points to the event whose reply was given again.
	Repeat = declare(Kind{label: "a repeat", must: keys("repeats"), may: keys("external")})
	// inSibling is format 1's pointer to another store, which has the call that was repeated or the session that moved.
	inSibling = declare(Kind{label: "a pointer to another store", must: keys("facts"), may: keys("ends")})
	// otherError includes a trial that could not start, and the end of a batch that stopped.
	otherError = declare(Kind{label: "an error", may: keys("failure completes about trial facts"), reply: errorReply})
	// other is anything else, such as a search of the history, or the call of a later release's tool.
	other = declare(Kind{label: "a call outside every run", may: keys("ends about")})
)

// The tools whose calls start or resume a batch.
const (
	TrialsTool = "mujoco_run_trials"
	RerunTool  = "mujoco_rerun"
)

// SearchTool starts or resumes a search.
const SearchTool = eventlog.SearchTool

// BatchTools lists those that work on a batch.
var BatchTools = []string{TrialsTool, RerunTool}

// KindOf tells what an event claims to be. Kind.CheckForm and CheckOutside hold it to that.
func KindOf(e *eventlog.Event) *Kind {
	named, isError := KindNamed(e.Tool), e.IsError || e.Failure
	switch {
	case e.Run != 0 && e.Failure:
		return Failure
	case e.Run != 0 && isError:
		return Refusal
	case e.Run != 0:
		return named
	case e.Repeats != 0:
		return Repeat
	case e.External && named == other:
		return External
	case e.Facts != "" && !HasReply(e):
		return inSibling
	case isError:
		return otherError
	case !slices.Contains(BatchTools, e.Tool):
		return named
	case e.StartsBatch():
		return BatchStart
	case e.Intent:
		return batchResume
	}
	return BatchAnswer
}
