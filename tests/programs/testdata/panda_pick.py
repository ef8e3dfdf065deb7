"""Visits the parts of a tray with sim.ik, nearest first, and shows each goal with the mocap target."""
import math
from itertools import permutations, product
from string import ascii_uppercase
from typing import Literal, TypedDict

import numpy as np

TOOL = "site:attachment_site"


class Part(TypedDict):
    slot: str
    yaw_deg: float


class Unreachable(Exception):
    def __init__(self, where, error):
        self.where, self.error = where, error

    def __str__(self):
        return f"{np.round(self.where, 2)} is out of reach"


def quat_mul(a, b):
    (w1, *v1), (w2, *v2) = a, b
    return np.array([w1 * w2 - np.dot(v1, v2), *(w1 * np.array(v2) + w2 * np.array(v1) + np.cross(v1, v2))])


def slot_position(slot: str):
    row, column = slot[0].upper(), slot[1:]
    return np.array([0.40 + 0.08 * ascii_uppercase.index(row), 0.1 * (int(column) - 2), 0.25])


def move(sim, pos, quat, speed: Literal["fast", "slow"] = "fast"):
    solution = sim.ik(TOOL, pos, quat)
    if not solution.reached:
        raise Unreachable(pos, solution.error)
    steps = {"fast": 300, "slow": 150}[speed]
    sim.step(steps, solution.ctrl, ramp=True, mocap={"target": {"pos": pos, "quat": quat}})
    sim.step(150)
    assert np.linalg.norm(sim.read(f"{TOOL}.linvel")) < 0.05, "still moving"
    return math.dist(sim.read(TOOL + ".pos"), pos)


def run(sim, params):
    parts: list[Part] = params["parts"]
    start, down = np.split(sim.read(TOOL), [3])

    def length(order):
        stops = [start] + [slot_position(part["slot"]) for part in order]
        return math.fsum(np.linalg.norm(b - a) for a, b in zip(stops, stops[1:]))

    picked, misses = set(), []
    for part in min(permutations(parts), key=length):
        half = math.radians(part.get("yaw_deg", 0)) / 2
        quat = quat_mul([math.cos(half), 0, 0, math.sin(half)], down)
        sim.mark("pick {slot}".format(**part))
        try:
            for lift, speed in [(0.1, "fast"), (0, "slow"), (0.1, "slow")]:
                misses.append(move(sim, slot_position(part["slot"]) + [0, 0, lift], quat, speed))
        except Unreachable as problem:
            print(f"skipping {part['slot']!r}: {problem}")
        else:
            picked |= {part["slot"]}
    for row, cells in zip("ABC", np.reshape([a + b in picked for a, b in product("ABC", "123")], (3, 3))):
        print(row, *("x" if cell else "." for cell in cells))
    sim.metric("picked", len(picked))
    sim.metric("worst_miss_cm", round(100 * max(misses), 0))
    return "success" if len(picked) == len(parts) else f"picked {len(picked)} of {len(parts)}"
