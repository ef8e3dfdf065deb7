"""MuJoCo's model and state by the names of their parts, which do not depend on its version."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

STATE = int(mujoco.mjtState.mjSTATE_INTEGRATION)
# The components that a tape names otherwise than mjtState does.
RENAMED = {"warmstart": "qacc_warmstart", "ctrl": "applied_ctrl", "plugin": "plugin_state"}
# Comparing these at each step would cost more than the step. They are compared when an episode starts, or never.
LARGE = ("mesh_vert", "mesh_normal", "mesh_polynormal", "bvh_aabb", "hfield_data")
IGNORED = ("_", "mesh_", "bvh_", "oct_", "tex_", "skin_", "name", "paths", "text_")
# A flag's bit differs between versions, so each is a field of its own, such as "disable.gravity".
FLAGS = {
    f"{verb}.{name.partition('_')[2].lower()}": (f"{verb}flags", int(bit))
    for verb, bits in (("disable", mujoco.mjtDisableBit), ("enable", mujoco.mjtEnableBit))
    for name, bit in bits.__members__.items()
    if "_" in name
}
OPTIONS = [name for name in dir(mujoco.MjOption) if not name.startswith("_") and not name.endswith("flags")]
SCALARS = [name for name in ("ngravcomp", "flg_gravcomp", "flg_adhesion", "flg_surfacevel") if hasattr(mujoco.MjModel, name)]


def components(model: mujoco.MjModel) -> list[tuple[str, int, int]]:
    """The name, bit and size of each component of the state that is not empty, in order."""
    names = {int(bit): name[len("mjSTATE_") :].lower() for name, bit in mujoco.mjtState.__members__.items() if "_" in name}
    bits = [1 << place for place in range(STATE.bit_length())]
    found = [(RENAMED.get(names[bit], names[bit]), bit, mujoco.mj_stateSize(model, bit)) for bit in bits]
    return [component for component in found if component[2]]


def arrays(model: mujoco.MjModel) -> dict[str, Array]:
    """Flat views of the model's arrays."""
    found = {name: getattr(model, name) for name in dir(model) if name in LARGE or not name.startswith(IGNORED)}
    return {name: array.reshape(-1) for name, array in found.items() if isinstance(array, np.ndarray) and array.size}


def settings(model: mujoco.MjModel) -> dict[str, Array]:
    """Copies of the model's fields that are in none of its arrays."""
    found = {f"opt.{name}": getattr(model.opt, name) for name in OPTIONS}
    found |= {name: getattr(model.opt, word) & bit != 0 for name, (word, bit) in FLAGS.items()}
    found |= {name: getattr(model, name) for name in SCALARS}
    found["stat.meaninertia"] = model.stat.meaninertia
    return {name: np.array(value, ndmin=1) for name, value in found.items()}


def change_setting(model: mujoco.MjModel, name: str, values: Array) -> None:
    if name in FLAGS:
        word, bit = FLAGS[name]
        setattr(model.opt, word, getattr(model.opt, word) & ~bit | bit * bool(values[0]))
    else:
        owner, _, field = name.rpartition(".")
        setattr(getattr(model, owner) if owner else model, field, values if len(values) > 1 else values[0].item())
