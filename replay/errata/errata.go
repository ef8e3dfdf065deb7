// Package errata tells which recorded runs met a fault of the release that recorded them.
//
// Such a run replays as it did, so its record is sound and its numbers are still wrong.
package errata

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// erratum is one fault.
type erratum struct {
	// says completes "run 3 met a fault of an earlier release: ", with what came out wrong.
	says string
	// isOfModel says that the model alone decides, so that met is asked once for each model.
	isOfModel bool
	// met is asked about every run, so it must return at once for one that this release started.
	met func(context.Context, *subject) (bool, error)
	// family, if not nil, is for a met that is slow. It names a group of like runs, or is empty for a run that is in none.
	// If the first sampleSize of a group all get one answer, so do the rest.
	family func(*subject) string
}

const sampleSize = 100

// ask is met, unless the run's family has settled the answer. tallies counts each family's answers.
func (e erratum) ask(ctx context.Context, s *subject, tallies map[familyAnswer]int) (bool, error) {
	if e.family == nil || e.family(s) == "" {
		return e.met(ctx, s)
	}
	family := e.says + e.family(s)
	if yes, no := tallies[familyAnswer{family, true}], tallies[familyAnswer{family, false}]; yes+no >= sampleSize && yes*no == 0 {
		return yes > 0, nil
	}
	met, err := e.met(ctx, s)
	tallies[familyAnswer{family, met}]++
	return met, err
}

type familyAnswer struct {
	family string
	met    bool
}

// all lists the faults by their subject. Each list is in the file of that name.
var all = slices.Concat[[]erratum](
	setErrata,

	urdfErrata, attachErrata, forceErrata,

	ikErrata,
	delayErrata,

	rerunErrata,

	programErrata,
)

// subject is a run to examine.
type subject struct {
	*replay.Replayer
	run     *eventlog.Run
	first   *eventlog.Event
	rules   engine.Rules
	config  configs.Config
	sources *content.Sources
}

// model compiles the run's model as it was recorded. The caller releases it.
func (s *subject) model(ctx context.Context) (*compiler.Lease, error) {
	return s.Models.Rebuild(ctx, s.sources, s.Log.Blob)
}

// Notice names the runs that met one fault.
type Notice struct {
	Fault string `json:"fault"`
	// Runs has the first of them.
	Runs     []uint64 `json:"runs"`
	RunCount int      `json:"run_count"`
}

const mostListed = 10

func (n Notice) String() string {
	runs := "run " + strings.ReplaceAll(strings.Trim(fmt.Sprint(n.Runs), "[]"), " ", ", ")
	if n.RunCount > 1 {
		runs = strings.Replace(runs, "run", "runs", 1)
	}
	if more := n.RunCount - len(n.Runs); more > 0 {
		runs += fmt.Sprintf(" and %d more", more)
	}
	return runs + " met a fault of an earlier release: " + n.Fault
}

// Find examines runs, and gives a notice for each fault that any of them met.
func Find(ctx context.Context, r *replay.Replayer, runs []uint64) ([]Notice, error) {
	type modelFault struct {
		sources content.Hash
		fault   int
	}
	known, tallies := map[modelFault]bool{}, map[familyAnswer]int{}
	notices := make([]Notice, len(all))
	for _, number := range runs {
		s, err := newSubject(r, number)
		if err != nil {
			return nil, err
		}
		for i, fault := range all {
			key := modelFault{s.first.Start.Sources, i}
			met, isKnown := known[key]
			if !isKnown {
				if met, err = fault.ask(ctx, s, tallies); err != nil {
					return nil, fmt.Errorf("run %d: %w", number, err)
				}
			}
			if fault.isOfModel {
				known[key] = met
			}
			if met {
				notices[i].add(fault, number)
			}
		}
	}
	return slices.DeleteFunc(notices, func(n Notice) bool { return n.RunCount == 0 }), nil
}

func (n *Notice) add(fault erratum, run uint64) {
	n.Fault = fault.says
	if n.RunCount++; len(n.Runs) < mostListed {
		n.Runs = append(n.Runs, run)
	}
}

func newSubject(r *replay.Replayer, number uint64) (s *subject, err error) {
	s = &subject{Replayer: r}
	if s.run, err = r.Log.Run(number); err != nil {
		return nil, err
	}
	if s.first, err = eventlog.First(r.Log.RunEvents(s.run, nil)); err != nil {
		return nil, err
	}
	if s.config, s.sources, err = r.Claims(s.first); err != nil {
		return nil, err
	}
	s.rules, err = engine.RulesOf(s.first.Start.Rules)
	return s, err
}
