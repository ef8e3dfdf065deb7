"""Seats the peg of the peg sample, and tries a little to each side when it meets the socket's rim."""

from typing import Any

import numpy as np

TRIES_MM = [0.0, 1.5, -1.5]


def run(sim: Any, params: dict[str, float]) -> str:
    for attempt, x in enumerate(TRIES_MM, 1):
        sim.mark(f"attempt {attempt}")
        sim.step(100, {"ax": x / 1000, "az": 0.0}, ramp=True)
        push = sim.step_guarded("peg", params.get("limit", 20), 900, {"az": -0.023}, ramp=True)
        if not push.tripped:
            sim.metric("attempts", attempt)
            sim.metric("side_load_N", np.linalg.norm(sim.read("sensor:force")[:2]))
            return "success"
        sim.acknowledge_stop("backing out")
    return "jammed"
