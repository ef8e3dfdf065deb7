package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

type historyArguments struct {
	View      string      `json:"view" enum:"events,runs" doc:"Default events."`
	SessionID string      `json:"session_id"`
	Run       int64       `json:"run" min:"1"`
	Tool      string      `json:"tool" doc:"For runs, the tool that started them."`
	Status    string      `json:"status" enum:"ok,tripped,error"`
	Metadata  args.Object `json:"metadata" doc:"Tags that the run's config must have."`
	Batch     int64       `json:"batch" min:"1" doc:"The trials of one mujoco_run_trials."`
	Seq       int64       `json:"seq" min:"1" doc:"One event, with its whole arguments and reply."`

	After       int64 `json:"after" min:"0" doc:"Paging: the last reply's next_after."`
	Limit       *int  `json:"limit" min:"1" max:"10000" doc:"Rows. Default 100."`
	NewestFirst bool  `json:"newest_first"`
	sized
}

func (a historyArguments) lane() string { return a.SessionID }

func (a historyArguments) namedRuns() []int64 { return []int64{a.Run} }

func historyTools() []*tool {
	return []*tool{declare("mujoco_get_history", reads,
		"Search the log: a table of runs (status, steps, peak force, metadata) or of events (calls). Closed sessions are there too.", history)}
}

func history(c *recorder.Call, a *historyArguments) error {
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return err
	}
	log := replayer.Log
	if a.Run != 0 {
		if _, err := log.Run(uint64(a.Run)); err != nil {
			return err
		}
	}
	if a.Tool != "" && !strings.HasPrefix(a.Tool, "mujoco_") {
		if used, _ := eventlog.First(log.Seqs(eventlog.EventQuery{Tool: a.Tool})); used == nil {
			a.Tool = "mujoco_" + a.Tool
		}
	}
	switch {
	case a.Seq != 0:
		return showEvent(c, log, a)
	case a.View == "runs":
		columns := []string{"run", "session_id", "status", "steps", "peak_force_N", "metadata", "open"}
		return page(c, a, columns, a.runs(log, a.span()), a.writeRun)
	}
	columns := []string{"seq", "time", "tool", "session_id", "run", "step", "status", "peak_force_N", "arguments", "error"}
	return page(c, a, columns, a.events(c, log), func(t *reply.Text, e *eventlog.Event) (uint64, error) { return e.Seq, writeEvent(t, log, e) })
}

// span is where the page starts.
func (a *historyArguments) span() eventlog.Range {
	switch {
	case a.After == 0:
		return eventlog.Range{NewestFirst: a.NewestFirst}
	case !a.NewestFirst:
		return eventlog.Range{From: uint64(a.After) + 1}
	case a.After == 1:
		return eventlog.Range{From: 2, To: 1} // nothing comes before the first
	}
	return eventlog.Range{To: uint64(a.After) - 1, NewestFirst: true}
}

func (a *historyArguments) runs(log *eventlog.Log, span eventlog.Range) iter.Seq2[*eventlog.Run, error] {
	if run := uint64(a.Run); run != 0 {
		span.From, span.To = max(span.From, run), min(cmp.Or(span.To, run), run)
	}
	query := eventlog.RunQuery{Range: span, Session: a.SessionID, Metadata: string(a.Metadata), Batch: uint64(a.Batch)}
	if a.View != "runs" {
		return log.Runs(query)
	}
	query.Status = a.Status
	return where(log.Runs(query), func(run *eventlog.Run) bool { return a.Tool == "" || run.Tool == a.Tool })
}

