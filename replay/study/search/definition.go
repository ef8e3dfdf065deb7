// Package search says what a search asks, which batch each of its rounds is, and what its recorded rounds come to.
// Package strategy chooses the rounds, and package run runs them.
package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search/strategy"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

const maxPlaces = 20

// Definition is a search's arguments, checked as far as they can be without its model.
type Definition struct {
	Name    string
	Problem strategy.Problem
	// Places names the Problem's Ranges.
	Places []string
	// Start has the starting values that are known. The study's own config and program give the others.
	Start []configs.Drawn

	written written
	// drawn has a distribution for each place of vary other than the limit's.
	drawn []configs.Drawn
	// seeds has that of each of the search's conditions.
	seeds []int64
}

// written is what a search's arguments and a round's have in common, as text.
type written struct {
	SessionID string             `json:"session_id"`
	Name      string             `json:"name,omitzero"`
	Configs   []args.Object      `json:"configs,omitzero"`
	Config    args.Object        `json:"config,omitzero"`
	Seeds     []int64            `json:"seeds,omitzero"`
	Grid      []args.Object      `json:"grid,omitzero"`
	Calls     []study.ListedCall `json:"calls,omitzero"`
	Require   args.Object        `json:"require,omitzero"`
}

// Define reads the arguments of a call that starts a search.
func Define(text []byte) (_ *Definition, err error) {
	var a study.SearchArguments
	d := &Definition{}
	if err := cmp.Or(args.DecodeRecorded(text, &a), args.DecodeKnown(text, &d.written)); err != nil {
		return nil, err
	}
	d.Name, d.Problem.Budget = a.Name, a.Budget
	if d.Problem.Require, err = stats.ParseRequire(a.Require); err != nil {
		return nil, err
	}
	if err := cmp.Or(d.readSeeds(&a), d.readGoal(a.Question), d.readRanges(a.Question)); err != nil {
		return nil, err
	}
	return d, d.checkSizes()
}

// readSeeds goes on from the study's own seeds to two more sets, which follow the greatest.
func (d *Definition) readSeeds(a *study.SearchArguments) (err error) {
	conditions := &study.TrialsArguments{Configs: a.Configs, Config: a.Config, Seeds: a.Seeds, Trials: a.Trials}
	if a.Configs == nil && a.Seeds == nil && a.Trials == nil {
		conditions.Trials = new(1)
	}
	if d.seeds, err = plan.Seeds(conditions); err != nil {
		return err
	}
	d.Problem.Trials, d.Problem.Seed = len(d.seeds), d.seeds[0]
	greatest := slices.Max(d.seeds)
	if greatest > math.MaxInt64-int64(strategy.Sets*len(d.seeds)) {
		return fmt.Errorf("the seed %d leaves no greater ones for the confirmation", greatest)
	}
	for i := range (strategy.Sets - 1) * d.Problem.Trials {
		d.seeds = append(d.seeds, greatest+1+int64(i))
	}
	return nil
}

func (d *Definition) readGoal(q study.Question) (err error) {
	given := slices.DeleteFunc([]string{q.Maximize, q.Minimize, q.Limit}, func(goal string) bool { return goal == "" })
	switch {
	case len(given) != 1:
		return errors.New("give one of maximize and minimize, which take a statistic, and limit, which takes a place of vary")
	case q.Limit != "" && len(d.Problem.Require) == 0:
		return errors.New(`limit: needs require, which says what must hold, as {"success.rate": "== 1"}`)
	case q.Limit != "":
		return nil
	}
	d.Problem.Maximize = q.Maximize != ""
	if d.Problem.Objective, err = stats.ParseStatistic(given[0]); err != nil {
		return fmt.Errorf("%s: %w", d.Goal(), err)
	}
	return nil
}

// Goal is the name of the argument that says what is sought.
func (d *Definition) Goal() string {
	switch {
	case d.Problem.Maximize:
		return "maximize"
	case d.IsLimit():
		return "limit"
	}
	return "minimize"
}

// Question is as in "search to minimize cycle_s.mean".
func (d *Definition) Question() string {
	if d.IsLimit() {
		return "search for the limit of " + d.Places[0]
	}
	return fmt.Sprintf("search to %s %s", d.Goal(), d.Problem.Objective)
}

// Title is its name, or else its Question.
func (d *Definition) Title() string { return cmp.Or(d.Name, d.Question()) }

// IsLimit reports whether it seeks how far its one place can go.
func (d *Definition) IsLimit() bool { return d.Problem.Objective == "" && !d.Problem.Maximize }

