"""Describes a compiled model as plain MJCF, for when the recorder's MuJoCo can load neither its sources nor its MJB.

Traces and pictures then use this stand-in. It has the model's bodies, joints, geoms and actuators, in the same order.
It lacks textures, flexes, skins, plugins, delays, and each kind of thing that is not listed here.
"""

from __future__ import annotations

from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

# The attributes that are copied from the field of the same name. Where the field has another, that follows a colon.
OPTION = "timestep gravity wind density viscosity impratio tolerance iterations ls_iterations noslip_iterations"
JOINT = "pos axis range limited stiffness margin solreflimit:solref solimplimit:solimp actuatorfrcrange:actfrcrange"
GEOM = "pos quat size contype conaffinity condim group priority friction solref solimp margin gap rgba"
TENDON = "range limited stiffness damping frictionloss springlength:lengthspring width rgba"
ACTUATOR = "gear ctrlrange ctrllimited forcerange forcelimited dynprm gainprm biasprm lengthrange"
SENSORS = (
    "touch accelerometer velocimeter gyro force torque magnetometer jointpos jointvel tendonpos tendonvel actuatorpos actuatorvel "
    "actuatorfrc ballquat ballangvel subtreecom subtreelinvel framepos framequat framexaxis frameyaxis framezaxis framelinvel frameangvel"
)
FLAGS = "constraint equality frictionloss limit contact gravity clampctrl warmstart filterparent actuation refsafe eulerdamp"


def keyword(enum: Any, value: int, known: str) -> str:
    """The word for an enum's value, if it is among the known ones, and otherwise the first of those."""
    words = known.split()
    return next((word for word in words if enum(int(value)).name.partition("_")[2] == word.upper()), words[0])


def text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return " ".join(map(repr, np.ravel(value).tolist()))


