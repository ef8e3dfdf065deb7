// Package errata tells which recorded runs met a fault of the release that recorded them.
//
// Such a run replays as it did, so its record is sound and its numbers are still wrong.
package errata

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// erratum is one fault.
type erratum struct {
	// says completes "run 3 met a fault of an earlier release: ", with what came out wrong.
	says string
	// met is asked about every run, so it must return at once for one that this release started.
	met func(context.Context, *subject) (bool, error)
	// decidedBy, if not nil, gives all that the answer depends on besides the model. Runs that agree in it share one answer.
	decidedBy func(*subject) content.Hash
}

func modelAlone(*subject) content.Hash { return content.Hash{} }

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
	lease   *compiler.Lease
}

// model compiles the run's model as it was recorded. It lasts until close.
func (s *subject) model(ctx context.Context) (_ *compiler.Lease, err error) {
	if s.lease == nil {
		s.lease, err = s.Models.Rebuild(ctx, s.sources, s.Log.Blob)
	}
	return s.lease, err
}

// eventsOf yields the run's events of a kind, without reading its others.
func (s *subject) eventsOf(kind *record.Kind) iter.Seq2[*eventlog.Event, error] {
	ofTool := s.Log.Events(eventlog.EventQuery{Run: s.first.Run, Tool: kind.Name})
	return func(yield func(*eventlog.Event, error) bool) {
		for e, err := range ofTool {
			if (err != nil || record.KindOf(e) == kind) && !yield(e, err) {
				return
			}
		}
	}
}

func (s *subject) close() { s.lease.Release() }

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
	var answers sharedAnswers
	met := make([][]bool, len(runs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mostAtOnce)
	for i, number := range runs {
		group.Go(func() (err error) {
			if met[i], err = answers.examine(ctx, r, number); err != nil {
				return fmt.Errorf("run %d: %w", number, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	notices := make([]Notice, len(all))
	for i, number := range runs {
		for fault := range all {
			if met[i][fault] {
				notices[fault].add(all[fault], number)
			}
		}
	}
	return slices.DeleteFunc(notices, func(n Notice) bool { return n.RunCount == 0 }), nil
}

// mostAtOnce bounds the runs that are examined at a time, since each may need a simulation.
var mostAtOnce = min(cores.Count(), 4)

// sharedAnswers has a func() (bool, error) for each question.
type sharedAnswers struct{ sync.Map }

type question struct {
	fault            int
	sources, details content.Hash
}

// examine says for each of all whether a run met it.
func (a *sharedAnswers) examine(ctx context.Context, r *replay.Replayer, number uint64) (met []bool, err error) {
	if err = context.Cause(ctx); err != nil {
		return nil, err
	}
	s, err := newSubject(r, number)
	if err != nil {
		return nil, err
	}
	defer s.close()
	met = make([]bool, len(all))
	for i, fault := range all {
		ask := func() (bool, error) { return fault.met(ctx, s) }
		if fault.decidedBy != nil {
			shared, _ := a.LoadOrStore(question{i, s.first.Start.Sources, fault.decidedBy(s)}, sync.OnceValues(ask))
			ask = shared.(func() (bool, error))
		}
		if met[i], err = ask(); err != nil {
			return nil, err
		}
	}
	return met, nil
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
