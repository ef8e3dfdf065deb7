package mujoco

// #include "shim.h"
import "C"

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Layout describes a model in plain Go values.
type Layout struct {
	NQ, NV, NU, NA int
	NMocap         int
	Timestep       float64
	Gravity        [3]float64
	Integrator     string
	// MostIterations is the largest of the solvers' iteration limits.
	MostIterations int
	// StateSize is the length of the mjSTATE_INTEGRATION vector.
	StateSize int
	// Sleeps reports whether trees can fall asleep, which adds to the state.
	Sleeps bool

	Bodies     Table[Body]
	Joints     Table[Joint]
	Geoms      Table[Geom]
	Sites      Table[Site]
	Tendons    Table[struct{}]
	Equalities Table[Equality]
	Pairs      Table[Pair]
	Actuators  Table[Actuator]
	Sensors    Table[Sensor]
	Flexes     Table[struct{}]
	Keyframes  Table[struct{}]
	Cameras    Table[struct{}]
}

// Table holds a model's objects of one kind, by id. Unnamed ones are named by kind and id, as "joint3".
type Table[T any] struct {
	Kind  string
	Names []string
	Items []T
	// Unnamed lists the ids whose names are made up. Such a name moves when the model gains an object.
	Unnamed []int
	ids     map[string]int
}

// ID finds an object by name.
func (t *Table[T]) ID(name string) (id int, found bool) {
	id, found = t.ids[name]
	return id, found
}

// Body is a body. Mocap is its index among the mocap bodies, or -1.
type Body struct{ Parent, Mocap int }

// Joint is a joint. Range is nil if it has no limit.
type Joint struct {
	Type            string
	Range           *[2]float64
	QposAdr, DofAdr int
	Body            int
}

// Sizes is how many numbers the joint has in qpos and in qvel.
func (j Joint) Sizes() (positions, velocities int) {
	switch j.Type {
	case "free":
		return 7, 6
	case "ball":
		return 4, 3
	}
	return 1, 1
}

// Scalar reports whether the joint's position is one number.
func (j Joint) Scalar() bool { return j.Type == "hinge" || j.Type == "slide" }

// Geom is a geom, with the friction that it was compiled with.
type Geom struct {
	Body     int
	Type     string
	Friction [3]float64
}

// Site is a site.
type Site struct{ Body int }

// Equality is an equality constraint. Bodies are the two that a "weld" or a "connect" holds together.
type Equality struct {
	Type   string
	Bodies [2]int
	// ActiveAtStart is whether it is on after a reset.
	ActiveAtStart bool
}

// HoldsBodies reports whether the constraint is a weld or a connect.
func (e Equality) HoldsBodies() bool { return e.Type == "weld" || e.Type == "connect" }

// Pair is an explicit contact pair, with the friction that it was compiled with.
type Pair struct {
	Geom1, Geom2, Dim int
	Friction          [5]float64
}

// Actuator is an actuator. It has one or more inputs in ctrl, each with a range or nil.
type Actuator struct {
	CtrlAdr int
	// ForceAdr and Forces place its outputs among those of all actuators.
	ForceAdr, Forces int
	Ranges           []*[2]float64
	Gear             [6]float64
	// Joint is the one that it acts on directly, or -1.
	Joint int
	// Controls says what its input sets: "force", "position", "velocity", "adhesion", "muscle" or "other".
	Controls string
}

// Sensor is a sensor: Dim numbers from Adr in the sensor data.
type Sensor struct {
	Type     string
	Adr, Dim int
	// NeedsForces is set if its reading depends on more than positions and velocities.
	NeedsForces bool
}

