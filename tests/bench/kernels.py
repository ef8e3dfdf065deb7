"""A program that takes no step, and repeats the kernel that params names. Its outcome sums up the last result."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np

Cell = tuple[int, int]


def shortest_path(size: int) -> int:
    """A* across a square grid, around walls that each have one gap."""
    walls = {(x, y) for x in range(4, size, 8) for y in range(size) if y != x * 37 % size}
    start, goal = (0, 0), (size - 1, size - 1)
    cost: dict[Cell, int] = {start: 0}
    frontier: list[tuple[int, Cell]] = [(0, start)]
    while (here := heapq.heappop(frontier)[1]) != goal:
        for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1)):
            x, y = there = here[0] + dx, here[1] + dy
            if not (0 <= x < size and 0 <= y < size) or there in walls:
                continue
            if there not in cost or cost[here] + 1 < cost[there]:
                cost[there] = cost[here] + 1
                heapq.heappush(frontier, (cost[there] + abs(goal[0] - x) + abs(goal[1] - y), there))
    return cost[goal]


# Each has the shape of its input, and how often it is repeated, so that making the input is a small part of the time.
KERNELS: dict[str, tuple[tuple[int, ...], int, Callable[[np.ndarray], Any]]] = {
    "rfft of 10,000 points": ((10_000,), 200, lambda a: np.fft.rfft(a).real),
    "product of 256 by 256 matrices": ((256, 256), 30, lambda a: a @ a),
    "sort of 100,000": ((100_000,), 30, np.sort),
    "tanh of 100,000": ((100_000,), 100, np.tanh),
    "convolve 10,000 with 100": ((10_000,), 100, lambda a: np.convolve(a, a[:100])),
    "A* on 100 by 100 cells": ((), 3, lambda _: shortest_path(100)),
}


def run(sim: object, params: dict[str, str]) -> str:
    shape, repeats, kernel = KERNELS[params["kernel"]]
    a = np.random.default_rng(0).uniform(-3, 3, shape)
    for _ in range(repeats):
        result = kernel(a)
    return f"{np.abs(result).sum():.6g}"
