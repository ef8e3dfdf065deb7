package study

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// table writes a batch's summary and rows.
type table struct {
	batch     *Batch
	view      View
	simulator Simulator
	changes   *Changes
	summary   Summary
	metrics   []stats.Spread
	// groups is nil unless the batch is a grid. groupsAreBrief says that the reply had no room for all of them in full.
	groups         *Groups
	groupsAreBrief bool
	// showsForces is engine.Rules.BatchesShowForces. Only the calls on an older batch are answered without it.
	showsForces bool
}

func (b *Batch) newTable(simulator Simulator, view View) (*table, error) {
	rules, err := engine.RulesOf(b.Study.Rules)
	if err == nil && view.History && len(view.Require) == 0 {
		view.Require, err = b.Require()
	}
	if err != nil {
		return nil, err
	}
	tb := &table{batch: b, view: view, simulator: simulator, summary: b.Summary(), showsForces: rules.BatchesShowForces || view.History}
	if s := &tb.summary; !tb.showsForces && s.Success != nil {
		s.Distinct, s.Success = s.Trials, new(stats.Wilson(b.count((*Trial).Succeeded), s.Trials))
	}
	by := ByResult
	if rules.BatchesShowForces && len(view.Require) == 0 {
		by = ByResultAndPeak
	}
	tb.changes, err = b.Changes(b.parts[0].log, b.Number, by)
	return tb, err
}

// column writes one cell of each row.
type column struct {
	name  string
	write func(*reply.Text, *Trial)
}

// choose applies the view's filters.
func (tb *table) choose(log *eventlog.Log) ([]*Trial, error) {
	q := &tb.view.Query
	tagged := map[uint64]bool{}
	if len(q.Metadata) > 0 {
		for run, err := range log.Runs(eventlog.RunQuery{Batch: tb.batch.Number, Metadata: string(q.Metadata)}) {
			if err != nil {
				return nil, err
			}
			tagged[run.Number] = true
		}
	}
	trials := tb.batch.Trials
	if q.Changed {
		trials = nil
		if tb.changes != nil {
			trials = tb.changes.Changed
		}
	}
	return slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool {
		return t.Index < q.After ||
			q.Status != "" && t.Status != q.Status ||
			q.Outcome != "" && t.Outcome != q.Outcome ||
			len(q.Metadata) > 0 && !tagged[t.Run]
	}), nil
}

// The columns of the first release keep their places, before and among the included signals.
func (tb *table) leadingColumns() []column {
	return []column{
		{"run", func(t *reply.Text, trial *Trial) { writeRun(t, trial.Run) }},
		{"status", func(t *reply.Text, trial *Trial) { t.Quote(trial.Status) }},
		{"steps", func(t *reply.Text, trial *Trial) { t.Int(trial.Steps) }},
		{stats.Peak, func(t *reply.Text, trial *Trial) { tb.writePeak(t, trial.Guard) }},
	}
}

func (tb *table) writePeak(t *reply.Text, guard *eventlog.Guard) {
	if guard == nil {
		t.Raw("null")
	} else {
		tb.writeInSummary(t, guard.PeakN)
	}
}

func writeRun(t *reply.Text, number uint64) {
	if number == 0 {
		t.Raw("null")
	} else {
		t.Int(int64(number))
	}
}

// WritePeak writes the guard's peak unrounded, or null if nothing was guarded.
func WritePeak(t *reply.Text, guard *eventlog.Guard) *reply.Text {
	if guard == nil {
		return t.Raw("null")
	}
	return t.Exact(guard.PeakN)
}

// reservedNames are the columns that a metric's must not be mistaken for, whether or not a table has them.
var reservedNames = []string{
	"run", "status", "steps", "peak_force_N", "outcome", "trial", "annotations", "was_run", "was_status", "was_outcome",
	"was_peak_force_N",
}

const metricPrefix = "metric:"

// MetricColumn is a metric's name, with "metric:" before it if another column could have that name.
// It adds its result to taken.
func MetricColumn(name string, taken map[string]bool) string {
	for slices.Contains(reservedNames, name) || taken[name] {
		name = metricPrefix + name
	}
	taken[name] = true
	return name
}

// trailingColumns follow the included signals.
func (tb *table) trailingColumns() (columns []column) {
	b := tb.batch
	add := func(name string, write func(*reply.Text, *Trial)) { columns = append(columns, column{name, write}) }
	if b.Study.Program {
		add("outcome", func(t *reply.Text, trial *Trial) { t.Optional(trial.Outcome) })
	}
	places := b.Places()
	showsSeeds := tb.showsForces && !b.Study.Open && b.count(func(t *Trial) bool { return t.Run != 0 && t.Seed != int64(t.Index) }) > 0
	taken := map[string]bool{"seed": showsSeeds}
	for _, name := range slices.Concat(tb.view.Include, places) {
		taken[name] = true
	}
	for _, metric := range tb.metrics {
		add(MetricColumn(metric.Name, taken), func(t *reply.Text, trial *Trial) { tb.writeMetric(t, trial, metric.Name) })
	}
	// Without holes, a row's place says which trial it is.
	hasHoles := len(b.Trials) > 0 && b.Trials[len(b.Trials)-1].Index >= len(b.Trials)
	if tb.view.History || tb.view.Changed || hasHoles {
		add("trial", func(t *reply.Text, trial *Trial) { t.Int(int64(trial.Index)) })
	}
	if tb.changes != nil {
		add("was_run", func(t *reply.Text, trial *Trial) { writeRun(t, trial.Reruns) })
		add("was_status", func(t *reply.Text, trial *Trial) { t.Optional(tb.changes.Before[trial].Status) })
		add("was_outcome", func(t *reply.Text, trial *Trial) { t.Optional(tb.changes.Before[trial].Outcome) })
	}
	if !tb.showsForces {
		return columns
	}
	if showsSeeds { // else each trial's is its index
		add("seed", writeSeed)
	}
	for _, place := range places {
		add(place, func(t *reply.Text, trial *Trial) { tb.writeCondition(t, trial.Condition(place)) })
	}
	if tb.changes != nil && tb.summary.Peak != nil {
		add("was_"+stats.Peak, func(t *reply.Text, trial *Trial) { tb.writePeak(t, tb.changes.Before[trial].Guard) })
	}
	if !tb.view.History {
		return columns
	}
	remarks := map[uint64][]Annotation{}
	for _, a := range b.Annotations {
		if a.Run != 0 {
			remarks[a.Run] = append(remarks[a.Run], a)
		}
	}
	if len(remarks) > 0 {
		add("annotations", func(t *reply.Text, trial *Trial) { WriteAnnotations(t, remarks[trial.Run]) })
	}
	return columns
}