class StandIn:
    def __init__(self, model: mujoco.MjModel) -> None:
        self.m = model
        self.root = Element("mujoco")

    def name(self, kind: str, index: int) -> str:
        return mujoco.mj_id2name(self.m, getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}"), index) or f"{kind}#{index}"

    def add(self, parent: Element, tag: str, **attributes: Any) -> Element:
        return SubElement(parent, tag, {name: text(value) for name, value in attributes.items()})

    def copied(self, prefix: str, index: int, names: str) -> dict[str, Any]:
        pairs = (name.partition(":") for name in names.split())
        found = {name: getattr(self.m, f"{prefix}_{field or name}")[index] for name, _, field in pairs}
        return {name: str(bool(value)).lower() if name.endswith("limited") else value for name, value in found.items()}

    def add_options(self) -> None:
        opt = self.m.opt
        self.add(self.root, "compiler", angle="radian", inertiafromgeom="false", balanceinertia="true", autolimits="true")
        self.add(self.root, "size", nuserdata=self.m.nuserdata)
        self.add(self.root, "statistic", center=self.m.stat.center, extent=self.m.stat.extent)
        option = self.add(self.root, "option", **{name: getattr(opt, name) for name in OPTION.split()})
        option.set("integrator", keyword(mujoco.mjtIntegrator, opt.integrator, "implicitfast Euler RK4 implicit"))
        option.set("cone", keyword(mujoco.mjtCone, opt.cone, "pyramidal elliptic"))
        option.set("solver", keyword(mujoco.mjtSolver, opt.solver, "Newton CG PGS"))
        bits = {flag: int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}", 0)) for flag in FLAGS.split()}
        self.add(option, "flag", **{flag: "disable" for flag, bit in bits.items() if opt.disableflags & bit})

    def add_assets(self) -> None:
        m, assets = self.m, self.add(self.root, "asset")
        for i in range(m.nmesh):
            vertices = m.mesh_vert[m.mesh_vertadr[i] :][: m.mesh_vertnum[i]]
            faces = m.mesh_face[m.mesh_faceadr[i] :][: m.mesh_facenum[i]]
            self.add(assets, "mesh", name=self.name("mesh", i), vertex=vertices, face=faces, inertia="shell")
        for i in range(m.nhfield):
            rows, columns = m.hfield_nrow[i], m.hfield_ncol[i]
            heights = m.hfield_data[m.hfield_adr[i] :][: rows * columns].reshape(rows, columns)
            # The compiler scales heights to span 0 to 1, and reads the last row first.
            size = m.hfield_size[i] * [1, 1, np.ptp(heights) or 1, 1]
            self.add(assets, "hfield", name=self.name("hfield", i), nrow=rows, ncol=columns, size=size, elevation=heights[::-1])

    def add_bodies(self) -> None:
        m, bodies = self.m, [self.add(self.root, "worldbody")]
        for i in range(1, m.nbody):
            body = self.add(bodies[m.body_parentid[i]], "body", name=self.name("body", i), **self.copied("body", i, "pos quat gravcomp"))
            body.set("mocap", "true" if m.body_mocapid[i] >= 0 else "false")
            self.add(body, "inertial", **self.copied("body", i, "pos:ipos quat:iquat mass diaginertia:inertia"))
            bodies.append(body)
        for i in range(m.njnt):
            kind = keyword(mujoco.mjtJoint, m.jnt_type[i], "hinge slide ball free")
            attributes = self.copied("jnt", i, JOINT) | self.copied("dof", m.jnt_dofadr[i], "armature damping frictionloss")
            if kind in ("hinge", "slide"):
                attributes |= {"ref": m.qpos0[m.jnt_qposadr[i]], "springref": m.qpos_spring[m.jnt_qposadr[i]]}
            self.add(bodies[m.jnt_bodyid[i]], "joint", name=self.name("joint", i), type=kind, **attributes)
        for i in range(m.ngeom):
            self.add(bodies[m.geom_bodyid[i]], "geom", name=self.name("geom", i), **self.geom(i))
        for i in range(m.nsite):
            kind = keyword(mujoco.mjtGeom, m.site_type[i], "sphere capsule ellipsoid cylinder box")
            attributes = self.copied("site", i, "pos quat size group rgba")
            self.add(bodies[m.site_bodyid[i]], "site", name=self.name("site", i), type=kind, **attributes)
        for i in range(m.ncam):
            mode = keyword(mujoco.mjtCamLight, m.cam_mode[i], "fixed track trackcom")
            self.add(bodies[m.cam_bodyid[i]], "camera", name=self.name("camera", i), mode=mode, **self.copied("cam", i, "pos quat fovy"))
        for i in range(m.nlight):
            self.add(bodies[m.light_bodyid[i]], "light", **self.copied("light", i, "pos dir diffuse ambient"))

    def geom(self, i: int) -> dict[str, Any]:
        m, attributes = self.m, self.copied("geom", i, GEOM)
        kind = attributes["type"] = keyword(mujoco.mjtGeom, m.geom_type[i], "mesh plane hfield sphere capsule ellipsoid cylinder box")
        if kind in ("mesh", "hfield"):
            attributes[kind] = self.name(kind, m.geom_dataid[i])
        if m.geom_matid[i] >= 0 and m.geom_rgba[i].tolist() == [0.5, 0.5, 0.5, 1]:
            has_texture = np.any(m.mat_texid[m.geom_matid[i]] >= 0)
            attributes["rgba"] = m.mat_rgba[m.geom_matid[i]] * (m.geom_rgba[i] if has_texture else 1)
        return attributes

    def add_contacts(self) -> None:
        m, contacts = self.m, self.add(self.root, "contact")
        for i in range(m.npair):
            geoms = {"geom1": self.name("geom", m.pair_geom1[i]), "geom2": self.name("geom", m.pair_geom2[i])}
            self.add(contacts, "pair", **geoms, **self.copied("pair", i, "condim:dim friction solref solimp margin gap"))
        for both in m.exclude_signature:
            self.add(contacts, "exclude", body1=self.name("body", both >> 16), body2=self.name("body", both & 0xFFFF))

    def add_tendons(self) -> None:
        m, tendons = self.m, self.add(self.root, "tendon")
        for i in range(m.ntendon):
            wraps = range(m.tendon_adr[i], m.tendon_adr[i] + m.tendon_num[i])
            kinds = [keyword(mujoco.mjtWrap, m.wrap_type[wrap], "geom joint pulley site") for wrap in wraps]
            attributes = self.copied("tendon", i, TENDON)
            if kinds[0] == "joint":
                del attributes["width"], attributes["rgba"]
            tendon = self.add(tendons, "fixed" if kinds[0] == "joint" else "spatial", name=self.name("tendon", i), **attributes)
            for kind, target, number in zip(kinds, m.wrap_objid[wraps], m.wrap_prm[wraps]):  # noqa: B905
                attributes = {"divisor": number} if kind == "pulley" else {kind: self.name(kind, target)}
                if kind == "joint":
                    attributes["coef"] = number
                elif kind == "geom" and number >= 0:
                    attributes["sidesite"] = self.name("site", int(number))
                self.add(tendon, kind, **attributes)

    def add_equalities(self) -> None:
        m, equalities = self.m, self.add(self.root, "equality")
        for i, data in enumerate(m.eq_data):
            kind = keyword(mujoco.mjtEq, m.eq_type[i], "other connect weld joint tendon")
            attributes = self.copied("eq", i, "solref solimp")
            if kind in ("joint", "tendon"):
                target, attributes["polycoef"] = kind, data[:5]
            elif hasattr(m, "eq_objtype") and keyword(mujoco.mjtObj, m.eq_objtype[i], "body site") == "site":
                target = "site"
            else:
                target, attributes["anchor"] = "body", data[:3]
                attributes |= {"relpose": data[3:10], "torquescale": data[10]} if kind == "weld" else {}
            if kind != "other":
                ends = {f"{target}{n}": self.name(target, end) for n, end in ((1, m.eq_obj1id[i]), (2, m.eq_obj2id[i])) if end >= 0}
                self.add(equalities, kind, name=self.name("equality", i), **ends, **attributes)

    def add_actuators(self) -> None:
        m, actuators = self.m, self.add(self.root, "actuator")
        for i in range(m.nu):
            if len(m.actuator_trntype) != m.nu:  # some have several controls, which are then only shown
                self.add(actuators, "general", joint=self.name("joint", 0), gear=0)
                continue
            attributes = self.copied("actuator", i, ACTUATOR)
            kind = keyword(mujoco.mjtTrn, m.actuator_trntype[i], "other joint jointinparent tendon site body")
            target, reference = m.actuator_trnid[i]
            if kind == "other":
                attributes |= {"joint": self.name("joint", 0), "gear": 0}
            else:
                attributes[kind] = self.name(kind.replace("inparent", ""), target)
            if kind == "site" and reference >= 0:
                attributes["refsite"] = self.name("site", reference)
            if m.actuator_actnum[i]:
                dynamics = keyword(mujoco.mjtDyn, m.actuator_dyntype[i], "user integrator filter filterexact muscle")
                attributes |= self.copied("actuator", i, "actdim:actnum actrange actlimited")
                attributes["dyntype"] = dynamics if m.actuator_actnum[i] == 1 else "user"
            attributes["gaintype"] = keyword(mujoco.mjtGain, m.actuator_gaintype[i], "user fixed affine muscle")
            attributes["biastype"] = keyword(mujoco.mjtBias, m.actuator_biastype[i], "none affine muscle")
            self.add(actuators, "general", name=self.name("actuator", i), **attributes)

    def add_sensors(self) -> None:
        m, sensors = self.m, self.add(self.root, "sensor")
        for i in range(m.nsensor):
            kind = keyword(mujoco.mjtSensor, m.sensor_type[i], "other " + SENSORS)
            if kind == "other":
                continue
            attributes: dict[str, str] = {}
            for role in "obj", "ref":
                index = getattr(m, f"sensor_{role}id")[i]
                of = keyword(mujoco.mjtObj, getattr(m, f"sensor_{role}type")[i], "body xbody geom site camera joint tendon actuator")
                if index >= 0:
                    name = self.name(of.replace("xbody", "body"), index)
                    attributes |= {f"{role}type": of, f"{role}name": name} if kind.startswith("frame") else {of: name}
            self.add(sensors, kind, name=self.name("sensor", i), **attributes)


def describe(model: mujoco.MjModel) -> bytes:
    s = StandIn(model)
    for add in s.add_options, s.add_assets, s.add_bodies, s.add_contacts, s.add_tendons, s.add_equalities, s.add_actuators, s.add_sensors:
        add()
    return tostring(s.root)
