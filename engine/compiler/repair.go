package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// ROS accepts visuals and inertias that MuJoCo refuses. When a model fails, MuJoCo is shown each of them alone.

// repairRobots reports whether it changed anything.
func (a *assembly) repairRobots() (changed bool) {
	for _, p := range a.parts {
		if p.robot == nil {
			continue
		}
		for _, visual := range p.robot.visuals() {
			if err := a.tryAlone(p, visual); err != nil {
				p.robot.dropVisual(visual, shortCause(err))
				changed = true
			}
		}
		for _, inertial := range p.robot.root.FindElements("./link/inertial") {
			if a.tryAlone(p, inertial) != nil && p.robot.evenOut(inertial) {
				changed = true
			}
		}
	}
	return changed
}

// tryAlone compiles a URDF of nothing but one element of one of a robot's links.
func (a *assembly) tryAlone(p *piece, element *etree.Element) error {
	document := etree.NewDocument()
	root := document.CreateElement("robot")
	root.CreateElement("mujoco").AddChild(p.robot.settings.Copy())
	link := root.CreateElement("link")
	link.CreateAttr("name", "link")
	link.AddChild(element.Copy())
	spec, err := a.parse(p, writeXML(document))
	if err != nil {
		return err
	}
	defer spec.Close()
	model, err := spec.Compile()
	if err == nil {
		model.Close()
	}
	return err
}

func shortCause(err error) string {
	if strings.Contains(err.Error(), "Error opening file") {
		return "not found"
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimPrefix(line, "Error: ")
}

func (r *robot) dropVisual(visual *etree.Element, reason string) {
	name := cmp.Or(attribute(meshOf(visual), "filename"), "a shape of link "+attribute(visual.Parent(), "name"))
	if entry := fmt.Sprintf("%s (%s)", name, reason); !slices.Contains(r.leftOut, entry) {
		r.leftOut = append(r.leftOut, entry)
	}
	visual.Parent().RemoveChild(visual)
}

// evenOut gives a link its mean moment of inertia about every axis, as MuJoCo's balanceinertia does.
// It reports false if there is no such mean.
func (r *robot) evenOut(inertial *etree.Element) bool {
	inertia, sum := inertial.SelectElement("inertia"), 0.0
	moments := []string{"ixx", "iyy", "izz"}
	for _, name := range moments {
		moment, _ := strconv.ParseFloat(strings.TrimSpace(attribute(inertia, name)), 64) // MuJoCo has parsed it
		sum += moment
	}
	if sum <= 0 || !isFinite(sum) {
		return false
	}
	for _, name := range moments {
		inertia.CreateAttr(name, strconv.FormatFloat(sum/3, 'g', -1, 64))
	}
	for _, name := range []string{"ixy", "ixz", "iyz"} {
		inertia.CreateAttr(name, "0")
	}
	r.evenedOut = append(r.evenedOut, strconv.Quote(attribute(inertial.Parent(), "name")))
	return true
}
