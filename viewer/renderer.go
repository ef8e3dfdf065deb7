package viewer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
)

var errClosed = errors.New("the renderer is closed")

// Renderer draws pictures with no display, one at a time, in a child process that it keeps
// for the last model drawn. It is safe for concurrent use.
type Renderer struct {
	env                      Environment
	maxIdleTime, maxDrawTime time.Duration

	closed context.Context
	close  context.CancelFunc

	// filming keeps a clip's frames together, since the process starts anew for each change of model.
	filming sync.Mutex

	// turn is a lock, whose wait can be cancelled, on the fields below.
	turn    chan struct{}
	process *child.Process
	model   content.Hash
	idle    *time.Timer
}

// NewRenderer returns a renderer. It starts no process until it is used.
func NewRenderer(env Environment) *Renderer {
	r := &Renderer{env: env, maxIdleTime: time.Minute, maxDrawTime: time.Minute, turn: make(chan struct{}, 1)}
	r.closed, r.close = context.WithCancel(context.Background())
	r.idle = time.AfterFunc(r.maxIdleTime, r.rest)
	r.idle.Stop()
	return r
}

// Close ends any drawing and reaps the process. It is safe to call twice.
func (r *Renderer) Close() {
	r.close()
	r.rest()
}

func (r *Renderer) ask(ctx context.Context, model *engine.Model, question request) (reply, error) {
	if err := checkState(model, question.State); err != nil {
		return reply{}, err
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	}
	if r.closed.Err() != nil {
		return reply{}, errClosed
	}
	r.idle.Stop()
	defer r.idle.Reset(r.maxIdleTime)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.closed, func() { cancel(errClosed) })()
	defer time.AfterFunc(r.maxDrawTime, func() {
		cancel(fmt.Errorf("drawing took more than the limit of %v; try a smaller picture", r.maxDrawTime))
	}).Stop()

	if r.model != model.Hash {
		r.stop()
	}
	warm := r.process != nil
	answer, err := r.exchange(ctx, model, question)
	if err != nil && warm && ctx.Err() == nil { // it may have died while it was idle
		answer, err = r.exchange(ctx, model, question)
	}
	if err != nil {
		return reply{}, fmt.Errorf("cannot render: %w", err)
	}
	return answer, nil
}

// exchange starts the process if there is none, and leaves none after an error.
func (r *Renderer) exchange(ctx context.Context, model *engine.Model, question request) (answer reply, err error) {
	cold := r.process == nil
	if cold {
		program, err := compiler.Executable()
		if err != nil {
			return reply{}, err
		}
		if r.process, err = child.Start(r.env, program, rendererFlag); err != nil {
			return reply{}, err
		}
		r.model = model.Hash
	}
	err = r.process.Within(ctx, func() (err error) {
		if cold {
			err = r.process.SendModel(model.MJB())
		}
		return errors.Join(err, r.process.Send(question), r.process.Receive(&answer))
	})
	if err != nil {
		r.process = nil
	}
	return answer, err
}

func (r *Renderer) rest() {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	r.idle.Stop()
	r.stop()
}

func (r *Renderer) stop() {
	if r.process != nil {
		r.process.Kill()
		_ = r.process.Wait() // it can only say that the process was killed
		r.process = nil
	}
}
