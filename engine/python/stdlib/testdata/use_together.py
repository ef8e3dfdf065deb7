from __future__ import annotations

import collections.abc
import copy
import dataclasses as dc
import enum
import functools
import itertools
import json
import math
import statistics
import typing as t
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict, abc, defaultdict, deque, namedtuple

import numpy as np


class Axis(enum.IntEnum):
    X, Y, Z = range(3)


class Phase(str, enum.Enum):
    SEARCH = "search"
    INSERT = "insert"

    def __str__(self):
        return self.value


class Stage(enum.Enum):
    FAST = ("fast", 2.0)
    name = ("named", 1.0)

    def __init__(self, label, speed):
        self._value_ = label
        self.speed = speed


class Own(enum.Enum):
    A = 1

    @property
    def value(self):
        return -self._value_


class Wrench(t.NamedTuple):
    fx: float
    fy: float
    fz: float = -1.0

    @classmethod
    def of(cls, array: np.ndarray) -> Wrench:
        return cls(*map(float, array[:3]))

    @property
    def lateral(self) -> float:
        return math.hypot(*self[:2])

    def __add__(self, other):
        return Wrench(*(a + b for a, b in zip(self, other)))


@dc.dataclass
class Filter(ABC):
    made: t.ClassVar[Counter] = Counter()
    size: int = 3
    window: deque[float] = dc.field(init=False, repr=False)

    def __post_init__(self):
        self.window = deque(maxlen=self.size)
        self.made[type(self).__name__] += 1

    @abstractmethod
    def __call__(self, x: float) -> float: ...


@dc.dataclass
class Median(Filter):
    def __call__(self, x):
        self.window.append(x)
        return statistics.median(self.window)


@dc.dataclass(frozen=True)
class Settings:
    gains: tuple[float, ...] = (1.0, 2.0)
    phase: Phase = Phase.SEARCH
    shape: abc.Callable[[float], float] = dc.field(default=lambda x: 2 * x, repr=False)

    @classmethod
    def from_params(cls, params: collections.abc.Mapping[str, t.Any]) -> t.Self:
        names = {f.name for f in dc.fields(cls)}
        return cls(**{name: value for name, value in params.items() if name in names})

    @functools.cached_property
    def total(self):
        return sum(self.gains)

    @staticmethod
    @functools.lru_cache(maxsize=None)
    def spiral(n):
        return [(round(i * math.cos(i), 6), round(i * math.sin(i), 6)) for i in range(n)]


smooth = Median(size=4)
print([smooth(x) for x in np.array([1.0, 9.0, 2.0, 3.0, 4.0])], smooth, Filter.made, copy.deepcopy(smooth).window)
window = smooth.window
print(np.mean(window), np.array(window), np.ptp(window), max(window), list(itertools.islice(window, 1, None)), np.diff(window))
settings = Settings.from_params({"gains": (3, 4), "other": 1})
print(settings, settings.total, settings.shape(2), settings.spiral(2), dc.replace(settings, phase=Phase("insert")))
print([(f.name, f.type, f.default is dc.MISSING) for f in dc.fields(Median)], list(Settings.__dataclass_fields__))
w = Wrench.of(np.arange(6.0))
print(w, w.lateral, w + w, np.array([w, w]), np.linalg.norm(w), w[Axis.Z], np.arange(3)[Axis.Y], json.dumps(w), w._asdict())
print(Stage.FAST.value, Stage.FAST.name, Stage.name.speed, Own.A.value, Axis._member_names_, 2 in Axis._value2member_map_)
time = defaultdict(float)
for phase, group in itertools.groupby([Phase.SEARCH] * 3 + [Phase.INSERT]):
    time[phase] += len(list(group)) * 0.002
print(dict(time), json.dumps(time), f"{Phase.SEARCH}/{Phase.INSERT:>8}", time["search"], sorted(Phase), "-".join(Phase))
print(np.array(list(Axis)), np.zeros(Axis.Z), range(Axis.Z), -Axis.Y, Axis.Y * 0.5, f"{Axis.Z} {Axis.Z!s} {Axis.Z:.1f} %d" % Axis.Y)
print(namedtuple("One", "a").__doc__, [*OrderedDict(b=1, a=2).items()], {**Counter("aab")}, max(Counter("abb").items()))
print(defaultdict.fromkeys("ab", 0), "{a}{z}".format_map(defaultdict(str, a=1)), Counter(np.array([1, 1, 2])))
