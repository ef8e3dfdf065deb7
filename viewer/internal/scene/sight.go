package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"image"
	"math"
	"slices"
	"unsafe"
)

// Sight says how well the camera sees its subject.
type Sight struct {
	Problem Problem
	// Blockers are the geoms in front of a subject that is Blocked.
	Blockers []int
}

// Problem is why a picture fails to show its subject.
type Problem int

// The problems.
const (
	NoProblem Problem = iota
	NoShapes
	Transparent
	OutOfView
	TooSmall
	Blocked
)

const (
	// A subject is judged by nine points in each of at most sampledGeoms geoms, and is hidden if less than
	// enoughSeen of them show.
	sampledGeoms = 32
	enoughSeen   = 0.2
	// A geom is too small under leastPixels across. Many together make a shape, down to leastPixelsInCrowd.
	leastPixels        = 3
	leastPixelsInCrowd = 1.5
	// mostSurfaces bounds how many a line of sight is followed through.
	mostSurfaces = 32
	opaqueAlpha  = 0.9
	fadedAlpha   = 0.2
)

// sight follows lines from the camera to points of the subject. The scene's geoms must be up to date.
func (s *Scene) sight(subject []int, size image.Point) Sight {
	if s.model.ngeom+s.model.nflex+s.model.nskin+s.model.nsite == 0 {
		return Sight{Problem: NoShapes}
	}
	if len(subject) == 0 {
		return Sight{}
	}
	subject = slices.DeleteFunc(subject, func(geom int) bool { return s.alpha(geom) == 0 })
	if len(subject) == 0 {
		return Sight{Problem: Transparent}
	}
	lens := s.lens(size)
	var points []Vector
	largest := 0.0
	for _, geom := range s.sample(subject, lens) {
		for _, point := range s.pointsIn(geom) {
			if lens.holds(point) {
				points = append(points, point)
				largest = max(largest, 2*float64(at(s.model.geom_rbound, geom))*lens.pixelsInMetre(point))
			}
		}
	}
	switch {
	case len(points) == 0 && s.mount() != world: // a robot's own eye is there to see other things
		return Sight{}
	case len(points) == 0:
		return Sight{Problem: OutOfView}
	case largest < leastPixelsInCrowd, largest < leastPixels && len(subject) <= sampledGeoms:
		return Sight{Problem: TooSmall}
	}
	var blockers []int
	seen := 0.0
	for _, point := range points {
		inFront := s.geomsBetween(lens.origin(point), point, subject)
		blockers = append(blockers, inFront...)
		if len(inFront) == 0 {
			seen++
		}
		if seen >= enoughSeen*float64(len(points)) {
			return Sight{}
		}
	}
	slices.Sort(blockers)
	return Sight{Blocked, slices.Compact(blockers)}
}

// sample chooses evenly among the geoms that are in view, if there are too many to try all.
func (s *Scene) sample(geoms []int, l lens) (chosen []int) {
	if len(geoms) <= sampledGeoms {
		return geoms
	}
	inView := slices.DeleteFunc(slices.Clone(geoms), func(geom int) bool {
		return !slices.ContainsFunc(s.pointsIn(geom), l.holds)
	})
	for i := 0; i < len(inView); i += len(inView)/sampledGeoms + 1 {
		chosen = append(chosen, inView[i])
	}
	return chosen
}

// pointsIn returns the centre of a geom's own box, and the points halfway to its corners.
func (s *Scene) pointsIn(geom int) []Vector {
	local, axes := row(s.model.geom_aabb, 6, geom), row(s.data.geom_xmat, 9, geom)
	centre, half := Vector(local), Vector(local[3:])
	corners := Box{centre.plus(-0.5, half), centre.plus(0.5, half)}.corners()
	points := append(corners[:], centre)
	for i, point := range points {
		turned := Vector{Vector(axes).dot(point), Vector(axes[3:]).dot(point), Vector(axes[6:]).dot(point)}
		points[i] = turned.plus(1, Vector(row(s.data.geom_xpos, 3, geom)))
	}
	return points
}

// geomsBetween lists the opaque geoms that a line enters before it meets the subject, whose ids are in order.
func (s *Scene) geomsBetween(from, to Vector, subject []int) (geoms []int) {
	const nudge = 1e-6 // of what is left of the line
	for range mostSurfaces {
		var hit C.int
		var normal Vector
		line := to.plus(-1, from)
		share := float64(C.mj_ray(s.model, s.data, cReals(from[:]), cReals(line[:]),
			&s.options.geomgroup[0], true, -1, &hit, cReals(normal[:])))
		geom := int(hit)
		if _, arrived := slices.BinarySearch(subject, geom); arrived || geom < 0 || share >= 1 {
			break
		}
		if facesCamera := normal.dot(line) < 0; facesCamera && s.alpha(geom) > opaqueAlpha {
			geoms = append(geoms, geom)
		}
		from = from.plus(share+nudge, line)
	}
	return geoms
}

