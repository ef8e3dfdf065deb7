package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// Rerun is the plan of a call of mujoco_rerun. The caller sets its Study.Hash, once it knows the model.
type Rerun struct {
	*Plan
	// ModelRun is one of the old runs, which all have one model.
	ModelRun uint64

	old     map[int]*study.Trial
	changes *configs.Template
	// hasNewProgram says that the rerun brings its own, which is written for the rerun's model.
	hasNewProgram bool
	// fork is set if the one old run began with a fork or a restore.
	fork *Fork
}

// NewRerun plans to repeat runs as they were at an event of their log, or with 0, as they are.
// text is the arguments as they are recorded.
func NewRerun(ctx context.Context, r *replay.Replayer, a *study.RerunArguments, text []byte, until uint64, rules engine.Rules) (*Rerun, error) {
	p := &Rerun{Plan: &Plan{}, old: map[int]*study.Trial{}, hasNewProgram: a.Program != nil || a.Hash != ""}
	if a.Config != nil {
		p.changes = new(rules.Template(*a.Config))
	}
	trials, err := p.readOld(r.Log, a, until)
	if err = cmp.Or(err, study.CheckName(a.Name)); err != nil {
		return nil, err
	}
	if p.changes != nil {
		if err := checkKeepsGroups(p.changes, trials[0]); err != nil {
			return nil, err
		}
	}
	for _, trial := range trials {
		p.old[trial.Index], p.Indexes = trial, append(p.Indexes, trial.Index)
	}
	p.ModelRun, p.checked, p.Setup = trials[0].Run, p.Indexes[:min(len(trials), Sampled)], p.setup
	recorded, err := p.readCalls(r.Log, trials, until)
	if err == nil {
		recorded, err = p.changePrograms(r.Log, recorded, a)
	}
	if err != nil {
		return nil, err
	}
	p.setCalls(recorded)
	if p.Study.Rules = rules.Version; rules.BatchesUseAllGiven && a.Config != nil {
		if err := p.dropParams(a.Config.ParamNames()); err != nil {
			return nil, err
		}
	}
	return p, p.readStart(ctx, r, text)
}

// readOld returns at least one trial. Each is a run.
func (p *Rerun) readOld(log *eventlog.Log, a *study.RerunArguments, until uint64) ([]*study.Trial, error) {
	if (a.Batch == 0) == (a.Run == 0) {
		return nil, errors.New("give either batch or run")
	}
	if a.Run != 0 {
		run, err := log.Run(uint64(a.Run))
		if err != nil {
			return nil, err
		}
		first, err := log.Event(run.Number)
		if err != nil {
			return nil, err
		}
		trial := study.OfRun(log, run, first)
		trial.Index, trial.Group, p.Study.Size = 0, nil, 1
		return []*study.Trial{trial}, nil
	}
	batch, err := study.Read(log, uint64(a.Batch))
	if err != nil {
		return nil, err
	}
	trials := slices.DeleteFunc(slices.Clone(batch.Trials), func(t *study.Trial) bool {
		return t.Run == 0 || until != 0 && t.Run > until
	})
	if len(trials) == 0 {
		return nil, fmt.Errorf("batch %d has no trial that can be repeated: %s", a.Batch, batch)
	}
	p.Study = eventlog.Study{Size: batch.Completeness().Size, Shard: batch.Study.Shard, Shards: batch.Study.Shards, Listed: batch.Study.Listed}
	p.Study.Groups = batch.Study.Groups
	if p.Study.Lacking = p.Study.Share() - len(trials); p.Study.Lacking > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("only %d trials have a run to repeat. The log has %s", len(trials), batch))
	}
	return trials, nil
}

// readStart takes the start state of a run that no config or keyframe gives.
func (p *Rerun) readStart(ctx context.Context, r *replay.Replayer, text []byte) error {
	first, err := r.Log.Event(p.ModelRun)
	if err != nil || !record.KindOf(first).TakesOverState {
		return err
	}
	var given struct {
		Config args.Object `json:"config"`
	}
	if err := args.DecodeKnown(text, &given); err != nil {
		return err
	}
	config, _ := given.Config.MarshalJSON() // it cannot fail
	return r.WithStateAfter(ctx, first.Seq, func(sim *engine.Sim) (err error) {
		if p.changes != nil {
			err = sim.Change(*p.changes)
		}
		p.fork = &Fork{sim.State().Clone(), fmt.Sprintf(`{"run":%d,"step":0,"config":%s}`, first.Run, config)}
		return err
	})
}

// OldRuns lists those that it repeats.
func (p *Rerun) OldRuns() (runs []uint64) {
	for _, index := range p.Indexes {
		runs = append(runs, p.old[index].Run)
	}
	return runs
}

// recordedSetup keeps the old run's rules, since they are part of its conditions: they say what its seed draws.
func (p *Rerun) recordedSetup(index int) (Setup, error) {
	old := p.old[index]
	setup := Setup{Drawn: old.Drawn, Group: old.Group, Reruns: old.Run, Fork: p.fork}
	first, err := old.Log.Event(old.Run)
	if err != nil {
		return setup, err
	}
	rules, err := engine.RulesOf(first.Start.Rules)
	if err != nil {
		return setup, err
	}
	setup.Rules = &rules
	setup.Config, err = record.RunConfig(first.Start)
	return setup, err
}

func (p *Rerun) setup(index int) (Setup, error) {
	setup, err := p.recordedSetup(index)
	if err != nil {
		return setup, err
	}
	return setup.under(p.changes)
}

// under merges changes, which may be nil, over the setup's config.
func (setup Setup) under(changes *configs.Template) (Setup, error) {
	if changes == nil {
		return setup, nil
	}
	merged, drawn, err := changes.Over(setup.Config)
	setup.Drawn = append(stillHolding(setup.Drawn, configs.Compare(setup.Config, merged), drawn), drawn...)
	setup.Config = merged
	return setup, err
}

// stillHolding leaves out the draws that a change has replaced.
func stillHolding(old []configs.Drawn, changes []configs.Change, redrawn []configs.Drawn) []configs.Drawn {
	return slices.DeleteFunc(slices.Clone(old), func(d configs.Drawn) bool {
		replaces := func(change configs.Change) bool {
			rest, within := strings.CutPrefix(d.Place, change.Key)
			return within && (rest == "" || rest[0] == '.' || rest[0] == '[')
		}
		samePlace := func(other configs.Drawn) bool { return other.Place == d.Place }
		return slices.ContainsFunc(changes, replaces) || slices.ContainsFunc(redrawn, samePlace)
	})
}
