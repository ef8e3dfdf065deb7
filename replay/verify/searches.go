package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

// addSearches checks each search, and gives it an account that stands for those of its rounds.
func (c *Coverage) addSearches(ctx context.Context, r *replay.Replayer) error {
	for intent, err := range r.Log.Searches(eventlog.Range{}) {
		if err != nil {
			return err
		}
		s, err := checkSearch(ctx, r, intent)
		if err != nil {
			return err
		}
		for i := range c.Batches {
			if s.HasRound(c.Batches[i].Batch) {
				c.Batches[i].Search = intent.Seq
			}
		}
		c.Batches = append(c.Batches, Account{
			Name: s.Label(), Batch: intent.Seq, Whole: s.IsFinished(), Line: s.String(), Completeness: s.Completeness(), search: s,
		})
	}
	return nil
}

// checkSearch holds the rounds to the search's definition, its answer to their results, and each of its replies to both.
func checkSearch(ctx context.Context, r *replay.Replayer, intent *eventlog.Event) (*search.Record, error) {
	s, err := search.Open(r.Log, r, intent.Seq)
	if err != nil {
		return nil, err
	}
	// A reply is compared with what the search had come to then. Later calls only add to that.
	for e, err := range r.Log.Events(eventlog.EventQuery{Tool: record.SearchTool, About: intent.Seq}) {
		if err == nil && e.Completes != 0 && !e.IsError {
			err = checkSearchReply(ctx, r, s, e)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.ReadUntil(ctx, r.Log, 0); err != nil {
		return nil, err
	}
	for _, batch := range s.Batches() {
		started := slices.IndexFunc(batch.Trials, func(t *study.Trial) bool { return t.Run != 0 })
		if started < 0 {
			continue
		}
		if hash, err := s.Identity(batch.Trials[started].Model); hash != intent.Search.Hash { // checkTrials holds the others to this one
			return nil, cmp.Or(err, record.Altered(intent, "its arguments and the model of batch %d give another search", batch.Number))
		}
	}
	build, err := buildOfSearch(r.Log, s)
	if build != nil && s.State.Best() != s.State.Choice() {
		err = record.Altered(intent, "the values that it confirmed are not the best that it found")
	}
	return s, err
}

// buildOfSearch is the one that ran its last trial. It is nil if this engine may measure the search's signals otherwise.
func buildOfSearch(log *eventlog.Log, s *search.Record) (*record.Build, error) {
	var last uint64
	for _, batch := range s.Batches() {
		for _, run := range batch.Runs() {
			last = run
		}
	}
	if last == 0 {
		return record.CurrentBuild()
	}
	if change, err := record.EngineChangeSince(log, last); err != nil || change != "" && s.Event.Search.Signals {
		return nil, err
	}
	run, err := log.Run(last)
	if err != nil {
		return nil, err
	}
	return record.RecordedBuild(log, run.Build)
}

func checkSearchReply(ctx context.Context, r *replay.Replayer, s *search.Record, e *eventlog.Event) error {
	if err := s.ReadUntil(ctx, r.Log, e.Seq); err != nil {
		return err
	}
	build, err := buildOfSearch(r.Log, s)
	if build == nil {
		return err
	}
	asked, err := record.ArgumentsAs[study.SearchArguments](r.Log, e)
	if err != nil {
		return err
	}
	text, err := r.Log.Reply(e)
	if err != nil {
		return err
	}
	var sent struct {
		Warnings []string `json:"warnings"`
	}
	_ = args.DecodeKnown(text, &sent) // CompareReply refuses what is not JSON
	mismatches, err := record.CompareReply(r.Log, e, []byte(s.Reply(sent.Warnings, asked.MaxSeconds)), build.Tolerance(e.Tool))
	if len(mismatches) > 0 {
		return &eventlog.Damage{Seq: e.Seq, Problem: mismatches[0].String()}
	}
	return err
}
