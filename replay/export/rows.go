package export

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/inorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

// block is consecutive rows of one entry. In a table of trials it has only the facts, which are its one row.
type block struct {
	run   int64
	facts []any
	// places gives, for each of the table's signal columns, an index into a step's values, or absent.
	places []int
	steps  []step
}

type step struct {
	number  int64
	tripped bool
	values  []float64
}

const absent = -1

// longRun is the number of steps from which a run gets all cores to itself.
const longRun = 20_000

var errUnwanted = errors.New("no more rows are wanted")

// blocks yields every row, in order. The rows are proven only once it has ended without an error.
func (t *table) blocks(ctx context.Context) iter.Seq2[*block, error] {
	goesAlone := func(e *entry) bool {
		isLong := !t.PerTrial && (e.run.Steps >= longRun || len(t.entries) < cores.Count())
		return isLong || e.run != nil && !e.part.FitsInOrder(e.run)
	}
	return func(yield func(*block, error) bool) {
		var done int64
		emit := func(b *block) error {
			if done += int64(max(len(b.steps), 1)); t.Progress != nil {
				t.Progress(min(done, t.rows), t.rows)
			}
			if !yield(b, nil) {
				return errUnwanted
			}
			return nil
		}
		var err error
		for rest := t.entries; len(rest) > 0 && err == nil; {
			switch short := slices.IndexFunc(rest, goesAlone); short {
			case 0:
				err, rest = t.measure(ctx, rest[0], true, emit), rest[1:]
			case -1:
				err, rest = t.measureSideBySide(ctx, rest, emit), nil
			default:
				err, rest = t.measureSideBySide(ctx, rest[:short], emit), rest[short:]
			}
		}
		if err != nil && !errors.Is(err, errUnwanted) {
			yield(nil, err)
		}
	}
}

func (t *table) measureSideBySide(ctx context.Context, entries []*entry, emit func(*block) error) error {
	tasks := func(start func(inorder.Task[*block], error) bool) {
		for _, e := range entries {
			task := func(ctx context.Context, emit func(*block) error) error { return t.measure(ctx, e, false, emit) }
			if !start(task, nil) {
				return
			}
		}
	}
	for b, err := range inorder.Run(ctx, tasks) {
		if err == nil {
			err = emit(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *table) measure(ctx context.Context, e *entry, onAllCores bool, emit func(*block) error) error {
	facts, err := t.cells(ctx, e)
	if err != nil {
		return err
	}
	if t.PerTrial {
		return emit(&block{facts: facts})
	}
	rec, err := trace.Open(ctx, e.part.Replayer, e.run.Number, e.signals)
	if err != nil {
		return err
	}
	defer rec.Close()
	if onAllCores {
		rec.UseAllCores(e.part.Replayer)
	}
	return emitSteps(ctx, rec, block{run: int64(e.run.Number), facts: facts, places: t.places(rec.Probe)}, emit)
}

// emitSteps fills copies of a block that has no steps.
func emitSteps(ctx context.Context, rec *trace.Sampler, empty block, emit func(*block) error) error {
	const mostNumbers, mostRows = 8192, 256
	rows := min(mostNumbers/len(empty.places)+1, mostRows)
	var b *block
	var numbers []float64
	previous := int64(-1)
	err := rec.Steps(ctx, func(number int64, values []float64) error {
		if b == nil {
			b, numbers = new(empty), make([]float64, 0, rows*len(values))
			b.steps = make([]step, 0, rows)
		}
		numbers = append(numbers, values...)
		tripped := rec.TrippedAt(number) && number != previous
		b.steps, previous = append(b.steps, step{number, tripped, numbers[len(numbers)-len(values):]}), number
		if len(b.steps) < rows {
			return nil
		}
		full := b
		b = nil
		return emit(full)
	})
	if err != nil || b == nil {
		return err
	}
	return emit(b)
}

func (t *table) places(probe *engine.Probe) []int {
	own := make(map[string]int, probe.Width)
	for i, column := range probe.Columns() {
		own[column] = i
	}
	places := make([]int, len(t.signals))
	for i, column := range t.signals {
		var found bool
		if places[i], found = own[column]; !found {
			places[i] = absent
		}
	}
	return places
}
