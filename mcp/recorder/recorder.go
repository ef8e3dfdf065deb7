// Package recorder keeps the live sessions. It gives each call its turn, lets the call's handler
// work on a session, appends the call to the log, and only then lets the reply go. If the append
// fails, the session is as it was. The package knows nothing of MCP.
//
// A Recorder is what the clients of one store share. Each Client has its own sessions, limits and
// window. A Call is one transaction, whose handler finds sessions through Sessions, controls the
// window through Window, and runs trials through a run.Job.
package recorder

import (
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
)

// Recorder writes one store for any number of clients. It is safe for concurrent use.
type Recorder struct {
	store  *eventlog.Store
	lanes  lanes
	holds  holds
	roster roster
	runner *run.Runner
	// started returns the hash of this build's blob, once the server's start is in the log.
	started func() (content.Hash, error)
}

// New starts recording into store, which the caller closes after the last Client.
func New(store *eventlog.Store) *Recorder {
	r := &Recorder{store: store, runner: run.NewRunner(store)}
	r.started = sync.OnceValues(func() (content.Hash, error) { return record.ServerStart(store) })
	// Hashing the program takes a moment, for which only the first append need wait.
	// One goroutine does that first and the rest after it, so that a core stays free for the handshake.
	go func() {
		_, _ = compiler.CodeHash()
		_, _ = r.started()
	}()
	return r
}

// build names this program's blob. If it is not known, append refuses the event that would name it.
func (r *Recorder) build() content.Hash {
	hash, _ := r.started()
	return hash
}