// alpha is a geom's opacity. Its own colour, unless that is the default, overrides its material's.
func (s *Scene) alpha(geom int) float64 {
	colour := [4]C.float(unsafe.Slice(s.model.geom_rgba, 4*s.model.ngeom)[4*geom:])
	if material := int(at(s.model.geom_matid, geom)); material >= 0 && colour == [4]C.float{0.5, 0.5, 0.5, 1} {
		return float64(at(s.model.mat_rgba, 4*material+3))
	}
	return float64(colour[3])
}

// fade makes geoms, whose ids are in order, see-through until the scene's geoms are next updated.
func (s *Scene) fade(geoms []int) {
	drawn := unsafe.Slice(s.geoms.geoms, s.geoms.ngeom)
	for i := range drawn {
		if _, listed := slices.BinarySearch(geoms, int(drawn[i].objid)); listed && drawn[i].objtype == C.mjOBJ_GEOM {
			drawn[i].rgba[3], drawn[i].transparent = fadedAlpha, 1
		}
	}
}

// cull drops the model's geoms that are out of view until the scene's geoms are next updated. Without a graphics card,
// a robot's meshes take most of a picture's time, even if none of them shows.
func (s *Scene) cull(l lens) {
	kept := slices.DeleteFunc(unsafe.Slice(s.geoms.geoms, s.geoms.ngeom), func(geom C.mjvGeom) bool {
		centre := Vector{float64(geom.pos[0]), float64(geom.pos[1]), float64(geom.pos[2])}
		return geom.objtype == C.mjOBJ_GEOM && geom.modelrbound > 0 && l.misses(centre, float64(geom.modelrbound))
	})
	s.geoms.ngeom = C.int(len(kept))
}

// lens is the camera as OpenGL has it. Its window on the world is measured at the near plane.
type lens struct {
	eye, forward, up, right  Vector
	near                     float64
	left, width, bottom, top float64
	orthographic             bool
	rows                     int
}

func (s *Scene) lens(size image.Point) lens {
	camera := C.mjv_averageCamera(&s.geoms.camera[0], &s.geoms.camera[1])
	l := lens{
		near: float64(camera.frustum_near), bottom: float64(camera.frustum_bottom), top: float64(camera.frustum_top),
		width: 2 * float64(camera.frustum_width), orthographic: camera.orthographic != 0, rows: size.Y,
	}
	C.mjv_cameraFrame(cReals(l.eye[:]), cReals(l.forward[:]), cReals(l.up[:]), cReals(l.right[:]), s.data, s.camera)
	if l.width == 0 {
		l.width = (l.top - l.bottom) * float64(size.X) / float64(size.Y)
	}
	l.left = float64(camera.frustum_center) - l.width/2
	return l
}

func (l lens) depth(point Vector) float64 { return point.plus(-1, l.eye).dot(l.forward) }

// shrinking is what a length at the point is multiplied by on the near plane.
func (l lens) shrinking(point Vector) float64 {
	if l.orthographic {
		return 1
	}
	return l.near / l.depth(point)
}

func (l lens) holds(point Vector) bool {
	offset, shrinking := point.plus(-1, l.eye), l.shrinking(point)
	x, y := offset.dot(l.right)*shrinking-l.left, offset.dot(l.up)*shrinking
	return l.depth(point) > l.near && x >= 0 && x <= l.width && y >= l.bottom && y <= l.top
}

// misses reports whether a sphere lies wholly beyond one side of the view.
func (l lens) misses(centre Vector, radius float64) bool {
	offset := centre.plus(-1, l.eye)
	x, y := offset.dot(l.right), offset.dot(l.up)
	isBeyond := func(position, edge float64) bool {
		slope := edge / l.near
		return position-slope*l.depth(centre) > radius*math.Hypot(1, slope)
	}
	return !l.orthographic && (isBeyond(x, l.left+l.width) || isBeyond(-x, -l.left) || isBeyond(y, l.top) || isBeyond(-y, -l.bottom))
}

func (l lens) pixelsInMetre(point Vector) float64 {
	return math.Abs(l.shrinking(point)) * float64(l.rows) / (l.top - l.bottom)
}

// origin is where the line of sight to a point crosses the near plane.
func (l lens) origin(point Vector) Vector {
	if l.orthographic {
		return point.plus(l.near-l.depth(point), l.forward)
	}
	return l.eye.plus(l.shrinking(point), point.plus(-1, l.eye))
}
