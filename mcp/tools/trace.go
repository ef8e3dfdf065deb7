package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

type traceArguments struct {
	pastRun
	Seq       int64    `json:"seq" min:"1" doc:"In place of run: one call's steps, also if it failed."`
	Signals   []string `json:"signals" doc:"See mujoco_get_state; also record:NAME and a+b. Default: the guarded load, else qpos."`
	FromStep  *int64   `json:"from_step" min:"0"`
	ToStep    *int64   `json:"to_step" min:"0"`
	MaxPoints *int     `json:"max_points" min:"1" max:"100000" doc:"Rows. Default 100."`
	Precision *int     `json:"precision" min:"0" max:"17" doc:"Decimals. Default 9."`
	Plot      bool     `json:"plot" doc:"Add a PNG, with limits, trips and marks."`
	sized
}

func traceTool() *tool {
	return declare("mujoco_get_trace", reads,
		"Any signal of any past run, re-simulated at full physics rate and checked against the record. "+
			"Rows are thinned, but peaks and ranges cover every step.", getTrace)
}

// open returns a cursor on the run, and the step from which it is traced unless the arguments say otherwise.
func (a *traceArguments) open(c *recorder.Call, replayer *replay.Replayer) (*replay.Cursor, int64, error) {
	if a.Seq != 0 {
		if a.Run != 0 {
			return nil, 0, errors.New("give either seq or run")
		}
		return replayer.OpenCall(c.Context(), uint64(a.Seq))
	}
	run, err := a.find(c)
	if err != nil {
		return nil, 0, err
	}
	cursor, err := replayer.OpenWhole(c.Context(), run)
	return cursor, 0, err
}

func (a *traceArguments) record(c *recorder.Call) (*trace.Sampler, error) {
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return nil, err
	}
	cursor, firstStep, err := a.open(c, replayer)
	if err != nil {
		return nil, err
	}
	signals := a.Signals
	if len(signals) == 0 {
		if signals, err = trace.GuardedLoads(replayer, cursor); err != nil {
			cursor.Close()
			return nil, err
		}
	}
	if len(signals) == 0 {
		signals = []string{"qpos"}
	}
	rec, err := trace.OnCursor(cursor, signals)
	if err == nil {
		rec.From, rec.To = orDefault(a.FromStep, firstStep), orDefault(a.ToStep, rec.To)
	}
	return rec, err
}

func getTrace(c *recorder.Call, a *traceArguments) error {
	const mostSignals, mostPlotted, plotResolution, bytesBesidesDecimals = 64, 8, 700, 4
	rec, err := a.record(c)
	if err != nil {
		return err
	}
	defer rec.Close()
	var records trace.RecordCheck
	if records.Add(rec); records.Err() != nil {
		return records.Err()
	}
	count := len(rec.Probe.Signals) - 1
	if count > mostSignals || a.Plot && count > mostPlotted {
		return fmt.Errorf("signals: at most %d in one call, or %d with plot, not %d", mostSignals, mostPlotted, count)
	}
	bound, precision := a.bound(a.MaxPoints), orDefault(a.Precision, reply.TracePrecision)
	rowBytes := (precision + bytesBesidesDecimals) * (rec.Probe.Width + 1)
	var figure *chart.Figure
	var tap func(int64, []float64)
	if a.Plot {
		figure = chart.New(rec, plotResolution)
		tap = figure.Add
	}
	thinned, err := rec.Trace(c.Context(), min(orDefault(a.MaxPoints, 100), bound/rowBytes+1), tap)
	if err != nil {
		return err
	}
	if deviation := c.Deviation(); deviation != nil {
		bound -= len(deviation.String()) + len(`,"deviation":{}`)
	}
	c.Text = traceReply{rec, thinned, distinctColumns(rec.Probe), bound, precision}.text()
	if err := addDeviation(c); err != nil || !a.Plot {
		return err
	}
	var plot viewer.Picture
	if plot.PNG, err = figure.PNG(fmt.Sprintf("Run %d, session %s", rec.Run.Number, rec.Run.Session)); err == nil {
		err = plot.Shrink(maxPictureBytes)
	}
	c.PNG = plot.PNG
	return err
}

// traceReply writes as much of a trace as fits in bound bytes.
type traceReply struct {
	rec              *trace.Sampler
	trace            *trace.Trace
	columns          []traceColumn
	bound, precision int
}

