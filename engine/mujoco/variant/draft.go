package variant

// #include "variant.h"
import "C"

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// draft is a copy of a model's spec that is being edited.
type draft struct {
	*cSpec
	model   *Model
	source  *source
	written *written
	lists   map[string][]*C.mjsElement
	// rounded is the edits that went into the spec in degrees. They are stored again, to be exact.
	rounded []Edit
}

// written is what the edits have made of the values that a compiled model forgets.
type written struct {
	model *Model
	poses map[object]pose
	young []float64
	// inertials has those that were edited, by id.
	inertials map[int]inertial
	// reshaped marks, by position, the bodies whose geoms are moved or resized by geomEdits.
	reshaped  map[int]bool
	geomEdits []Edit
	// reweighed is each body's inertial after those edits, once it has been asked for.
	reweighed []inertial
	failure   error
}

type object struct {
	kind string
	id   int
}

func (m *Model) newDraft(spec *cSpec) *draft {
	w := &written{
		model: m, poses: map[object]pose{}, young: slices.Clone(m.source.young),
		inertials: map[int]inertial{}, reshaped: map[int]bool{},
	}
	return &draft{cSpec: spec, model: m, source: m.source, written: w, lists: map[string][]*C.mjsElement{}}
}

// recompile has MuJoCo compile the model with the edits in its spec.
func (m *Model) recompile(edits []Edit) (v *Model, err error) {
	if err = m.openSource(); err != nil {
		return nil, err
	}
	err = m.source.withCopy(m.source.spec, func(spec *cSpec) error {
		d := m.newDraft(spec)
		for _, edit := range edits { // geoms come first, since an edit of a body's mass scales the inertia that they give it
			if edit.Field.Kind == "geom" {
				edit.Field.edit(d, edit)
				d.written.geomEdits = append(d.written.geomEdits, edit)
			}
		}
		for _, edit := range edits {
			if edit.Field.Kind != "geom" {
				edit.Field.edit(d, edit)
			}
		}
		if d.written.failure != nil {
			return d.written.failure
		}
		if v, err = m.source.compile(m, spec); err != nil {
			return err
		}
		v.written = d.written
		for _, edit := range d.rounded {
			edit.store(v)
		}
		return nil
	})
	return v, err
}

// element is the object that an edit is for.
func (d *draft) element(e Edit) *C.mjsElement {
	kind := e.Field.Kind
	if d.lists[kind] == nil {
		d.lists[kind] = slices.Collect(d.elements(objectTypes[kind]))
	}
	return d.lists[kind][d.source.position(kind, e.ID)]
}

func (e Edit) copyTo(first *C.double) { copy(mem.Reals(first, len(e.Values)), e.Values) }

// move notes an edit of a pos or a quat, and returns the whole pose.
func (d *draft) move(e Edit) pose {
	moved := object{e.Field.Kind, e.ID}
	placed, isMoved := d.written.poses[moved]
	if !isMoved {
		placed = d.model.writtenPose(moved.kind, moved.id)
	}
	d.written.poses[moved] = placed.with(e.Field.Name, e.Values)
	return d.written.poses[moved]
}

// writtenPose is a body's or a geom's pose as the XML gives it: within any <frame>, and without a mesh's own.
func (m *Model) writtenPose(kind string, id int) pose {
	if m.written != nil {
		if placed, isMoved := m.written.poses[object{kind, id}]; isMoved {
			return placed
		}
	}
	source := m.opened()
	if kind == "body" {
		return source.bodies[source.position(kind, id)].pose
	}
	return source.geoms[source.position(kind, id)].pose
}

func (w *written) inertial(body int) inertial {
	if edited, isEdited := w.inertials[body]; isEdited {
		return edited
	}
	source := w.model.source
	position := source.position("body", body)
	own := source.bodies[position].inertial
	if !own.isFromGeoms || !w.reshaped[position] {
		return own
	}
	if w.reweighed == nil && w.failure == nil {
		w.failure = source.withCopy(source.spec, func(spec *cSpec) (err error) {
			d := w.model.newDraft(spec)
			for _, edit := range w.geomEdits {
				edit.Field.edit(d, edit)
			}
			w.reweighed, err = source.weigh(spec)
			return err
		})
	}
	if w.failure != nil {
		return own
	}
	return w.reweighed[position]
}
