package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// Standalone runs studies for a command that has a store to itself. It logs the load and the batch under the names
// of the tools that do the same, so every reader takes them as it does a server's.
type Standalone struct {
	Store  *eventlog.Store
	Models *compiler.Library
	Python *programs.Python
	// Progress is told how many trials have finished.
	Progress func(done, total int64)
	// CheckSources, if not nil, is shown the files of a model as it is loaded, and may refuse it.
	CheckSources func(*content.Sources) error
}

// Study runs a study file's trials, or one shard's. If the store has a batch of exactly this model, program and
// conditions, it runs what that one lacks, after telling onResume.
func (s *Standalone) Study(ctx context.Context, file *plan.File, shard plan.Shard, onResume func(what string)) (*Result, error) {
	if file.Size > plan.MaxShardTrials*max(shard.Count, 1) {
		return nil, fmt.Errorf("one process takes at most %d trials, not %d; split them with --shard",
			plan.MaxShardTrials, file.Size)
	}
	if file.Search != nil && shard.Count > 0 {
		return nil, errors.New("a search cannot be split with --shard, since each round depends on those before")
	}
	if err := file.ReadCode(ctx, s.Python, s.Store); err != nil {
		return nil, err
	}
	build, err := record.ServerStart(s.Store)
	if err != nil {
		return nil, err
	}
	session, err := s.load(ctx, build, &file.Model)
	if err != nil {
		return nil, fmt.Errorf("model: %w", err)
	}
	defer session.Close()
	text, err := file.Arguments(session.ID)
	if err != nil {
		return nil, err
	}
	if file.Search != nil {
		return s.search(ctx, build, text, session, onResume)
	}
	var a study.TrialsArguments
	if err := args.DecodeRecorded(text, &a); err != nil { // a file has limits of its own
		return nil, err
	}
	earlier, err := findBatch(s.Store.Committed(), &a, text, session.Model.Hash, shard)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		onResume(fmt.Sprintf("batch %d, which has %d of its %d trials", earlier.Batch, earlier.Finished(), earlier.Study.Share()))
		text = fmt.Appendf(nil, `{"resume":%d}`, earlier.Batch)
		return s.call(build, record.TrialsTool, text, nil, func(j *Job) (*Result, error) {
			return j.Resume(ctx, earlier.Batch, study.Options{})
		})
	}
	return s.call(build, record.TrialsTool, text, session, func(j *Job) (*Result, error) { return j.Start(ctx, &a, session, shard) })
}

// findBatch returns the tally of the latest batch that is a shard of a study, or nil.
func findBatch(log *eventlog.Log, a *study.TrialsArguments, arguments []byte, model content.Hash, shard plan.Shard) (*eventlog.Tally, error) {
	wanted, err := plan.Trials(a, arguments, model, shard, engine.CurrentRules)
	if err != nil {
		return nil, err
	}
	studies := eventlog.EventQuery{Tool: record.TrialsTool, Range: eventlog.Range{NewestFirst: true}}
	for e, err := range log.Events(studies) {
		if err != nil {
			return nil, err
		}
		if e.Batch == nil || e.Batch.Round != nil {
			continue
		}
		if s := e.Batch.Study; s.Hash != wanted.Study.Hash || s.Shard != shard.Index || s.Shards != shard.Count {
			continue
		}
		rules, err := engine.RulesOf(e.Batch.Study.Rules)
		if err != nil {
			return nil, err
		}
		if rules.BatchesUseAllGiven || !wanted.UsesAllGiven {
			return log.Tally(e.Seq)
		}
	}
	return nil, nil
}

// RerunRequest is written as the arguments of mujoco_rerun.
type RerunRequest struct {
	Batch   uint64       `json:"batch,omitzero"`
	Run     uint64       `json:"run,omitzero"`
	Config  args.Object  `json:"config,omitzero"`
	Program *string      `json:"program,omitzero"`
	Hash    content.Hash `json:"program_sha256,omitzero"`
	Python  bool         `json:"python,omitzero"`
	// Model is nil for the recorded one.
	Model *calls.LoadArguments `json:"-"`
}

// Rerun repeats runs of another log.
func (s *Standalone) Rerun(ctx context.Context, old *replay.Replayer, request RerunRequest) (*Result, error) {
	text, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	var a study.RerunArguments
	if err := args.Decode(text, &a); err != nil {
		return nil, err
	}
	build, err := record.ServerStart(s.Store)
	if err != nil {
		return nil, err
	}
	var session *record.Writer
	if request.Model != nil {
		if session, err = s.load(ctx, build, request.Model); err != nil {
			return nil, fmt.Errorf("model: %w", err)
		}
		defer session.Close()
	}
	return s.call(build, record.RerunTool, text, session, func(j *Job) (*Result, error) { return j.Rerun(ctx, &a, old, session) })
}

