package tools

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

const executeName = "execute_isaac_code"

type (
	executeArguments struct {
		Code    string   `json:"code" required:"true" doc:"Python. Globals persist, and top-level await works."`
		Timeout *float64 `json:"timeout" min:"0" max:"86400" doc:"Seconds to wait. Default 30. It does not stop the code."`
	}
	consoleArguments struct {
		SinceLastRun *bool `json:"since_last_run" doc:"Default true: only those since the last execution began."`
	}
)

// lane keeps executions in their order of arrival. No session can have this id.
func (executeArguments) lane() string { return "(isaac)" }

// isaacFacts is what an Isaac event records besides the call.
type isaacFacts struct {
	// Address tells apart the Isaacs of a store's clients. Format 1 has none.
	Address string        `json:"address,omitzero"`
	Intent  *isaac.Intent `json:"intent,omitzero"`
	Outcome isaac.Outcome `json:"outcome,omitzero"`
	LogMark isaac.LogMark `json:"log_mark,omitzero"`
}

func isaacTools(bridge *isaac.Bridge) []*tool {
	execute := declare(executeName, adds,
		"Run Python inside Isaac Sim. Returns the output, the last expression's value or the traceback, "+
			"and the warnings and errors logged meanwhile. It is never sent twice.",
		func(c *recorder.Call, a *executeArguments) error {
			timeout := time.Duration(orDefault(a.Timeout, isaac.DefaultTimeout.Seconds()) * float64(time.Second))
			var facts isaacFacts
			var intentSeq uint64
			result := bridge.Execute(c.UntimedContext(), a.Code, timeout, func(intent isaac.Intent) (err error) {
				facts.Address, facts.Intent = bridge.Address(), &intent
				facts.record(c)
				intentSeq, err = c.RecordIntent()
				return err
			})
			if intentSeq == 0 {
				c.ForgetKey()
			}
			return facts.reply(c, result)
		})
	execute.Annotations.DestructiveHint = new(true)
	execute.unfinished = func(*eventlog.Event) error { return errors.New(isaac.Unrecorded().Text) }
	tools := []*tool{
		declare("check_isaac_connection", reads,
			"Make a round trip to Isaac Sim, and report its version and log, or why it is not reachable.",
			func(c *recorder.Call, _ *struct{}) error { return isaacFacts{}.reply(c, bridge.Check(c.Context())) }),
		execute,
		declare("get_isaac_console_errors_warnings", reads,
			"Warnings and errors from Isaac Sim's log, where failures in background tasks surface. "+
				"Works while Isaac is hung or dead.",
			func(c *recorder.Call, a *consoleArguments) error {
				return isaacFacts{}.reply(c, bridge.ConsoleErrors(c.Context(), orDefault(a.SinceLastRun, true)))
			}),
	}
	for _, t := range tools {
		t.Annotations.OpenWorldHint = new(true)
	}
	return tools
}

func (facts isaacFacts) record(c *recorder.Call) {
	encoded, _ := reply.Marshal(facts) // strings and integers
	c.External(encoded)
}

func (facts isaacFacts) reply(c *recorder.Call, result isaac.Result) error {
	facts.Outcome, facts.LogMark = result.Outcome, result.Mark
	facts.record(c)
	c.Text = result.Text
	if result.IsError {
		return errors.New(result.Text)
	}
	return nil
}

// ResumeIsaac tells the bridge where its Isaac's log stood at the last recorded execution.
func ResumeIsaac(bridge *isaac.Bridge, log *eventlog.Log) error {
	executions := eventlog.EventQuery{Tool: executeName, External: true, Range: eventlog.Range{NewestFirst: true}}
	for e, err := range log.Events(executions) {
		if err != nil {
			return err
		}
		var facts isaacFacts
		if json.Unmarshal([]byte(e.Facts), &facts) != nil || facts.Intent == nil {
			continue
		}
		if facts.Address == "" || facts.Address == bridge.Address() {
			bridge.Resume(facts.Intent.Mark)
			break
		}
	}
	return nil
}
