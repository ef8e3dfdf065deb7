package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

type trialsArguments struct{ study.TrialsArguments }

func (a trialsArguments) lane() string { return a.SessionID }

type rerunArguments struct{ study.RerunArguments }

func (a rerunArguments) lane() string { return a.SessionID }

func (a rerunArguments) namedRuns() []int64 { return []int64{a.Run} }

type annotateArguments struct{ study.AnnotateArguments }

func trialTools() []*tool {
	trials := declareJob(record.TrialsTool,
		"Run the same calls under many configs, on all cores. "+
			"Each trial starts from the session's model and its own config, "+
			"stops at an error or a trip that its program does not acknowledge, "+
			"and is a run that can be traced and forked. "+
			"Gives outcomes, the success rate, metrics and rows in input order. The session is untouched.",
		runTrials)
	again := declareJob(record.RerunTool,
		"A regression test: repeat a batch or a run under the same drawn conditions, on another model, config or program, "+
			"as a new batch. Lists the trials whose outcome or status changed, or whose peak rose.",
		rerun)
	return []*tool{trials, again, searchTool(), declare(record.Annotation.Name, adds,
		"Record a remark or a verdict on a run or a batch. It is shown beside what was computed, "+
			"and never replaces it.", annotate)}
}

// declareJob makes a tool that works on a batch.
func declareJob[A any](name, description string, work func(*recorder.Call, *A) (*run.Result, error)) *tool {
	t := declare(name, adds, description, func(c *recorder.Call, a *A) error {
		result, err := work(c, a)
		if err == nil {
			c.Text = result.Reply
		}
		return err
	})
	t.unfinished = func(intent *eventlog.Event) error {
		return fmt.Errorf("the server stopped during this batch. %s, under a new key", study.ResumeAdvice(run.BatchOf(intent)))
	}
	return t
}

func runTrials(c *recorder.Call, a *trialsArguments) (*run.Result, error) {
	c.KeepOutOfRun()
	if a.Resume != 0 {
		if a.Configs != nil || a.Config != nil || a.Seeds != nil || a.Trials != nil || a.Grid != nil || a.Calls != nil || len(a.Require) > 0 || a.Name != "" {
			return nil, errors.New("resume: a batch keeps its own name, configs, calls and require, so leave them out; " +
				"to change them, use mujoco_rerun")
		}
		return c.NewJob().Resume(c.Context(), uint64(a.Resume), a.Options)
	}
	if a.SessionID == "" {
		return nil, errors.New("session_id: is required, unless resume is given")
	}
	s, err := c.Sessions().Use(a.SessionID)
	if err != nil {
		return nil, err
	}
	if _, err := plan.Size(&a.TrialsArguments, study.MaxCallTrials); err != nil {
		return nil, err
	}
	if err := resolvePrograms(c, a.Calls); err != nil {
		return nil, err
	}
	return c.NewJob().Start(c.Context(), &a.TrialsArguments, &s.Writer, plan.Shard{})
}

// resolvePrograms is resolveProgram for each of a batch's calls.
func resolvePrograms(c *recorder.Call, listed []study.ListedCall) error {
	changed, err := plan.ResolvePrograms(listed, c.ResolveProgram)
	if !changed {
		return err
	}
	text, err := json.Marshal(map[string][]study.ListedCall{"calls": listed})
	if err == nil {
		c.RecordArguments(configs.MergeObjects(c.Arguments(), text))
	}
	return err
}

func rerun(c *recorder.Call, a *rerunArguments) (*run.Result, error) {
	if a.Hash != "" {
		recalled, err := c.RecallProgram(c.Arguments())
		if err != nil {
			return nil, err
		}
		c.RecordArguments(recalled)
		if err := args.Decode(recalled, a); err != nil {
			return nil, err
		}
	}
	job := c.NewJob()
	if err := c.Sessions().Settle(a.SessionID); err != nil {
		return nil, err
	}
	var session *record.Writer
	if a.SessionID != "" {
		s, err := c.Sessions().Use(a.SessionID)
		if err != nil {
			return nil, err
		}
		session = &s.Writer
	}
	old, err := c.Replayer()
	if err != nil {
		return nil, err
	}
	return job.Rerun(c.Context(), &a.RerunArguments, old, session)
}

func annotate(c *recorder.Call, a *annotateArguments) error {
	const mostNoteBytes, mostWordBytes = 8 << 10, 200
	switch {
	case (a.Run == 0) == (a.Batch == 0):
		return errors.New("give either run or batch")
	case strings.TrimSpace(a.Note+a.Outcome) == "":
		return errors.New("give a note, an outcome, or both")
	case len(a.Note) > mostNoteBytes:
		return fmt.Errorf("note: has %d bytes, and the limit is %d", len(a.Note), mostNoteBytes)
	case max(len(a.Outcome), len(a.Author)) > mostWordBytes:
		return fmt.Errorf("outcome and author may have %d bytes each; put more in note", mostWordBytes)
	}
	replayer, err := c.Replayer()
	if err == nil {
		err = replayer.Log.CheckNumbers(eventlog.RunQuery{Run: uint64(a.Run), Batch: uint64(a.Batch)})
	}
	if err != nil {
		return err
	}
	subject, number := "run", a.Run
	if a.Batch != 0 {
		subject, number = "batch", a.Batch
	}
	c.Concern(uint64(number))
	c.Text = reply.New(0).Raw("{").Key("annotated").Bool(true).Key(subject).Int(number).End('}').String()
	return nil
}

// listTrials is history's view of a batch.
func listTrials(c *recorder.Call, a *historyArguments) error {
	if a.Run != 0 || a.Tool != "" || a.NewestFirst {
		return errors.New(`view "trials" takes neither run, tool nor newest_first; view "runs" does`)
	}
	replayer, err := c.Replayer()
	if err != nil {
		return err
	}
	if a.Batch == 0 {
		return whichBatch(replayer.Log)
	}
	if _, isSearch, _ := replayer.Log.RoundsOf(uint64(a.Batch)); isSearch { // checkNumbers has reported any error
		found, err := search.Read(c.Context(), replayer.Log, replayer, uint64(a.Batch))
		if err == nil {
			c.Text = found.Reply(nil, nil)
		}
		return err
	}
	batch, err := study.Read(replayer.Log, uint64(a.Batch))
	if err != nil {
		return err
	}
	c.Text, err = batch.Reply(c.Context(), replayer, study.View{History: true, Query: study.Query{
		After: int(a.After), Include: a.Include, Precision: a.Precision, Status: a.Status, Outcome: a.Outcome,
		Metadata: a.Metadata, Changed: a.Changed, Limit: a.Limit, MaxBytes: a.MaxBytes,
	}})
	return err
}

// whichBatch is the error for a missing batch argument. It lists the latest batches, since a client whose call timed out was never told its batch's number.
func whichBatch(log *eventlog.Log) error {
	const most = 5
	numbers, err := study.Numbers(log)
	if err != nil {
		return err
	}
	if len(numbers) == 0 {
		return errors.New(`view "trials" needs batch, and this log has none; mujoco_run_trials makes one`)
	}
	lines := []string{`view "trials" needs batch, and view "batches" lists them. The latest are:`}
	for _, number := range slices.Backward(numbers[max(len(numbers)-most, 0):]) {
		batch, err := study.Read(log, number)
		if err != nil {
			return err
		}
		lines = append(lines, batch.String())
	}
	return errors.New(strings.Join(lines, "\n"))
}
