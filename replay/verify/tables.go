package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// leadingCells is how many of a row's cells come before those of the signals that its call included.
const leadingCells = 4

// table is the reply of a call that worked on a batch.
type table struct {
	*replay.Replayer
	// first started the batch.
	first, completing *eventlog.Event
	recorded          reply.Object
	view              study.View
	replies           *study.RecordedReplies
}

// unfinishedBatches keeps, by number, what has been read of the batches that later calls may resume.
type unfinishedBatches map[uint64]*study.RecordedReplies

func checkTable(ctx context.Context, r *replay.Replayer, e *eventlog.Event, withPhysics bool, unfinished unfinishedBatches) error {
	tb, err := readTable(r, e, unfinished)
	if tb == nil {
		return err
	}
	delete(unfinished, tb.first.Seq)
	if remaining := string(tb.recorded.Get("remaining")); remaining != "" && remaining != "0" {
		unfinished[tb.first.Seq] = tb.replies
	}
	run, err := eventlog.First(r.Log.Runs(eventlog.RunQuery{Batch: tb.first.Seq}))
	if err != nil {
		return err
	}
	build, err := record.CurrentBuild()
	if run != nil {
		build, err = record.RecordedBuild(r.Log, run.Build)
	}
	if err != nil {
		return err
	}
	tolerates := build.Tolerance(e.Tool)
	m, err := tb.compare(ctx, study.WithoutPhysics{}, tolerates)
	if m != nil {
		return &eventlog.Damage{Seq: e.Seq, Problem: m.String()}
	}
	if err != nil || !withPhysics || !tb.needsPhysics() || run == nil {
		return err
	}
	if m, err = tb.compare(ctx, r, tolerates); m == nil {
		return err
	}
	d := replay.DivergenceOf(e, m)
	d.Run = run.Number
	if d.EngineChange, err = r.ExplainReading(ctx, run.Number, d); err != nil || d.EngineChange == "" {
		return cmp.Or[error](err, d)
	}
	if m, err = tb.compare(ctx, r, replay.Loosely(e.Tool, tolerates)); m == nil {
		return cmp.Or[error](err, &replay.NearReply{EngineChange: d.EngineChange})
	}
	beyond := replay.DivergenceOf(e, m)
	beyond.Run, beyond.EngineChange = d.Run, d.EngineChange
	return beyond
}

// readTable returns nil for a call whose batch was pruned.
func readTable(r *replay.Replayer, e *eventlog.Event, unfinished unfinishedBatches) (*table, error) {
	first, err := r.Log.Event(e.Completes)
	if err == nil && first.About != 0 {
		first, err = r.Log.Event(first.About)
	}
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	text, err := r.Log.Reply(e)
	if err != nil {
		return nil, err
	}
	tb := &table{Replayer: r, first: first, completing: e, replies: unfinished[first.Seq]}
	tb.recorded, err = reply.ParseObject(text)
	if err == nil && tb.replies == nil {
		tb.replies, err = study.NewRecordedReplies(r.Log, first)
	}
	if err == nil {
		tb.view, err = tb.replies.View(e)
	}
	if err != nil || record.KindOf(first) != record.BatchStart || first.Batch != nil && e.About != first.Seq {
		return nil, &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf("it is not an answer for batch %d", first.Seq)}
	}
	return tb, nil
}

// compare returns the first mismatch, or nil.
func (tb *table) compare(ctx context.Context, simulator study.Simulator, tolerates reply.Tolerance) (*reply.Mismatch, error) {
	var text string
	var err error
	if tb.first.Batch == nil {
		text, err = tb.writeFormat1(ctx, simulator)
	} else {
		text, err = tb.replies.Write(ctx, simulator, tb.completing, tb.view)
	}
	if errors.Is(err, study.ErrUncheckable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	recorded := tb.recorded
	expected, err := reply.ParseObject([]byte(text))
	if simulator == (study.WithoutPhysics{}) && tb.needsPhysics() {
		recorded, expected = tb.plainCells(expected)
	}
	if mismatches := reply.Compare(recorded, expected, tolerates); err == nil && len(mismatches) > 0 {
		return mismatches[0], nil
	}
	return nil, err
}

// needsPhysics reports whether the reply has signals: in its cells, or in its verdict.
func (tb *table) needsPhysics() bool {
	return len(tb.view.Include) > 0 || tb.replies.JudgesSignals(tb.view)
}

// plainCells cuts both replies down to what no signal can affect: not even the number of rows that fit.
func (tb *table) plainCells(written reply.Object) (recorded, expected reply.Object) {
	included := len(tb.view.Included())
	plainWidth := len(reply.Elements(written.Get("columns"))) - included
	listed := len(reply.Elements(tb.recorded.Get("rows")))
	if tb.replies.JudgesSignals(tb.view) { // the statistics of signals take room from the rows
		listed = min(listed, len(reply.Elements(written.Get("rows"))))
	}
	cut := func(whole reply.Object) reply.Object {
		t := reply.New(0).Raw("[")
		rows := reply.Elements(whole.Get("rows"))
		for _, row := range rows[:min(len(rows), listed)] {
			cells := reply.Elements(row)
			if len(cells) == plainWidth+included {
				cells = slices.Delete(cells, leadingCells, leadingCells+included)
			}
			writeCells(t.Raw("["), cells).End(']')
		}
		rest := slices.DeleteFunc(slices.Clone(whole), func(m reply.Member) bool {
			return slices.Contains([]string{"rows", "omitted", "next_after", "note"}, m.Name) ||
				slices.Contains([]string{"verdict", "groups", "groups_omitted"}, m.Name) && tb.replies.JudgesSignals(tb.view)
		})
		return append(rest, reply.Member{Name: "rows", Value: t.End(']').Bytes()})
	}
	return cut(tb.recorded), cut(written)
}

func writeCells(t *reply.Text, cells []jsontext.Value) *reply.Text {
	for _, cell := range cells {
		t.Raw(string(cell))
	}
	return t
}
