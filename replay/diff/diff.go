// Package diff says how two runs differ, and where their states part.
package diff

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
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/inorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// maxListed bounds each list of a Diff.
const maxListed = 12

// Diff is how two runs differ. Runs that are related by forks are compared from the later one's start on.
type Diff struct {
	RunA     uint64 `json:"run_a"`
	RunB     uint64 `json:"run_b"`
	SessionA string `json:"session_a"`
	SessionB string `json:"session_b"`
	StepsA   int64  `json:"steps_a"`
	StepsB   int64  `json:"steps_b"`
	// Model is nil if the models are the same.
	Model  *ModelChange     `json:"model"`
	Config []configs.Change `json:"config"`
	// Calls pairs the calls that changed state, in order, and lists the unequal pairs.
	Calls []CallChange `json:"calls"`
	// Programs pairs the calls of programs, also those that failed, and lists the unequal pairs.
	Programs []ProgramChange `json:"programs,omitempty"`
	// Unlisted counts the differences in files, parameters, config and calls beyond the first few of each.
	Unlisted int `json:"unlisted,omitzero"`
	// FirstInput is set for two recorded scripts that gave the physics different things.
	FirstInput *engine.InputDifference `json:"first_input,omitzero"`
	// FirstDifference is nil if qpos, qvel and ctrl agree for as long as both runs last.
	FirstDifference *StepDifference `json:"first_difference"`
	// Deviation is set if another engine recorded a run. The states then count as agreeing while they are within tolerance.
	Deviation *replay.Deviation `json:"deviation,omitzero"`
}

// ModelChange gives both model hashes, and the files and parameters that differ.
type ModelChange struct {
	A     content.Hash `json:"a"`
	B     content.Hash `json:"b"`
	Files []string     `json:"files"`
	// Parameters compares the models as they were loaded. What a config sets is in the Diff's Config.
	Parameters []configs.Change `json:"parameters"`
}

// CallChange is the calls at one position. A run that has ended by then has nil.
type CallChange struct {
	A *RecordedCall `json:"a"`
	B *RecordedCall `json:"b"`
}