func (d *Definition) readRanges(q study.Question) error {
	members, _ := reply.ParseObject(q.Vary) // it is an object, or absent
	if len(members) == 0 || len(members) > maxPlaces {
		return fmt.Errorf(`vary: takes 1 to %d places, as in {"params.speed": [0.01, 0.05]}`, maxPlaces)
	}
	var names []string
	for _, member := range members {
		r, err := readRange(member.Value, member.Name == q.Limit)
		if err != nil {
			return fmt.Errorf("vary: %s: %w", args.Clip(member.Name), err)
		}
		if names = append(names, member.Name); q.Limit == "" || q.Limit == member.Name {
			d.Places, d.Problem.Ranges = append(d.Places, member.Name), append(d.Problem.Ranges, r)
			continue
		}
		distribution := "uniform"
		if r.IsLogarithmic() {
			distribution = "log_uniform"
		}
		bounds := reply.New(0).Raw("{").Key(distribution).Raw("[").Exact(r.Lo).Exact(r.Hi).End(']').End('}')
		d.drawn = append(d.drawn, configs.Drawn{Place: member.Name, Value: bounds.Bytes()})
	}
	if d.Places == nil {
		return fmt.Errorf("limit: %q is not a place of vary%s", args.Clip(q.Limit), args.Suggest(q.Limit, names))
	}
	return nil
}

func readRange(text jsontext.Value, mayDescend bool) (strategy.Range, error) {
	var read struct {
		Ends []float64 `json:"ends" min:"-1e100" max:"1e100"`
	}
	if args.Decode(fmt.Appendf(nil, `{"ends":%s}`, text), &read) != nil || len(read.Ends) != 2 {
		return strategy.Range{}, fmt.Errorf("takes two numbers, [lo, hi], not %s", args.Clip(string(text)))
	}
	r := strategy.Range{Lo: read.Ends[0], Hi: read.Ends[1]}
	switch {
	case math.Abs(r.Hi-r.Lo) <= max(1e-9*math.Abs(r.Lo), 1e-100):
		return r, errors.New("lo and hi must differ; a fixed value belongs in config")
	case r.Lo > r.Hi && !mayDescend:
		return r, errors.New("lo must be less than hi; only a limit can be sought downward")
	}
	return r, nil
}

func (d *Definition) checkSizes() error {
	p := &d.Problem
	if p.Budget < p.LeastBudget() {
		return fmt.Errorf("budget: counts all trials, and must be at least %d: two candidates and the confirmation, at %d each",
			p.LeastBudget(), p.Trials)
	}
	if len(d.drawn) > 0 && p.Trials == 1 {
		return fmt.Errorf("limit: %s is drawn anew for each trial, so give trials", args.Clip(d.drawn[0].Place))
	}
	for _, criterion := range p.Require {
		if !p.CanHold(criterion) {
			return fmt.Errorf("require: %s cannot be %s with %d trials for each candidate; give more trials, or another bound",
				args.Clip(string(criterion.Statistic)), criterion.Needs(), p.Trials)
		}
	}
	return nil
}

// Identity hashes a model and what the search asks of it.
func (d *Definition) Identity(model content.Hash) (content.Hash, error) {
	asked := d.written
	asked.SessionID, asked.Seeds = "", d.seeds[:d.Problem.Trials]
	p := &d.Problem
	text, err := json.Marshal([]any{asked, d.Places, p.Ranges, configs.FormatDrawn(d.drawn), p.Budget, d.Goal(), p.Objective})
	return content.Sum(append(text, model[:]...)), err
}

// Values names the coordinates of a point.
func (d *Definition) Values(point []float64) (values []configs.Drawn) {
	for i, value := range point {
		values = append(values, configs.Drawn{Place: d.Places[i], Value: reply.New(0).Exact(value).Bytes()})
	}
	return values
}

// pointOf undoes Values. It is nil unless every place has a number.
func (d *Definition) pointOf(values []configs.Drawn) []float64 {
	point := make([]float64, len(d.Places))
	for i, place := range d.Places {
		at := slices.IndexFunc(values, func(value configs.Drawn) bool { return value.Place == place })
		if at < 0 || json.Unmarshal(values[at].Value, &point[i]) != nil {
			return nil
		}
	}
	return point
}

// Probe gives the arguments of a batch at both ends of the ranges, which shows whether the model and the program allow them.
func (d *Definition) Probe() ([]byte, error) {
	var lo, hi []float64
	for _, r := range d.Problem.Ranges {
		lo, hi = append(lo, r.Lo), append(hi, r.Hi)
	}
	return d.Arguments(strategy.Round{Points: [][]float64{lo, hi}, To: d.Problem.Trials})
}

// Arguments gives those of the call of mujoco_run_trials that a round is. Only the answer's confirmation has a verdict.
func (d *Definition) Arguments(round strategy.Round) ([]byte, error) {
	w := d.written
	if !d.Problem.Confirms(round) {
		w.Require = nil
	}
	w.Grid = nil
	for _, point := range round.Points {
		w.Grid = append(w.Grid, args.Object(configs.FormatDrawn(append(d.Values(point), d.drawn...))))
	}
	if start := slices.Concat(d.Start, d.drawn); round.Points == nil && len(start) > 0 {
		w.Grid = []args.Object{args.Object(configs.FormatDrawn(start))}
	}
	if w.Seeds = d.seeds[round.From:round.To]; w.Configs != nil {
		w.Seeds, w.Configs = nil, nil
		for i := round.From; i < round.To; i++ {
			seed := fmt.Appendf(nil, `{"seed":%d}`, d.seeds[i])
			w.Configs = append(w.Configs, configs.MergeObjects(d.written.Configs[i%d.Problem.Trials], seed))
		}
	}
	return json.Marshal(w)
}
