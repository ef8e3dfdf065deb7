// Package recorder keeps the live sessions. It gives each call its turn, lets the call's handler
// work on a session, appends the call to the log, and only then lets the reply go. If the append
// fails, the session is as it was. The package knows nothing of MCP.
//
// A Recorder is what the clients of one store share. Each Client has its own sessions, limits and
// window. A Call is one transaction, whose handler finds sessions through Sessions, controls the
// window through Window, and runs trials through Batches.
package recorder

import (
	"fmt"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// The names of the events that the server records by itself.
const (
	serverStartEvent  = "server_start"
	checkpointEvent   = "checkpoint"
	engineChangeEvent = "engine_change"
	viewerClosedEvent = "viewer_closed"
	replacedEvent     = "session_replaced"
)

// Recorder writes one store for any number of clients. It is safe for concurrent use.
type Recorder struct {
	store      *eventlog.Store
	lanes      lanes
	holds      holds
	roster     roster
	batches    batchLocks
	unfinished unfinishedBatches
	// started returns the hash of this build's blob, once the server's start is in the log.
	started func() (content.Hash, error)
}

// New starts recording into store, which the caller closes after the last Client.
func New(store *eventlog.Store) *Recorder {
	r := &Recorder{store: store}
	r.started = sync.OnceValues(r.recordStart)
	// Hashing the program takes a moment, for which only the first append need wait.
	go func() { _, _ = r.started() }()
	return r
}

func (r *Recorder) recordStart() (content.Hash, error) {
	build, err := record.CurrentBuild()
	if err != nil {
		return content.Hash{}, fmt.Errorf("identifying the engine: %w", err)
	}
	e := &eventlog.Event{Tool: serverStartEvent}
	e.Build = e.Attach(content.Pack(build))
	if err := r.store.Write(e); err != nil {
		return content.Hash{}, fmt.Errorf("recording the server's start, so it must be restarted: %w", err)
	}
	return e.Build, nil
}

// build names this program's blob. If it is not known, append refuses the event that would name it.
func (r *Recorder) build() content.Hash {
	hash, _ := r.started()
	return hash
}
