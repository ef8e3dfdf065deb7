package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

const mainSession = "main"

// Startup is what the command line asks of the session "main".
type Startup struct {
	Sample, Path string
	Viewer, Play bool
}

// StartMain resumes "main" if it is open with the same model, and otherwise loads it. Each step is a recorded call.
//
// If "main" may be another client's, it does neither and returns a *recorder.UncertainError. The server can
// still serve: calls that name the session are refused in the same words, until it is certain.
func (s *Set) StartMain(ctx context.Context, startup Startup) error {
	err := s.openMain(ctx, calls.LoadArguments{SessionID: mainSession, Sample: startup.Sample, FilePath: startup.Path})
	if err == nil && (startup.Viewer || startup.Play) {
		err = s.callAtStart(ctx, calls.OpenViewer.Name, inSession{mainSession})
	}
	if err == nil && startup.Play {
		err = s.callAtStart(ctx, calls.SetRunning.Name, map[string]any{"session_id": mainSession, "running": true})
	}
	return err
}

func (s *Set) openMain(ctx context.Context, load calls.LoadArguments) error {
	_, input, err := load.Input()
	if err != nil {
		return err
	}
	for {
		resume, err := s.Recorder.ShouldResume(ctx, mainSession, input)
		if err != nil {
			return err
		}
		if !resume {
			return s.callAtStart(ctx, calls.LoadName, load)
		}
		err = s.callAtStart(ctx, calls.GetState.Name, inSession{mainSession})
		if errors.As(err, new(*recorder.UncertainError)) {
			continue // a client that started at the same moment has taken it
		}
		if err != nil {
			return fmt.Errorf("%w. Start without --sample and --model to do so, or to replace it", err)
		}
		return nil
	}
}

func (s *Set) callAtStart(ctx context.Context, name string, arguments any) error {
	text, err := json.Marshal(arguments, json.Deterministic(true))
	if err != nil {
		return err
	}
	reply := s.Call(ctx, &recorder.Request{Client: record.CommandLine}, name, text, nil)
	if reply.IsError && reply.Cause == nil {
		return errors.New(reply.Text)
	}
	return reply.Cause
}
