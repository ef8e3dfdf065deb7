package verify

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// writeFormat1 writes a batch's reply as format 1 did, with as many rows as the record has. That release
// pruned a trial and kept its row, so such a row, and the counts with it, are taken as they are.
func (tb *table) writeFormat1(ctx context.Context, simulator study.Simulator) (string, error) {
	batch, err := study.Read(tb.Log, tb.first.Seq)
	if err != nil {
		return "", err
	}
	trials := make([]*study.Trial, batch.Study.Size)
	counts := map[string]int{eventlog.StatusOK: 0, eventlog.StatusTripped: 0, eventlog.StatusError: len(trials)}
	for _, trial := range batch.Trials {
		if trial.Index >= len(trials) {
			return "", &eventlog.Damage{Seq: trial.Run, Problem: "it is not one of its batch's trials"}
		}
		if trial.Run == 0 {
			continue
		}
		trials[trial.Index] = trial
		counts[eventlog.StatusError]--
		counts[trial.Status]++
	}
	pruned, err := isPrunedSince(tb.Log, tb.first)
	if err != nil {
		return "", err
	}
	t := reply.New(0).Raw("{").Key("batch").Int(int64(batch.Number)).Key("trials").Int(int64(len(trials)))
	if !pruned || len(batch.Trials) == len(trials) {
		t.Key("counts").Value(counts)
	}
	t.Key("columns").Value(slices.Concat([]string{"run", "status", "steps", "peak_force_N"}, tb.view.Included()))
	if problems := tb.recorded.Get("errors"); problems != nil {
		t.Key("errors").Raw(string(problems)) // replay checks each where its trial has it
	}
	rows := reply.Elements(tb.recorded.Get("rows"))
	rows = rows[:min(len(rows), len(trials))]
	if len(rows) < len(trials) {
		t.Key("omitted").Int(int64(len(trials) - len(rows)))
	}
	t.Key("rows").Raw("[")
	for i, row := range rows {
		if trials[i] == nil && tb.namesAbsentRun(row) {
			t.Raw(string(row))
		} else if err := tb.writeFormat1Row(ctx, t, simulator, trials[i]); err != nil {
			return "", err
		}
	}
	return t.End(']').End('}').String(), nil
}

func (tb *table) namesAbsentRun(row []byte) bool {
	cells := append(reply.Elements(row), nil)
	run, err := strconv.ParseUint(string(cells[0]), 10, 64)
	if err != nil || run < tb.first.Seq || run > tb.completing.Seq {
		return false
	}
	_, err = tb.Log.Event(run)
	return errors.Is(err, eventlog.ErrNotFound)
}

// writeFormat1Row takes nil for a trial that could not start.
func (tb *table) writeFormat1Row(ctx context.Context, t *reply.Text, simulator study.Simulator, trial *study.Trial) (err error) {
	var included []byte
	if t.Raw("["); trial == nil {
		t.Raw("null").Quote(eventlog.StatusError).Int(0).Raw("null")
		included = tb.view.Describe(nil)
	} else {
		study.WritePeak(t.Int(int64(trial.Run)).Quote(trial.Status).Int(trial.Steps), trial.Guard)
	}
	if trial != nil && len(tb.view.Include) > 0 {
		err = simulator.WithStateAfter(ctx, trial.Seq, func(sim *engine.Sim) error {
			included = tb.view.Describe(sim)
			return nil
		})
	}
	if len(included) > 0 {
		t.Raw(string(included))
	}
	t.End(']')
	return err
}
