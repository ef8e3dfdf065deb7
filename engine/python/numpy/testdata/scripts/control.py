"""Estimation, control and geometry as engineers write them."""
import json
import math
import statistics
from collections import deque
from dataclasses import dataclass, field

import numpy as np
import numpy.linalg as la
import numpy.typing as npt
from numpy import cos, sin
from numpy.linalg import LinAlgError, norm
from numpy.random import default_rng

np.set_printoptions(precision=6, suppress=True)
dt, rng = 0.02, default_rng(seed=3)
A = np.block([[np.eye(2), dt * np.eye(2)], [np.zeros((2, 2)), np.eye(2)]])
B = np.vstack((0.5 * dt**2 * np.identity(2), dt * np.identity(2)))


def lqr(Q, R):
    P = Q.copy()
    for k in range(1000):
        K = la.solve(R + B.T @ P @ B, B.T @ P @ A)
        P, before = Q + A.T @ P @ (A - B @ K), P
        if np.allclose(P, before, atol=1e-7, rtol=0):
            return K, k


@dataclass
class Kalman:
    x: npt.NDArray[np.float64] = field(default_factory=lambda: np.zeros(4))
    P: np.ndarray = field(default_factory=lambda: np.eye(4, dtype=np.float64))

    def step(self, u, z):
        H = np.eye(2, 4)
        self.x, self.P = A.dot(self.x) + B.dot(u), A @ self.P @ A.T + 1e-6 * np.eye(4)
        gain = self.P @ H.T @ la.inv(H @ self.P @ H.T + np.diag([1e-4] * 2))
        self.x += gain @ (z - H @ self.x)
        self.P -= gain @ H @ self.P


K, rounds = lqr(np.diag([10, 10, 1, 1]).astype(float), 0.1 * np.eye(2))
state, estimate, history, recent = np.r_[1.0, -0.5, 0, 0], Kalman(), [], deque(maxlen=5)
for _ in range(200):
    u = np.clip(-K @ estimate.x, -5, 5)
    state = A @ state + B @ u
    estimate.step(u, state[:2] + rng.normal(scale=0.01, size=2))
    history.append(np.append(state, norm(u)))
    recent.append(u)
log = np.asarray(history)
settled = np.argmax(norm(log[:, :2], axis=1) < 0.05) * dt
print(rounds, K.round(4) + 0, estimate.x, np.mean(recent, axis=0), sep="\n")
print(f"settled {settled:.2f} s, rms {np.sqrt(np.mean(log[-50:, 0] ** 2)):.3e}, p95 {np.percentile(log[:, -1], 95):8.4f}")
print(np.count_nonzero(np.diff(np.sign(log[:, 2]))), np.convolve(log[:, 0], np.ones(5) / 5, mode="valid")[::40])


def skew(w):
    return np.array([[0, -w[2], w[1]], [w[2], 0, -w[0]], [-w[1], w[0], 0]])


def rotation(w):
    angle = norm(w)
    S = skew(w / angle)
    return np.eye(3) + sin(angle) * S + (1 - cos(angle)) * S @ S


def kabsch(p, q):
    U, _, Vt = la.svd((p - p.mean(0)).T @ (q - q.mean(0)))
    if la.det(Vt.T @ U.T) < 0:
        Vt[-1, :] *= -1
    return Vt.T @ U.T


points, turn = rng.uniform(-1, 1, size=(20, 3)), rotation(np.radians([10, -20, 30]))
pose = np.eye(4)
pose[:3, :3], pose[:3, 3] = kabsch(points, points @ turn.T + 1), (0.1, 0.2, 0.3)
print(pose, np.degrees(np.arccos(np.clip((np.trace(turn) - 1) / 2, -1.0, 1.0))).round(8))
print("normal", la.eigh(np.cov(points.T))[1][:, 0], "circle", la.lstsq(np.c_[points[:, :2], np.ones(20)], points[:, 2])[0])
try:
    la.cholesky(-pose)
except LinAlgError as error:
    print(type(error).__name__, error)

samples = np.array([0.5, 2.0, -1.25])
print(math.hypot(*samples), math.fsum(samples), max(samples, key=abs), dict(zip("xyz", samples)), all(samples), tuple(samples))
print(json.dumps({"peak": samples.max(), "all": samples.tolist()}), statistics.fmean(samples), sum(samples > 0), f"{samples[0]!r}")
print("yes" if samples[0] > 0 else "no", (samples[0] > 0) is True, int(samples.argmin()), ["a", "b", "c"][samples.argmax()])
with np.errstate(divide="ignore", invalid="ignore"), np.printoptions(precision=1):
    print(samples / (samples - 2))
