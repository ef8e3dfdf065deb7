package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"math"
	"slices"
	"unsafe"
)

// This file undoes two of MuJoCo's defaults that hide things: geom groups 3 to 5 are off,
// and the clipping planes are set by the size of the whole model.

// visualGroup is where models customarily keep what is to be seen.
const visualGroup = 2

func (s *Scene) bodyOf(geom int) int { return int(at(s.model.geom_bodyid, geom)) }

// partOf names the rigid whole that a geom belongs to. All that stands still is the world.
func (s *Scene) partOf(geom int) int { return int(at(s.model.body_weldid, s.bodyOf(geom))) }

func (s *Scene) isPlane(geom int) bool { return at(s.model.geom_type, geom) == C.mjGEOM_PLANE }

func (s *Scene) inShownGroup(geom int) bool {
	return s.options.geomgroup[min(max(at(s.model.geom_group, geom), 0), C.mjNGROUP-1)] != 0
}

// revealGeoms shows the geoms of hidden groups that no visible geom stands for: those of a part with nothing else
// to show, and those that collide where their part shows nothing. The collision shapes of a drawn robot stay hidden.
func (s *Scene) revealGeoms() {
	m := s.model
	shown := map[int][]Box{}
	for _, geom := range s.geomsWhere(func(int) bool { return true }) {
		if s.alpha(geom) > 0 {
			shown[s.partOf(geom)] = append(shown[s.partOf(geom)], s.geomBounds(geom))
		}
	}
	groups := unsafe.Slice(m.geom_group, m.ngeom)
	for geom := range groups {
		if s.inShownGroup(geom) {
			continue
		}
		part := s.partOf(geom)
		isBare := part != world && shown[part] == nil
		collides := at(m.geom_contype, geom)|at(m.geom_conaffinity, geom) != 0
		if isBare || collides && !slices.ContainsFunc(shown[part], s.geomBounds(geom).overlaps) {
			groups[geom] = visualGroup
		}
	}
}

func (s *Scene) eye() (position, forward Vector) {
	C.mjv_cameraFrame(cReals(position[:]), cReals(forward[:]), nil, nil, s.data, s.camera)
	return position, forward
}

// mount is the part that carries the camera.
func (s *Scene) mount() int {
	if s.camera._type != C.mjCAMERA_FIXED {
		return world
	}
	return int(at(s.model.body_weldid, int(at(s.model.cam_bodyid, s.Camera()))))
}

// fitClipping keeps what the camera looks at between the clipping planes, however near or far it is.
func (s *Scene) fitClipping() {
	near, far := float64(s.camera.distance)/10, float64(s.camera.distance)*3
	if s.camera._type == C.mjCAMERA_FIXED {
		nearest, farthest := s.depthsInView()
		near, far = nearest/2, farthest*1.2 // with room for the backdrop
	}
	planes, authored, extent := &s.model.vis._map, s.authored._map, float64(s.model.stat.extent)
	planes.znear, planes.zfar = min(authored.znear, C.float(near/extent)), max(authored.zfar, C.float(far/extent))
}

// depthsInView bounds the distance from one of the model's cameras to the geoms before it. It leaves out
// a moving camera's own mount, which an author may have meant the near plane to cut away.
func (s *Scene) depthsInView() (nearest, farthest float64) {
	const leastDepth = 1e-4
	m := s.model
	eye, forward := s.eye()
	mount := s.mount()
	nearest = math.Inf(1)
	for geom := range int(m.ngeom) {
		switch {
		case !s.inShownGroup(geom), mount != world && s.partOf(geom) == mount:
		case s.isPlane(geom):
			nearest = min(nearest, math.Abs(s.heightAbove(geom, eye)))
		default:
			box := s.geomBounds(geom)
			depth := box.centre().plus(-1, eye).dot(forward) + box.diagonal()/2
			if depth <= 0 {
				continue
			}
			// Inside the box of a bin or a room, its size is all that is known of its walls.
			gap := box.distance(eye)
			if gap == 0 {
				gap = box.diagonal() / 100
			}
			nearest, farthest = min(nearest, gap), max(farthest, depth)
		}
	}
	return max(nearest, leastDepth), farthest
}
