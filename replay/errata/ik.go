package errata

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

var ikErrata = []erratum{{
	says: "IK said reached for a pose at which its ctrl does not arrive, or which breaks a constraint",
	met:  metFalseReach,
}}

// metFalseReach asks each of the run's questions again, and tries the answers.
func metFalseReach(ctx context.Context, s *subject) (met bool, err error) {
	if s.rules.IKArrives {
		return false, nil
	}
	var programs []string
	for _, kind := range []*record.Kind{record.IK, record.Program} {
		for e, err := range s.eventsOf(kind) {
			if err != nil {
				return false, err
			}
			arguments, err := s.Log.Arguments(e)
			if err == nil && kind == record.IK {
				met, err = s.isFalseReply(ctx, e, arguments)
			} else if asksIK.Match(arguments) {
				programs = append(programs, string(arguments))
			}
			if met || err != nil {
				return met, ignoreDivergence(err)
			}
		}
	}
	if programs == nil {
		return false, nil
	}
	met, err = s.programsReachFalsely(ctx, strings.Join(programs, "")+string(s.config.JSON()))
	return met, ignoreDivergence(err)
}

var (
	asksIK = regexp.MustCompile(`\.ik\b`)
	// joinsFrame finds a frame that is put together, as in "site:" + name.
	joinsFrame = regexp.MustCompile(`(site|body):\W`)
)

func (s *subject) isFalseReply(ctx context.Context, e *eventlog.Event, arguments []byte) (isFalse bool, err error) {
	var target engine.Target
	if err := args.DecodeKnown(arguments, &target); err != nil {
		return false, err
	}
	err = s.WithStateAfter(ctx, e.Seq, func(sim *engine.Sim) error {
		sim.OnFalseReach(func() { isFalse = true })
		_, err := sim.IK(target)
		return err
	})
	return isFalse, err
}

// programsReachFalsely replays the run, unless the old search was sure to be right about every frame that text names.
// That spares the trials of a plain arm.
func (s *subject) programsReachFalsely(ctx context.Context, text string) (isFalse bool, err error) {
	c, err := s.At(ctx, s.run.Number, 0)
	if err != nil {
		return false, err
	}
	defer c.Close()
	isJoined := joinsFrame.MatchString(text)
	isDoubtful := func(kind string, names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			frame := kind + ":" + name
			return (isJoined || strings.Contains(text, frame)) && c.Sim.MayReachFalsely(frame)
		})
	}
	if !isDoubtful("site", c.Model.Sites.Names) && !isDoubtful("body", c.Model.Bodies.Names) {
		return false, nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.Sim.OnFalseReach(func() { isFalse = true; stop() })
	c.RunSources()
	if err = c.Forward(ctx, math.MaxInt64); isFalse {
		return true, nil
	}
	return false, err
}
