package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/diff"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

// This file has the tools that re-simulate the past.

// pastRun chooses a run by its number, or as a session's latest.
type pastRun struct {
	Run       int64  `json:"run" min:"1"`
	SessionID string `json:"session_id" doc:"In place of run: its latest."`
}

func (a pastRun) lane() string { return a.SessionID }

func (a pastRun) namedRuns() []int64 { return []int64{a.Run} }

type (
	replayArguments struct {
		SessionID string `json:"session_id" doc:"All its runs."`
		Run       int64  `json:"run" min:"1"`
	}
	forkArguments struct{ calls.ForkArguments }
	diffArguments struct {
		RunA int64 `json:"run_a" required:"true" min:"1"`
		RunB int64 `json:"run_b" required:"true" min:"1"`
		sized
	}
)

func (a replayArguments) lane() string { return a.SessionID }

func (a replayArguments) namedRuns() []int64 { return []int64{a.Run} }

func (a forkArguments) lane() string { return a.NewSessionID }

func (a forkArguments) namedRuns() []int64 { return []int64{a.Run} }

func (a diffArguments) namedRuns() []int64 { return []int64{a.RunA, a.RunB} }

func pastTools() []*tool {
	forkTool := declare(calls.ForkName, adds,
		"Start a new session from any past state, such as 50 steps before a trip, "+
			"with the same or changed conditions. The original is unchanged.", fork)
	forkTool.Annotations.DestructiveHint = new(true) // it replaces a recoverable session of the same id
	return []*tool{
		declare("mujoco_replay", reads,
			"Re-execute a session or a run and compare it with the record. "+
				"The verdict is identical, consistent, different_engine or diverged.", replayRuns),
		traceTool(),
		forkTool,
		declare("mujoco_diff", reads,
			"How two runs differ in model, config, calls and programs, and the first step and field at which their states part.",
			func(c *recorder.Call, a *diffArguments) error {
				replayer, err := readLog(c, "")
				if err != nil {
					return err
				}
				difference, err := diff.Runs(c.Context(), replayer, uint64(a.RunA), uint64(a.RunB))
				if err != nil {
					return err
				}
				return replyWithDiff(c, difference, a.bound(nil))
			}),
	}
}

// replyWithDiff cuts the programs' changed lines if they pass the bound, and then says how to get them all.
func replyWithDiff(c *recorder.Call, d *diff.Diff, bound int) error {
	if err := replyWith(c, d); err != nil || len(c.Text) <= bound {
		return err
	}
	whole := len(c.Text)
	for i, change := range d.Programs {
		if room := bound / 3 / len(d.Programs); len(change.Diff) > room {
			d.Programs[i].Diff = fmt.Sprintf("%s\nCut short: all the changes need max_bytes %d.", args.ClipTo(change.Diff, room), whole)
		}
	}
	return replyWith(c, d)
}

// readLog begins a call whose reply comes from the log. The session, if one is named, has its playback logged first.
func readLog(c *recorder.Call, sessionID string) (*replay.Replayer, error) {
	c.Derived = true
	if err := c.Sessions().Settle(sessionID); err != nil {
		return nil, err
	}
	return c.Replayer()
}

// addDeviation ends a reply with how far it is from the record, if the call has read one of another engine.
func addDeviation(c *recorder.Call) error {
	deviation := c.Deviation()
	if deviation == nil {
		return nil
	}
	member, err := reply.Marshal(deviation)
	c.Text = strings.TrimSuffix(c.Text, "}") + `,"deviation":` + string(member) + "}"
	return err
}

func (a pastRun) find(c *recorder.Call) (uint64, error) {
	if (a.Run == 0) == (a.SessionID == "") {
		return 0, errors.New(`give either run or session_id; mujoco_get_history with view "runs" lists the runs`)
	}
	if a.Run != 0 {
		return uint64(a.Run), nil
	}
	return c.Sessions().LatestRun(a.SessionID)
}

func replayRuns(c *recorder.Call, a *replayArguments) error {
	replayer, err := readLog(c, a.SessionID)
	if err == nil {
		_, err = pastRun{a.Run, a.SessionID}.find(c)
	}
	if err != nil {
		return err
	}
	others, err := c.Sessions().OthersRuns(a.SessionID)
	if err != nil {
		return err
	}
	scope := record.Scope{Session: a.SessionID, Run: uint64(a.Run), Except: others}
	result, err := verify.Replay(c.Context(), replayer, scope, c.Progress)
	if err != nil {
		return err
	}
	return replyWith(c, result)
}

func fork(c *recorder.Call, a *forkArguments) error {
	if (a.Seq == 0) == (a.Run == 0) || a.Seq != 0 && a.Step != nil {
		return errors.New("give either seq, or run and step; mujoco_get_history lists both")
	}
	naming := recorder.Naming{ID: a.NewSessionID}
	s, err := c.Sessions().Fork(naming, a.Config, func(replayer *replay.Replayer) (*replay.Cursor, error) {
		if a.Seq != 0 {
			return replayer.After(c.Context(), uint64(a.Seq))
		}
		return pastState(c, replayer, uint64(a.Run), a.Step)
	})
	if err != nil {
		return err
	}
	t, context := reply.New(0), &calls.Context{}
	s.Describe(context)
	err = a.Answer(t, context)
	c.Text = t.String()
	return cmp.Or(err, addDeviation(c))
}

// pastState finds a run's state at a step, or for nil, at its end.
func pastState(c *recorder.Call, replayer *replay.Replayer, number uint64, step *int64) (*replay.Cursor, error) {
	if step != nil {
		return replayer.At(c.Context(), number, *step)
	}
	run, err := replayer.Log.Run(number)
	if err != nil {
		return nil, err
	}
	return replayer.After(c.Context(), run.Last)
}
