package recording

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// This file leaves out the rollouts that a planner tries in other MjData than the real one. The script's hook
// recognises the planner, but only after its first rounds. So episodes that may be of those wait for their place in the log.
const (
	mostHeld, mostHeldSteps = 4096, 1000
	longestHold             = 30 * time.Second
)

// hold takes a finished episode. Those before it were no rollouts if it starts neither as a copy nor as they did.
func (p *process) hold(e *episode) error {
	if len(p.held) > 0 && e.CopiedFrom == 0 && !slices.Equal(e.firstPose(), p.held[0].firstPose()) {
		if err := p.logHeld(); err != nil {
			return err
		}
	}
	if p.held = append(p.held, e); len(p.held) == 1 {
		p.heldSince = time.Now()
	}
	isReal := e.rollouts > 0 || e.index.Steps > mostHeldSteps && !e.precedesCopy
	if isReal || p.options.Rollouts || len(p.held) >= mostHeld || time.Since(p.heldSince) > longestHold {
		return p.logHeld()
	}
	return nil
}

func (p *process) logHeld() error {
	held := p.held
	p.held = nil
	for _, e := range held {
		if err := p.logEpisode(e); err != nil {
			return err
		}
	}
	return nil
}

// dropRollouts follows the news that a simulation has begun a rollout for a planned one.
func (p *process) dropRollouts(ctx context.Context, simulation, planned uint32) error {
	if err := p.catchUpAll(ctx); err != nil {
		return err
	}
	origin := p.open[planned]
	if origin == nil {
		return p.end(simulation)
	}
	if origin.rollouts == 0 {
		p.dropEarlierRollouts(origin)
	}
	p.countRollout(origin)
	return p.end(simulation)
}

// dropEarlierRollouts drops the episodes that began as copies of a planned one. Those of the first round were copies
// of a simulation that had not moved yet. They are known by its first pose, and by being as long as the others.
// In an MjData that is never reset they make one episode together.
func (p *process) dropEarlierRollouts(origin *episode) {
	for _, e := range slices.AppendSeq(slices.Clone(p.held), maps.Values(p.open)) {
		if e.CopiedFrom == origin.simulation {
			p.horizon = max(p.horizon, e.steps())
		}
	}
	drops := func(e *episode) bool {
		isAsLong := p.horizon > 0 && (e.steps() == p.horizon || e.precedesCopy && e.steps()%p.horizon == 0)
		isOfFirstRound := isAsLong && e.simulation != origin.simulation && slices.Equal(e.firstPose(), origin.firstPose())
		isRollout := e.rollouts == 0 && (e.CopiedFrom == origin.simulation || isOfFirstRound)
		if isRollout {
			p.countRollout(origin)
		}
		return isRollout
	}
	p.held = slices.DeleteFunc(p.held, drops)
	for simulation, e := range p.open {
		if drops(e) {
			p.drop(simulation)
		}
	}
}

// countRollout notes one that was left out of an episode, which may be nil.
func (p *process) countRollout(origin *episode) {
	if origin != nil {
		origin.rollouts++
	}
	p.locked(func() { p.result.Rollouts++ })
}

func (p *process) catchUpAll(ctx context.Context) (err error) {
	for _, simulation := range slices.Sorted(maps.Keys(p.backlogs)) {
		err = cmp.Or(err, p.catchUp(ctx, p.backlogs[simulation], 0))
	}
	clear(p.backlogs)
	return err
}
