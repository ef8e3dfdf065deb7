package replay

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// Trace is a recording thinned to a number of rows.
type Trace struct {
	// Rows has those that matter most first.
	Rows []Row
	// Peaks is by signal, over every measurement.
	Peaks map[string]*Peak
}

// Row is one measurement.
type Row struct {
	Step   int64
	Values []float64
}

// Peak is a signal's largest absolute value, and where it first occurs. Value has its sign, and Column names
// it if the signal has several. A wrench's is that of its force, and a pose's that of its position.
type Peak struct {
	Max    float64 `json:"max"`
	Step   int64   `json:"step"`
	Value  float64 `json:"value"`
	Column string  `json:"column,omitempty"`
	row    []float64
}

// Trace measures the recording and keeps at most maxRows rows, one for a step at most. It keeps, in this
// order, each signal's peak, the trips, the first and the last step; the other rows are the highest
// of equal shares of the steps. tap, if not nil, sees every measurement.
func (rec *Recording) Trace(ctx context.Context, maxRows int, tap func(step int64, row []float64)) (*Trace, error) {
	if err := rec.checkRange(); err != nil {
		return nil, err
	}
	t := &thinner{rec: rec, shares: make([]share, min(int64(maxRows), rec.To-rec.From+1)), peaks: make([]Peak, len(rec.Probe.Signals))}
	err := rec.Measurements(ctx, func(step int64, row []float64) error {
		if tap != nil {
			tap(step, row)
		}
		t.add(step, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	trace := &Trace{Rows: t.rows(maxRows), Peaks: map[string]*Peak{}}
	for i, signal := range rec.Probe.Signals {
		if i > 0 && t.peaks[i].row != nil {
			trace.Peaks[signal.Name] = &t.peaks[i]
		}
	}
	return trace, nil
}

type thinner struct {
	rec         *Recording
	shares      []share
	peaks       []Peak
	first, last Row
	trips       []Row
}

type share struct {
	Row
	height float64
}

func (r *Row) set(step int64, values []float64) {
	r.Step, r.Values = step, append(r.Values[:0], values...)
}

func (t *thinner) add(step int64, row []float64) {
	rec, lead := t.rec, 0.0
	for i, signal := range rec.Probe.Signals {
		peak := &t.peaks[i]
		for column := signal.Start; column < signal.LeadEnd(); column++ {
			size := math.Abs(row[column])
			if i == 1 {
				lead = max(lead, size)
			}
			if size > peak.Max || peak.row == nil {
				*peak = Peak{Max: size, Value: row[column], Step: step, row: append(peak.row[:0], row...)}
				if signal.End-signal.Start > 1 {
					peak.Column = rec.Probe.Columns[column]
				}
			}
		}
	}
	height := rec.load(row)
	if height == 0 {
		height = -1 / (1 + lead) // the first signal decides, below any load
	}
	if s := &t.shares[(step-rec.From)*int64(len(t.shares))/(rec.To-rec.From+1)]; s.Values == nil || height > s.height {
		s.set(step, row)
		s.height = height
	}
	if t.first.Values == nil {
		t.first.set(step, row)
	}
	t.last.set(step, row)
	if n := len(rec.Guards); n > 0 && rec.Guards[n-1].Tripped && rec.Guards[n-1].To == step {
		if last := len(t.trips) - 1; last >= 0 && t.trips[last].Step == step {
			t.trips = t.trips[:last]
		}
		if len(t.trips) < len(t.shares) {
			t.trips = append(t.trips, Row{step, slices.Clone(row)})
		}
	}
}

func (t *thinner) rows(maxRows int) []Row {
	var wanted []Row
	for _, peak := range t.peaks[1:] {
		wanted = append(wanted, Row{peak.Step, peak.row})
	}
	wanted = append(wanted, t.trips...)
	if whole := int64(len(t.shares)) == t.rec.To-t.rec.From+1; !whole {
		wanted = append(wanted, t.first, t.last)
	}
	// A share that already has one of those rows gives way first, then the lowest.
	covered := func(s share) bool {
		width := (t.rec.To-t.rec.From)/int64(len(t.shares)) + 1
		return slices.ContainsFunc(wanted, func(r Row) bool { return max(r.Step-s.Step, s.Step-r.Step) < width })
	}
	var spare []Row
	slices.SortStableFunc(t.shares, func(a, b share) int { return cmp.Compare(b.height, a.height) })
	rest := make([]Row, 0, len(t.shares))
	for _, s := range t.shares {
		if covered(s) {
			spare = append(spare, s.Row)
		} else {
			rest = append(rest, s.Row)
		}
	}
	var rows []Row
	taken := map[int64]bool{}
	for _, row := range slices.Concat(wanted, rest, spare) {
		if row.Values != nil && !taken[row.Step] && len(rows) < maxRows {
			rows, taken[row.Step] = append(rows, row), true
		}
	}
	return rows
}