func (a *historyArguments) events(c *recorder.Call, log *eventlog.Log) iter.Seq2[*eventlog.Event, error] {
	inRun := func(run uint64) iter.Seq2[*eventlog.Event, error] {
		query := eventlog.EventQuery{
			Range: a.span(), Run: run, Session: a.SessionID, Tool: a.Tool,
			Failed: a.Status == eventlog.StatusError, Tripped: a.Status == eventlog.StatusTripped,
		}
		return where(log.Events(query), func(e *eventlog.Event) bool { return a.Status == "" || e.Status() == a.Status })
	}
	if len(a.Metadata) == 0 && a.Batch == 0 {
		return inRun(uint64(a.Run))
	}
	// Runs interleave, so the page is the best of each run's first events.
	return func(yield func(*eventlog.Event, error) bool) {
		var best []*eventlog.Event
		size, order := a.limit()+1, map[bool]int{false: 1, true: -1}[a.NewestFirst]
		span := a.span()
		for run, err := range a.runs(log, eventlog.Range{To: span.To, NewestFirst: a.NewestFirst}) {
			full := err == nil && len(best) == size
			if full && !a.NewestFirst && run.Number > best[size-1].Seq {
				break
			}
			if err == nil && run.Last < span.From || full && a.NewestFirst && run.Last < best[size-1].Seq {
				continue
			}
			if err == nil {
				best, err = appendSome(best, inRun(run.Number), size)
			}
			if err = errors.Join(err, c.Context().Err()); err != nil {
				yield(nil, err)
				return
			}
			slices.SortFunc(best, func(x, y *eventlog.Event) int { return order * cmp.Compare(x.Seq, y.Seq) })
			best = best[:min(len(best), size)]
		}
		for _, e := range best {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (a *historyArguments) limit() int { return orDefault(a.Limit, 100) }

func appendSome[T any](list []T, items iter.Seq2[T, error], most int) ([]T, error) {
	for item, err := range items {
		if most--; err != nil || most < 0 {
			return list, err
		}
		list = append(list, item)
	}
	return list, nil
}

func where[T any](items iter.Seq2[T, error], wanted func(T) bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range items {
			if (err != nil || wanted(item)) && !yield(item, err) {
				return
			}
		}
	}
}

// page replies with a table of as many items as the limit and the bound allow, and always the first.
// writeRow returns the item's number.
func page[T any](c *recorder.Call, a *historyArguments, columns []string, items iter.Seq2[T, error], writeRow func(*reply.Text, T) (uint64, error)) error {
	const besidesRows = 200
	t := reply.New(0).Raw("{").Key("columns").Value(columns).Key("rows").Raw("[")
	rows, last, more := 0, uint64(0), false
	for item, err := range items {
		before := t.Len()
		var number uint64
		if err == nil {
			number, err = writeRow(t.Raw("["), item)
		}
		if err != nil {
			return err
		}
		if more = rows == a.limit() || rows > 0 && t.Len() > a.bound(a.Limit)-besidesRows; more {
			t.Truncate(before)
			break
		}
		t.End(']')
		rows, last = rows+1, number
	}
	if t.End(']'); more {
		t.Key("next_after").Int(int64(last)).Key("note").Quote(fmt.Sprintf("More rows follow: repeat the call with after %d.", last))
	}
	c.Text = t.End('}').String()
	return nil
}

func (a *historyArguments) writeRun(t *reply.Text, run *eventlog.Run) (uint64, error) {
	const besidesMetadata = 600
	writePeak(t.Int(int64(run.Number)).Quote(run.Session).Quote(run.Status()).Int(run.Steps), run.Guard)
	if size := len(run.Metadata) + besidesMetadata; size > a.bound(a.Limit) {
		t.Quote(fmt.Sprintf("left out: needs max_bytes %d", size))
	} else {
		t.Raw(cmp.Or(run.Metadata, "{}"))
	}
	t.Bool(!run.Ended)
	return run.Number, nil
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
	writePeak(t.Quote(e.Status()), e.Guard).Optional(args.ClipTo(string(arguments), excerptBytes))
	if e.IsError {
		t.Optional(args.ClipTo(e.Reply, excerptBytes))
	} else {
		t.Raw("null")
	}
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
	t.Key("arguments").Quote(args.ClipTo(string(entry.Arguments), room)).Key("reply").Quote(args.ClipTo(orDefault(entry.Reply, ""), room))
	c.Text = t.Key("note").Quote(fmt.Sprintf("Cut short: the whole event needs max_bytes %d.", len(c.Text))).End('}').String()
	return nil
}
