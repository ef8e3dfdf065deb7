"""Makes a trace's motion on probe.xml, and records how far the simulated forces are from the trace's."""

from typing import Any

import numpy as np


def run(sim: Any, params: dict[str, list[list[float]]]) -> None:
    errors = []
    for time, x, z, force_x, force_z in params["trace"]:
        sim.step(round((time - sim.time) / sim.dt), {"x": x, "z": z}, ramp=True)
        wrench = sim.read("wrench:tip")
        errors += [wrench[0] - force_x, wrench[2] - force_z]
    sim.metric("error_N", np.sqrt(np.mean(np.square(errors))))