// RecordedCall is one side of a CallChange. Long arguments are cut to where they first differ from the other run's.
type RecordedCall struct {
	Seq       uint64 `json:"seq"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	command   engine.Command
	// step and state are those that it led to.
	step  int64
	state content.Hash
}

// StepDifference is the first number in which two runs part. Step counts in run A, and StepB in run B.
type StepDifference struct {
	Step  int64   `json:"step"`
	StepB int64   `json:"step_b"`
	Field string  `json:"field"`
	A     float64 `json:"a"`
	B     float64 `json:"b"`
}

// Runs compares two runs.
func Runs(ctx context.Context, r *replay.Replayer, runA, runB uint64) (*Diff, error) {
	var sides [2]*trace.Sampler
	for i, run := range []uint64{runA, runB} {
		rec, err := trace.Open(ctx, r, run, []string{"qpos", "qvel", "ctrl"})
		if err != nil {
			return nil, err
		}
		defer rec.Close()
		rec.UseAllCores(r)
		sides[i] = rec
	}
	a, b := sides[0], sides[1]
	d := &Diff{
		RunA: runA, RunB: runB, SessionA: a.Run.Session, SessionB: b.Run.Session,
		StepsA: a.Run.Steps, StepsB: b.Run.Steps, Calls: []CallChange{},
	}
	d.Config = d.listedChanges(configs.Compare(*a.Sim.Config(), *b.Sim.Config()))
	fromA, fromB := align(r.Log, a, b)
	a.From, b.From = fromA.Step, fromB.Step
	agreed, err := d.diffCalls(inorder.Ahead(ctx, callsFrom(r.Log, a, fromA)), inorder.Ahead(ctx, callsFrom(r.Log, b, fromB)))
	if err = errors.Join(err, diffModels(r.Log, d, a.Cursor, b.Cursor), d.diffPrograms(r, a.Run, b.Run)); err != nil {
		return d, err
	}
	if startAlike(a, b) {
		a.From, b.From = agreed, agreed
	}
	if d.FirstInput, err = firstInput(a.Cursor, b.Cursor); err != nil {
		return d, err
	}
	d.FirstDifference, err = firstDifference(ctx, r, a, b)
	d.Deviation = r.Deviation()
	return d, err
}

// startAlike reports whether equal calls must take two runs through equal states, which then need no simulation.
func startAlike(a, b *trace.Sampler) bool {
	sameSetup := a.First.Start.Model == b.First.Start.Model && a.First.Start.ConfigHash == b.First.Start.ConfigHash
	return sameSetup && a.Rules == b.Rules && a.First.State == b.First.State && a.From == 0 && b.From == 0
}

func listed[T any](d *Diff, all []T) []T {
	d.Unlisted += max(len(all)-maxListed, 0)
	return all[:min(len(all), maxListed)]
}

func (d *Diff) listedChanges(all []configs.Change) []configs.Change {
	changes := listed(d, all)
	for i, change := range changes {
		changes[i] = configs.Change{Key: args.Clip(change.Key), A: shortValue(change.A), B: shortValue(change.B)}
	}
	return changes
}

func diffModels(log *eventlog.Log, d *Diff, runA, runB *replay.Cursor) error {
	a, b := runA.First.Start, runB.First.Start
	if a.Model == b.Model {
		return nil
	}
	unmatched := map[string]content.Hash{}
	for _, start := range []*eventlog.RunStart{a, b} {
		sources, err := log.Sources(start.Sources)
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
	parameters := d.listedChanges(configs.CompareModels(runA.Sim.Model.Model, runB.Sim.Model.Model))
	d.Model = &ModelChange{a.Model, b.Model, listed(d, slices.Sorted(maps.Keys(unmatched))), parameters}
	return nil
}

// callsFrom yields the calls that changed rec's state after origin, and the failed one in which a trial ends.
func callsFrom(log *eventlog.Log, rec *trace.Sampler, origin eventlog.Origin) iter.Seq2[*RecordedCall, error] {
	return func(yield func(*RecordedCall, error) bool) {
		for e, err := range log.RunEvents(rec.Run, nil) {
			if err != nil {
				yield(nil, err)
				return
			}
			leftNoTrace := e.IsError && (!rec.EndsInAttempt() || e.Seq != rec.Run.Last)
			if leftNoTrace || e.Start != nil || e.Seq <= origin.Seq && e.Step <= origin.Step {
				continue
			}
			command, err := record.Command(log, e)
			arguments, _ := log.Arguments(e) // Command has just read them
			if (command != nil || err != nil) && !yield(&RecordedCall{e.Seq, e.Tool, string(arguments), command, e.Step, e.State}, err) {
				return
			}
		}
	}
}

// diffCalls returns the step up to which both runs made the same calls and recorded the same states.
func (d *Diff) diffCalls(callsA, callsB iter.Seq2[*RecordedCall, error]) (agreed int64, err error) {
	nextA, stopA := iter.Pull2(callsA)
	defer stopA()
	nextB, stopB := iter.Pull2(callsB)
	defer stopB()
	for agreeing := true; ; {
		a, errA, _ := nextA()
		b, errB, _ := nextB()
		if errA != nil || errB != nil || a == nil && b == nil {
			return agreed, errors.Join(errA, errB)
		}
		same := a != nil && b != nil && reflect.DeepEqual(a.command, b.command)
		agreeing = agreeing && same && a.step == b.step && a.state == b.state
		switch {
		case agreeing:
			agreed = a.step
		case same:
		case len(d.Calls) < maxListed:
			d.Calls = append(d.Calls, newCallChange(a, b))
		default:
			d.Unlisted++
		}
	}
}

// shortValue gives a long value as a string with its start.
func shortValue(value jsontext.Value) jsontext.Value {
	if len(value) <= wording.ExcerptBytes {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, args.ClipTo(string(value), wording.ExcerptBytes/2)) // invalid UTF-8 is replaced
	return quoted
}

func newCallChange(a, b *RecordedCall) CallChange {
	calls := slices.DeleteFunc([]*RecordedCall{a, b}, func(c *RecordedCall) bool { return c == nil })
	for _, c := range calls {
		c.Arguments = comparableArguments(c.Arguments)
	}
	same := 0
	for len(calls) == 2 && same < min(len(a.Arguments), len(b.Arguments)) && a.Arguments[same] == b.Arguments[same] {
		same++
	}
	for _, c := range calls {
		if from := same - wording.ExcerptBytes/2; from > 0 && len(c.Arguments) > wording.ExcerptBytes {
			c.Arguments = "…" + strings.ToValidUTF8(c.Arguments[from:], "")
		}
		c.Arguments = args.ClipTo(c.Arguments, wording.ExcerptBytes)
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
	text, _ := json.Marshal(members,
		json.Deterministic(true), jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) // it was just parsed
	return string(text)
}
