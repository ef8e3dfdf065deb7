package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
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
	query             study.Query
}

// withoutPhysics leaves out the cells that need a simulation.
type withoutPhysics struct{}

func (withoutPhysics) WithStateAfter(context.Context, uint64, func(*engine.Sim) error) error {
	return nil
}

func checkTable(ctx context.Context, r *replay.Replayer, e *eventlog.Event, withPhysics bool) error {
	tb, err := readTable(r, e)
	if tb == nil {
		return err
	}
	run, err := eventlog.First(r.Log.Runs(eventlog.RunQuery{Batch: tb.first.Seq}))
	if err != nil {
		return err
	}
	build, err := replay.CurrentBuild()
	if run != nil {
		build, err = replay.RecordedBuild(r.Log, run.Build)
	}
	if err != nil {
		return err
	}
	tolerates := build.Tolerance(e.Tool)
	m, err := tb.compare(ctx, withoutPhysics{}, tolerates)
	if m != nil {
		return &eventlog.Damage{Seq: e.Seq, Problem: m.String()}
	}
	if err != nil || !withPhysics || len(tb.query.Include) == 0 || run == nil {
		return err
	}
	if m, err = tb.compare(ctx, r, tolerates); m == nil {
		return err
	}
	d := replay.DivergenceOf(e, m)
	d.Run = run.Number
	d.EngineChange, err = r.ExcuseForReading(ctx, run.Number, d)
	return cmp.Or[error](err, d)
}

// readTable returns nil for a call whose batch was pruned.
func readTable(r *replay.Replayer, e *eventlog.Event) (*table, error) {
	if e.Completes == 0 {
		return nil, &eventlog.Damage{Seq: e.Seq, Problem: "it answers for a batch, and completes no call"}
	}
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
	tb := &table{Replayer: r, first: first, completing: e}
	tb.recorded, err = reply.ParseObject(text)
	own, ownErr := study.RecordedOptions(r.Log, e)
	original, originalErr := study.RecordedOptions(r.Log, first)
	if errors.Join(err, ownErr, originalErr) != nil || !first.Intent || first.Batch != nil && e.About != first.Seq {
		return nil, &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf("it is not an answer for batch %d", first.Seq)}
	}
	tb.query = own.View(first.Tool, original).Query
	return tb, nil
}

// compare returns the first mismatch, or nil.
func (tb *table) compare(ctx context.Context, simulator study.Simulator, tolerates reply.Tolerance) (*reply.Mismatch, error) {
	var text string
	var err error
	if tb.first.Batch == nil {
		text, err = tb.writeFormat1(ctx, simulator)
	} else {
		text, err = study.RecordedReply(ctx, tb.Log, simulator, tb.completing)
	}
	if errors.Is(err, study.ErrUncheckable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	recorded := tb.recorded
	expected, err := reply.ParseObject([]byte(text))
	if simulator == (withoutPhysics{}) && len(tb.query.Include) > 0 {
		recorded, expected = tb.plainCells(expected)
	}
	if mismatches := reply.Compare(recorded, expected, tolerates); err == nil && len(mismatches) > 0 {
		return mismatches[0], nil
	}
	return nil, err
}

// plainCells cuts both replies down to what no included cell can affect: not even the number of rows that fit.
func (tb *table) plainCells(written reply.Object) (recorded, expected reply.Object) {
	included := len(tb.query.Included())
	plainWidth := len(reply.Elements(written.Get("columns"))) - included
	listed := len(reply.Elements(tb.recorded.Get("rows")))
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
			return slices.Contains([]string{"rows", "omitted", "next_after", "note"}, m.Name)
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
