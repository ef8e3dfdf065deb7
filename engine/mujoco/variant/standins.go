package variant

// #include "variant.h"
import "C"

import (
	"cmp"
	"errors"
	"math"
	"path"
	"slices"
	"strings"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
)

// Nearly all the time of a compilation goes into assets, and no edit changes one. So a spec that is compiled
// again has none. In the place of each mesh it has a primitive with the same frame, mass and inertia.

// StandIns has what each geom takes from its mesh, by the geom's position among the spec's geoms.
type StandIns map[int]StandIn

// StandIn is a box for a mesh geom, or the primitive that was fitted to a mesh.
type StandIn struct {
	// Frame lies within the geom's written pose.
	Frame pose
	Size  [3]float64
	// Volume is the mesh's, if it gives its body mass. The box then has the mesh's inertia.
	Volume float64
}

func isMesh(geomType C.int) bool { return geomType == C.mjGEOM_MESH || geomType == C.mjGEOM_SDF }

// MeasureMeshes finds the stand-ins for a spec, given the model that it compiles to. The spec is of no use afterwards.
func MeasureMeshes(spec *mjspec.Spec, compiled *mujoco.Model) (StandIns, error) {
	s, m := typed(spec), NewOriginal(compiled)
	standIns, unknown := StandIns{}, map[int]meshUse{}
	for position, element := range slices.Collect(s.elements(C.mjOBJ_GEOM)) {
		geom := C.mjs_asGeom(element)
		mesh := text(geom.meshname)
		if mesh == "" {
			continue
		}
		standIns[position] = m.standInForLooks(mesh)
		if !isMesh(C.int(geom._type)) {
			unknown[position] = meshUse{mesh, geom._type, geom.fitscale}
		} else if mayWeigh(geom) && isWeighed(C.mjs_getParent(element)) {
			unknown[position] = meshUse{mesh, C.mjGEOM_MESH, 1}
		}
	}
	if len(unknown) == 0 {
		return standIns, nil
	}
	return standIns, s.probeMeshes(standIns, unknown)
}

// standInForLooks is for a mesh that gives no mass. One that the compiler has discarded may have any.
func (m *Model) standInForLooks(mesh string) StandIn {
	id := C.mj_name2id(m.c, C.mjOBJ_MESH, cString(mesh))
	for geom := range m.Geoms.Items {
		if id >= 0 && mem.At(m.c.geom_dataid, geom) == id && isMesh(mem.At(m.c.geom_type, geom)) {
			size := mem.Row(m.c.geom_size, 3, geom) // a box of this size has the mesh's bounding sphere
			return StandIn{Frame: poseAt(m.c.mesh_pos, m.c.mesh_quat, int(id)), Size: boxSize(size[0], size[1], size[2])}
		}
	}
	return StandIn{Frame: identity, Size: [3]float64{0.1, 0.1, 0.1}}
}

// boxSize gives a flat mesh's box some thickness, which MuJoCo asks for.
func boxSize(x, y, z float64) [3]float64 {
	const least = 1e-10
	return [3]float64{max(x, least), max(y, least), max(z, least)}
}

// meshUse is one way in which geoms use a mesh.
type meshUse struct {
	mesh     string
	shape    C.mjtGeom
	fitScale C.double
}

// probeMeshes compiles the spec with one more body for each use, since a compiled model does not tell a mesh's volume.
func (s *cSpec) probeMeshes(standIns StandIns, unknown map[int]meshUse) error {
	const density = 1 << 60 // beyond any boundmass, and a power of two, so that it divides out exactly
	needed := map[string]bool{}
	for _, use := range unknown {
		needed[use.mesh] = true
	}
	if err := s.dropAssets(standIns, needed); err != nil {
		return err
	}
	settings := &s.c.compiler
	settings.fusestatic, settings.discardvisual, settings.settotalmass = false, false, -1
	settings.LRopt.mode, settings.inertiafromgeom = C.mjLRMODE_NONE, C.mjINERTIAFROMGEOM_AUTO
	s.c.option.enableflags &^= C.mjENBL_SLEEP
	probes := map[meshUse]*C.mjsGeom{}
	for _, use := range unknown {
		if probes[use] != nil {
			continue
		}
		probe := C.mjs_addGeom(C.mjs_addBody(C.mjs_findBody(s.c, cString("world")), nil), nil)
		C.mjs_setString(probe.meshname, cString(use.mesh))
		probe._type, probe.fitscale, probe.typeinertia = use.shape, use.fitScale, C.mjINERTIA_VOLUME
		probe.contype, probe.conaffinity, probe.group = 0, 0, settings.inertiagrouprange[0]
		probe.mass, probe.density, probe.fromto[0] = C.double(math.NaN()), density, C.double(math.NaN())
		identity.giveToGeom(probe)
		probes[use] = probe
	}
	c, err := s.compileBare()
	if err != nil {
		return err
	}
	defer C.mj_deleteModel(c)
	for position, use := range unknown {
		geom := int(C.mjs_getId(probes[use].element))
		standIn := StandIn{Frame: poseAt(c.geom_pos, c.geom_quat, geom), Size: [3]float64(mem.Row(c.geom_size, 3, geom))}
		if use.shape == C.mjGEOM_MESH {
			own := compiledInertial(c, int(mem.At(c.geom_bodyid, geom)))
			half := func(about, a, b int) float64 {
				return math.Sqrt(max(0, 1.5*(own.diagonal[a]+own.diagonal[b]-own.diagonal[about])/own.mass))
			}
			standIn.Size, standIn.Volume = boxSize(half(0, 1, 2), half(1, 0, 2), half(2, 0, 1)), own.mass/density
		}
		standIns[position] = standIn
	}
	return nil
}

