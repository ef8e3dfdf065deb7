package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/conditions"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Choice says which runs to hand over: some by number, a session's, some batches' or searches', or if it is zero, all.
type Choice struct {
	Runs    []uint64
	Session string
	Batches []uint64
	// Except leaves out some of the session's runs.
	Except map[uint64]bool
	// Empty keeps the runs that ended without a step.
	Empty bool
}

// Part is what was chosen of one log.
type Part struct {
	*replay.Replayer
	starts *conditions.Reader
	Runs   []uint64
	// Batches has those that were chosen or have a chosen run, with the chosen trials only.
	Batches []*study.Batch
	// Searches lists those that were chosen as a whole. Their rounds are among the Batches.
	Searches []uint64
}

// Studies joins the shards among the parts' batches.
func Studies(parts []*Part) (studies []*study.Batch) {
	var shards []*study.Batch
	for _, part := range parts {
		for _, batch := range part.Batches {
			if batch.Study.Shards > 0 {
				shards = append(shards, batch)
			} else {
				studies = append(studies, batch)
			}
		}
	}
	return append(study.Combine(shards), studies...)
}

// CheckDistinct refuses parts that have a trial in common, unless they are shards, whose study lists it as doubled.
func CheckDistinct(parts []*Part) error {
	if len(parts) < 2 {
		return nil
	}
	holders := map[content.Hash]*Part{}
	for _, part := range parts {
		for _, batch := range part.Batches {
			if batch.Study.Shards > 0 {
				continue
			}
			for _, number := range batch.Runs() {
				run, err := part.Log.Run(number)
				if err != nil {
					return err
				}
				if other := holders[run.LastHash]; other != nil {
					return fmt.Errorf("%s and %s both have run %d of batch %d, which would count twice; give one of them",
						other.Log.Path(), part.Log.Path(), number, batch.Number)
				}
				holders[run.LastHash] = part
			}
		}
	}
	return nil
}

// Check refuses a choice that means nothing for so many logs.
func (c Choice) Check(logs int) error {
	if len(c.Runs) > 0 && logs > 1 {
		return errors.New("each store or bundle numbers its own runs, so choose runs from one at a time")
	}
	return nil
}

// Find returns at least one run or batch. After an error the part has what had been found.
func (c Choice) Find(r *replay.Replayer) (*Part, error) {
	part := &Part{Replayer: r, starts: conditions.NewReader(r)}
	batches, err := c.findRuns(part)
	for _, number := range batches {
		batch, unread := study.Read(r.Log, number)
		if unread == nil {
			part.Batches = append(part.Batches, batch.Only(part.Runs))
		} else if r.Log.Damage() == nil { // a salvaged log still gives up its sound trials
			err = cmp.Or(err, unread)
		}
	}
	if err == nil && len(part.Runs)+len(part.Batches) == 0 {
		err = fmt.Errorf("%s has no such runs; mujoco-mcp log --runs lists those that it has", r.Log.Path())
	}
	return part, err
}

// findRuns fills in the part's runs, and returns the numbers of its batches.
func (c Choice) findRuns(part *Part) (batches []uint64, err error) {
	seen := map[uint64]bool{0: true}
	addBatch := func(number uint64) {
		if !seen[number] {
			seen[number] = true
			batches = append(batches, number)
		}
	}
	if len(c.Runs) > 0 {
		part.Runs = c.Runs
		for _, number := range c.Runs {
			run, missing := part.Log.Run(number)
			if err = cmp.Or(err, missing); missing == nil {
				addBatch(run.Batch)
			}
		}
		return batches, err
	}
	queries, err := c.queries(part)
	if err != nil {
		return nil, err
	}
	for _, query := range queries {
		if err := part.Log.CheckNumbers(query); err != nil {
			return batches, err
		}
		addBatch(query.Batch)
		for run, err := range part.Log.Runs(query) {
			if err != nil {
				return batches, err
			}
			part.Runs = append(part.Runs, run.Number)
			addBatch(run.Batch)
		}
	}
	if c.Session != "" || len(c.Batches) > 0 {
		return batches, nil
	}
	all, err := study.Numbers(part.Log) // also those of which no trial has a run
	for _, number := range all {
		addBatch(number)
	}
	return batches, err
}

// queries also notes the part's searches.
func (c Choice) queries(part *Part) (queries []eventlog.RunQuery, err error) {
	for _, number := range c.Batches {
		batches, isSearch, err := part.Log.RoundsOf(number)
		if err != nil {
			return nil, err
		}
		if isSearch {
			part.Searches = append(part.Searches, number)
		} else {
			batches = []uint64{number}
		}
		for _, batch := range batches {
			if query := (eventlog.RunQuery{Batch: batch}); !slices.ContainsFunc(queries, func(q eventlog.RunQuery) bool { return q.Batch == batch }) {
				queries = append(queries, query)
			}
		}
	}
	if len(c.Batches) > 0 {
		return queries, nil
	}
	for search, err := range part.Log.Searches(eventlog.Range{}) {
		if err != nil {
			return nil, err
		}
		if c.Session == "" {
			part.Searches = append(part.Searches, search.Seq)
		}
	}
	return []eventlog.RunQuery{{Session: c.Session, Except: c.Except, SkipEmpty: !c.Empty}}, nil
}