// The names of MuJoCo's enums, in their order, as MJCF spells them.
var (
	integratorNames   = strings.Fields("Euler RK4 implicit implicitfast discrete")
	jointTypeNames    = strings.Fields("free ball slide hinge")
	geomTypeNames     = strings.Fields("plane hfield sphere capsule ellipsoid cylinder box mesh sdf")
	equalityTypeNames = strings.Fields("connect weld joint tendon flex flexvert flexstrain")
	sensorTypeNames   = strings.Fields(`touch accelerometer velocimeter gyro force torque magnetometer
		rangefinder camprojection jointpos jointvel tendonpos tendonvel actuatorpos actuatorvel actuatorfrc
		jointactuatorfrc tendonactuatorfrc ballquat ballangvel jointlimitpos jointlimitvel jointlimitfrc
		tendonlimitpos tendonlimitvel tendonlimitfrc framepos framequat framexaxis frameyaxis framezaxis
		framelinvel frameangvel framelinacc frameangacc subtreecom subtreelinvel subtreeangmom insidesite
		distance normal fromto contact e_potential e_kinetic clock tactile plugin user`)
)

// Integrators names those of this MuJoCo, as MJCF does.
func Integrators() []string { return slices.Clone(integratorNames[:C.SHIM_LAST_INTEGRATOR+1]) }

func enumName(names []string, value int32) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("type%d", value)
	}
	return names[value]
}

func describe(m *C.mjModel) Layout {
	none := func(int) struct{} { return struct{}{} }
	return Layout{
		NQ: int(m.nq), NV: int(m.nv), NU: int(m.nu), NA: int(m.na), NMocap: int(m.nmocap),
		Timestep:   float64(m.opt.timestep),
		Gravity:    [3]float64(mem.Reals(&m.opt.gravity[0], 3)),
		Integrator: enumName(integratorNames, int32(m.opt.integrator)),
		MostIterations: int(max(m.opt.iterations, m.opt.ls_iterations, m.opt.noslip_iterations,
			m.opt.ccd_iterations, m.opt.sdf_iterations, m.opt.sdf_initpoints)),
		StateSize: int(C.mj_stateSize(m, StateMask)),
		Sleeps:    m.opt.enableflags&C.mjENBL_SLEEP != 0,
		Bodies: newTable(m, "body", C.mjOBJ_BODY, m.nbody, func(i int) Body {
			return Body{int(mem.At(m.body_parentid, i)), int(mem.At(m.body_mocapid, i))}
		}),
		Joints: newTable(m, "joint", C.mjOBJ_JOINT, m.njnt, func(i int) Joint {
			return Joint{enumName(jointTypeNames, int32(mem.At(m.jnt_type, i))), mem.Limit(m.jnt_limited, m.jnt_range, i),
				int(mem.At(m.jnt_qposadr, i)), int(mem.At(m.jnt_dofadr, i)), int(mem.At(m.jnt_bodyid, i))}
		}),
		Geoms: newTable(m, "geom", C.mjOBJ_GEOM, m.ngeom, func(i int) Geom {
			shape := enumName(geomTypeNames, int32(mem.At(m.geom_type, i)))
			return Geom{int(mem.At(m.geom_bodyid, i)), shape, [3]float64(mem.Row(m.geom_friction, 3, i))}
		}),
		Sites: newTable(m, "site", C.mjOBJ_SITE, m.nsite, func(i int) Site {
			return Site{int(mem.At(m.site_bodyid, i))}
		}),
		Tendons: newTable(m, "tendon", C.mjOBJ_TENDON, m.ntendon, none),
		Equalities: newTable(m, "equality", C.mjOBJ_EQUALITY, m.neq, func(i int) Equality {
			return describeEquality(m, i)
		}),
		Pairs: newTable(m, "pair", C.mjOBJ_PAIR, m.npair, func(i int) Pair {
			friction := [5]float64(mem.Row(m.pair_friction, 5, i))
			return Pair{int(mem.At(m.pair_geom1, i)), int(mem.At(m.pair_geom2, i)), int(mem.At(m.pair_dim, i)), friction}
		}),
		Actuators: newTable(m, "actuator", C.mjOBJ_ACTUATOR, m.nactuator, func(i int) Actuator {
			return describeActuator(m, i)
		}),
		Sensors: newTable(m, "sensor", C.mjOBJ_SENSOR, m.nsensor, func(i int) Sensor {
			return Sensor{
				Type: enumName(sensorTypeNames, int32(mem.At(m.sensor_type, i))),
				Adr:  int(mem.At(m.sensor_adr, i)), Dim: int(mem.At(m.sensor_dim, i)),
				NeedsForces: mem.At(m.sensor_needstage, i) == C.mjSTAGE_ACC,
			}
		}),
		Flexes:    newTable(m, "flex", C.mjOBJ_FLEX, m.nflex, none),
		Keyframes: newTable(m, "keyframe", C.mjOBJ_KEY, m.nkey, none),
		Cameras:   newTable(m, "camera", C.mjOBJ_CAMERA, m.ncam, none),
	}
}