// Simulator reads the trials that Rerun has made. Unless the rerun brought a model, the store first needs the old one's files.
func (s *Standalone) Simulator(old *eventlog.Log, rerun *study.Batch) (*replay.Replayer, error) {
	log, err := s.Store.Read()
	if runs := rerun.Runs(); err == nil && len(runs) > 0 {
		err = s.copyModel(old, runs[0])
	}
	return replay.New(log, s.Models), err
}

// copyModel takes from another log whatever the store lacks of a run's model.
func (s *Standalone) copyModel(from *eventlog.Log, run uint64) error {
	first, err := s.Store.Committed().Event(run)
	if err != nil || s.Store.Committed().HasBlob(first.Start.Sources) {
		return err
	}
	sources, err := from.Sources(first.Start.Sources)
	if err != nil {
		return err
	}
	hashes := []content.Hash{first.Start.Sources}
	for _, file := range sources.Files {
		hashes = append(hashes, file.Hash)
	}
	blobs := make([]eventlog.Blob, len(hashes))
	for i, hash := range hashes {
		blobs[i].Hash = hash
		if blobs[i].Data, err = from.Blob(hash); err != nil {
			return err
		}
	}
	return s.Store.PutBlobs(blobs)
}

// load makes a session that only lends its model to a batch. Its run ends with its first event, so a kill leaves none open.
func (s *Standalone) load(ctx context.Context, build content.Hash, a *calls.LoadArguments) (_ *record.Writer, err error) {
	text, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	source, input, err := a.Input()
	if err != nil {
		return nil, err
	}
	id, err := record.UnusedID(s.Store, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	w, err := record.Load(ctx, s.Store, s.Models, id, source, input)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			w.Close()
		}
	}()
	files := record.ModelFiles{Log: s.Store.Committed(), Name: source, Listing: w.Model.Sources}
	if s.CheckSources != nil {
		sources, err := files.Sources()
		if err == nil {
			err = s.CheckSources(sources)
		}
		if err != nil {
			return nil, err
		}
	}
	t := reply.New(0)
	(&calls.Context{SessionID: id, Sim: w.Sim, Files: files}).WriteLoaded(t, w.Model.Warnings)
	e := &eventlog.Event{Tool: calls.LoadName, Client: record.CommandLine, Arguments: string(text), Reply: t.String(), Final: true}
	w.StartRun(e, build)
	w.Stamp(e)
	if err := s.Store.Write(e); err != nil {
		return nil, err
	}
	w.Advance(e)
	return w, nil
}

// call logs a job as a call of the command. session may be nil.
func (s *Standalone) call(
	build content.Hash, tool string, arguments []byte, session *record.Writer, work func(*Job) (*Result, error),
) (*Result, error) {
	completion := &eventlog.Event{Tool: tool}
	if session != nil {
		completion.Session, completion.State = session.ID, session.Sim.Hash()
	}
	caller := Caller{
		Client: record.CommandLine, Arguments: arguments, Began: time.Now(), Build: build,
		Models: s.Models, Python: s.Python, Room: Unbounded{}, Progress: s.Progress,
	}
	appendDurably := func(events ...*eventlog.Event) error { return s.Store.Append(eventlog.SyncAlways, events...) }
	return NewRunner(s.Store).call(caller, completion, appendDurably, work)
}

// call logs a job's intent, and then its reply or its error. A job that is refused before its intent logs nothing.
// completion has the tool and the session of both events.
func (r *Runner) call(
	caller Caller, completion *eventlog.Event, write func(...*eventlog.Event) error, work func(*Job) (*Result, error),
) (*Result, error) {
	completion.Client = caller.Client
	caller.RecordIntent = func(intent *eventlog.Event) error {
		intent.Tool, intent.Client, intent.Arguments, intent.Intent = completion.Tool, caller.Client, string(caller.Arguments), true
		intent.Session, intent.State = completion.Session, completion.State
		err := write(intent)
		if err == nil {
			completion.Completes, completion.About = intent.Seq, BatchOf(intent)
		}
		return err
	}
	job := r.NewJob(caller)
	defer job.Close()
	result, err := work(job)
	switch {
	case completion.Completes == 0:
		return nil, err
	case err != nil:
		completion.IsError, completion.Reply = true, record.ErrorText(err)
	default:
		completion.Reply = result.Reply
	}
	return result, errors.Join(err, write(completion))
}
