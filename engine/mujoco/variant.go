package mujoco

// #include "variant.h"
import "C"

import (
	"errors"
	"maps"
	"slices"
	"unsafe"
)

// Edit gives one of an object's fields other values, which Field.Check has passed.
type Edit struct {
	Field  *Field
	ID     int
	Values []float64
}

// Equal reports whether two edits do the same.
func (e Edit) Equal(other Edit) bool {
	return e.Field == other.Field && e.ID == other.ID && slices.Equal(e.Values, other.Values)
}

// Actual is the model as this simulation has it, with its edits. It lasts until the next Vary or Close.
func (s *Sim) Actual() *Model {
	if s.variant != nil {
		return s.variant
	}
	return s.Model
}

// Vary makes the simulation's model the one that its XML would compile to with the edits, which must be
// in the order of Fields. It undoes earlier ones. Call Reset or Load next, unless it fails: then nothing has changed.
func (s *Sim) Vary(edits []Edit) error {
	var variant *Model
	next := s.Model
	if len(edits) > 0 {
		var err error
		if variant, err = s.Model.vary(edits); err != nil {
			return &Failure{
				Cause: "MuJoCo refuses the model with these settings: " + err.Error(),
				Cure:  "Use values nearer to the model's own",
			}
		}
		next = variant
	}
	if err := s.failure(C.shim_adopt(s.c, next.c)); err != nil {
		variant.closeVariant()
		return err
	}
	s.disown()
	s.variant = variant
	return nil
}

// disown frees what the simulation has of its own of the model.
func (s *Sim) disown() {
	for _, array := range s.owned {
		C.free(array)
	}
	s.variant.closeVariant()
	s.owned, s.variant = nil, nil
	clear(s.replacedWelds)
}

func (m *Model) closeVariant() {
	if m != nil {
		m.Close()
	}
}

// vary returns a model that shares with m every array that the edits leave as it is. m must outlive it.
func (m *Model) vary(edits []Edit) (*Model, error) {
	v := &Model{Layout: m.Layout, c: C.shim_open_variant(m.c), authored: m.authored, base: m}
	if slices.ContainsFunc(edits, func(e Edit) bool { return !e.Field.Direct }) {
		if err := v.recompile(edits); err != nil {
			v.Close()
			return nil, err
		}
	} else {
		for _, edit := range edits {
			edit.Field.write(v, edit.ID, edit.Values)
		}
	}
	C.shim_share_unchanged(v.c, m.c)
	v.Layout = describe(v.c)
	return v, nil
}

// recompile makes the edits, and repeats the steps of MuJoCo's compiler that depend on them, in its order.
func (m *Model) recompile(edits []Edit) error {
	a := &m.authored
	a.Bodies, a.Geoms, a.Young = maps.Clone(a.Bodies), maps.Clone(a.Geoms), maps.Clone(a.Young)
	m.forgetDerived()
	for _, edit := range edits {
		if edit.Field.Kind == "geom" {
			edit.Field.write(m, edit.ID, edit.Values)
		}
	}
	m.followMovedGeoms()
	for _, edit := range edits {
		if edit.Field.Kind != "geom" {
			edit.Field.write(m, edit.ID, edit.Values)
		}
	}
	for body := range m.Bodies.Items {
		m.boundBody(body)
		m.followStart(body)
	}
	m.inheritRanges(edits)
	var failure message
	if m.findSimpleBodies() && C.shim_shape_mass_matrix(m.c, &failure[0]) != C.SHIM_OK {
		return errors.New(failure.String())
	}
	if C.shim_set_constants(m.c, &failure[0]) != C.SHIM_OK {
		return errors.New(failure.String())
	}
	m.tuneSpringDampers(edits)
	original := statistics(&m.base.c.stat)
	for name, values := range statistics(&m.c.stat) {
		if a.Statistics[name] {
			copy(values, original[name])
		}
	}
	return nil
}

// forgetDerived puts back the marks by which mj_setConst knows what it has to work out.
func (m *Model) forgetDerived() {
	c := m.c
	for id := range m.Actuators.Items {
		if ratio, written := m.authored.DampRatios[id]; written {
			row(c.actuator_biasprm, C.mjNBIAS, id)[2] = ratio
		}
	}
	for id := range m.Equalities.Items {
		if m.authored.RestingWelds[id] {
			clear(row(c.eq_data, C.mjNEQDATA, id)[6:10])
		}
	}
	for id := range m.Tendons.Items {
		if m.authored.RestingTendons[id] {
			copy(row(c.tendon_lengthspring, 2, id), []float64{-1, -1})
		}
	}
	policies := ints(c.tree_sleep_policy, c.ntree)
	for tree, policy := range policies {
		if policy == C.mjSLEEP_AUTO_NEVER || policy == C.mjSLEEP_AUTO_ALLOWED {
			policies[tree] = C.mjSLEEP_AUTO
		}
	}
}

func (m *Model) followMovedGeoms() {
	for body := range m.Bodies.Items {
		for geom, end := m.geomsOf(body); geom < end; geom++ {
			if m.authored.Masses[geom].Mass > 0 && placedGeoms(m).compiled(geom) != placedGeoms(m.base).compiled(geom) {
				m.followGeoms(body)
				break
			}
		}
	}
}

// freeQpos is where a free body's pose is in qpos, or -1 for any other body.
func (m *Model) freeQpos(body int) int {
	if joint := int(at(m.c.body_jntadr, body)); joint >= 0 && m.Joints.Items[joint].Type == "free" {
		return m.Joints.Items[joint].QposAdr
	}
	return -1
}

