package trace

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// Trace is a sampler thinned to a number of rows.
type Trace struct {
	// Rows has those that matter most first.
	Rows []signals.Row
	// Peaks is by signal, and Ranges by column. Both are over every measurement.
	Peaks  map[string]*Peak
	Ranges []Range
}

// Range is the values that one column took.
type Range struct{ Least, Greatest, Last float64 }

// Peak is a signal's value of the largest size, with its sign, and where it first occurs. Max and Value are both that,
// and Column names it if the signal has several. A wrench's is that of its force, and a pose's that of its position.
type Peak struct {
	Max    float64 `json:"max"`
	Step   int64   `json:"step"`
	Value  float64 `json:"value"`
	Column string  `json:"column,omitempty"`
	row    []float64
}

// Trace measures the sampler and keeps at most maxRows rows, one for a step at most. It keeps, in this
// order, each signal's peak, the trips, the first and the last step; the other rows are the highest
// of equal shares of the steps. tap, if not nil, sees every measurement.
func (s *Sampler) Trace(ctx context.Context, maxRows int, tap func(step int64, row []float64)) (*Trace, error) {
	if err := s.checkRange(); err != nil {
		return nil, err
	}
	steps := s.To - s.From + 1
	t := &tracer{
		sampler: s, shares: min(int64(maxRows), steps), labels: s.Probe.Labels(),
		peaks:  make([]Peak, len(s.Probe.Signals)),
		ranges: slices.Repeat([]Range{{Least: math.Inf(1), Greatest: math.Inf(-1)}}, s.Probe.Width),
	}
	t.thinner = signals.NewThinner(s.From, t.shares, steps, math.MaxInt)
	err := s.Measurements(ctx, func(step int64, m *engine.Measurement) error {
		if tap != nil {
			tap(step, m.Row)
		}
		t.add(step, m)
		return nil
	})
	if err != nil {
		return nil, err
	}
	trace := &Trace{Rows: t.rows(maxRows), Peaks: map[string]*Peak{}, Ranges: t.ranges}
	for i, signal := range s.Probe.Signals {
		if i > 0 && t.peaks[i].row != nil {
			trace.Peaks[signal.Name] = &t.peaks[i]
		}
	}
	return trace, nil
}

// tracer gathers a Trace.
type tracer struct {
	sampler *Sampler
	labels  []string
	shares  int64
	thinner *signals.Thinner
	peaks   []Peak
	ranges  []Range
	first   signals.Row
	trips   []signals.Row
}

func (t *tracer) add(step int64, m *engine.Measurement) {
	for column, value := range m.Row {
		r := &t.ranges[column]
		if r.Last = value; !math.IsNaN(value) { // as a record is before its first value
			r.Least, r.Greatest = min(r.Least, value), max(r.Greatest, value)
		}
	}
	height := t.sampler.load(m.Row)
	for i, signal := range t.sampler.Probe.Signals {
		size := t.notePeak(&t.peaks[i], signal, step, m.Row)
		if i == 1 && height == 0 {
			height = -1 / (1 + size) // the first signal after time decides, below any load
		}
	}
	t.thinner.Add(step, m.Row, height)
	if t.first.Values == nil {
		t.first.Set(step, m.Row)
	}
	if m.Tripped && int64(len(t.trips)) < t.shares {
		t.trips = append(t.trips, signals.Row{Step: step, Values: slices.Clone(m.Row)})
	}
}

// notePeak returns the signal's size in this row.
func (t *tracer) notePeak(peak *Peak, signal engine.ProbedSignal, step int64, row []float64) (largest float64) {
	for column := signal.Start; column < signal.Start+signal.Groups[0].Width; column++ {
		size := math.Abs(row[column])
		if math.IsNaN(size) {
			continue
		}
		largest = max(largest, size)
		if size > math.Abs(peak.Max) || peak.row == nil {
			*peak = Peak{Max: row[column], Value: row[column], Step: step, row: append(peak.row[:0], row...)}
			if signal.Width > 1 {
				peak.Column = t.labels[column]
			}
		}
	}
	return largest
}

func (t *tracer) rows(maxRows int) []signals.Row {
	var wanted []signals.Row
	for _, peak := range t.peaks[1:] {
		wanted = append(wanted, signals.Row{Step: peak.Step, Values: peak.row})
	}
	wanted = append(wanted, t.trips...)
	if whole := t.shares == t.sampler.To-t.sampler.From+1; !whole {
		wanted = append(wanted, t.first, t.thinner.Last)
	}
	// A share that already has one of those rows gives way first, then the lowest.
	width := (t.sampler.To-t.sampler.From)/t.shares + 1
	shares := t.thinner.Shares
	slices.SortStableFunc(shares, func(a, b signals.Share) int { return cmp.Compare(b.Height, a.Height) })
	var rest, spare []signals.Row
	for _, share := range shares {
		if slices.ContainsFunc(wanted, func(r signals.Row) bool { return max(r.Step-share.Step, share.Step-r.Step) < width }) {
			spare = append(spare, share.Row)
		} else {
			rest = append(rest, share.Row)
		}
	}
	var rows []signals.Row
	taken := map[int64]bool{}
	for _, row := range slices.Concat(wanted, rest, spare) {
		if row.Values != nil && !taken[row.Step] && len(rows) < maxRows {
			rows, taken[row.Step] = append(rows, row), true
		}
	}
	return rows
}
