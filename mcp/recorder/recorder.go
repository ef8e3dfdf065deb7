// Package recorder keeps the live sessions. It gives each call its turn, lets the call's handler
// work on a session, appends the call to the log, and only then lets the reply go. If the append
// fails, the session is as it was. The package knows nothing of MCP.
package recorder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// The names of the events that the server records by itself.
const (
	serverStartEvent  = "server_start"
	checkpointEvent   = "checkpoint"
	engineChangeEvent = "engine_change"
	viewerClosedEvent = "viewer_closed"
	movedInEvent      = "session_moved_in"
	movedOutEvent     = "session_moved_out"
)

// The environment variables that set the Options, which refusals name.
const (
	MaxSessionsSetting = "MUJOCO_MCP_MAX_SESSIONS"
	MaxCallTimeSetting = "MUJOCO_MCP_MAX_CALL_SECONDS"
)

// Options are the operator's choices.
type Options struct {
	MaxSessions int
	MaxCallTime time.Duration
	Sync        eventlog.SyncMode
	// Siblings, if not nil, lists the other default stores in which a session may have been left.
	Siblings func() []string
}

// DefaultOptions suit a single user's server.
func DefaultOptions() Options { return Options{MaxSessions: 16, MaxCallTime: 10 * time.Minute} }

// Recorder owns a store's sessions. It is safe for concurrent use.
type Recorder struct {
	store   *eventlog.Store
	models  *compiler.Library
	options Options
	lanes   lanes

	// started returns the hash of this build's blob, once the server's start is in the log.
	started  func() (content.Hash, error)
	stopping context.Context
	stop     context.CancelCauseFunc
	// calls is held for reading by each call, and for writing by Close.
	calls sync.RWMutex

	mu       sync.Mutex
	sessions map[string]*Session
	// reserved counts sessions that are being made.
	reserved int
	// windowOwner is the session that has the one window, or "".
	windowOwner string
}

var errStopping = errors.New("the server is shutting down")

// New starts recording into store, which the caller closes after Close.
func New(store *eventlog.Store, models *compiler.Library, options Options) *Recorder {
	r := &Recorder{store: store, models: models, options: options, sessions: map[string]*Session{}}
	r.stopping, r.stop = context.WithCancelCause(context.Background())
	r.started = sync.OnceValues(r.recordStart)
	// Hashing the program takes a moment, for which only the first append need wait.
	go func() { _, _ = r.started() }()
	store.OnRequest(r.handOver)
	return r
}

func (r *Recorder) recordStart() (content.Hash, error) {
	build, err := replay.CurrentBuild()
	if err != nil {
		return content.Hash{}, fmt.Errorf("identifying the engine: %w", err)
	}
	e := &eventlog.Event{Tool: serverStartEvent}
	e.Engine = e.Attach(content.Pack(build))
	if err := r.store.Write(e); err != nil {
		return content.Hash{}, fmt.Errorf("recording the server's start, so it must be restarted: %w", err)
	}
	return e.Engine, nil
}

// build names this program's blob. If it is not known, append refuses the event that would name it.
func (r *Recorder) build() content.Hash {
	hash, _ := r.started()
	return hash
}

// append logs an event, after the server's start.
func (r *Recorder) append(e *eventlog.Event) error {
	if _, err := r.started(); err != nil {
		return err
	}
	return r.store.Append(r.options.Sync, e)
}

// Interrupt cancels the calls under way, and any later ones.
func (r *Recorder) Interrupt() { r.stop(errStopping) }

// Close cancels the calls under way, checkpoints every session, and frees them.
func (r *Recorder) Close() error {
	r.Interrupt()
	r.calls.Lock()
	defer r.calls.Unlock()
	_, err := r.started()
	for _, s := range r.liveSessions() {
		if err == nil {
			err = r.flushPlayback(s)
		}
		if err == nil && s.saved != s.Sim.Hash() {
			err = r.recordCheckpoint(s, &eventlog.Event{Tool: checkpointEvent})
		}
		r.drop(s)
	}
	return err
}

func (r *Recorder) recordCheckpoint(s *Session, e *eventlog.Event) error {
	s.checkpoint(e)
	return r.recordInRun(s, e)
}

// recordInRun appends an event of the server's own to the session's run.
func (r *Recorder) recordInRun(s *Session, e *eventlog.Event) error {
	s.stamp(e)
	if err := r.append(e); err != nil {
		return err
	}
	r.advance(s, e)
	return nil
}

// advance notes that e, the session's latest event, is in the log.
func (r *Recorder) advance(s *Session, e *eventlog.Event) {
	s.advance(e)
	r.mu.Lock()
	defer r.mu.Unlock()
	s.status = Status{
		SessionID: s.ID, Source: s.source, Run: s.run, Steps: e.Step, Time: s.Sim.Time(),
		Tripped: s.Sim.State().Latch != nil, ViewerOpen: s.ViewerOpen(), Running: s.Running(),
	}
}

func (r *Recorder) liveSessions() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.sessions))
}

// drop frees a session that is closed, or was never opened.
func (r *Recorder) drop(s *Session) {
	r.closeWindow(s)
	r.mu.Lock()
	if r.sessions[s.ID] == s {
		delete(r.sessions, s.ID)
	}
	r.mu.Unlock()
	s.Sim.Close()
	s.model.Release()
}
