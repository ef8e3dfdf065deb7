package recorder

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// This file finds a session's past in the log, where sessions of other clients may have the same id.

// Settle prepares for reading history, without making the call an event of any session: the log
// catches up with the playback of the session id, and of those whose runs the request names.
func (ss Sessions) Settle(id string) error {
	c := ss.call
	for _, id := range append([]string{id}, c.request.sessionsOfRuns...) {
		if s := c.client.sessions.get(id); s != nil {
			if err := c.client.flushPlayback(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// LatestRun returns the last run of the session that id means to this client. It resumes nothing.
func (ss Sessions) LatestRun(id string) (uint64, error) {
	run, open, err := ss.resolve(id)
	switch {
	case run != 0 || err != nil:
		return run, err
	case len(open) > 0:
		return 0, fmt.Errorf("session %q may be another client's, so give run in place of session_id. It is open as %s",
			id, describe(open))
	}
	return ss.latestClosedRun(id)
}

// resolve returns the last run of the session that id means to this client: its live one, else the one that it closed,
// else the one that it would resume, else 0. In the last two cases it also returns the open sessions of that id.
func (ss Sessions) resolve(id string) (run uint64, open []candidate, err error) {
	c := ss.call
	if run = c.client.sessions.lastRun(id); run != 0 {
		return run, nil, nil
	}
	err = c.client.withCandidates(c.Context(), id, func(candidates []candidate) error {
		open = candidates
		if isCertain(open) {
			run = open[0].Number
		}
		return nil
	})
	return run, open, err
}

// latestClosedRun returns the newest run of an id, unless another session of that id was open beside its own.
func (ss Sessions) latestClosedRun(id string) (uint64, error) {
	log := ss.call.recorder.store.Committed()
	newestFirst := eventlog.Range{NewestFirst: true}
	latest, err := eventlog.First(log.Runs(eventlog.RunQuery{Session: id, Range: newestFirst}))
	if latest == nil {
		return 0, cmp.Or(err, fmt.Errorf(`session %q has no runs; mujoco_get_history with view "runs" lists them%s`,
			args.Clip(id), ss.elsewhere(id)))
	}
	var closings []*eventlog.Event
	for e, err := range log.Events(eventlog.EventQuery{Session: id, Tool: record.Close.Name, Range: newestFirst}) {
		if err != nil {
			return 0, err
		}
		if e.Ends != 0 {
			closings = append(closings, e)
		}
		if len(closings) == 2 {
			break
		}
	}
	if len(closings) < 2 {
		return latest.Number, nil
	}
	for run := range lineage(log, latest.Number) {
		if run < closings[1].Seq {
			return 0, fmt.Errorf("several clients had a session %q at the same time, so give run in place of session_id. "+
				"The last two ended with runs %d and %d", id, closings[1].Ends, closings[0].Ends)
		}
	}
	return latest.Number, nil
}

// lineage yields a run, and then the earlier runs of the same session, as far back as the log has them.
func lineage(log *eventlog.Log, run uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for yield(run) {
			// A session's first event has no link. A run that cannot be read was pruned, or fails whatever reads it next.
			first, err := log.Event(run)
			if err != nil || first.Prev.IsZero() || first.Ends == 0 {
				return
			}
			run = first.Ends
		}
	}
}

// OthersRuns returns the runs that have the id, but belong to sessions that other clients had beside this
// client's or after it. The history of the id leaves them out. If id means no one session here, there are none.
func (ss Sessions) OthersRuns(id string) (map[uint64]bool, error) {
	c := ss.call
	if id == "" || !c.client.options.Shared {
		return nil, nil
	}
	last, _, err := ss.resolve(id)
	if last == 0 {
		return nil, err
	}
	log, err := c.recorder.store.Read()
	if err != nil {
		return nil, err
	}
	own, began := map[uint64]bool{}, last
	for run := range lineage(log, last) {
		own[run], began = true, run
	}
	others := map[uint64]bool{}
	for run, err := range log.Runs(eventlog.RunQuery{Session: id, Range: eventlog.Range{NewestFirst: true}}) {
		if err != nil {
			return nil, err
		}
		if wasOver := run.Ended && run.Last < began; wasOver || own[run.Number] || others[run.Number] {
			continue
		}
		for earlier := range lineage(log, run.Number) {
			others[earlier] = true
		}
	}
	return others, nil
}

// Files reads a session's model from the log.
func (ss Sessions) Files(s *Session) record.ModelFiles {
	return record.ModelFiles{Log: ss.call.recorder.store.Committed(), Name: s.Model.Source, Listing: s.Model.Sources}
}
