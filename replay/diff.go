package replay

import (
	"context"
	"errors"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// maxListed bounds each list of a Diff, and excerptBytes each text in it.
const maxListed, excerptBytes = 12, 160

// Diff is how two runs differ. Runs that are related by forks are compared from the later one's start on.
type Diff struct {
	RunA     uint64 `json:"run_a"`
	RunB     uint64 `json:"run_b"`
	SessionA string `json:"session_a"`
	SessionB string `json:"session_b"`
	StepsA   int64  `json:"steps_a"`
	StepsB   int64  `json:"steps_b"`
	// Model is nil if the models are the same.
	Model  *ModelChange          `json:"model"`
	Config []engine.ConfigChange `json:"config"`
	// Calls pairs the calls that changed state, in order, and lists the unequal pairs.
	Calls []CallChange `json:"calls"`
	// Unlisted counts the differences in files, parameters, config and calls beyond the first few of each.
	Unlisted int `json:"unlisted,omitzero"`
	// FirstDifference is nil if qpos, qvel and ctrl agree for as long as both runs last.
	FirstDifference *StepDifference `json:"first_difference"`
}

// ModelChange gives both model hashes, and the files and parameters that differ.
type ModelChange struct {
	A     content.Hash `json:"a"`
	B     content.Hash `json:"b"`
	Files []string     `json:"files"`
	// Parameters compares the models as they were loaded. What a config sets is in the Diff's Config.
	Parameters []engine.ConfigChange `json:"parameters"`
}

// CallChange is the calls at one position. A run that has ended by then has nil.
type CallChange struct {
	A *Call `json:"a"`
	B *Call `json:"b"`
}

// Call is a recorded call. Long arguments are cut to where they first differ from the other run's.
type Call struct {
	Seq       uint64 `json:"seq"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	command   engine.Command
}

// StepDifference is the first number in which two runs part. Step counts in run A, and StepB in run B.
type StepDifference struct {
	Step  int64   `json:"step"`
	StepB int64   `json:"step_b"`
	Field string  `json:"field"`
	A     float64 `json:"a"`
	B     float64 `json:"b"`
}

// Diff compares two runs.
func (r *Replayer) Diff(ctx context.Context, runA, runB uint64) (*Diff, error) {
	var sides [2]*Recording
	for i, run := range []uint64{runA, runB} {
		rec, err := r.Record(ctx, run, []string{"qpos", "qvel", "ctrl"})
		if err != nil {
			return nil, err
		}
		defer rec.Close()
		sides[i] = rec
	}
	a, b := sides[0], sides[1]
	d := &Diff{RunA: runA, RunB: runB, SessionA: a.Run.Session, SessionB: b.Run.Session, StepsA: a.Run.Steps, StepsB: b.Run.Steps, Calls: []CallChange{}}
	d.Config = d.listedChanges(engine.ConfigChanges(*a.Sim.Config(), *b.Sim.Config()))
	fromA, fromB := r.align(a, b)
	a.From, b.From = fromA.Step, fromB.Step
	callsA, callsB := r.callsFrom(a, fromA), r.callsFrom(b, fromB)
	err := errors.Join(r.diffModels(d, a.Cursor, b.Cursor), d.diffCalls(callsA, callsB))
	if err == nil {
		d.FirstDifference, err = firstDifference(ctx, a, b)
	}
	return d, err
}

func listed[T any](d *Diff, all []T) []T {
	d.Unlisted += max(len(all)-maxListed, 0)
	return all[:min(len(all), maxListed)]
}

func (d *Diff) listedChanges(all []engine.ConfigChange) []engine.ConfigChange {
	changes := listed(d, all)
	for i, change := range changes {
		changes[i] = engine.ConfigChange{Key: args.Clip(change.Key), A: shortValue(change.A), B: shortValue(change.B)}
	}
	return changes
}

func (r *Replayer) diffModels(d *Diff, runA, runB *Cursor) error {
	a, b := runA.First.Start, runB.First.Start
	if a.Model == b.Model {
		return nil
	}
	unmatched := map[string]content.Hash{}
	for _, start := range []*eventlog.RunStart{a, b} {
		sources, err := r.Log.Sources(start.Sources)
		if err != nil {
			return err
		}
		// The recipe is compared as one more file.
		recipe := content.SourceFile{Path: "(how it was loaded)", Hash: content.Sum([]byte(sources.Recipe.String()))}
		for _, file := range append(slices.Clip(sources.Files), recipe) {
			if name := sources.Label(file); unmatched[name] == file.Hash {
				delete(unmatched, name)
			} else {
				unmatched[name] = file.Hash
			}
		}
	}
	parameters := d.listedChanges(engine.ParameterChanges(runA.Sim.Model, runB.Sim.Model))
	d.Model = &ModelChange{a.Model, b.Model, listed(d, slices.Sorted(maps.Keys(unmatched))), parameters}
	return nil
}

// callsFrom yields the calls that changed rec's state after origin.
func (r *Replayer) callsFrom(rec *Recording, origin eventlog.Origin) iter.Seq2[*Call, error] {
	return func(yield func(*Call, error) bool) {
		for e, err := range r.Log.RunEvents(rec.Run, nil) {
			if err != nil {
				yield(nil, err)
				return
			}
			if e.IsError || e.Start != nil || e.Seq <= origin.Seq && e.Step <= origin.Step {
				continue
			}
			command, err := Command(r.Log, e)
			arguments, _ := r.Log.Arguments(e) // Command has just read them
			if (command != nil || err != nil) && !yield(&Call{e.Seq, e.Tool, string(arguments), command}, err) {
				return
			}
		}
	}
}

func (d *Diff) diffCalls(callsA, callsB iter.Seq2[*Call, error]) error {
	nextA, stopA := iter.Pull2(callsA)
	defer stopA()
	nextB, stopB := iter.Pull2(callsB)
	defer stopB()
	for {
		a, errA, _ := nextA()
		b, errB, _ := nextB()
		switch {
		case errA != nil || errB != nil || a == nil && b == nil:
			return errors.Join(errA, errB)
		case a != nil && b != nil && reflect.DeepEqual(a.command, b.command):
		case len(d.Calls) < maxListed:
			d.Calls = append(d.Calls, newCallChange(a, b))
		default:
			d.Unlisted++
		}
	}
}

// shortValue gives a long value as a string with its start.
func shortValue(value jsontext.Value) jsontext.Value {
	if len(value) <= excerptBytes {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, args.ClipTo(string(value), excerptBytes/2)) // invalid UTF-8 is replaced
	return quoted
}

func newCallChange(a, b *Call) CallChange {
	calls := slices.DeleteFunc([]*Call{a, b}, func(c *Call) bool { return c == nil })
	for _, c := range calls {
		c.Arguments = comparableArguments(c.Arguments)
	}
	same := 0
	for len(calls) == 2 && same < min(len(a.Arguments), len(b.Arguments)) && a.Arguments[same] == b.Arguments[same] {
		same++
	}
	for _, c := range calls {
		if from := same - excerptBytes/2; from > 0 && len(c.Arguments) > excerptBytes {
			c.Arguments = "…" + strings.ToValidUTF8(c.Arguments[from:], "")
		}
		c.Arguments = args.ClipTo(c.Arguments, excerptBytes)
	}
	return CallChange{a, b}
}

// comparableArguments drops the session, and the spacing and key order that a client chose.
func comparableArguments(arguments string) string {
	var members map[string]jsontext.Value
	if json.Unmarshal([]byte(arguments), &members) != nil {
		return arguments
	}
	delete(members, "session_id")
	text, _ := json.Marshal(members, json.Deterministic(true), jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) // it was just parsed
	return string(text)
}

var errEnough = errors.New("no more rows are needed")

// firstDifference re-simulates both runs side by side. Each step is taken with the control that leaves it.
func firstDifference(ctx context.Context, a, b *Recording) (*StepDifference, error) {
	var errs [2]error
	rows := func(side int, rec *Recording) iter.Seq2[int64, []float64] {
		return func(yield func(int64, []float64) bool) {
			errs[side] = rec.Steps(ctx, func(step int64, row []float64) error {
				if !yield(step, row) {
					return errEnough
				}
				return nil
			})
		}
	}
	nextB, stopB := iter.Pull2(rows(1, b))
	var found *StepDifference
	var stepA, stepB int64
	for step, rowA := range rows(0, a) {
		otherStep, rowB, more := nextB()
		if !more {
			break
		}
		stepA, stepB = step, otherStep
		if d := compareRows(a, b, rowA, rowB, stepA == a.To || stepB == b.To); d != nil {
			found = &StepDifference{stepA, stepB, d.Field, d.A, d.B}
			break
		}
	}
	stopB()
	for side, rec := range []*Recording{a, b} {
		if errors.Is(errs[side], errEnough) {
			errs[side] = rec.Seek(ctx, []int64{stepA, stepB}[side]) // proves what was compared
		}
	}
	return found, errors.Join(errs[:]...)
}

// compareRows leaves out time, and at a run's last step, ctrl, which no longer acts.
func compareRows(a, b *Recording, rowA, rowB []float64, last bool) *engine.Difference {
	for i, signal := range a.Probe.Signals {
		other := b.Probe.Signals[i]
		if i == 0 || last && signal.Name == "ctrl" {
			continue
		}
		if d := engine.CompareVectors(signal.Name, rowA[signal.Start:signal.End], rowB[other.Start:other.End]); d != nil {
			return d
		}
	}
	return nil
}
