package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

var (
	defaultSignals    = []string{"qpos", "qvel", "ctrl", "sensors"}
	keyColumns        = []string{"run", "step", "tripped"}
	provenanceColumns = []string{"session_id", "source", "metadata", "config", "model_sha256", "config_sha256", "code_sha256", "engine", "last_event_sha256"}
)

// Table is runs and their columns. Its rows are re-simulated while they are written, in flat memory.
type Table struct {
	// Progress, if not nil, is told how many rows are done.
	Progress func(done, total int64)

	replayer *replay.Replayer
	runs     []plannedRun
	rows     int64
	// columns is the union of the runs' signal columns.
	columns []string
}

type plannedRun struct {
	number  uint64
	signals []string
}

// Plan finds the columns that the runs have among them. Without signals it takes the
// state, the control, the sensors, and the load and the wrench of each guarded body.
func Plan(ctx context.Context, r *replay.Replayer, runs []uint64, signals []string) (*Table, error) {
	t := &Table{replayer: r}
	// Columns are grouped by signal, in order of first use.
	signalRank, columnRank := map[string]int{}, map[string]int{}
	for _, number := range runs {
		run := plannedRun{number, signals}
		if len(signals) == 0 {
			guarded, err := r.GuardedSignals(number, "load", "wrench")
			if err != nil {
				return nil, err
			}
			run.signals = slices.Concat(defaultSignals, guarded)
		}
		rec, err := r.Record(ctx, number, run.signals)
		if err != nil {
			return nil, fmt.Errorf("run %d: %w", number, err)
		}
		rec.Close()
		if err := checkDistinct(rec.Probe); err != nil {
			return nil, fmt.Errorf("run %d: %w", number, err)
		}
		t.runs, t.rows = append(t.runs, run), t.rows+rec.Run.Steps+1
		for _, signal := range rec.Probe.Signals {
			signalRank[signal.Name] = cmp.Or(signalRank[signal.Name], len(signalRank)+1)
			for _, column := range signal.Columns() {
				if columnRank[column] == 0 {
					t.columns, columnRank[column] = append(t.columns, column), signalRank[signal.Name]
				}
			}
		}
	}
	slices.SortStableFunc(t.columns, func(a, b string) int { return columnRank[a] - columnRank[b] })
	return t, nil
}

// checkDistinct catches a sensor "f[0]" beside a sensor "f" with several numbers.
func checkDistinct(probe *engine.Probe) error {
	sorted := slices.Sorted(slices.Values(probe.Columns()))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("two signals give the column %q; export them one at a time", sorted[i])
		}
	}
	return nil
}

func (t *Table) header() []string { return slices.Concat(keyColumns, t.columns, provenanceColumns) }

// row is one step. It is valid until the next.
type row struct {
	run, step int64
	tripped   bool
	// places gives, for each of the table's signal columns, an index into values, or absent.
	places     []int
	values     []float64
	provenance []string
}

const absent = -1

// each passes on every row. A run's first has step 0. The rows are proven only once it returns nil.
func (t *Table) each(ctx context.Context, visit func(*row) error) error {
	const rowsBetweenReports = 1024
	var done int64
	for _, run := range t.runs {
		err := t.eachOfRun(ctx, run, func(r *row) error {
			if done++; done%rowsBetweenReports == 0 && t.Progress != nil {
				t.Progress(done, t.rows)
			}
			return visit(r)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) eachOfRun(ctx context.Context, run plannedRun, visit func(*row) error) error {
	rec, err := t.replayer.Record(ctx, run.number, run.signals)
	if err != nil {
		return err
	}
	defer rec.Close()
	r := &row{run: int64(run.number), places: t.places(rec.Probe)}
	if r.provenance, err = t.provenance(rec); err != nil {
		return err
	}
	return rec.Steps(ctx, func(step int64, values []float64) error {
		second := r.values != nil && r.step == step
		r.step, r.values, r.tripped = step, values, rec.TrippedAt(step) && !second
		return visit(r)
	})
}

func (t *Table) places(probe *engine.Probe) []int {
	own := make(map[string]int, probe.Width)
	for i, column := range probe.Columns() {
		own[column] = i
	}
	places := make([]int, len(t.columns))
	for i, column := range t.columns {
		var found bool
		if places[i], found = own[column]; !found {
			places[i] = absent
		}
	}
	return places
}

// provenance gives a run's cells for provenanceColumns.
func (t *Table) provenance(rec *replay.Recording) ([]string, error) {
	build, err := replay.RecordedBuild(t.replayer.Log, rec.First.Engine)
	if err != nil {
		return nil, err
	}
	start := rec.First.Start
	return []string{
		rec.Run.Session, "sim", cmp.Or(start.Metadata, "{}"), start.Config, start.Model.String(), start.ConfigHash.String(), build.Code.String(),
		strings.Join([]string{"MuJoCo", build.Engine.MuJoCoVersion, build.Engine.Platform}, " "), rec.Run.LastHash.String(),
	}, nil
}

func writeTable(ctx context.Context, w io.Writer, parts []*Part, o Options) error {
	if len(parts) > 1 || o.PerTrial {
		return fmt.Errorf("a table of several logs, or with a row for each trial, cannot be written yet")
	}
	table, err := Plan(ctx, parts[0].Replayer, parts[0].Runs, o.Signals)
	if err != nil {
		return err
	}
	if table.Progress = o.Progress; o.Format == CSV {
		return table.WriteCSV(ctx, w)
	}
	return table.WriteParquet(ctx, w)
}
