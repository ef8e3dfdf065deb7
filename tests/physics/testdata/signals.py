"""Prints every signal of a model after some steps, computed with MuJoCo's own Python bindings.

usage: signals.py MODEL STEPS CTRL, where CTRL is given to every actuator
"""
import json
import sys

import mujoco
import numpy as np

m = mujoco.MjModel.from_xml_path(sys.argv[1])
d = mujoco.MjData(m)
d.ctrl[:] = float(sys.argv[3])
mujoco.mj_step(m, d, int(sys.argv[2]))
mujoco.mj_forward(m, d)

inertia = np.zeros((m.nv, m.nv))
mujoco.mj_fullM(m, d, inertia)
signals = {"time": d.time, "qacc": d.qacc, "qfrc_bias": d.qfrc_bias, "mass_matrix": inertia, "qpos[1]": d.qpos[1]}


def named(values):
    return values[0] if len(values) == 1 else values


def each(kind, count):
    return [(i, getattr(m, kind)(i).name or f"{kind}{i}") for i in range(count)]


for i, name in each("joint", m.njnt):
    signals[f"joint:{name}"] = signals[f"joint:{name}.qpos"] = named(d.joint(i).qpos)
    signals[f"joint:{name}.qvel"] = named(d.joint(i).qvel)
for i, name in each("actuator", m.nu):
    signals[f"actuator:{name}.force"] = d.actuator_force[i]
for i, name in each("sensor", m.nsensor):
    signals[f"sensor:{name}"] = signals[f"sensor:{name}.raw"] = named(d.sensor(i).data)
for i, name in each("body", m.nbody):
    signals[f"body:{name}.com"] = d.subtree_com[i] if m.body_subtreemass[i] else d.xpos[i]
for kind, count, jacobian_of in ("body", m.nbody, mujoco.mj_jacBody), ("site", m.nsite, mujoco.mj_jacSite), ("geom", m.ngeom, mujoco.mj_jacGeom):
    for i, name in each(kind, count)[-12:]:
        frame, quat, jacobian = getattr(d, kind)(i), np.zeros(4), np.zeros((6, m.nv))
        mujoco.mju_mat2Quat(quat, frame.xmat)
        quat = frame.xquat if kind == "body" else quat
        jacobian_of(m, d, jacobian[:3], jacobian[3:], i)
        twist = jacobian @ d.qvel  # not by mj_objectVelocity, which the server uses
        fields = {"": np.r_[frame.xpos, quat], ".pos": frame.xpos, ".pos[2]": frame.xpos[2], ".quat": quat,
                  ".mat": frame.xmat.reshape(3, 3), ".linvel": twist[:3], ".angvel": twist[3:], ".jacobian": jacobian}
        signals |= {f"{kind}:{name}{field}": value for field, value in fields.items()}

print(json.dumps({name: np.asarray(value).tolist() for name, value in signals.items()}))