func (standIn StandIn) replace(geom *C.mjsGeom) {
	writtenGeomPose(geom).then(standIn.Frame).giveToGeom(geom)
	copy(mem.Reals(&geom.size[0], 3), standIn.Size[:])
	clearText(geom.meshname)
	if isMesh(C.int(geom._type)) {
		geom._type, geom.plugin.active = C.mjGEOM_BOX, false
	}
	if standIn.Volume == 0 {
		return
	}
	if math.IsNaN(float64(geom.mass)) {
		geom.mass = geom.density * C.double(standIn.Volume)
	}
	// MuJoCo ignores the mass of a box with next to no volume, but not its density.
	if volume := 8 * standIn.Size[0] * standIn.Size[1] * standIn.Size[2]; volume < 10*mem.CompilerEpsilon {
		geom.mass, geom.density = C.double(math.NaN()), geom.mass/C.double(volume)
	}
}

// dropAssets leaves a spec that needs no files, but for the meshes to keep and those on which a sensor lies.
func (s *cSpec) dropAssets(standIns StandIns, keep map[string]bool) error {
	for position, element := range slices.Collect(s.elements(C.mjOBJ_GEOM)) {
		if standIn, stands := standIns[position]; stands {
			standIn.replace(C.mjs_asGeom(element))
		}
	}
	for element := range s.elements(C.mjOBJ_TEXTURE) {
		texture := C.mjs_asTexture(element)
		texture.builtin, texture.mark, texture.width, texture.height = C.mjBUILTIN_FLAT, C.mjMARK_NONE, 1, 1
		texture.nchannel, texture.gridsize = 3, [2]C.int{1, 1}
		dropFile(element, texture.file)
	}
	for element := range s.elements(C.mjOBJ_HFIELD) {
		field, flat := C.mjs_asHField(element), [4]C.float{}
		field.nrow, field.ncol = 2, 2
		C.mjs_setFloat(field.userdata, &flat[0], C.int(len(flat)))
		dropFile(element, field.file)
	}
	for element := range s.elements(C.mjOBJ_SENSOR) {
		if sensor := C.mjs_asSensor(element); sensor.objtype == C.mjOBJ_MESH {
			keep[text(sensor.objname)] = true
		}
	}
	isKept := func(mesh *C.mjsElement) bool { return keep[assetName(mesh, C.mjs_asMesh(mesh).file)] }
	dropped := slices.DeleteFunc(slices.Collect(s.elements(C.mjOBJ_MESH)), isKept)
	for element := range s.elements(C.mjOBJ_SKIN) {
		if text(C.mjs_asSkin(element).file) != "" {
			dropped = append(dropped, element)
		}
	}
	for _, element := range dropped {
		if C.mjs_delete(s.c, element) != 0 {
			return errors.New(C.GoString(C.mjs_getError(s.c)))
		}
	}
	return nil
}

// assetName is the name that an asset will have. Without one of its own, it is named after its file.
func assetName(asset *C.mjsElement, file unsafe.Pointer) string {
	base := text(file)
	base = base[strings.LastIndexAny(base, `/\`)+1:]
	return cmp.Or(text(C.mjs_getName(asset)), strings.TrimSuffix(base, path.Ext(base)))
}

// dropFile keeps the name that an asset has from its file.
func dropFile(asset *C.mjsElement, file unsafe.Pointer) {
	if name := assetName(asset, file); name != text(C.mjs_getName(asset)) {
		C.mjs_setName(asset, cString(name))
	}
	clearText(file)
}

// restoreShapes gives a variant's mesh geoms back what their stand-ins had wrong.
func (m *Model) restoreShapes() error {
	c, base := m.c, m.base.c
	for geom := range m.Geoms.Items {
		if isMesh(mem.At(base.geom_type, geom)) {
			copy(mem.Row(c.geom_size, 3, geom), mem.Row(base.geom_size, 3, geom))
			copy(mem.Row(c.geom_aabb, 6, geom), mem.Row(base.geom_aabb, 6, geom))
			copy(mem.Row(c.geom_rbound, 1, geom), mem.Row(base.geom_rbound, 1, geom))
			copy(mem.Row(c.geom_fluid, C.mjNFLUID, geom), mem.Row(base.geom_fluid, C.mjNFLUID, geom))
		}
	}
	for body := range m.Bodies.Items {
		m.boundBody(body)
	}
	if !m.Sleeps || c.nmesh == 0 {
		return nil
	}
	// The speed at which a body falls asleep is scaled by dof_length, which comes from the bounding spheres.
	statistics := c.stat
	defer func() { c.stat = statistics }()
	var failure message
	if C.shim_set_constants(c, &failure[0]) != C.SHIM_OK {
		return failure.err()
	}
	return nil
}
