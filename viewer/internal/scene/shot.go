package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"image"
	"math"
)

// Shot says how to take one picture. It travels as gob, which cannot tell a pointer to 0 from nil.
type Shot struct {
	Size image.Point
	// Quality adds shadows, reflections and multisampling.
	Quality  bool
	Contacts bool
	// Camera is one of the model's, or FreeCamera. The fields below steer the free one.
	Camera int
	Target Target
	// Distance is 0 to fit the subject.
	Distance           float64
	Azimuth, Elevation Angle
	// Bounds, if set, is what to frame in place of the state's own bounds.
	Bounds *Box
	// Steady frames Bounds also if there is a Target, which the camera otherwise follows.
	Steady bool
}

// Angle is one that may be left to the model.
type Angle struct {
	Degrees float64
	Given   bool
}

// Target is what the free camera looks at.
type Target struct {
	Kind  TargetKind
	ID    int
	Point Vector
}

// TargetKind says which of a Target's fields counts.
type TargetKind int

// The kinds of target.
const (
	WholeModel TargetKind = iota
	AtPoint
	AtBody
	AtSite
	AtGeom
)

// Pose is where the free camera stood, in MuJoCo's terms.
type Pose struct {
	LookAt                       Vector
	Distance, Azimuth, Elevation float64
}

// Photo is a picture, with what it does not tell by itself.
type Photo struct {
	// RGB has the rows from the bottom up, as OpenGL gives them.
	RGB   []byte
	Pose  Pose
	Sight Sight
	// LongestArrowN is the greatest contact force, if contacts are drawn.
	LongestArrowN float64
}

// Photograph draws the current state offscreen.
func (s *Scene) Photograph(shot Shot) Photo {
	s.prepareOffscreen(shot.Size, shot.Quality)
	subject := s.aim(shot)
	photo := Photo{Pose: Pose{
		LookAt:   Vector(row(&s.camera.lookat[0], 3, 0)),
		Distance: float64(s.camera.distance), Azimuth: float64(s.camera.azimuth), Elevation: float64(s.camera.elevation),
	}}
	photo.LongestArrowN = s.showContacts(shot.Contacts)
	s.updateGeoms()
	photo.Sight = s.sight(subject, shot.Size)
	if shot.Camera == FreeCamera { // one of the model's cameras shows what a real one would
		s.fade(photo.Sight.Blockers)
	}
	if !shot.Quality { // what is out of view can still cast a shadow, or be mirrored
		s.cull(s.lens(shot.Size))
	}
	photo.RGB = s.renderOffscreen(shot.Size)
	return photo
}

// aim places the camera, and returns the geoms that the picture is meant to show.
func (s *Scene) aim(shot Shot) (subject []int) {
	bounds, subject := s.find(shot.Target)
	if (shot.Target.Kind == WholeModel || shot.Steady) && shot.Bounds != nil {
		bounds = *shot.Bounds
	}
	C.mjv_defaultFreeCamera(s.model, s.camera)
	if shot.Azimuth.Given {
		s.camera.azimuth = C.mjtNum(shot.Azimuth.Degrees)
	}
	if shot.Elevation.Given {
		s.camera.elevation = C.mjtNum(shot.Elevation.Degrees)
	}
	s.fit(bounds, shot.Size)
	if shot.Distance > 0 {
		s.camera.distance = C.mjtNum(shot.Distance)
	}
	s.SetCamera(shot.Camera)
	return subject
}

// BoundsOf is what a camera that holds still should frame of a target: its shapes, and a little of what they touch.
func (s *Scene) BoundsOf(target Target) Box {
	const surroundings = 0.15 // of the target's size, on each side
	bounds, geoms := s.find(target)
	if target.Kind == WholeModel || len(geoms) == 0 {
		return bounds
	}
	bounds = NoBox
	for _, geom := range geoms {
		bounds = bounds.Union(s.geomBounds(geom))
	}
	room := surroundings * bounds.diagonal()
	return around(bounds.Min, room).Union(around(bounds.Max, room))
}

