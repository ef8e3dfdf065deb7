package compiler

import (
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
		mass, _ := strconv.ParseFloat(strings.TrimSpace(attribute(link.FindElement("./inertial/mass"), "value")), 64)
		if mass > 0 {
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
	for _, name := range []string{"ixx", "iyy", "izz", "ixy", "ixz", "iyz"} {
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
