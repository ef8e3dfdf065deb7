"""Answers each request with a random `set`, and with the motion of the model that has those values in its spec.

It uses plain MuJoCo alone: the whole spec, with its meshes, is edited and compiled.
"""

import json
import math
import random
import sys

import mujoco
import numpy as np

LISTS = {"body": "bodies", "geom": "geoms", "joint": "joints", "actuator": "actuators", "tendon": "tendons",
         "pair": "pairs", "equality": "equalities", "flex": "flexes"}
GEOM, JOINT = mujoco.mjtGeom, mujoco.mjtJoint
SIZES = {GEOM.mjGEOM_SPHERE: 1, GEOM.mjGEOM_CAPSULE: 2, GEOM.mjGEOM_CYLINDER: 2, GEOM.mjGEOM_ELLIPSOID: 3, GEOM.mjGEOM_BOX: 3}


def parse(path):
    """Every object gets a name, by which it is found once the compiler has fused or discarded others."""
    spec = mujoco.MjSpec.from_file(path)
    for items in LISTS.values():
        for index, item in enumerate(getattr(spec, items)):
            item.name = item.name or f"unnamed {index}"
    return spec


def assign(item, attribute, values):
    if np.ndim(getattr(item, attribute)) == 0:
        setattr(item, attribute, values[0])
    else:
        getattr(item, attribute)[: len(values)] = values
    return list(values)


def between(item, attribute, *bounds):
    return lambda r: assign(item, attribute, [r.uniform(low, high) for low, high in bounds])


def nudged(item, attribute):
    def edit(r):
        step = [r.uniform(-0.004, 0.004) for _ in range(3)]
        getattr(item, attribute)[:] += step
        return r.choice([{"add": step}, list(getattr(item, attribute))])
    return edit


def scaled(item, attribute, count):
    def edit(r):
        factor = r.uniform(0.8, 1.1)
        values = assign(item, attribute, np.atleast_1d(getattr(item, attribute))[:count] * factor)
        return r.choice([{"scale": factor}, values])
    return edit


def poses(item):
    def turn(r):
        if item.alt.type != mujoco.mjtOrientation.mjORIENTATION_QUAT:
            item.alt.type, item.quat = mujoco.mjtOrientation.mjORIENTATION_QUAT, [1, 0, 0, 0]
        return assign(item, "quat", [q + r.uniform(-0.02, 0.02) for q in item.quat])
    return {"pos": nudged(item, "pos"), "quat": turn}


def solver(item, suffix=""):
    return {"solref": between(item, "solref" + suffix, (0.02, 0.05), (0.7, 1.2)),
            "solimp": between(item, "solimp" + suffix, (0.7, 0.8), (0.85, 0.95))}


def body_fields(body):
    if body.name == "world":
        return {}
    is_written = not math.isnan(body.ipos[0]) and body.compiler.inertiafromgeom != mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE

    def mass(r):
        factor = r.uniform(0.3, 3)
        body.mass, body.inertia, body.fullinertia = body.mass * factor, body.inertia * factor, body.fullinertia * factor
        for geom in body.geoms:
            geom.mass, geom.density = geom.mass * factor, geom.density * factor
        return r.choice([{"scale": factor}, body.mass]) if is_written else {"scale": factor}

    def inertia(r):
        moments = body.inertia if math.isnan(body.fullinertia[0]) else body.fullinertia[:3]
        moments += [max(moments) * r.uniform(1, 1.5) for _ in range(3)]
        return list(moments)

    fields = poses(body) | {"mass": mass, "gravcomp": between(body, "gravcomp", (0, 1))}
    return fields | ({"inertia": inertia, "ipos": nudged(body, "ipos")} if is_written else {})


def geom_fields(geom):
    fields = solver(geom) | {"friction": between(geom, "friction", (0.1, 2)), "margin": between(geom, "margin", (0, 0.002))}
    if math.isnan(geom.fromto[0]):
        fields |= poses(geom)
        if geom.type in SIZES and not geom.meshname:
            fields["size"] = scaled(geom, "size", SIZES[geom.type])
    elif SIZES[geom.type] == 2:
        fields["size"] = lambda r: assign(geom, "size", [geom.size[0] * r.uniform(0.8, 1.1)])
    return fields


def joint_fields(joint):
    def limits(r):
        radians = [0 if joint.type == JOINT.mjJNT_BALL else r.uniform(-0.6, -0.01), r.uniform(0.01, 0.6)]
        in_degrees = joint.compiler.degree and joint.type != JOINT.mjJNT_SLIDE
        joint.range = np.degrees(radians) if in_degrees else radians
        return radians

    names = ["armature", "frictionloss"] + ([] if joint.springdamper[0] else ["damping", "stiffness"])
    fields = {name: between(joint, name, (0, 0.02)) for name in names}
    return fields | ({} if joint.type == JOINT.mjJNT_FREE else {"range": limits})


