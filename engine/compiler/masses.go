package compiler

import (
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
)

// This file gives a URDF's links the masses and inertias that they have in ROS.

// declareMasslessLinks stops MuJoCo from weighing the shapes of a link that has no <inertial>,
// unless the link moves and nothing that is fixed to it has mass. floats says that the base moves.
func (r *robot) declareMasslessLinks(floats bool) {
	if r.settings.SelectAttr("inertiafromgeom") != nil || r.settings.SelectAttr("inertiagrouprange") != nil {
		return
	}
	hasMass := map[string]bool{}
	for name, link := range r.links {
		if massOf(link) > 0 {
			hasMass[r.firstOfRigidGroup(name)] = true
		}
	}
	for _, link := range plainChildren(r.root, "link") {
		name := attribute(link, "name")
		switch moves := floats || !r.isFixed(name); {
		case name == worldLink || r.has(name, "inertial"):
		case moves && !hasMass[r.firstOfRigidGroup(name)] && r.has(name, "collision"):
			r.weighed = append(r.weighed, strconv.Quote(name))
		default:
			addZeroInertial(link)
		}
	}
}

// leastGyration is the square of a radius of gyration of about 0.03 mm, in m².
const leastGyration = 1e-9

// thickenPointsAndRods replaces the zero moments of a point mass or a thin rod, which MuJoCo refuses, by negligible ones.
// A point mass needs that only if it moves, and nothing that is fixed to it has inertia.
func (r *robot) thickenPointsAndRods(floats bool) {
	hasInertia := map[string]bool{}
	for name, link := range r.links {
		if massOf(link) > 0 && inertiaOf(link) != [6]float64{} {
			hasInertia[r.firstOfRigidGroup(name)] = true
		}
	}
	for name, link := range r.links {
		tensor, inertia := inertiaOf(link), link.FindElement("./inertial/inertia")
		moments := slices.Sorted(slices.Values(tensor[:3]))
		isThin := moments[0] == 0 && moments[1] == moments[2] && [3]float64(tensor[3:]) == [3]float64{}
		isRod, moves := moments[2] > 0, floats || !r.isFixed(name)
		if inertia == nil || massOf(link) <= 0 || !isThin || !isRod && (!moves || hasInertia[r.firstOfRigidGroup(name)]) {
			continue
		}
		for axis, moment := range tensor[:3] {
			if moment == 0 {
				inertia.CreateAttr(tensorNames[axis], strconv.FormatFloat(massOf(link)*leastGyration, 'g', -1, 64))
			}
		}
	}
}

var tensorNames = [6]string{"ixx", "iyy", "izz", "ixy", "ixz", "iyz"}

// number is 0 for an attribute that is absent. MuJoCo has parsed any other.
func number(element *etree.Element, name string) float64 {
	value, _ := strconv.ParseFloat(strings.TrimSpace(attribute(element, name)), 64)
	return value
}

func massOf(link *etree.Element) float64 { return number(link.FindElement("./inertial/mass"), "value") }

func inertiaOf(link *etree.Element) (tensor [6]float64) {
	inertia := link.FindElement("./inertial/inertia")
	for i, name := range tensorNames {
		tensor[i] = number(inertia, name)
	}
	return tensor
}

// firstOfRigidGroup is the link nearest to the root among those that fixed joints hold to link.
func (r *robot) firstOfRigidGroup(link string) string {
	if above := r.jointAbove(link); above != nil && above.kind == "fixed" && above.parent != worldLink {
		return r.firstOfRigidGroup(above.parent)
	}
	return link
}

func addZeroInertial(link *etree.Element) {
	inertial := link.CreateElement("inertial")
	inertial.CreateElement("mass").CreateAttr("value", "0")
	inertia := inertial.CreateElement("inertia")
	for _, name := range tensorNames {
		inertia.CreateAttr(name, "0")
	}
}

// turnInertias applies the rpy of each <inertial>, which MuJoCo reads and then drops.
func (r *robot) turnInertias(spec *mjspec.Spec) {
	for name, link := range r.links {
		var rpy [3]float64
		if angles := strings.Fields(attribute(link.FindElement("./inertial/origin"), "rpy")); len(angles) == len(rpy) {
			for i, angle := range angles {
				rpy[i], _ = strconv.ParseFloat(angle, 64) // MuJoCo has parsed it
			}
		}
		if rpy != [3]float64{} && name != worldLink {
			spec.TurnInertia(name, rpy)
		}
	}
}
