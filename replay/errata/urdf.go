package errata

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// These faults are in a recorded model, so a fork or a rerun that keeps that model has them too.
var urdfErrata = []erratum{
	urdfFault("the URDF's links have the wrong mass or inertia: "+
		"the rpy of an <inertial> was dropped, or a link without <inertial> was weighed", differInInertia),
	urdfFault("the URDF's joints have the wrong limits: one with a missing or equal lower and upper moved freely, "+
		"or a limit held a planar or a mimic joint", differInRanges),
	urdfFault("the URDF's joints start outside their limits, and are thrown into them unless a position is set first",
		func(recorded, right *mujoco.Model) bool {
			return !slices.Equal(recorded.StartQpos(), right.StartQpos())
		}),
	urdfFault("the URDF's planar joints got no actuators",
		func(recorded, right *mujoco.Model) bool { return recorded.NU != right.NU }),
	{
		says: "set raised the force or the range of a URDF's joint, and the file's own limit still held; " +
			"the actuator's force signal may be more than the joint got",
		met: raisedLimitInVain,
	},
}

var attachErrata = []erratum{{
	says: "an attached part has the wrong pose, mass or size: its site's fromto or angles were misread, " +
		"or settotalmass or fitaabb did not apply to its own file alone",
	decidedBy: modelAlone,
	met: func(ctx context.Context, s *subject) (bool, error) {
		right := s.sources.Recipe
		right.AttachRules = compiler.WithCurrentRules(right).AttachRules
		return s.differsFrom(ctx, right, func(recorded, right *mujoco.Model) bool { return !recorded.SamePhysics(right) })
	},
}}

func urdfFault(says string, differ func(recorded, right *mujoco.Model) bool) erratum {
	return erratum{says: says, decidedBy: modelAlone, met: func(ctx context.Context, s *subject) (bool, error) {
		right := s.sources.Recipe
		right.URDFRules = compiler.WithCurrentRules(right).URDFRules
		return s.differsFrom(ctx, right, differ)
	}}
}

// differsFrom compares the run's model with the one that another recipe gives for the same files.
// A model that the other recipe refuses differs in every way.
func (s *subject) differsFrom(ctx context.Context, recipe content.Recipe, differ func(recorded, other *mujoco.Model) bool) (bool, error) {
	if recipe.String() == s.sources.Recipe.String() {
		return false, nil
	}
	recorded, err := s.model(ctx)
	if err != nil {
		return false, err
	}
	sources := *s.sources
	sources.Recipe = recipe
	other, err := s.Models.Rebuild(ctx, &sources, s.Log.Blob)
	if err != nil {
		return true, context.Cause(ctx)
	}
	defer other.Release()
	return differ(recorded.Compiled(), other.Compiled()), nil
}

func differInInertia(recorded, right *mujoco.Model) bool {
	// An rpy such as 1.5708 or 3.1416 turns an inertia by less than this share of it beyond a right angle.
	const tolerance = 1e-4
	for body := range recorded.Bodies.Items {
		if !recorded.FeelsForces(body) {
			continue
		}
		was, is := recorded.Link(body), right.Link(body)
		bound := tolerance * slices.Max(is.Inertia[:])
		before, after := recorded.InertiaTensor(body), right.InertiaTensor(body)
		if was.Mass != is.Mass || !slices.EqualFunc(before[:], after[:], func(a, b float64) bool { return math.Abs(a-b) <= bound }) {
			return true
		}
	}
	return false
}

func differInRanges(recorded, right *mujoco.Model) bool {
	return !slices.EqualFunc(recorded.Joints.Items, right.Joints.Items, func(a, b mujoco.Joint) bool {
		return a.Range == b.Range || a.Range != nil && b.Range != nil && *a.Range == *b.Range
	})
}

// raisedLimitInVain finds an actuator that a config made stronger than its joint's effort, or narrower than its joint's new range.
func raisedLimitInVain(ctx context.Context, s *subject) (bool, error) {
	recipe := s.sources.Recipe
	if recipe.Actuators == "" || recipe.URDFRules == compiler.WithCurrentRules(recipe).URDFRules {
		return false, nil
	}
	setsLimit := false
	for path := range s.config.Set {
		setsLimit = setsLimit || strings.HasSuffix(path, "range") || strings.HasSuffix(path, ".gear")
	}
	if !setsLimit {
		return false, nil
	}
	cursor, err := s.Open(ctx, s.run.Number)
	if err != nil {
		return false, err
	}
	defer cursor.Close()
	loaded, actual := cursor.Model.Compiled(), cursor.Sim.Actual().Compiled()
	for id, actuator := range actual.Actuators.Items {
		joint := actuator.Joint
		if joint < 0 {
			continue
		}
		if effort := actual.Effort(joint); effort > 0 && actual.Strength(id) > max(effort, loaded.Strength(id)) {
			return true, nil
		}
		inputs, was, is := actuator.Ranges[0], loaded.Joints.Items[joint].Range, actual.Joints.Items[joint].Range
		keptFilesRange := actuator.Controls == "position" && inputs != nil && was != nil && *inputs == *was
		if keptFilesRange && (is == nil || is[0] < was[0] || is[1] > was[1]) {
			return true, nil
		}
	}
	return false, nil
}
