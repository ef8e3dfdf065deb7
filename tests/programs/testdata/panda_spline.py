"""Plays a clamped cubic spline through joint waypoints on the Panda, slowed until it keeps to the speed limits."""
import bisect
import copy
import heapq
from typing import Callable, Dict, Generic, Iterator, List, Optional, Sequence, Tuple, TypeVar

import numpy as np
from numpy.polynomial import polynomial as P

T = TypeVar("T")
SPEED_LIMITS = np.radians([125, 125, 125, 125, 150, 150, 150]) * 0.5


class Worst(Generic[T]):
    """Keeps the n items with the highest scores."""

    def __init__(self, n: int) -> None:
        self.n, self.heap = n, []  # type: int, List[Tuple[float, T]]

    def add(self, score: float, item: T) -> None:
        (heapq.heappush if len(self.heap) < self.n else heapq.heappushpop)(self.heap, (score, item))

    def __iter__(self) -> Iterator[Tuple[float, T]]:
        return iter(sorted(self.heap, reverse=True))


class Spline:
    def __init__(self, knots: Sequence[float], points: np.ndarray) -> None:
        self.knots = list(knots)
        y = np.atleast_2d(points).astype(float)
        h = np.diff(self.knots)
        slopes = np.diff(y, axis=0) / h[:, None]
        system = np.diag(2 * (np.append(h, 0) + np.insert(h, 0, 0))) + np.diag(h, 1) + np.diag(h, k=-1)
        c = np.linalg.solve(system, 3 * np.diff(slopes, axis=0, prepend=0, append=0))
        b = slopes - h[:, None] * (2 * c[:-1] + c[1:]) / 3
        self.coefficients = np.stack([y[:-1], b, c[:-1], np.diff(c, axis=0) / (3 * h[:, None])]).transpose(1, 0, 2)

    def __len__(self) -> int:
        return len(self.coefficients)

    @property
    def duration(self) -> float:
        return self.knots[-1]

    def __call__(self, t: float, order: int = 0) -> np.ndarray:
        i = min(bisect.bisect_right(self.knots, t), len(self)) - 1
        return P.polyval(t - self.knots[i], P.polyder(self.coefficients[i], order))

    def slowed(self, factor: float) -> "Spline":
        other = copy.deepcopy(self)
        other.knots = [factor * knot for knot in self.knots]
        other.coefficients /= np.power(factor, np.arange(4)).reshape(1, -1, 1)
        return other


def peak(f: Callable[[float], np.ndarray], end: float) -> np.ndarray:
    return np.max(np.abs([f(t) for t in np.linspace(0, end, num=200)]), axis=0)


def run(sim, params: Dict[str, list]) -> Optional[str]:
    home = sim.read("qpos")
    points = np.vstack((home, home + np.deg2rad(params["offsets_deg"]), home))
    chords = np.linalg.norm(np.diff(points, axis=0), axis=1)
    spline = Spline(np.concatenate(([0], np.cumsum(np.sqrt(chords)))), points)
    spline = spline.slowed(max(peak(lambda t: spline(t, 1), spline.duration) / SPEED_LIMITS))
    np.testing.assert_allclose(spline(spline.duration), home, atol=1e-9)

    worst: Worst[int] = Worst(3)
    path, times = [], np.arange(sim.dt, spline.duration, sim.dt)
    for step, t in enumerate(times):
        sim.step(ctrl=spline(t) + 0.1 * spline(t, order=1))
        worst.add(float(np.abs(sim.read("qpos") - spline(t)).max()), step)
        path.append(sim.read("site:attachment_site.pos"))
    speed = np.linalg.norm(np.gradient(np.array(path), sim.dt, axis=0), axis=-1)
    for rank, (error, step) in enumerate(worst, start=1):
        print(f"#{rank}: {np.degrees(error):.3f}° at step {step:05d}")
    print("reach", np.ptp(path, axis=0).round(3))
    sim.metric("path_m", np.trapezoid(speed, times))
    sim.metric("halfway_speed", np.interp(spline.duration / 2, times, speed))
    settle = sim.step(1000, home, until=[{"signal": "qvel", "below": 1e-3, "name": "still"}])
    return settle.stopped_by
