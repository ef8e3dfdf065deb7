"""Holds the humanoid's joints with weak springs and sways them, until it has fallen and lies on the floor."""

import numpy as np


def run(sim, params):
    for _ in range(params["ticks"]):
        angles, speeds = sim.read("qpos")[7:], sim.read("qvel")[6:]
        target = params["sway"] * np.sin(4 * sim.time + np.arange(21))
        sim.step_guarded("torso", 1e5, 2, np.clip(1.5 * (target - angles) - 0.02 * speeds, -1, 1))
    height = sim.read("body:torso.pos[2]")
    sim.metric("height", height)
    return "standing" if height > 1 else "fallen"
