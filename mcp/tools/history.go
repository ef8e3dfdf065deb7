package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

type historyArguments struct {
	View      string      `json:"view" enum:"events,runs,batches,trials" doc:"Default events. batches compares studies. trials is a batch's reply again."`
	SessionID string      `json:"session_id"`
	Run       int64       `json:"run" min:"1"`
	Tool      string      `json:"tool" doc:"For runs, the tool that started them."`
	Status    string      `json:"status" enum:"ok,tripped,error"`
	Outcome   string      `json:"outcome" doc:"What the run's program returned."`
	Metadata  args.Object `json:"metadata" doc:"Tags that the run's config must have."`
	Batch     int64       `json:"batch" min:"1" doc:"The trials of one mujoco_run_trials."`
	Empty     bool        `json:"empty" doc:"Also list runs that ended without a step."`
	Seq       int64       `json:"seq" min:"1" doc:"One event, with its whole arguments and reply."`

	Include   []string `json:"include" most:"1000" doc:"trials: signals of the final state."`
	Precision *int     `json:"precision" min:"0" max:"17"`
	Changed   bool     `json:"changed" doc:"trials: only those that a rerun changed."`

	After       int64 `json:"after" min:"0" doc:"Paging: the last reply's next_after."`
	Limit       *int  `json:"limit" min:"1" max:"10000" doc:"Rows. Default 100."`
	NewestFirst bool  `json:"newest_first"`
	sized

	// othersRuns have the session's id, and are another client's.
	othersRuns map[uint64]bool
	// sessionsBatches has the latest of those that ran on the session's model.
	sessionsBatches []uint64
	annotations     map[uint64][]study.Annotation
}

func (a historyArguments) lane() string { return a.SessionID }

func (a historyArguments) namedRuns() []int64 { return []int64{a.Run} }

func historyTools() []*tool {
	return []*tool{declare("mujoco_get_history", reads,
		"Search the log: a table of batches (name, program, success, verdict), of runs (status, outcome, metrics, peak force) "+
			"or of events (calls). Closed sessions are there too.", history)}
}

func history(c *recorder.Call, a *historyArguments) error {
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return err
	}
	log := replayer.Log
	if a.Batch != 0 {
		a.SessionID = "" // each trial has a session of its own
	}
	if err := checkNumbers(log, a); err != nil {
		return err
	}
	if a.othersRuns, err = c.Sessions().OthersRuns(a.SessionID); err != nil {
		return err
	}
	if a.Tool != "" && !strings.HasPrefix(a.Tool, "mujoco_") {
		if used, _ := eventlog.First(log.Seqs(eventlog.EventQuery{Tool: a.Tool})); used == nil {
			a.Tool = "mujoco_" + a.Tool
		}
	}
	switch {
	case a.Seq != 0:
		return showEvent(c, log, a)
	case a.View == "trials":
		return listTrials(c, a)
	case a.Include != nil || a.Changed:
		return errors.New(`include and changed are for view "trials"`)
	case a.View == "batches":
		return listBatches(c, replayer, a)
	case a.SessionID != "" && a.Run == 0 && a.After == 0:
		const most = 10
		numbers, err := study.Find(log, a.runQuery())
		if err != nil {
			return err
		}
		a.sessionsBatches = numbers[max(len(numbers)-most, 0):]
	}
	if a.View == "runs" {
		return listRuns(c, replayer, a)
	}
	return listEvents(c, log, a)
}

// checkNumbers lets batch be a search in the views that show one.
func checkNumbers(log *eventlog.Log, a *historyArguments) error {
	if _, isSearch, err := log.RoundsOf(uint64(a.Batch)); err != nil || isSearch && (a.View == "batches" || a.View == "trials") {
		return err
	}
	return log.CheckNumbers(a.runQuery())
}

func listBatches(c *recorder.Call, r *replay.Replayer, a *historyArguments) error {
	if a.Run != 0 || a.Tool != "" || a.Status != "" || a.Outcome != "" || len(a.Metadata) > 0 {
		return errors.New(`view "batches" is narrowed only by session_id or batch; view "runs" takes the other filters`)
	}
	query := a.runQuery()
	query.Range = eventlog.After(uint64(a.After), a.NewestFirst)
	numbers, err := study.Find(r.Log, query)
	if err != nil {
		return err
	}
	var columns []string
	for _, column := range study.EntryColumns {
		columns = append(columns, column.Name)
	}
	return page(c, a, columns, numbers, func(t *reply.Text, number uint64) (uint64, error) {
		entry, err := search.Describe(c.Context(), r.Log, r, number)
		if err != nil {
			return 0, err
		}
		for _, column := range study.EntryColumns {
			column.Write(entry, t)
		}
		return number, nil
	})
}

func (a *historyArguments) limit() int { return orDefault(a.Limit, 100) }

// runQuery has the filters that concern runs in either view.
func (a *historyArguments) runQuery() eventlog.RunQuery {
	return eventlog.RunQuery{
		Run: uint64(a.Run), Session: a.SessionID, Outcome: a.Outcome, Metadata: string(a.Metadata), Batch: uint64(a.Batch),
		Except: a.othersRuns,
	}
}

func listRuns(c *recorder.Call, r *replay.Replayer, a *historyArguments) error {
	log, query := r.Log, a.runQuery()
	query.Range = eventlog.After(uint64(a.After), a.NewestFirst)
	query.Tool, query.Status, query.SkipEmpty = a.Tool, a.Status, !a.Empty
	runs, err := eventlog.Collect(eventlog.Limit(log.Runs(query), a.limit()+1))
	if err != nil {
		return err
	}
	columns := []string{"run", "session_id", "status", "steps", "peak_force_N", "metadata", "open", "outcome", "metrics", "program_sha256"}
	if a.annotations, err = study.AnnotationsBySubject(log); err != nil {
		return err
	}
	if len(a.annotations) > 0 {
		columns = append(columns, "annotations")
	}
	return page(c, a, columns, runs, func(t *reply.Text, run *eventlog.Run) (uint64, error) {
		called, err := r.ProgramsOf(run)
		a.writeRun(t, run, called)
		return run.Number, err
	})
}

