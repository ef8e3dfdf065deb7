package recorder

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
)

// Call is a request whose turn has come.
// Its handler sets Text, or returns an error, after which nothing that it did remains.
type Call struct {
	Text string
	PNG  []byte
	// Derived says that the reply was computed from the log, which then keeps only its hash.
	Derived bool
	// Room is set before the handler runs, unless the call needs no memory beyond its session's.
	Room run.Room

	recorder *Recorder
	client   *Client
	request  *Request
	event    eventlog.Event

	parent   context.Context
	began    time.Time
	ctx      context.Context
	reported time.Time
	python   *programs.Python

	// session is the one that the call concerns. The event joins its run unless outsideRun is set.
	session    *Session
	outsideRun bool
	// irreversible says that the call has done something that a late cancellation cannot take back.
	irreversible bool
	// replayer is the last that Replayer gave out.
	replayer *replay.Replayer
	// undo runs backward if the call fails, onCommit once it is in the log, and cleanup in either case.
	undo, onCommit, cleanup []func()
}

func (client *Client) record(ctx context.Context, request *Request, handle func(*Call) error) Reply {
	c := &Call{recorder: client.recorder, client: client, request: request, parent: ctx, began: time.Now(), Room: run.Unbounded{}}
	if request.Redact != nil {
		request.Arguments = request.Redact(request.Arguments)
	}
	c.event = eventlog.Event{Tool: request.Tool, Client: request.Client, Arguments: request.Arguments, Key: request.Key}
	defer func() {
		for _, clean := range c.cleanup {
			clean()
		}
	}()
	if err := c.recorder.store.Stopped(); err != nil {
		return notLogged(err)
	}
	if request.Key != "" {
		if reply, repeated := c.repeat(); repeated {
			return reply
		}
	}
	return c.finish(c.run(handle))
}

func notLogged(err error) Reply {
	if errors.Is(err, eventlog.ErrUnknownOutcome) {
		return Reply{IsError: true, Text: fmt.Sprintf("%v. After the restart, "+
			"repeat the call with the same idempotency key, or read the state", err)}
	}
	return Reply{IsError: true, Text: fmt.Sprintf("the call could not be logged, so it changed nothing: %v", err)}
}

// run calls the handler, and counts a cancellation up to its end as a failure.
func (c *Call) run(handle func(*Call) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("internal error in %s: %v\n%s", c.request.Tool, cause, debug.Stack())
			err = fmt.Errorf("internal error (%v); the session is as it was. Please report this", cause)
		}
	}()
	if err = c.cancellation(); err == nil {
		err = handle(c)
	}
	if cancelled := c.cancellation(); cancelled != nil && !c.irreversible {
		c.ForgetKey()
		c.event.Failure = false
		return cancelled
	}
	return err
}

func (c *Call) cancellation() error {
	switch {
	case c.client.stopping.Err() != nil:
		return fmt.Errorf("%w, so the call was cancelled and changed nothing; repeat it after the restart", errStopping)
	case c.parent.Err() != nil:
		return errors.New("the call was cancelled and changed nothing")
	}
	return nil
}

func (c *Call) rollBack() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.undo, c.onCommit = nil, nil
}

// finish appends the call's event, and then makes its changes final or takes them back.
func (c *Call) finish(err error) Reply {
	e := &c.event
	reply := Reply{Text: c.Text, PNG: c.PNG}
	if err != nil {
		c.rollBack()
		reply = Reply{Text: record.ErrorText(err), IsError: true, Cause: err}
		if c.request.Redact != nil {
			reply.Text = c.request.Redact(reply.Text)
		}
		record.SetError(e, reply.Text)
		if relative, isRelative := errors.AsType[*compiler.RelativePathError](err); isRelative {
			reply.Text += fmt.Sprintf("\nThe server's working directory is %s; an absolute path does not depend on it", relative.Dir)
		}
	} else if c.Derived {
		e.ReplyHash = content.Sum(append([]byte(reply.Text), reply.PNG...))
	} else {
		e.Reply = reply.Text
	}
	if err := c.append(); err != nil {
		c.rollBack()
		if c.irreversible {
			return Reply{IsError: true, Text: fmt.Sprintf("the call began as event %d and must not be repeated, "+
				"but its outcome could not be logged: %v\nThe outcome: %s", e.Completes, err, reply.Text)}
		}
		return notLogged(err)
	}
	for _, commit := range c.onCommit {
		commit()
	}
	reply.Receipt = receiptOf(e)
	return reply
}

// append logs the call's event, in its session's run if it belongs there.
func (c *Call) append() error {
	s, e := c.session, &c.event
	if s == nil {
		return c.client.append(e)
	}
	if c.outsideRun {
		e.Session, e.State = s.ID, s.Sim.Hash()
		return c.client.append(e)
	}
	if err := c.client.recordInRun(s, e); err != nil {
		return err
	}
	s.show()
	return nil
}

