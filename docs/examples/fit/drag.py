"""Makes the motion of trace.csv on probe.xml, and records how far the simulated forces are from the measured ones."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

with Path(__file__).with_name("trace.csv").open(encoding="utf-8-sig", newline="") as file:
    TRACE = [{column: float(cell) for column, cell in row.items()} for row in csv.DictReader(file)]


def run(sim: Any, params: dict[str, Any]) -> None:
    errors = []
    for row in TRACE:
        sim.step(round((row["time_s"] - sim.time) / sim.dt), {"x": row["x_m"], "z": row["z_m"]}, ramp=True)
        measured, simulated = np.array([row["force_x_N"], row["force_z_N"]]), sim.read("wrench:tip")[[0, 2]]
        sim.record("measured", measured)
        sim.record("simulated", simulated)
        errors.append(simulated - measured)
    sim.metric("error_N", np.sqrt(np.mean(np.square(errors))))
