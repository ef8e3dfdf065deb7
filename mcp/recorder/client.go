package recorder

import (
	"context"
	"errors"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// The environment variables that set the Options, which refusals name.
const (
	MaxSessionsSetting = "MUJOCO_MCP_MAX_SESSIONS"
	MaxCallTimeSetting = "MUJOCO_MCP_MAX_CALL_SECONDS"
)

// Options are the choices of whoever started a client.
type Options struct {
	MaxSessions int
	MaxCallTime time.Duration
	Sync        eventlog.SyncMode
	// Shared says that other clients may use the store at the same time.
	Shared bool
	// Environment is the window's.
	Environment viewer.Environment
	// Python has no Path unless the user allows real Python.
	Python programs.Settings
	// Note writes a line to the client's stderr.
	Note func(format string, values ...any)
	// Elsewhere, if not nil, describes another store that has a session, or returns "".
	Elsewhere func(id string) string
}

// DefaultOptions suit a single user's server.
func DefaultOptions() Options {
	return Options{MaxSessions: 16, MaxCallTime: 10 * time.Minute, Note: log.Printf}
}

// Client is one stdio client, or a whole HTTP server. Its session ids are its own. It is safe for concurrent use.
type Client struct {
	recorder *Recorder
	models   *compiler.Library
	options  Options
	sessions registry
	syncs    syncWatch
	// windowOwner is the session that has the client's one window, or nil.
	windowOwner atomic.Pointer[Session]

	stopping context.Context
	stop     context.CancelCauseFunc
	// calls is held for reading by each call, and for writing by Close.
	calls sync.RWMutex
	// arrivalsAtLastCall is the roster's count when the client's latest call came.
	arrivalsAtLastCall atomic.Uint64
	// gone is closed once the client holds no session any more.
	gone chan struct{}
}

var errStopping = errors.New("the server is shutting down")

// Connect adds a client, which the caller must close.
func (r *Recorder) Connect(models *compiler.Library, options Options) *Client {
	client := &Client{recorder: r, models: models, options: options, gone: make(chan struct{})}
	client.sessions = registry{limit: options.MaxSessions, live: map[string]*Session{}}
	client.stopping, client.stop = context.WithCancelCause(context.Background())
	if options.Shared {
		client.sessions.closed = map[string]uint64{}
		r.roster.join(client)
	}
	return client
}

// Do runs one call and records it. It returns when the event is as durable as the sync mode promises.
func (client *Client) Do(ctx context.Context, request *Request, handle func(*Call) error) Reply {
	lanes, roster := &client.recorder.lanes, &client.recorder.roster
	arrivals := roster.arrivals.Load()
	client.arrivalsAtLastCall.Store(arrivals)
	turn := lanes.join(client.lanesOf(request)...)
	if request.Queued != nil {
		request.Queued()
	}
	defer lanes.leave(turn.wait())
	client.calls.RLock()
	defer client.calls.RUnlock()
	reply := client.record(ctx, request, handle)
	if request.Key != "" && reply.Receipt != nil {
		roster.credit(client, reply.Receipt.Seq, arrivals) // a repeat has the first call's receipt, and so claims it
	}
	return reply
}

func (client *Client) lanesOf(request *Request) []lane {
	for _, run := range request.Runs {
		if id := client.sessionOf(run); id != "" {
			request.sessionsOfRuns = append(request.sessionsOfRuns, id)
		}
	}
	wanted := []lane{client.lane(request.Lane), keyLane(request.Key)}
	for _, id := range request.sessionsOfRuns {
		wanted = append(wanted, client.lane(id))
	}
	return wanted
}

// sessionOf names the session whose queued calls may still add to a run, or returns "".
func (client *Client) sessionOf(number uint64) string {
	if number == 0 {
		return ""
	}
	for _, status := range client.sessions.statuses() {
		if status.Run == number {
			return status.SessionID
		}
	}
	// A queued call may be about to resume it. If the run cannot be read, the handler says why.
	run, err := client.recorder.store.Committed().Run(number)
	if err != nil || run.Ended {
		return ""
	}
	return run.Session
}

// append logs an event, after the server's start.
func (client *Client) append(e *eventlog.Event) error {
	if _, err := client.recorder.started(); err != nil {
		return err
	}
	began := time.Now()
	err := client.recorder.store.Append(client.options.Sync, e)
	if err != nil || client.options.Sync == eventlog.SyncInterval {
		return err
	}
	if slow := client.syncs.add(time.Since(began)); slow != 0 {
		client.options.Note("%s", SlowSyncAdvice(slow))
	}
	return nil
}

// recordInRun appends e to the session's run, or as the start of its next.
func (client *Client) recordInRun(s *Session, e *eventlog.Event) error {
	r := client.recorder
	if e.Start != nil {
		defer r.lockName(s.ID)()
	}
	s.Stamp(e)
	if err := client.append(e); err != nil {
		return err
	}
	if e.Start != nil {
		r.holds.set(s.Run(), nil)
		r.holds.set(e.Run, client)
	}
	s.Advance(e)
	client.publishStatus(s, e)
	return nil
}

func (client *Client) recordCheckpoint(s *Session, e *eventlog.Event) error {
	s.Checkpoint(e)
	return client.recordInRun(s, e)
}

// publishStatus lets other calls see the session as of e, its latest event.
func (client *Client) publishStatus(s *Session, e *eventlog.Event) {
	client.sessions.setStatus(s, Status{
		SessionID: s.ID, Source: s.Model.Source, Run: s.Run(), Steps: e.Step, Time: s.Sim.Time(),
		Tripped: s.Sim.State().Latch != nil, ViewerOpen: s.ViewerOpen(), Running: s.Running(),
	})
}

// drop frees a session. If its run is still open, any client may resume it from here on.
func (client *Client) drop(s *Session) {
	client.closeWindow(s)
	client.sessions.remove(s)
	client.recorder.release(s.ID, s.Run())
	s.Close()
}

// Interrupt cancels the client's calls under way, and any later ones.
func (client *Client) Interrupt() { client.stop(errStopping) }

// Close cancels the client's calls, checkpoints its sessions, and frees them.
func (client *Client) Close() error {
	client.Interrupt()
	client.calls.Lock()
	defer client.calls.Unlock()
	defer close(client.gone)
	defer client.recorder.roster.leave(client)
	_, err := client.recorder.started()
	for _, s := range client.sessions.all() {
		if err == nil {
			err = client.flushPlayback(s)
		}
		if err == nil && !s.IsCheckpointed() {
			err = client.recordCheckpoint(s, record.Checkpoint.New())
		}
		client.recorder.roster.credit(client, s.Run(), client.arrivalsAtLastCall.Load())
		client.drop(s)
	}
	// Another client's sessionOf may look for these runs at once. Whoever uses the store next meets a failure again.
	_, _ = client.recorder.store.Read()
	return err
}