def actuator_fields(actuator):
    def kp(r):
        factor = r.uniform(0.5, 1.5)
        actuator.gainprm[0] *= factor
        actuator.biasprm[1] *= factor
        return r.choice([{"scale": factor}, -actuator.biasprm[1]])

    def kv(r):
        actuator.biasprm[2] = r.uniform(-0.05, 0)
        return -actuator.biasprm[2]

    fields = {"gear": lambda r: assign(actuator, "gear", [actuator.gear[0] * r.uniform(0.5, 1.5)]),
              "forcerange": between(actuator, "forcerange", (-2, -0.1), (0.1, 2))}
    if not actuator.inheritrange and actuator.trntype != mujoco.mjtTrn.mjTRN_BODY:
        fields["ctrlrange"] = between(actuator, "ctrlrange", (-0.5, 0), (0.1, 0.5))
    is_servo = actuator.gaintype == mujoco.mjtGain.mjGAIN_FIXED and actuator.biastype == mujoco.mjtBias.mjBIAS_AFFINE
    return fields | ({"kp": kp, "kv": kv} if is_servo and actuator.biasprm[1] < 0 else {})


def flex_fields(flex):
    fields = solver(flex) | {"friction": between(flex, "friction", (0.1, 2))}
    if flex.young > 0:
        return fields | {"stiffness": scaled(flex, "young", 1), "damping": between(flex, "damping", (0, 0.001))}
    fields["damping"] = between(flex, "edgedamping", (0, 0.01))
    return fields | ({"stiffness": between(flex, "edgestiffness", (1, 30))} if flex.dim == 1 else {})


FIELDS = {
    "body": body_fields, "geom": geom_fields, "joint": joint_fields, "actuator": actuator_fields, "flex": flex_fields,
    "tendon": lambda t: solver(t, "_limit") | {name: between(t, name, (0, 0.1)) for name in ("stiffness", "damping", "frictionloss")},
    "pair": lambda pair: solver(pair) | {"friction": between(pair, "friction", (0.1, 2), (0.1, 2))},
    "equality": solver,
}


def option_fields(option):
    return {"gravity": nudged(option, "gravity"), "timestep": scaled(option, "timestep", 1), "wind": nudged(option, "wind"),
            "density": between(option, "density", (0, 2)), "viscosity": between(option, "viscosity", (0, 1e-4)),
            "impratio": between(option, "impratio", (1, 5))}


def randomise(spec, original, r):
    """Edits one field of each of some objects, and returns the same as a `set`."""
    objects = {"option": [("option", spec.option)]}
    for kind, items in LISTS.items():
        for item in getattr(spec, items):
            index = mujoco.mj_name2id(original, getattr(mujoco.mjtObj, "mjOBJ_" + kind.upper()), item.name)
            if index >= 0:
                name = f"{kind}{index}" if item.name.startswith("unnamed ") else item.name
                objects.setdefault(kind, []).append((f"{kind}:{name}", item))
    settings, scaled_bodies = {}, set()
    for kind, found in objects.items():
        for path, item in r.sample(found, min(len(found), r.randint(1, 6))):
            fields = option_fields(item) if kind == "option" else FIELDS[kind](item)
            if kind == "geom" and item.parent.name in scaled_bodies:  # that scale is of the mass before any resizing
                fields.pop("size", None)
            if fields:
                field = r.choice(sorted(fields))
                settings[f"{path}.{field}"] = fields[field](r)
                if field == "mass":
                    scaled_bodies.add(item.name)
    return settings


def motion(model, keyframe, ctrl, steps):
    data = mujoco.MjData(model)
    if keyframe:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    data.ctrl = ctrl
    mujoco.mj_step(model, data, steps)
    return {"qpos": list(data.qpos), "qvel": list(data.qvel), "diverged": bool(data.warning.number.any())}


mujoco.set_mju_user_warning(lambda text: None)
originals = {}
for line in sys.stdin:
    request = json.loads(line)
    path, r = request["path"], random.Random(request["seed"])
    if path not in originals:
        originals = {path: parse(path).compile()}
    original, spec = originals[path], parse(path)
    answer = {"set": randomise(spec, original, r), "keyframe": original.nkey > 0 and r.random() < 0.5,
              "ctrl": [r.uniform(0, 0.6) for _ in range(original.nu)]}
    run = answer["keyframe"], answer["ctrl"], request["steps"]
    try:
        edited = spec.compile()
        answer |= {"edited": motion(edited, *run), "plain": motion(original, *run), "rounded": []}
        for _ in range(3):  # these show how far the last bits alone move this motion
            edited.body_mass[:] *= [1 + r.uniform(-1e-15, 1e-15) for _ in range(edited.nbody)]
            answer["rounded"].append(motion(edited, *run))
    except ValueError as error:
        answer["refusal"] = str(error)
    print(json.dumps(answer), flush=True)