// followStart moves the start of a free or mocap body with its pose, also in the keyframes that do not place it.
func (m *Model) followStart(body int) {
	c, start := m.c, placedBodies(m).compiled(body)
	if start == placedBodies(m.base).compiled(body) {
		return
	}
	if address := m.freeQpos(body); address >= 0 {
		qpos := slices.Concat(start.Pos[:], start.Quat[:])
		copy(reals(c.qpos0, m.NQ)[address:], qpos)
		copy(reals(c.qpos_spring, m.NQ)[address:], qpos)
	}
	for key := range m.Keyframes.Items {
		if pos, written := m.keyframePose(key, body, "pos"); !written {
			copy(pos, start.Pos[:])
		}
		if quat, written := m.keyframePose(key, body, "quat"); !written {
			copy(quat, start.Quat[:])
		}
	}
}

// keyframePose is where a keyframe has the "pos" or the "quat" of a free or mocap body, and whether its XML gives that.
// Where that is not known, it counts as given if it differs from the model's start.
func (m *Model) keyframePose(key, body int, part string) (values []float64, written bool) {
	c, original := m.c, m.Original()
	parts, known := m.authored.Keyframes[key]
	start := placedBodies(original).compiled(body)
	own, free, mocap := start.Pos[:], m.freeQpos(body), m.Bodies.Items[body].Mocap
	if part == "quat" {
		own = start.Quat[:]
	}
	switch {
	case free >= 0 && part == "pos":
		values, written = row(c.key_qpos, m.NQ, key)[free:][:3], parts.Qpos
	case free >= 0:
		values, written = row(c.key_qpos, m.NQ, key)[free+3:][:4], parts.Qpos
	case mocap >= 0 && part == "pos":
		values, written = row(c.key_mpos, 3, key*int(c.nmocap)+mocap), parts.MocapPos
	case mocap >= 0:
		values, written = row(c.key_mquat, 4, key*int(c.nmocap)+mocap), parts.MocapQuat
	}
	if !known && values != nil {
		written = !slices.Equal(values, own)
	}
	return values, written
}

// Original is the model as it was compiled: m itself, unless it is a variant.
func (m *Model) Original() *Model {
	if m.base != nil {
		return m.base
	}
	return m
}

// StartsAtItsPose reports whether a body's pos and quat only say where it starts, as for a free or a mocap body.
func (m *Model) StartsAtItsPose(body int) bool {
	return m.freeQpos(body) >= 0 || m.Bodies.Items[body].Mocap >= 0
}

// KeyframePlaces reports whether a keyframe gives a body its own "pos" or "quat".
func (m *Model) KeyframePlaces(key, body int, part string) bool {
	_, written := m.Original().keyframePose(key, body, part)
	return written
}

// inheritRanges gives each servo that asks for it the range of its joint, unless its own is edited.
func (m *Model) inheritRanges(edits []Edit) {
	c := m.c
	for id, actuator := range m.Actuators.Items {
		share, inherits := m.authored.InheritRanges[id]
		if !inherits || actuator.Joint < 0 || !bool(at(c.jnt_limited, actuator.Joint)) {
			continue
		}
		limits := row(c.jnt_range, 2, actuator.Joint)
		mean, radius := float64(0.5*(limits[1]+limits[0])), float64(0.5*(limits[1]-limits[0])*share)
		inherited := row(c.actuator_ctrlrange, 2, actuator.CtrlAdr)
		if at(c.actuator_dyntype, id) == C.mjDYN_INTEGRATOR {
			inherited = row(c.actuator_actrange, 2, id)
		}
		copy(inherited, []float64{mean - radius, mean + radius})
		m.repeatEdits(edits, "actuator", id, "ctrlrange")
	}
}

// tuneSpringDampers works out the stiffness and damping of joints with a springdamper, unless those are edited.
func (m *Model) tuneSpringDampers(edits []Edit) {
	for id := range m.Joints.Items {
		written, tuned := m.authored.SpringDampers[id]
		if !tuned {
			continue
		}
		weights, sum := m.dofs(m.c.dof_invweight0, id), 0.0
		for _, weight := range weights {
			sum += weight
		}
		inertia, period, ratio := float64(len(weights))/max(minValue, sum), written[0], written[1]
		row(m.c.jnt_stiffness, 1, id)[0] = inertia / max(minValue, period*period*ratio*ratio)
		fill(m.dofs(m.c.dof_damping, id), 2*inertia/max(minValue, period))
		m.repeatEdits(edits, "joint", id, "stiffness", "damping")
	}
}

// repeatEdits lets the edits of some of an object's fields win over what has just been derived.
func (m *Model) repeatEdits(edits []Edit, kind string, id int, names ...string) {
	for _, edit := range edits {
		if edit.ID == id && edit.Field.Kind == kind && slices.Contains(names, edit.Field.Name) {
			edit.Field.write(m, id, edit.Values)
		}
	}
}

// dofs is a joint's part of an array with a number for each degree of freedom.
func (m *Model) dofs(array *C.mjtNum, joint int) []float64 {
	end := m.NV
	if joint+1 < len(m.Joints.Items) {
		end = m.Joints.Items[joint+1].DofAdr
	}
	return reals(array, end)[m.Joints.Items[joint].DofAdr:]
}

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}

func flags(first *C.mjtBool, count C.mjtSize) []bool { return unsafe.Slice((*bool)(first), count) }