// find returns what to frame for a target, and its geoms.
func (s *Scene) find(target Target) (Box, []int) {
	m, centre := s.model, target.Point
	var geoms []int
	switch target.Kind {
	case WholeModel:
		return s.Bounds(), s.geomsWhere(s.moves)
	case AtBody:
		centre = Vector(row(s.data.xpos, 3, target.ID))
		if geoms = s.geomsWhere(func(body int) bool { return s.descends(body, target.ID) }); geoms != nil {
			centre = Vector(row(s.data.subtree_com, 3, target.ID))
		}
	case AtSite:
		centre = Vector(row(s.data.site_xpos, 3, target.ID))
		owner := int(at(m.site_bodyid, target.ID))
		geoms = s.geomsWhere(func(body int) bool { return body == owner && body != world })
	case AtGeom:
		centre, geoms = Vector(row(s.data.geom_xpos, 3, target.ID)), []int{target.ID}
	}
	// A sphere keeps its size as the target turns, so a camera that follows does not zoom.
	radius := 0.0
	for _, geom := range geoms {
		radius = max(radius, centre.distance(Vector(row(s.data.geom_xpos, 3, geom)))+float64(at(m.geom_rbound, geom)))
	}
	if radius == 0 {
		radius = s.home.diagonal() * bareTargetShare
	}
	return around(centre, radius), geoms
}

const (
	world = 0
	// bareTargetShare is how much of the model surrounds a target that has no size.
	bareTargetShare = 1.0 / 8
)

func (s *Scene) moves(body int) bool { return at(s.model.body_weldid, body) != world }

func (s *Scene) descends(body, ancestor int) bool {
	for body > ancestor {
		body = int(at(s.model.body_parentid, body))
	}
	return body == ancestor
}

// geomsWhere lists some bodies' geoms, without planes and hidden groups.
func (s *Scene) geomsWhere(chosen func(body int) bool) (geoms []int) {
	for geom := range int(s.model.ngeom) {
		if s.inShownGroup(geom) && !s.isPlane(geom) && chosen(s.bodyOf(geom)) {
			geoms = append(geoms, geom)
		}
	}
	return geoms
}

// showContacts switches the contacts' markers, and sizes them for the view, since MuJoCo's own sizes suit only
// a whole model under about its weight. Moving parts become see-through, as contacts lie between surfaces.
func (s *Scene) showContacts(on bool) (greatestN float64) {
	var flag C.mjtByte
	if on {
		flag = 1
	}
	flags := &s.options.flags
	flags[C.mjVIS_CONTACTPOINT], flags[C.mjVIS_CONTACTFORCE], flags[C.mjVIS_TRANSPARENT] = flag, flag, flag
	if !on {
		return 0
	}
	eye, _ := s.eye()
	distance := math.Inf(1)
	for contact := range int(s.data.ncon) {
		var wrench [6]float64
		C.mj_contactForce(s.model, s.data, C.int(contact), cReals(wrench[:]))
		greatestN = max(greatestN, Vector(wrench[:3]).distance(Vector{}))
		position := at(s.data.contact, contact).pos
		distance = min(distance, eye.distance(Vector(row(&position[0], 3, 0))))
	}
	if s.camera._type == C.mjCAMERA_FREE {
		distance = float64(s.camera.distance)
	}
	const markerShare, arrowShare = 0.008, 0.3 // of the distance
	visual, marker := &s.model.vis, C.float(markerShare*distance/float64(s.model.stat.meansize))
	visual.scale.contactwidth, visual.scale.contactheight, visual.scale.forcewidth = marker, marker/3, marker/2
	if greatestN > 0 {
		visual._map.force = C.float(arrowShare * distance / greatestN * float64(s.model.stat.meanmass))
	}
	return greatestN
}