// Context ends when the client cancels, the server stops, or the call's time is up.
func (c *Call) Context() context.Context {
	if c.ctx == nil {
		limit := c.client.options.MaxCallTime
		ctx, cancel := context.WithDeadlineCause(c.UntimedContext(), c.began.Add(limit),
			fmt.Errorf("the call passed the time limit of %v (%s); ask for less in one call", limit, MaxCallTimeSetting))
		c.ctx, c.cleanup = ctx, append(c.cleanup, cancel)
	}
	return c.ctx
}

// UntimedContext is Context for a call that brings its own timeout.
func (c *Call) UntimedContext() context.Context {
	ctx, cancel := context.WithCancelCause(c.parent)
	detach := context.AfterFunc(c.client.stopping, func() { cancel(errStopping) })
	c.cleanup = append(c.cleanup, func() {
		detach()
		cancel(nil)
	})
	return ctx
}

// ForgetKey says that nothing ran, so that a repeat with the same idempotency key may try again.
func (c *Call) ForgetKey() { c.event.Key = "" }

// Progress tells the client, now and then, how far the call has come. total is 0 if it is not known.
func (c *Call) Progress(done, total int64) {
	const interval = 200 * time.Millisecond
	if c.request.Progress != nil && (c.reported.IsZero() || done == total || time.Since(c.reported) >= interval) {
		c.reported = time.Now()
		c.request.Progress(float64(done), float64(total))
	}
}

// Replayer reads the log as it is now.
func (c *Call) Replayer() (*replay.Replayer, error) {
	reader, err := c.recorder.store.Read()
	replayer := replay.New(reader, c.client.models)
	replayer.Fit = c.Room.Fit
	c.replayer = replayer
	return replayer, err
}

// Deviation is how far the call's last Replayer came from a record of another engine. It is nil if it read none.
func (c *Call) Deviation() *replay.Deviation {
	if c.replayer == nil {
		return nil
	}
	return c.replayer.Deviation()
}

// Apply runs a command on the call's session. probe may be nil.
func (c *Call) Apply(command engine.Command, probe *engine.Probe) (engine.Outcome, error) {
	if err := c.fitModelTo(command); err != nil {
		return engine.Outcome{}, err
	}
	if err := c.prepareProgram(command); err != nil {
		return engine.Outcome{}, err
	}
	s := c.session
	before, replayCost, runtimeError := s.Sim.Savepoint(), s.ReplayCost, s.RuntimeError
	outcome, err := s.Apply(c.recorder.store, &c.event, command, probe, func(taken int) error {
		c.Progress(int64(taken), 0)
		return context.Cause(c.Context())
	})
	if err != nil {
		if c.event.Failure {
			err = fmt.Errorf("%w%s", err, record.FailureAdvice)
		}
		return outcome, err
	}
	c.undo = append(c.undo, func() {
		s.Sim.RollBack(before)
		s.ReplayCost, s.RuntimeError = replayCost, runtimeError
	})
	if engine.StartsRun(command) {
		s.RuntimeError = ""
		c.Window().setRunning(false)
		s.StartRun(&c.event, c.recorder.build())
	}
	return outcome, nil
}

// KeepOutOfRun keeps the call's event out of its session's run, and so out of that run's bundles.
func (c *Call) KeepOutOfRun() { c.outsideRun = true }

// Concern files the call's event, if it succeeds, under a run or a batch.
func (c *Call) Concern(number uint64) { c.event.About = number }

// Checkpoint saves the session's state with the call's event.
func (c *Call) Checkpoint() { c.session.Checkpoint(&c.event) }

// External marks the call as work outside the engine, with JSON that says what is known of it.
func (c *Call) External(facts []byte) { c.event.External, c.event.Facts = true, string(facts) }

// RecordIntent durably logs that the call is about to do what cannot be taken back. Its event will complete this one.
func (c *Call) RecordIntent() (seq uint64, err error) {
	intent := c.event
	err = c.recordIntent(&intent)
	return intent.Seq, err
}

func (c *Call) recordIntent(intent *eventlog.Event) error {
	intent.Tool, intent.Client, intent.Arguments, intent.Key = c.event.Tool, c.event.Client, c.event.Arguments, c.event.Key
	intent.Intent = true
	if c.session != nil {
		intent.Session, intent.State = c.session.ID, c.session.Sim.Hash()
	}
	if err := c.client.append(intent); err != nil {
		return err
	}
	if err := c.recorder.store.Sync(); err != nil {
		return err
	}
	c.event.Arguments, c.event.Completes, c.irreversible = "", intent.Seq, true
	return nil
}
