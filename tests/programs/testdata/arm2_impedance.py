"""Operational-space impedance control of the planar arm, drawing a circle through a push."""
import abc
import contextlib
import enum
import functools
import statistics
from collections import OrderedDict, deque

import numpy as np


class ControllerError(RuntimeError):
    """Base class of this module's errors."""


class SingularityError(ControllerError):
    def __init__(self, condition):
        super().__init__("Jacobian condition number is {0:.1f}".format(condition))
        self.condition = condition


class Health(enum.IntEnum):
    NOMINAL = 0
    DEGRADED = 1


class AbstractController(abc.ABC):
    _registry = OrderedDict()

    def __init_subclass__(cls, key=None, **kwargs):
        super().__init_subclass__(**kwargs)
        AbstractController._registry[key or cls.__name__] = cls

    @classmethod
    def create(cls, key, *args, **kwargs):
        try:
            return cls._registry[key](*args, **kwargs)
        except KeyError as error:
            raise ControllerError("unknown controller %r" % key) from error

    @abc.abstractmethod
    def compute_torque(self, position, velocity):
        raise NotImplementedError

    def __repr__(self):
        return "<%s %s>" % (type(self).__name__, ", ".join(sorted(k for k in vars(self) if k[0] != "_")))


class ImpedanceController(AbstractController, key="impedance"):
    MAX_CONDITION = 3.2

    def __init__(self, sim, stiffness=400.0):
        self.__sim = sim
        self.stiffness = stiffness
        self.health = Health.NOMINAL

    @functools.cached_property
    def damping(self):
        return 2.0 * np.sqrt(self.stiffness)

    def _task_inertia(self, jacobian):
        condition = np.linalg.cond(jacobian)
        if condition > self.MAX_CONDITION:
            raise SingularityError(condition)
        return np.linalg.inv(jacobian @ np.linalg.solve(self.__sim.read("mass_matrix"), jacobian.T))

    def compute_torque(self, position, velocity):
        jacobian = self.__sim.read("site:tip.jacobian")[np.ix_([0, 1], [0, 1])]
        error = position - self.__sim.read("site:tip.pos")[:2]
        wanted = self.stiffness * error + self.damping * (velocity - jacobian @ self.__sim.read("qvel"))
        try:
            inertia = self._task_inertia(jacobian)
        except SingularityError:
            self.health = Health.DEGRADED
            inertia = 0.3 * np.eye(2)
        else:
            self.health = Health.NOMINAL
        return jacobian.T @ inertia @ wanted + self.__sim.read("qfrc_bias"), error


@contextlib.contextmanager
def phase(sim, name):
    sim.mark(name)
    started = sim.time
    try:
        yield
    finally:
        sim.metric(name + "_s", sim.time - started)


def run(sim, params):
    sim.set_state(qpos=[-0.3, 1.3])
    controller = AbstractController.create(params.get("controller", "impedance"), sim)
    print(controller)
    window, degraded = deque(maxlen=500), 0
    for name, forces in (("free", None), ("pushed", {"forearm": (0.0, 3.0, 0.0)}), ("recovered", None)):
        with phase(sim, name):
            for _ in range(1000):
                x, y = 0.08 * np.cos(2 * sim.time), 0.08 * np.sin(2 * sim.time)
                torque, error = controller.compute_torque(np.array([0.35 + x, 0.1 + y]), 2 * np.array([-y, x]))
                sim.step(1, np.clip(torque, -5, 5).tolist(), forces=forces)
                window.append(float(np.hypot(*error)))
                degraded += controller.health is Health.DEGRADED
        print(f"{name:<10}|{1e3 * statistics.fmean(window):8.3f} mm ± {1e3 * statistics.pstdev(window):.3f}")
    sim.metric("degraded_ticks", degraded)
    return max(window) < 0.01
