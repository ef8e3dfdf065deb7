package scene

// #include <mujoco/mujoco.h>
import "C"

import "unsafe"

var backdropColour = [4]C.float{0.15, 0.17, 0.21, 1}

// improveDefaults changes the visual settings that the model left to MuJoCo, where those make a
// poor picture: the view is square on and steep, the light is dim, and contact markers hide small parts.
func improveDefaults(visual *C.mjVisual) {
	var stock C.mjVisual
	C.mj_defaultVisual(&stock)
	if global := &visual.global; global.azimuth == stock.global.azimuth && global.elevation == stock.global.elevation {
		global.azimuth, global.elevation = 120, -25
	}
	if visual.headlight == stock.headlight {
		visual.headlight.ambient, visual.headlight.diffuse = [3]C.float{0.25, 0.25, 0.25}, [3]C.float{0.55, 0.55, 0.55}
	}
	if scale := &visual.scale; *scale == stock.scale {
		scale.contactwidth /= 3
		scale.contactheight /= 3
		scale.forcewidth /= 3
	}
	if visual.global.orthographic != 0 { // the free camera is fitted by its distance, which needs perspective
		visual.global.orthographic, visual.global.fovy = 0, stock.global.fovy
	}
}

// addBackdrop puts a grey wall behind a model that has no sky, since dark parts vanish against MuJoCo's black.
func (s *Scene) addBackdrop() {
	for texture := range int(s.model.ntex) {
		if at(s.model.tex_type, texture) == C.mjTEXTURE_SKYBOX {
			return
		}
	}
	if s.geoms.ngeom == s.geoms.maxgeom || s.geoms.flags[C.mjRND_WIREFRAME] != 0 {
		return
	}
	var eye, forward Vector
	C.mjv_cameraInModel(cReals(eye[:]), cReals(forward[:]), nil, s.geoms)
	far := float64(s.geoms.camera[0].frustum_far)
	front, back := eye.plus(0.95*far, forward), eye.plus(far, forward)
	wall := &unsafe.Slice(s.geoms.geoms, s.geoms.maxgeom)[s.geoms.ngeom]
	s.geoms.ngeom++
	C.mjv_initGeom(wall, C.mjGEOM_CYLINDER, nil, nil, nil, &backdropColour[0])
	C.mjv_connector(wall, C.mjGEOM_CYLINDER, C.mjtNum(10*far), cReals(front[:]), cReals(back[:]))
	wall.category, wall.emission, wall.specular = C.mjCAT_DECOR, 1, 0
}
