package signals

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// RecordPrefix starts the name of a signal that a program kept with sim.record.
const RecordPrefix = "record:"

// Records has, by name, all that the programs of one run gave to sim.record.
type Records map[string]*Series

// Series is the values of one record. Each holds until the next.
type Series struct {
	steps  []int64
	values [][]float64
	// missing has a NaN for each number of the widest value.
	missing []float64
}

// Add takes the value at a step count, which is not below the last. A number that is not finite counts as missing.
func (s *Series) Add(steps int64, value []float64) {
	value = slices.Clone(value)
	for i, number := range value {
		if math.IsInf(number, 0) {
			value[i] = math.NaN()
		}
	}
	s.steps, s.values = append(s.steps, steps), append(s.values, value)
	for len(s.missing) < len(value) {
		s.missing = append(s.missing, math.NaN())
	}
}

// At gives the value at a step count, with NaN for what was not recorded by then. It must not be changed.
func (s *Series) At(steps int64) []float64 {
	last := sort.Search(len(s.steps), func(i int) bool { return s.steps[i] > steps }) - 1
	if last < 0 {
		return s.missing
	}
	value := s.values[last]
	return append(slices.Clip(value), s.missing[len(value):]...) // another program of the run may have given the name more numbers
}

// ErrNoRecord is in the error for a record that a run does not have.
var ErrNoRecord = errors.New("no program of the run gave sim.record that name")

func (s Finder) findRecord(name string) (Signal, error) {
	series := s.Records[name]
	switch {
	case s.Records == nil:
		return Signal{}, errors.New("a record is no part of the state; a trace, an export or a report can show it")
	case series == nil:
		return Signal{}, fmt.Errorf("%w%s", ErrNoRecord, args.Suggest(name, slices.Sorted(maps.Keys(s.Records))))
	}
	signal := list(mujoco.Time, 0, 1, mujoco.StateOnly) // every signal has a channel, and this one costs nothing
	signal.Width, signal.Series = len(series.missing), series
	return signal.numberIfSingle(), nil
}
