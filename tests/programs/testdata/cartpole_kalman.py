"""Balances the cart-pole from two noisy encoders, with an extended Kalman filter."""
from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Protocol, TypeAlias

import numpy as np
import numpy.typing as npt

if TYPE_CHECKING:
    from collections.abc import Mapping

Array: TypeAlias = npt.NDArray[np.float64]
GRAVITY: Final[float] = 9.81


class Plant(Protocol):
    def derivative(self, state: Array, force: float) -> Array: ...


@dataclass(frozen=True, slots=True)
class CartPole:
    cart_kg: float = 1.0
    pole_kg: float = 0.1
    half_length_m: float = 0.3

    def derivative(self, state: Array, force: float) -> Array:
        _, angle, speed, rate = state
        total, sin, cos = self.cart_kg + self.pole_kg, math.sin(angle), math.cos(angle)
        push = (force + self.pole_kg * self.half_length_m * rate**2 * sin) / total
        spin = (GRAVITY * sin - cos * push) / (self.half_length_m * (4 / 3 - self.pole_kg * cos**2 / total))
        return np.array([speed, rate, push - self.pole_kg * self.half_length_m * spin * cos / total, spin])


@dataclass(frozen=True, kw_only=True)
class Settings:
    seconds: float = 6.0
    decimation: int = 2
    encoder_std: tuple[float, float] = (2e-3, 4e-3)
    seed: int = 7

    def __post_init__(self) -> None:
        if self.decimation < 1:
            raise ValueError(f"{self.decimation=} must be positive")

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Settings:
        known = {f.name for f in fields(cls)}
        return replace(cls(), **{key: value for key, value in params.items() if key in known})


class Innovation(NamedTuple):
    residual: Array
    nis: float


@dataclass
class Ekf:
    plant: Plant
    dt: float
    noise: Array
    mean: Array = field(default_factory=lambda: np.zeros(4))
    cov: Array = field(default_factory=lambda: np.identity(4) * 0.1, repr=False)

    def predict(self, force: float) -> None:
        slope = self.plant.derivative(self.mean, force)
        columns = [(self.plant.derivative(self.mean + 1e-4 * e, force) - slope) / 1e-4 for e in np.eye(4)]
        transition = np.eye(4) + self.dt * np.stack(columns, axis=1)
        self.mean += self.dt * slope
        self.cov = transition @ self.cov @ transition.T + np.diag([0, 0, 1e-4, 1e-3])

    def update(self, measured: Array) -> Innovation:
        h = np.eye(2, 4)
        residual = measured - h @ self.mean
        inverse = np.linalg.inv(h @ self.cov @ h.T + self.noise)
        gain = self.cov @ h.T @ inverse
        joseph = np.eye(4) - gain @ h
        self.mean += gain @ residual
        self.cov = np.linalg.multi_dot([joseph, self.cov, joseph.T]) + gain @ self.noise @ gain.T
        return Innovation(residual, float(residual @ inverse @ residual))


def run(sim: Any, params: dict[str, Any]) -> str | None:
    settings = Settings.from_params(params)
    print(settings, asdict(CartPole()))
    rng: np.random.Generator = np.random.default_rng(settings.seed)
    ekf = Ekf(CartPole(), sim.dt * settings.decimation, np.diag(np.square(settings.encoder_std)))
    gains: Array = np.asarray([3.0, 45.0, 5.0, 8.0], dtype=np.float64)
    innovations: list[Innovation] = []
    errors: list[Array] = []
    while sim.time < settings.seconds:
        encoders = np.array([sim.read(f"sensor:{name}") for name in ("cart_position", "pole_angle")])
        innovations.append(ekf.update(encoders + rng.normal(0.0, settings.encoder_std)))
        errors.append(ekf.mean - np.concatenate((sim.read("qpos"), sim.read("qvel"))))
        force = float(np.clip(gains.dot(ekf.mean), -20, 20))
        sim.step(settings.decimation, {"slide_motor": force})
        ekf.predict(force)
    rms = np.sqrt(np.mean(np.square(errors[100:]), axis=0))
    for name, value in zip(("x", "angle", "speed", "rate"), rms, strict=True):
        sim.metric(f"rms_{name}", value)
    sim.metric("nis", np.mean([i.nis for i in innovations]))
    sim.metric("least_variance", np.linalg.eigvalsh(ekf.cov).min())
    print(np.array2string(np.corrcoef(np.array([i.residual for i in innovations]), rowvar=False), precision=2))
    return "success" if abs(sim.read("joint:hinge")) < 0.05 else "fell"
