"""Seats the peg by feel: it presses down gently, and gives way to the sideways force of the chamfer."""

from typing import Any

import numpy as np

SEATED_M = -0.0225
TICK = 4  # steps between control updates


def run(sim: Any, params: dict[str, float]) -> str:
    tare, target = sim.read("sensor:force"), np.zeros(3)
    while sim.read("joint:z") > SEATED_M:
        if sim.time > 3:
            return "timeout"
        force = tare - sim.read("sensor:force")
        target[:2] += 0.004 * force[:2] * TICK * sim.dt
        target[2] -= params.get("speed", 0.015) * (1 - force[2] / 8) * TICK * sim.dt
        if sim.step_guarded("peg", 12, TICK, target).tripped:
            return "overload"
    sim.metric("seconds", sim.time)
    return "success"
