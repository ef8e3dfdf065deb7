package recorder

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Clients of one store may use the same id, so the log can have several open sessions of one name.
// Each is known by its open run, which at most one client holds.

// holds says which client holds each open run. It is safe for concurrent use.
type holds struct {
	mu     sync.Mutex
	byRuns map[uint64]*Client
}

func (h *holds) holder(run uint64) *Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byRuns[run]
}

// set gives a run to a client, or to nobody.
func (h *holds) set(run uint64, client *Client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byRuns == nil {
		h.byRuns = map[uint64]*Client{}
	}
	if client == nil {
		delete(h.byRuns, run)
	} else {
		h.byRuns[run] = client
	}
}

// lockName keeps the holds on a name's runs in step with the log: while it is locked, no other
// client starts, takes or releases one. Nothing waits for another lock meanwhile.
func (r *Recorder) lockName(id string) (unlock func()) {
	turn := r.lanes.join(nameLane(id)).wait()
	return func() { r.lanes.leave(turn) }
}

func (r *Recorder) release(id string, run uint64) {
	defer r.lockName(id)()
	r.holds.set(run, nil)
}

// candidate is an open session that a name may mean.
type candidate struct {
	*eventlog.Run
	// holder is nil if the session is recoverable.
	holder *Client
}

// withCandidates calls decide with the open sessions of a name, newest first, while the name is locked.
// A client that is leaving is waited for, so that its sessions count as recoverable.
func (client *Client) withCandidates(ctx context.Context, id string, decide func([]candidate) error) error {
	r := client.recorder
	for {
		unlock := r.lockName(id)
		candidates, err := r.candidates(id)
		leaving := client.leavingHolder(candidates)
		if err == nil && leaving == nil {
			err = decide(candidates)
		}
		unlock()
		if leaving == nil {
			return err
		}
		select {
		case <-leaving.gone:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (client *Client) isLeaving() bool { return client.stopping.Err() != nil }

func (client *Client) leavingHolder(candidates []candidate) *Client {
	for _, each := range candidates {
		if each.holder != nil && each.holder != client && each.holder.isLeaving() {
			return each.holder
		}
	}
	return nil
}

func (r *Recorder) candidates(id string) (candidates []candidate, err error) {
	log, err := r.store.Read()
	if err != nil || id == "" {
		return nil, err
	}
	open := eventlog.RunQuery{Session: id, Open: true, Range: eventlog.Range{NewestFirst: true}}
	for run, err := range log.Runs(open) {
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, candidate{run, r.holds.holder(run.Number)})
	}
	return candidates, nil
}

// sessionHas reports whether a run is open itself, or an earlier run of the same session.
func (r *Recorder) sessionHas(open *eventlog.Run, run uint64) bool {
	for each := range lineage(r.store.Committed(), open.Number) {
		if each <= run {
			return each == run
		}
	}
	return false
}

// isCertain reports whether a name can mean only one session, and that is free to take.
func isCertain(candidates []candidate) bool {
	return len(candidates) == 1 && candidates[0].holder == nil
}

// UncertainError refuses a name that may mean another client's session.
type UncertainError struct {
	id         string
	candidates []candidate
}

func (e *UncertainError) Error() string {
	return fmt.Sprintf("session %q is not resumed, since it may be another client's. It is open as %s. "+
		"To go on from one, call mujoco_fork with its run and new_session_id %[1]q; "+
		"to be rid of one, do that and then close it. "+
		"To start afresh, call mujoco_load_model with that session_id", e.id, describe(e.candidates))
}

func describe(candidates []candidate) string {
	const mostListed = 8
	var listed []string
	for _, each := range candidates[:min(len(candidates), mostListed)] {
		text := fmt.Sprintf("run %d (%s, at step %d, last used %s",
			each.Number, args.Clip(each.Source), each.Steps, each.Updated().Format(time.RFC3339))
		if each.holder != nil {
			text += ", in use by another client"
		}
		listed = append(listed, text+")")
	}
	if more := len(candidates) - mostListed; more > 0 {
		listed = append(listed, fmt.Sprintf("%d more", more))
	}
	return strings.Join(listed, "; ")
}
