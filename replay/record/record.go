// Package record owns what events mean, which package eventlog stores without knowing. kinds.go declares each kind.
// A Writer turns what is done to a simulation into events, and a Reader finds what a recorded run starts from.
package record

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/memo"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// Reader reads the runs of one log, and remembers what many of them share. It is safe for concurrent use.
type Reader struct {
	Log *eventlog.Log

	stateSizes memo.Map[uint64, int]
	builds     memo.Map[content.Hash, *Build]
	sources    memo.Map[content.Hash, hashedSources]
	// programs has, by program_sha256, the hash of the program's own file.
	programs  memo.Map[content.Hash, content.Hash]
	unchecked memo.Map[uint64, string]
	// callsInBlobs has the programs in the arguments that trials share.
	callsInBlobs memo.Map[content.Hash, []programs.Invocation]
	snapshots    memo.Map[struct{}, map[snapshotKey]*eventlog.Origin]
}

// Claims reads a run's config and the list of its files, and checks their hashes.
func (r *Reader) Claims(first *eventlog.Event) (configs.Config, *content.Sources, error) {
	start := first.Start
	config, err := RunConfig(start)
	if errors.Is(err, engine.ErrNewer) {
		return config, nil, err
	}
	if err != nil {
		return config, nil, Altered(first, "its config cannot be read (%v)", err)
	}
	if _, err := RulesOf(first); err != nil {
		return config, nil, err
	}
	model, err := r.sources.Get(start.Sources, func() (hashedSources, error) {
		sources, err := r.Log.Sources(start.Sources)
		if err != nil {
			return hashedSources{}, err
		}
		return hashedSources{sources, sources.ModelHash()}, nil
	})
	if err == nil && (model.hash != start.Model || config.Hash() != start.ConfigHash) {
		err = Altered(first, "its model or its config does not have the hash that it claims")
	}
	return config, model.Sources, err
}

type hashedSources struct {
	*content.Sources
	hash content.Hash
}

// FirstOf returns the first event of an earlier run that e names, or nil if the log lacks it.
func (r *Reader) FirstOf(e *eventlog.Event, run uint64) (*eventlog.Event, error) {
	first, err := r.Log.Event(run)
	switch {
	case run >= e.Seq || run == 0 || err == nil && first.Start == nil:
		return nil, Altered(e, "it names %d as an earlier run, which that is not", run)
	case errors.Is(err, eventlog.ErrNotFound):
		return nil, nil
	}
	return first, err
}
