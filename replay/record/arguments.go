package record

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file translates between what the engine does and what events record of it.

// Arguments decodes the call that an event of a run records. It is nil for an event that package calls does not declare.
func Arguments(log *eventlog.Log, e *eventlog.Event) (calls.Arguments, error) {
	tool := calls.Find(e.Tool)
	if tool == nil {
		if KindNamed(e.Tool).may&runField != 0 {
			return nil, nil
		}
		return nil, fmt.Errorf("event %d is a call of %q, %w", e.Seq, args.Clip(e.Tool), engine.ErrNewer)
	}
	text, err := log.Arguments(e)
	var decoded calls.Arguments
	if err == nil {
		decoded, err = tool.Recorded(text)
	}
	if err != nil {
		return nil, unreadable(e, err)
	}
	return decoded, nil
}

// ArgumentsAs decodes the arguments of an event into their struct.
func ArgumentsAs[A any](log *eventlog.Log, e *eventlog.Event) (*A, error) {
	decoded := new(A)
	text, err := log.Arguments(e)
	if err == nil {
		err = calls.DecodeRecorded(e.Tool, text, decoded)
	}
	if err != nil {
		return nil, unreadable(e, err)
	}
	return decoded, nil
}

func unreadable(e *eventlog.Event, cause error) error {
	if errors.Is(cause, engine.ErrNewer) {
		return fmt.Errorf("event %d: %w", e.Seq, cause)
	}
	return Altered(e, "its arguments cannot be read (%v)", cause)
}

// RulesOf gives the rules of the run that first starts.
func RulesOf(first *eventlog.Event) (engine.Rules, error) {
	rules, err := engine.RulesOf(first.Start.Rules)
	if err != nil {
		err = fmt.Errorf("run %d: %w", first.Seq, err)
	}
	return rules, err
}

// FilesOf gives the files of a run's model.
func FilesOf(log *eventlog.Log, start *eventlog.RunStart) ModelFiles {
	return ModelFiles{Log: log, Name: start.Source, Listing: start.Sources}
}

// Command decodes what an event asked the engine to do. It is nil for a read.
func Command(log *eventlog.Log, e *eventlog.Event) (engine.Command, error) {
	decoded, err := Arguments(log, e)
	return CommandOf(decoded), err
}

// CommandOf is a call's command. It is nil for a read, and for no call.
func CommandOf(call calls.Arguments) engine.Command {
	if call == nil {
		return nil
	}
	return call.Command()
}

// RunConfig is the config that a run started with, metadata included.
func RunConfig(start *eventlog.RunStart) (configs.Config, error) {
	config, err := configs.Parse([]byte(start.Config))
	if errors.Is(err, args.ErrUnknownArgument) {
		err = fmt.Errorf("its config has a key (%s) %w", args.Clip(err.Error()), engine.ErrNewer)
	}
	config.Metadata = args.Object(start.Metadata)
	return config, err
}