// writeNumber rounds only if it is asked to, since a metric may be of any size.
func (tb *table) writeNumber(t *reply.Text, value float64) *reply.Text {
	if tb.view.Precision != nil {
		value = reply.Round(value, *tb.view.Precision)
	}
	return t.Exact(value)
}

// writeInSummary is writeNumber for the statistics and the peaks, which older batches never round.
func (tb *table) writeInSummary(t *reply.Text, value float64) *reply.Text {
	if !tb.showsForces {
		return t.Exact(value)
	}
	return tb.writeNumber(t, value)
}

func (tb *table) writeMetric(t *reply.Text, trial *Trial, name string) {
	if value, recorded := trial.Metric(name); recorded {
		tb.writeNumber(t, value)
	} else {
		t.Raw("null")
	}
}

func writeSeed(t *reply.Text, trial *Trial) {
	if trial.Run == 0 {
		t.Raw("null")
	} else {
		t.Int(trial.Seed)
	}
}

// writeCondition rounds the fractions in a value or a list of them, if it is asked to.
func (tb *table) writeCondition(t *reply.Text, value jsontext.Value) {
	number, err := strconv.ParseFloat(string(value), 64)
	switch {
	case value == nil:
		t.Raw("null")
	case tb.view.Precision != nil && value.Kind() == '[':
		t.Raw("[")
		for _, element := range reply.Elements(value) {
			tb.writeCondition(t, element)
		}
		t.End(']')
	case tb.view.Precision != nil && err == nil && bytes.ContainsAny(value, ".eE"):
		tb.writeNumber(t, number)
	default:
		t.Raw(string(value))
	}
}

// write adds the columns and the first rows, until t has room bytes, and returns the number of rows.
func (tb *table) write(ctx context.Context, t *reply.Text, trials []*Trial, room int) (listed int, err error) {
	leading, trailing := tb.leadingColumns(), tb.trailingColumns()
	t.Key("columns").Raw("[")
	for _, c := range leading {
		t.Quote(c.name)
	}
	for _, name := range tb.view.Included() {
		t.Quote(name)
	}
	for _, c := range trailing {
		t.Quote(c.name)
	}
	t.End(']').Key("rows").Raw("[")
	defer t.End(']')
	if limit := tb.view.Limit; limit != nil {
		trials = trials[:min(len(trials), *limit)]
	}
	for chunk := range slices.Chunk(trials, 4*cores.Count()) {
		described, err := tb.describe(ctx, chunk)
		if err != nil {
			return 0, err
		}
		for i, trial := range chunk {
			before := t.Len()
			writeRow(t, trial, leading, described[i], trailing)
			if t.Len() > room && (listed > 0 || !tb.view.History) {
				t.Truncate(before)
				return listed, nil
			}
			listed++
		}
	}
	return listed, nil
}

func writeRow(t *reply.Text, trial *Trial, leading []column, described []byte, trailing []column) {
	t.Raw("[")
	for _, c := range leading {
		c.write(t, trial)
	}
	if len(described) > 0 {
		t.Raw(string(described))
	}
	for _, c := range trailing {
		c.write(t, trial)
	}
	t.End(']')
}

// describe gives the included cells of some trials, on all cores.
func (tb *table) describe(ctx context.Context, trials []*Trial) ([][]byte, error) {
	cells := make([][]byte, len(trials))
	if len(tb.view.Include) == 0 {
		return cells, nil
	}
	group, ctx := errgroup.WithContext(ctx)
	isLimited := false
	for i, trial := range trials {
		switch cells[i] = tb.view.Described[trial.Index]; {
		case cells[i] != nil:
		case trial.Run == 0:
			cells[i] = tb.view.Describe(nil)
		default:
			if !isLimited { // the trials share their model
				group.SetLimit(tb.simulator.Workers(&eventlog.Run{Number: trial.Run, Batch: tb.batch.Number}))
				isLimited = true
			}
			group.Go(func() error {
				return tb.simulator.WithStateAfter(ctx, trial.Seq, func(sim *engine.Sim) error {
					cells[i] = tb.view.Describe(sim)
					return calls.CheckInclude(sim, tb.view.Include)
				})
			})
		}
	}
	return cells, group.Wait()
}

// Included lists the included signals, each once.
func (q *Query) Included() (names []string) {
	for _, name := range q.Include {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Describe writes the included cells of a trial's final state. One that cannot be measured is null, as all are for nil.
func (q *Query) Describe(sim *engine.Sim) []byte {
	t := reply.New(calls.Rounding{Precision: q.Precision}.Decimals())
	for _, name := range q.Included() {
		if before := t.Len(); sim == nil || calls.WriteSignal(t, sim, name) != nil {
			t.Truncate(before)
			t.Raw("null")
		}
	}
	return slices.Clone(t.Bytes())
}