func describeEquality(m *C.mjModel, i int) Equality {
	equality := Equality{Type: enumName(equalityTypeNames, int32(mem.At(m.eq_type, i))), ActiveAtStart: bool(mem.At(m.eq_active0, i))}
	if !equality.HoldsBodies() {
		return equality
	}
	for side, object := range [2]C.int{mem.At(m.eq_obj1id, i), mem.At(m.eq_obj2id, i)} {
		if mem.At(m.eq_objtype, i) == C.mjOBJ_SITE {
			object = mem.At(m.site_bodyid, int(object))
		}
		equality.Bodies[side] = int(object)
	}
	return equality
}

func describeActuator(m *C.mjModel, i int) Actuator {
	actuator := Actuator{
		CtrlAdr: int(mem.At(m.actuator_ctrladr, i)), Gear: [6]float64(mem.Row(m.actuator_gear, 6, int(mem.At(m.actuator_outadr, i)))),
		ForceAdr: int(mem.At(m.actuator_outadr, i)), Forces: int(mem.At(m.actuator_outnum, i)),
		Joint: -1, Controls: "other",
	}
	for input := range int(mem.At(m.actuator_ctrlnum, i)) {
		actuator.Ranges = append(actuator.Ranges, mem.Limit(m.actuator_ctrllimited, m.actuator_ctrlrange, actuator.CtrlAdr+input))
	}
	transmission, dynamics, bias := mem.At(m.actuator_trntype, i), mem.At(m.actuator_dyntype, i), mem.Row(m.actuator_biasprm, C.mjNBIAS, i)
	if transmission == C.mjTRN_JOINT || transmission == C.mjTRN_JOINTINPARENT {
		actuator.Joint = int(mem.At(m.actuator_trnid, 2*i))
	}
	plainGain := mem.At(m.actuator_gaintype, i) == C.mjGAIN_FIXED && mem.At(m.actuator_plugin, i) < 0
	direct := plainGain && (dynamics == C.mjDYN_NONE || dynamics == C.mjDYN_FILTER || dynamics == C.mjDYN_FILTEREXACT)
	affine := mem.At(m.actuator_biastype, i) == C.mjBIAS_AFFINE
	switch {
	case transmission == C.mjTRN_BODY:
		actuator.Controls = "adhesion"
	case mem.At(m.actuator_gaintype, i) == C.mjGAIN_MUSCLE:
		actuator.Controls = "muscle"
	case direct && affine && bias[1] < 0:
		actuator.Controls = "position"
	case direct && affine && bias[1] == 0 && bias[2] < 0, plainGain && dynamics == C.mjDYN_INTEGRATOR && affine && bias[1] < 0:
		actuator.Controls = "velocity"
	case direct && mem.At(m.actuator_biastype, i) == C.mjBIAS_NONE:
		actuator.Controls = "force"
	}
	return actuator
}

func newTable[T any](m *C.mjModel, kind string, objectType C.int, count C.mjtSize, item func(int) T) Table[T] {
	table := Table[T]{Kind: kind, Names: make([]string, count), Items: make([]T, count), ids: make(map[string]int, count)}
	for id := range table.Items {
		table.Items[id] = item(id)
		if name := strings.ToValidUTF8(C.GoString(C.mj_id2name(m, objectType, C.int(id))), "\uFFFD"); name != "" {
			if _, taken := table.ids[name]; !taken {
				table.Names[id], table.ids[name] = name, id
			}
		}
	}
	for id, name := range table.Names {
		if name != "" {
			continue
		}
		table.Unnamed = append(table.Unnamed, id)
		name = kind + strconv.Itoa(id)
		for _, taken := table.ids[name]; taken; _, taken = table.ids[name] {
			name += "_"
		}
		table.Names[id], table.ids[name] = name, id
	}
	return table
}
