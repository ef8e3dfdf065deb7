package recorder

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
)

// NewJob returns the call's work on a batch, which is closed once the call is logged.
// The call stays out of any run, since its arguments and its reply concern many.
func (c *Call) NewJob() *run.Job {
	c.KeepOutOfRun()
	job := c.recorder.runner.NewJob(run.Caller{
		Client: c.request.Client, Arguments: []byte(c.request.Arguments), Began: c.began,
		Build: c.recorder.build(), Models: c.client.models, Python: c.Python(), Room: jobRoom{c}, Progress: c.Progress,
		RecordIntent: func(intent *eventlog.Event) error {
			err := c.recordIntent(intent)
			c.Concern(run.BatchOf(intent))
			return err
		},
	})
	c.cleanup = append(c.cleanup, job.Close)
	return job
}

// jobRoom frees the idempotency key of a call that gives up waiting before its intent, so that a repeat runs it.
type jobRoom struct{ call *Call }

func (r jobRoom) Fit(ctx context.Context, stateBytes int64) error {
	return r.afterWait(r.call.Room.Fit(ctx, stateBytes))
}

func (r jobRoom) Without(ctx context.Context, wait func() error) error {
	return r.afterWait(r.call.Room.Without(ctx, wait))
}

func (r jobRoom) afterWait(err error) error {
	if err != nil && !r.call.irreversible {
		r.call.ForgetKey()
	}
	return err
}
