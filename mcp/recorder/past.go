package recorder

import (
	"cmp"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file finds a session's past in the log.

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
	c := ss.call
	if s := c.client.sessions.get(id); s != nil {
		return s.run, nil
	}
	log, err := c.recorder.store.Read()
	if err != nil {
		return 0, err
	}
	run, err := eventlog.First(log.Runs(eventlog.RunQuery{Session: id, Range: eventlog.Range{NewestFirst: true}}))
	if run == nil {
		return 0, cmp.Or(err, fmt.Errorf(`session %q has no runs; mujoco_get_history with view "runs" lists them`, args.Clip(id)))
	}
	return run.Number, nil
}

// Sources lists the files of a session's model.
func (ss Sessions) Sources(s *Session) (*content.Sources, error) {
	return ss.call.recorder.store.Committed().Sources(s.sources)
}

// HasModel reports whether the store has an open session of that id whose model is the one that input gives now.
func (client *Client) HasModel(id string, input compiler.Input) (bool, error) {
	candidates, err := client.recorder.candidates(id)
	if len(candidates) == 0 {
		return false, err
	}
	first, err := client.recorder.store.Committed().Event(candidates[0].Number)
	if err != nil {
		return false, err
	}
	loaded, err := client.models.Load(client.stopping, input, func(content.Hash) bool { return true })
	if err != nil {
		return false, err
	}
	defer loaded.Release()
	return loaded.Hash == first.Start.Model, nil
}
