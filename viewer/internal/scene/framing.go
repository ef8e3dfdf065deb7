package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"image"
	"math"
)

const (
	// Scenery and the default pose join the picture if they are within this many times the subject's size.
	contextReach = 2
	// framingMargin is the picture's size over the subject's.
	framingMargin = 1.15
)

// Bounds is what a picture of the current state should hold. While the model is near its default
// pose, that pose is included, so that pictures of one run have much the same view.
func (s *Scene) Bounds() Box {
	bounds := s.shapeBounds()
	if bounds.centre().distance(s.home.centre()) < contextReach*s.home.diagonal() {
		return bounds.Union(s.home)
	}
	return bounds
}

// shapeBounds holds whatever can move, with the scenery and the ground close to it.
func (s *Scene) shapeBounds() Box {
	m := s.model
	subject := NoBox
	var scenery []Box
	var planes []int
	for geom := range int(m.ngeom) {
		switch {
		case !s.inShownGroup(geom):
		case s.isPlane(geom):
			planes = append(planes, geom)
		case !s.moves(s.bodyOf(geom)):
			scenery = append(scenery, s.geomBounds(geom))
		default:
			subject = subject.Union(s.geomBounds(geom))
		}
	}
	for vertex := range int(m.nflexvert) {
		subject = subject.Union(around(Vector(row(s.data.flexvert_xpos, 3, vertex)), 0))
	}
	if subject == NoBox || subject.diagonal() == 0 {
		return around(Vector(row(&m.stat.center[0], 3, 0)), float64(m.stat.extent)/2)
	}
	bounds, centre, reach := subject, subject.centre(), contextReach*subject.diagonal()
	for _, box := range scenery {
		if box.centre().distance(centre)+box.diagonal()/2 < reach {
			bounds = bounds.Union(box)
		}
	}
	for _, plane := range planes {
		if height := s.heightAbove(plane, centre); math.Abs(height) < reach {
			bounds = bounds.Union(around(centre.plus(-height, s.normalOf(plane)), 0))
		}
	}
	return bounds
}

func (s *Scene) normalOf(plane int) Vector {
	axes := row(s.data.geom_xmat, 9, plane)
	return Vector{axes[2], axes[5], axes[8]}
}

func (s *Scene) heightAbove(plane int, point Vector) float64 {
	return point.plus(-1, Vector(row(s.data.geom_xpos, 3, plane))).dot(s.normalOf(plane))
}

func (s *Scene) geomBounds(geom int) Box {
	local, axes := row(s.model.geom_aabb, 6, geom), row(s.data.geom_xmat, 9, geom)
	var box Box
	for axis, position := range row(s.data.geom_xpos, 3, geom) {
		along := Vector(axes[3*axis:])
		centre := position + along.dot(Vector(local))
		half := Vector{math.Abs(along[0]), math.Abs(along[1]), math.Abs(along[2])}.dot(Vector(local[3:]))
		box.Min[axis], box.Max[axis] = centre-half, centre+half
	}
	return box
}

// Frame points the free camera so that bounds just fit a picture of the given size.
func (s *Scene) Frame(bounds Box, size image.Point) {
	C.mjv_defaultFreeCamera(s.model, s.camera)
	s.fit(bounds, size)
}

// fit is Frame, from the direction in which the free camera looks now.
func (s *Scene) fit(bounds Box, size image.Point) {
	aspect := float64(size.X) / float64(size.Y)
	camera := s.camera
	var forward, up, right Vector
	C.mjv_cameraFrame(nil, cReals(forward[:]), cReals(up[:]), cReals(right[:]), s.data, camera)
	slope := math.Tan(float64(s.model.vis.global.fovy)*math.Pi/360) / framingMargin
	centre, distance := bounds.centre(), 0.0
	for _, corner := range bounds.corners() {
		offset := corner.plus(-1, centre)
		halfHeight := max(math.Abs(offset.dot(up)), math.Abs(offset.dot(right))/aspect)
		distance = max(distance, halfHeight/slope-offset.dot(forward))
	}
	copy(row(&camera.lookat[0], 3, 0), centre[:])
	camera.distance = C.mjtNum(distance)
}