func listEvents(c *recorder.Call, log *eventlog.Log, a *historyArguments) (err error) {
	query := eventlog.EventQuery{
		Range: eventlog.After(uint64(a.After), a.NewestFirst),
		Run:   uint64(a.Run), Session: a.SessionID, Tool: a.Tool, Status: a.Status, Except: a.othersRuns,
	}
	var events []*eventlog.Event
	if len(a.Metadata) == 0 && a.Batch == 0 && a.Outcome == "" {
		events, err = eventlog.Collect(eventlog.Limit(log.Events(query), a.limit()+1))
	} else {
		events, err = log.EventsOfRuns(c.Context(), a.runQuery(), query, a.limit()+1)
	}
	if err != nil {
		return err
	}
	columns := []string{
		"seq", "time", "tool", "session_id", "run", "step", "status", "peak_force_N", "arguments", "error", "outcome", "program_sha256",
	}
	return page(c, a, columns, events, func(t *reply.Text, e *eventlog.Event) (uint64, error) {
		return e.Seq, writeEvent(t, log, e)
	})
}

// page replies with a table of as many items as the limit and the bound allow, and always the first.
// writeRow returns the item's number.
func page[T any](
	c *recorder.Call, a *historyArguments, columns []string, items []T, writeRow func(*reply.Text, T) (uint64, error),
) error {
	const besidesRows = 200
	t := reply.New(0).Raw("{")
	if len(a.sessionsBatches) > 0 {
		t.Key("batches").Value(a.sessionsBatches)
	}
	t.Key("columns").Value(columns).Key("rows").Raw("[")
	rows, last, more := 0, uint64(0), false
	for _, item := range items {
		before := t.Len()
		number, err := writeRow(t.Raw("["), item)
		if err != nil {
			return err
		}
		more = rows == a.limit() || rows > 0 && t.Len() > a.bound(a.Limit)-besidesRows
		if more {
			t.Truncate(before)
			break
		}
		t.End(']')
		rows, last = rows+1, number
	}
	t.End(']')
	if more {
		t.Key("next_after").Int(int64(last))
		t.Key("note").Quote(fmt.Sprintf("More rows follow: repeat the call with after %d.", last))
	}
	c.Text = t.End('}').String()
	return nil
}

func (a *historyArguments) writeRun(t *reply.Text, run *eventlog.Run, called []programs.Invocation) {
	const besidesObjects, mostPrograms = 600, 3
	metadata, metrics := cmp.Or(run.Metadata, "{}"), string(eventlog.MetricsJSON(run.Metrics))
	size := len(metadata) + len(metrics) + len(run.Outcome) + besidesObjects
	writeObject := func(object string) {
		if size > a.bound(a.Limit) && object != "{}" {
			t.Quote(fmt.Sprintf("left out: needs max_bytes %d", size))
		} else {
			t.Raw(object)
		}
	}
	study.WritePeak(t.Int(int64(run.Number)).Quote(run.Session).Quote(run.Status()).Int(run.StepsTaken()), run.Guard)
	writeObject(metadata)
	t.Bool(!run.Ended).Optional(run.Outcome)
	writeObject(metrics)
	t.Optional(programs.Hashes(called[max(len(called)-mostPrograms, 0):]))
	if len(a.annotations) > 0 {
		study.WriteAnnotations(t, a.annotations[run.Number])
	}
}

func writeEvent(t *reply.Text, log *eventlog.Log, e *eventlog.Event) error {
	const excerptBytes = 200
	arguments, err := log.Arguments(e)
	t.Int(int64(e.Seq)).Quote(e.Time().Format(time.RFC3339)).Quote(e.Tool).Optional(e.Session)
	if e.Run == 0 {
		t.Raw("null").Raw("null")
	} else {
		t.Int(int64(e.Run)).Int(e.Step)
	}
	study.WritePeak(t.Quote(e.Status()), e.Loads()).Optional(args.ClipTo(string(arguments), excerptBytes))
	if e.IsError {
		t.Optional(args.ClipTo(e.Reply, excerptBytes))
	} else {
		t.Raw("null")
	}
	var called []programs.Invocation
	if e.Tool == record.Program.Name || e.StartsBatch() {
		called = programs.CallsIn(arguments)
	}
	t.Optional(e.Outcome()).Optional(args.ClipTo(programs.Hashes(called), excerptBytes))
	return err
}

func showEvent(c *recorder.Call, log *eventlog.Log, a *historyArguments) error {
	e, err := log.Event(uint64(a.Seq))
	if err != nil {
		return err
	}
	entry, err := log.Describe(e)
	if err != nil {
		return err
	}
	if err := replyWith(c, entry); err != nil || len(c.Text) <= a.bound(nil) {
		return err
	}
	room := a.bound(nil) / 6 // each is quoted, which may double it
	t := reply.New(0).Raw("{").Key("seq").Int(a.Seq).Key("tool").Quote(e.Tool).Key("is_error").Bool(e.IsError)
	t.Key("arguments").Quote(args.ClipTo(string(entry.Arguments), room))
	t.Key("reply").Quote(args.ClipTo(orDefault(entry.Reply, ""), room))
	t.Key("note").Quote(fmt.Sprintf("Cut short: the whole event needs max_bytes %d.", len(c.Text)))
	c.Text = t.End('}').String()
	return nil
}
