"""Carries the payload to params["target"], and succeeds if it comes to rest within 5 mm of it."""

from typing import Any

import numpy as np


def run(sim: Any, params: dict[str, list[float]]) -> str:
    target = params["target"]
    pose = sim.ik("body:payload", target)
    if not pose.reached:
        return "out of reach"
    sim.mark("move")
    sim.step(500, pose.ctrl, ramp=True)
    sim.mark("settle")
    sim.step(250)
    miss_mm = 1000 * np.linalg.norm(sim.read("body:payload.pos") - target)
    sim.metric("miss_mm", miss_mm)
    return "success" if miss_mm < 5 else "missed"
