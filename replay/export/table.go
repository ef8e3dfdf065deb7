package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

var defaultSignals = []string{"qpos", "qvel", "ctrl", "sensors"}

// keyColumns counts run, step and tripped.
const keyColumns = 3

// table is runs and their columns. Its rows are re-simulated while they are written, in flat memory.
// A table of steps has the key columns, the signals, then the facts; a table of trials has facts only.
type table struct {
	Options
	parts   []*Part
	studies []*study.Batch
	entries []*entry
	rows    int64
	// signals is the union of the runs' signal columns.
	signals []string
	facts   []column
}

// entry is one run, or a trial that could not start.
type entry struct {
	part *Part
	// run is nil for such a trial. trial and study are nil outside a batch.
	run   *eventlog.Run
	trial *study.Trial
	study *study.Batch
	// signals are as they were named.
	signals []string
}

func writeTable(ctx context.Context, w io.Writer, t *table) error {
	if err := t.findEntries(); err != nil {
		return err
	}
	if err := t.findSignals(ctx); err != nil {
		return err
	}
	t.facts = t.factColumns()
	if t.Format == CSV {
		return t.writeCSV(ctx, w)
	}
	return t.writeParquet(ctx, w)
}

// findEntries keeps the runs in the order in which they were chosen, but puts each study's trials in its own order.
func (t *table) findEntries() error {
	type key struct {
		log *eventlog.Log
		run uint64
	}
	trials, partOf := map[key]*entry{}, map[*eventlog.Log]*Part{}
	for _, part := range t.parts {
		partOf[part.Log] = part
	}
	for _, batch := range t.studies {
		for _, trial := range batch.Trials {
			e := &entry{part: partOf[trial.Log], trial: trial, study: batch}
			trials[key{trial.Log, trial.Run}] = e
			if trial.Run == 0 && t.PerTrial && len(t.Runs) == 0 {
				t.entries = append(t.entries, e)
			}
		}
	}
	for _, part := range t.parts {
		for _, number := range part.Runs {
			e := cmp.Or(trials[key{part.Log, number}], &entry{part: part})
			var err error
			if e.run, err = part.Log.Run(number); err != nil {
				return err
			}
			t.entries = append(t.entries, e)
		}
	}
	if len(t.Runs) == 0 {
		slices.SortStableFunc(t.entries, t.byStudy)
	}
	return nil
}

// byStudy puts the runs that are no trials first.
func (t *table) byStudy(a, b *entry) int {
	if a.study == b.study && a.study != nil {
		return cmp.Compare(a.trial.Index, b.trial.Index)
	}
	return cmp.Compare(slices.Index(t.studies, a.study), slices.Index(t.studies, b.study))
}

// findSignals finds the columns that the runs have among them, grouped by signal, in order of first use.
func (t *table) findSignals(ctx context.Context) error {
	type layout struct {
		model   content.Hash
		signals string
	}
	known := map[layout]bool{}
	var records trace.RecordCheck
	signalRank, columnRank := map[string]int{}, map[string]int{}
	for _, e := range t.entries {
		if t.rows++; e.run == nil || t.PerTrial && len(t.Signals) == 0 {
			continue
		}
		if !t.PerTrial {
			t.rows += e.run.StepsTaken()
		}
		first, err := eventlog.First(e.part.Log.RunEvents(e.run, nil))
		if err == nil {
			e.signals, err = e.signalsOr(t.Signals)
		}
		if err != nil {
			return err
		}
		key := layout{first.Start.Model, strings.Join(e.signals, "\x00")}
		if known[key] && !trace.NamesRecords(e.signals) {
			continue
		}
		known[key] = true
		probe, err := e.probe(ctx, &records)
		if err != nil {
			return fmt.Errorf("run %d: %w", e.run.Number, err)
		}
		for _, signal := range probe.Signals {
			signalRank[signal.Name] = cmp.Or(signalRank[signal.Name], len(signalRank)+1)
			for _, column := range signal.Columns() {
				if columnRank[column] == 0 {
					t.signals, columnRank[column] = append(t.signals, column), signalRank[signal.Name]
				}
			}
		}
	}
	slices.SortStableFunc(t.signals, func(a, b string) int { return columnRank[a] - columnRank[b] })
	return records.Err()
}

// signalsOr defaults to the state, the control, the sensors, and the load and the wrench of each guarded body.
func (e *entry) signalsOr(asked []string) ([]string, error) {
	if len(asked) > 0 {
		return asked, nil
	}
	guarded, err := trace.GuardedSignals(e.part.Replayer, e.run.Number, "load", "wrench")
	return slices.Concat(defaultSignals, guarded), err
}

// probe refuses a sensor "f[0]" beside a sensor "f" with several numbers.
func (e *entry) probe(ctx context.Context, records *trace.RecordCheck) (*engine.Probe, error) {
	rec, err := trace.Open(ctx, e.part.Replayer, e.run.Number, e.signals)
	if err != nil {
		return nil, err
	}
	rec.Close()
	records.Add(rec)
	sorted := slices.Sorted(slices.Values(rec.Probe.Columns()))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return nil, fmt.Errorf("two signals give the column %q; export them one at a time", sorted[i])
		}
	}
	return rec.Probe, nil
}

// columns lists them all, in order.
func (t *table) columns() []column {
	if t.PerTrial {
		return t.facts
	}
	columns := []column{{name: "run", kind: integer}, {name: "step", kind: integer}, {name: "tripped", kind: truth}}
	for _, name := range t.signals {
		columns = append(columns, column{name: name, kind: float})
	}
	return append(columns, t.facts...)
}
