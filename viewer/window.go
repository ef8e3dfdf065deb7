package viewer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/advice"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
)

// WindowProgram is the name of the window's executable.
const WindowProgram = "mujoco-mcp-viewer"

const (
	maxOpenTime     = time.Minute
	maxQueuedInputs = 64
)

// Window is an open window. It is safe for concurrent use.
type Window struct {
	process *child.Process
	inputs  chan Input
	// ended's cause is context.Canceled unless the window failed.
	ended   context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	showing sync.Mutex
	pending chan Frame // holds the one frame that is not sent yet
}

// OpenWindow starts the window's process and returns once it shows first.
// ctx bounds only that wait, and the model is not needed afterwards.
func OpenWindow(ctx context.Context, env Environment, model *engine.Model, title string, first Frame) (*Window, error) {
	if err := checkState(model, first.State); err != nil {
		return nil, err
	}
	process, err := startWindow(ctx, env, model, title, first)
	if err != nil {
		return nil, fmt.Errorf("cannot open the viewer: %w. mujoco_render gives pictures without a window", err)
	}
	w := &Window{process: process, inputs: make(chan Input, maxQueuedInputs), pending: make(chan Frame, 1)}
	w.ended, w.end = context.WithCancelCause(context.Background())
	w.workers.Go(w.sendFrames)
	w.workers.Go(w.receiveInputs)
	return w, nil
}

func startWindow(
	ctx context.Context, env Environment, model *engine.Model, title string, first Frame,
) (*child.Process, error) {
	if runtime.GOOS != "darwin" && env.get("DISPLAY") == "" {
		return nil, errors.New("there is no display (DISPLAY is not set). " +
			"Start the server from a desktop or pass DISPLAY in the MCP client's settings; " +
			"for a virtual display, install xvfb")
	}
	program, err := findWindowProgram(env)
	if err != nil {
		return nil, err
	}
	process, err := child.Start(env, program, child.WindowFlag)
	if err != nil {
		return nil, err
	}
	tooSlow := fmt.Errorf("the window did not appear within %v", maxOpenTime)
	ctx, cancel := context.WithTimeoutCause(ctx, maxOpenTime, tooSlow)
	defer cancel()
	opening := child.Opening{
		Title: title, Bodies: model.Bodies.Names, Cameras: model.Cameras.Names, Controls: model.InputNames(),
	}
	err = process.Within(ctx, func() error {
		return errors.Join(process.SendModel(model.MJB()), process.Send(opening),
			process.Send(first), process.Receive(new(bool)))
	})
	const loaderFailed = 127
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == loaderFailed {
		err = fmt.Errorf("%w. Install the X11 and OpenGL libraries (libx11-6, libgl1 and libgl1-mesa-dri on Debian)", err)
	}
	return process, err
}

func findWindowProgram(env Environment) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		self = resolved
	}
	if program := env.findProgram(WindowProgram, filepath.Dir(self)); program != "" {
		return program, nil
	}
	return "", fmt.Errorf("%s is neither in %s nor on PATH. %s and run make build",
		WindowProgram, filepath.Dir(self), advice.WindowHeaders)
}

// Show copies a frame for the window and never waits for it. A frame that is not sent yet is dropped.
func (w *Window) Show(frame Frame) {
	frame = frame.clone()
	w.showing.Lock()
	defer w.showing.Unlock()
	select {
	case <-w.pending:
	default:
	}
	w.pending <- frame
}

// Inputs delivers what the user does, in order. It is closed once the window's process is gone.
func (w *Window) Inputs() <-chan Input { return w.inputs }

// Err says why the window crashed. It is nil while the window is open, and after the user or Close has closed it.
func (w *Window) Err() error {
	if cause := context.Cause(w.ended); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// Close closes the window and reaps its process. It is safe to call twice.
func (w *Window) Close() {
	w.end(nil)
	w.process.Kill()
	w.workers.Wait()
}

func (w *Window) sendFrames() {
	for {
		select {
		case frame := <-w.pending:
			if w.process.Send(frame) != nil {
				return
			}
		case <-w.ended.Done():
			return
		}
	}
}

func (w *Window) receiveInputs() {
	defer close(w.inputs)
	for {
		var input Input
		if w.process.Receive(&input) != nil {
			break
		}
		select {
		case w.inputs <- input:
		case <-w.ended.Done():
		}
	}
	if err := w.process.Wait(); err != nil {
		w.end(fmt.Errorf("the viewer failed: %w", err))
	}
	w.end(nil)
}
