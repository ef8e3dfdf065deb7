package compiler

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// inspect returns at most one warning of each kind. Each check would rather miss a fault than blame a sound model.
func inspect(m *mujoco.Model) (warnings []string) {
	for _, check := range []func(*mujoco.Model) string{
		overlapWarning, holeWarning, stiffnessWarning, keyframeWarning, shortHistoryWarning, delayedInputsWarning,
	} {
		if warning := check(m); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// firstFew lists the first items and counts the others.
func firstFew(items []string) string {
	const most, longestBytes = 3, 400
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, args.ClipTo(unstagedText(item), longestBytes))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(shown, "; ")
}

// harmfulOverlaps gives the depth for each pair of bodies.
func harmfulOverlaps(m *mujoco.Model, keyframe int) map[[2]int]float64 {
	// Soft contacts rest a little way into each other, and light things that barely overlap just drift apart.
	const leastMeters, leastNewtons = 0.00101, 1.0
	overlaps, _ := m.Overlaps(keyframe) // a model that fails here will say so at its first step
	halfThickness := func(geom int) float64 {
		sizes := m.HalfSizes(geom)
		return slices.Min(sizes[:])
	}
	deepest := map[[2]int]float64{}
	for _, overlap := range overlaps {
		isDeep := overlap.Depth > min(halfThickness(overlap.Geom1), halfThickness(overlap.Geom2))/2
		if overlap.Depth > leastMeters && (isDeep || overlap.Force > leastNewtons) {
			body1, body2 := m.Geoms.Items[overlap.Geom1].Body, m.Geoms.Items[overlap.Geom2].Body
			pair := [2]int{min(body1, body2), max(body1, body2)}
			deepest[pair] = max(deepest[pair], overlap.Depth)
		}
	}
	return deepest
}

func overlapWarning(m *mujoco.Model) string {
	const mostKeyframes = 8
	deepest := harmfulOverlaps(m, -1)
	// A robot whose zero pose folds it into itself is sound, if it has a keyframe to start from.
	for key := 0; key < min(len(m.Keyframes.Names), mostKeyframes) && len(deepest) > 0; key++ {
		there := harmfulOverlaps(m, key)
		maps.DeleteFunc(deepest, func(pair [2]int, _ float64) bool {
			return there[pair] == 0 && m.Link(pair[0]).Root == m.Link(pair[1]).Root
		})
	}
	if len(deepest) == 0 {
		return ""
	}
	var pairs []string
	for _, pair := range slices.SortedFunc(maps.Keys(deepest), func(a, b [2]int) int {
		return cmp.Or(cmp.Compare(deepest[b], deepest[a]), slices.Compare(a[:], b[:]))
	}) {
		pairs = append(pairs, fmt.Sprintf("%q and %q by %.1f mm",
			m.Bodies.Names[pair[0]], m.Bodies.Names[pair[1]], 1000*deepest[pair]))
	}
	return fmt.Sprintf("bodies overlap at the start, and will be thrown apart or read false loads: %s. "+
		"Move them apart, or add <contact><exclude body1 body2> for the pair to <mujoco>", firstFew(pairs))
}

func stiffnessWarning(m *mujoco.Model) string {
	// A larger model would take long to try.
	const mostDofs = 300
	if m.NV == 0 || m.NV > mostDofs || !m.HasSprings() {
		return ""
	}
	joint, cure := unstableJoint(m)
	if cure == "" {
		return ""
	}
	culprit := fmt.Sprintf("the springs on joint %q", m.Joints.Names[joint])
	if id := slices.IndexFunc(m.Actuators.Items, func(a mujoco.Actuator) bool { return a.Joint == joint }); id >= 0 {
		culprit = fmt.Sprintf("the gains of actuator %q on joint %q", m.Actuators.Names[id], m.Joints.Names[joint])
	}
	return fmt.Sprintf("%s are too stiff for the timestep of %g s, so it will shake or diverge. %s", culprit, m.Timestep, cure)
}

// unstableJoint tries the model. The cure is empty if the integrator adds no growth of its own.
func unstableJoint(m *mujoco.Model) (joint int, cure string) {
	const mostHalvings = 20
	dof := unstableDof(m, m.Timestep)
	if dof < 0 {
		return 0, ""
	}
	// A nudge may grow most in a neighbour of the joint that is at fault.
	if instability := m.Instability(); instability != nil {
		return instability.Joint, instability.Cure
	}
	for timestep := m.Timestep / 2; timestep >= m.Timestep/(1<<mostHalvings); timestep /= 2 {
		if unstableDof(m, timestep) < 0 {
			return m.JointOfDof(dof), fmt.Sprintf("Lower them, give the joint armature or damping, "+
				"or use a timestep of %g s", timestep)
		}
	}
	return 0, "" // what no timestep cures is the model's own motion
}

// unstableDof returns the element of qvel in which a nudge grows most, or -1 if it does not grow.
func unstableDof(m *mujoco.Model, timestep float64) int {
	// A violent instability must be seen before it overflows, and a mild one needs time.
	const briefSteps, longSteps = 6, 60
	if dof := growingDof(m, timestep, briefSteps); dof >= 0 {
		return dof
	}
	return growingDof(m, timestep, longSteps)
}

func growingDof(m *mujoco.Model, timestep float64, nsteps int) int {
	const nudge, growth = 1e-9, 1e4
	nudges := make([]float64, m.NV)
	for i := range nudges {
		nudges[i] = nudge * math.Sin(float64(1+i*i))
	}
	still, stillErr := m.Coast(make([]float64, m.NV), timestep, nsteps)
	nudged, nudgedErr := m.Coast(nudges, timestep, nsteps)
	if stillErr != nil || nudgedErr != nil {
		return -1
	}
	worst, greatest := -1, nudge*growth
	for dof := range nudged {
		if difference := math.Abs(nudged[dof] - still[dof]); difference > greatest || math.IsNaN(difference) && worst < 0 {
			worst, greatest = dof, difference
		}
	}
	return worst
}

// keyframeWarning finds free bodies that were added to a model whose keyframes know nothing of them.
func keyframeWarning(m *mujoco.Model) string {
	return cmp.Or(shiftedKeyframeWarning(m), originWarning(m))
}

// shiftedKeyframeWarning finds keyframes that have a number for all but the loose bodies, one of which comes first.
func shiftedKeyframeWarning(m *mujoco.Model) string {
	const freeJointNumbers = 7
	rootOf := func(joint int) int { return m.Link(m.BodyOfJoint(joint)).Root }
	jointsInTree := map[int]int{}
	for id := range m.Joints.Items {
		jointsInTree[rootOf(id)]++
	}
	isLoose := func(joint int) bool { return m.Joints.Items[joint].Type == "free" && jointsInTree[rootOf(joint)] == 1 }
	robotNumbers := m.NQ
	for id := range m.Joints.Items {
		if isLoose(id) {
			robotNumbers -= freeJointNumbers
		}
	}
	var keys, inFront []string
	for key, name := range m.Keyframes.Names {
		if m.WrittenQpos[key] == robotNumbers {
			keys = append(keys, name)
		}
	}
	for id, joint := range m.Joints.Items {
		if isLoose(id) && joint.QposAdr < robotNumbers {
			inFront = append(inFront, strconv.Quote(m.Bodies.Names[m.BodyOfJoint(id)]))
		}
	}
	if len(keys) == 0 || len(inFront) == 0 {
		return ""
	}
	return fmt.Sprintf("a reset to a keyframe (%s) gives the robot's joint positions to these free bodies, which come "+
		"before it: %s. Declare them after the robot, or add them with attach", firstFew(keys), firstFew(inFront))
}

func originWarning(m *mujoco.Model) string {
	var left []string
	for id, joint := range m.Joints.Items {
		atOrigin := func(qpos []float64) bool { return [3]float64(qpos[joint.QposAdr:]) == [3]float64{} }
		forgotten := joint.Type == "free" && len(m.Keyframes.Names) > 0 && !atOrigin(m.StartQpos())
		for key := range m.Keyframes.Names {
			forgotten = forgotten && atOrigin(m.KeyframeQpos(key))
		}
		if forgotten {
			left = append(left, strconv.Quote(m.Bodies.Names[m.BodyOfJoint(id)]))
		}
	}
	if len(left) == 0 {
		return ""
	}
	return fmt.Sprintf("a reset to a keyframe (%s) puts these free bodies at the world's origin: %s. "+
		"Add a keyframe whose qpos has their positions and quaternions, or add them with attach",
		firstFew(m.Keyframes.Names), firstFew(left))
}
