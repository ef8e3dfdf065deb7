package compiler

import (
	"math"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// A servo is sized for the worst pose of all that it carries. Its rotor's inertia then makes it stable
// under every integrator, however light the links are, so the model's options need no change.
const (
	// A joint sags by at most this much under gravity.
	hingeSagRadians = 0.005
	slideSagMeters  = 0.001
	// These are natural frequencies times the timestep: the least with the full load, and that of the rotor alone.
	loadedFrequency = 0.1
	rotorFrequency  = 0.25
	// A timestep finer than this makes the servos no stiffer.
	finestTimestep = 0.002
	// A large effort limit makes a servo at most this many times stiffer, since many are placeholders.
	mostEffortFactor = 100
	// On a floating base a limb may carry the robot. This is its share of the weight times its length.
	limbShare = 1.0 / 8
)

// burden is what a joint may have to move and to hold up, in its own units.
type burden struct{ inertia, stiffness float64 }

func (a *assembly) servoGains(m *mujoco.Model) map[int]mujoco.Gains {
	servos := map[int]mujoco.Gains{}
	for _, p := range a.parts {
		if p.robot == nil {
			continue
		}
		type servo struct {
			name   string
			locked bool
		}
		burdens := map[servo]burden{}
		for _, joint := range p.robot.joints {
			leader, ratio := joint.drive()
			for i, axis := range p.robot.drivenAxes(joint) {
				if id, found := m.Joints.ID(p.Prefix + axis); found {
					driver := servo{p.robot.drivenAxes(leader)[i], leader.locked}
					own, sum := burdenOf(m, id), burdens[driver]
					burdens[driver] = burden{sum.inertia + ratio*ratio*own.inertia, sum.stiffness + ratio*ratio*own.stiffness}
				}
			}
		}
		for driver, load := range burdens {
			id, _ := m.Actuators.ID(p.Prefix + driver.name) // each leader was given one
			servos[id] = gainsFor(m, m.Actuators.Items[id].Joint, load, driver.locked)
		}
	}
	return servos
}

// drive returns the joint whose actuator moves j, and how far j goes for each unit of that one.
func (j *robotJoint) drive() (leader *robotJoint, ratio float64) {
	if j.leader == nil {
		return j, 1
	}
	leader, ratio = j.leader.drive()
	return leader, ratio * j.multiplier
}

// burdenOf takes the links beyond a joint as stretched out level.
func burdenOf(m *mujoco.Model, joint int) burden {
	first := m.BodyOfJoint(joint)
	root := m.Link(first).Root
	reach := map[int]float64{first: 0}
	var mass, moment, inertia, longest, robotMass float64
	for body, item := range m.Bodies.Items {
		link := m.Link(body)
		if link.Root == root {
			robotMass += link.Mass
		}
		if toParent, carried := reach[item.Parent]; carried {
			reach[body] = toParent + length(link.Offset)
		}
		if toOrigin, carried := reach[body]; carried {
			arm := toOrigin + length(link.CenterOfMass)
			mass += link.Mass
			moment += link.Mass * arm
			inertia += link.Mass*arm*arm + max(link.Inertia[0], link.Inertia[1], link.Inertia[2])
			longest = max(longest, arm)
		}
	}
	if m.Joints.Items[joint].Type == "slide" {
		return burden{mass, mass * length(m.Gravity) / slideSagMeters}
	}
	if base := m.Link(root); base.JointCount > 0 && m.Joints.Items[base.FirstJoint].Type == "free" {
		moment = max(moment, robotMass*longest*limbShare)
	}
	return burden{inertia, moment * length(m.Gravity) / hingeSagRadians}
}

func gainsFor(m *mujoco.Model, joint int, load burden, locked bool) mujoco.Gains {
	timestep := max(m.Timestep, finestTimestep)
	kp := max(load.stiffness, load.inertia*square(loadedFrequency/timestep))
	// A light finger must still grip: it exerts its full effort when it is held back by its whole range.
	if limits := m.Joints.Items[joint].Range; limits != nil && !locked {
		kp = max(kp, min(m.Effort(joint)/(limits[1]-limits[0]), mostEffortFactor*kp))
	}
	armature := kp / square(rotorFrequency/timestep)
	criticalDamping := 2 * math.Sqrt(kp*(load.inertia+armature))
	return mujoco.Gains{KP: threeDigits(kp), KV: threeDigits(criticalDamping), Armature: threeDigits(armature)}
}

func square(x float64) float64 { return x * x }

func length(v [3]float64) float64 { return math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2]) }

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// threeDigits rounds, so that the last bits of Go's arithmetic, which differ by CPU, do not reach the model.
func threeDigits(x float64) float64 {
	// Round inputs give exact ties, which those bits would decide. The nudge moves them off.
	const nudge = 1 + 1.234e-9
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x*nudge, 'g', 3, 64), 64) // it parses what it wrote
	return rounded
}