// traceColumn is the number at an index of a probe's rows.
type traceColumn struct {
	label string
	index int
}

// distinctColumns has each label once, though a signal may be asked for together with one of its own elements.
func distinctColumns(probe *engine.Probe) (columns []traceColumn) {
	seen := map[string]bool{}
	for index, label := range probe.Labels() {
		if !seen[label] {
			seen[label] = true
			columns = append(columns, traceColumn{label, index})
		}
	}
	return columns
}

func (r traceReply) text() string {
	const besidesRows = 220
	rec, t := r.rec, reply.New(r.precision).Raw("{")
	t.Key("run").Int(int64(rec.Run.Number)).Key("session_id").Quote(rec.Run.Session)
	t.Key("from_step").Int(rec.From).Key("to_step").Int(rec.To)
	t.Key("peaks").Value(r.trace.Peaks)
	r.writeEvents(t)
	r.writeRanges(t)
	labels := []string{"step"}
	for _, column := range r.columns {
		labels = append(labels, column.label)
	}
	beforeColumns := t.Len()
	t.Key("columns").Value(labels)
	if t.Len() > r.bound-besidesRows {
		t.Truncate(beforeColumns)
		t.Key("columns").Raw("[]")
		r.trace.Rows = nil
	}
	shown := r.writeRows(t, r.bound-besidesRows-t.Len())
	if steps := rec.To - rec.From + 1; int64(shown) < steps {
		t.Key("note").Quote(fmt.Sprintf("%d of %d steps are shown; peaks covers all. "+
			"For more, narrow from_step and to_step, or raise max_points.", shown, steps))
	}
	return t.End('}').String()
}

// writeEvents lists the first trips, marks and acknowledgements.
func (r traceReply) writeEvents(t *reply.Text) {
	const bytesForEachTrip, bytesForEachMark = 800, 600
	trips := r.rec.Trips()
	listed := min(len(trips), r.bound/bytesForEachTrip)
	t.Key("trips").Raw("[")
	for _, trip := range trips[:listed] {
		t.Raw("{").Key("step").Int(trip.To).Key("body_name").Quote(trip.Body).Key("force_limit").Exact(trip.LimitN).End('}')
	}
	t.End(']')
	if listed < len(trips) {
		t.Key("trips_omitted").Int(int64(len(trips) - listed))
	}
	if marks := r.rec.Marks; len(marks) > 0 {
		listed = min(len(marks), r.bound/bytesForEachMark)
		calls.WritePhases(t.Key("marks"), marks[:listed])
		calls.WriteAcknowledgements(t.Key("acknowledgements"), marks[:listed])
		if listed < len(marks) {
			t.Key("marks_omitted").Int(int64(len(marks) - listed))
		}
	}
}

// writeRanges gives each column but time, in up to half of the reply.
func (r traceReply) writeRanges(t *reply.Text) {
	columns, omitted := r.columns[1:], 0
	t.Key("ranges").Raw("{")
	for i, column := range columns {
		before, values := t.Len(), r.trace.Ranges[column.index]
		t.Key(column.label).Raw("{").Key("min").Rounded(values.Least).Key("max").Rounded(values.Greatest)
		t.Key("last").Rounded(values.Last).End('}')
		if t.Len() > r.bound/2 {
			t.Truncate(before)
			omitted = len(columns) - i
			break
		}
	}
	t.End('}')
	if omitted > 0 {
		t.Key("ranges_omitted").Int(int64(omitted))
	}
}

// writeRows lists, in order of step, the rows that matter most and fit in room. It returns their number.
func (r traceReply) writeRows(t *reply.Text, room int) int {
	type line struct {
		step int64
		text string
	}
	var lines []line
	text := reply.New(r.precision)
	for _, row := range r.trace.Rows {
		text.Reset(r.precision).Raw("[").Int(row.Step)
		for _, column := range r.columns {
			text.Rounded(row.Values[column.index])
		}
		if room -= text.End(']').Len() + 1; room < 0 {
			break
		}
		lines = append(lines, line{row.Step, text.String()})
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.step, b.step) })
	t.Key("rows").Raw("[")
	for _, l := range lines {
		t.Raw(l.text)
	}
	t.End(']')
	return len(lines)
}
