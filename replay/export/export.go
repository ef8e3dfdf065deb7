// Package export hands runs over: as a signed bundle, as a table in CSV or Parquet, or as their model's files.
package export

import (
	"context"
	"errors"
	"io"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Options say what to write.
type Options struct {
	Choice
	Format Format
	// Signals are a table's. PerTrial gives it one row for each trial or other run, and not for each step.
	Signals  []string
	PerTrial bool
	// Key gives the key that signs a bundle.
	Key func() (*eventlog.Key, error)
	// Progress, if not nil, is told how many rows are done.
	Progress func(done, total int64)
}

// Written is what went into a file.
type Written struct {
	Runs int
	// Studies are those that the runs belong to. Each one's String says which trials are missing or doubled.
	Studies []*study.Batch
}

// Write writes a bundle or a table of the chosen runs of one log, or of several, such as a study's shards.
// After an error w has only a part.
func Write(ctx context.Context, w io.Writer, logs []*replay.Replayer, o Options) (*Written, error) {
	if o.Format == Bundle && len(logs) > 1 {
		return nil, errors.New("a bundle is of one log; keep these as they are, since verify, report and export take them together")
	}
	if err := o.Check(len(logs)); err != nil {
		return nil, err
	}
	o.Empty = o.Empty || o.Format == Bundle // a fork may start from one
	var parts []*Part
	written := &Written{}
	for _, r := range logs {
		part, err := o.Find(r)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		written.Runs += len(part.Runs)
	}
	if err := CheckDistinct(parts); err != nil {
		return nil, err
	}
	written.Studies = Studies(parts)
	if o.Format != Bundle {
		return written, writeTable(ctx, w, &table{Options: o, parts: parts, studies: written.Studies})
	}
	key, err := o.Key()
	if err != nil {
		return nil, err
	}
	wholeBatches := parts[0].Searches
	if len(o.Runs) == 0 && o.Session == "" {
		for _, batch := range parts[0].Batches {
			wholeBatches = append(wholeBatches, batch.Number)
		}
	}
	return written, logs[0].Log.WriteBundle(ctx, w, parts[0].Runs, key, wholeBatches...)
}
