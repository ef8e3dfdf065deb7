import dataclasses
from dataclasses import KW_ONLY, InitVar, asdict, astuple, dataclass, field, fields, is_dataclass, replace
from typing import ClassVar, Optional

import numpy as np


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


@dataclass
class Gains:
    kp: float
    ki: float = 0.0
    history: list[float] = field(default_factory=list, repr=False)
    limit: Optional[float] = field(default=None, compare=False)
    total: float = field(init=False, default=1.5)
    count: ClassVar[int] = 0
    scale: InitVar[float] = 1.0
    _: KW_ONLY
    name: str = "pid"

    def __post_init__(self, scale):
        self.kp *= scale
        Gains.count += 1


g = Gains(2, 0.5, scale=3, name="x")
print(g, g.history, g.history is Gains(1).history, Gains.count, Gains.ki, vars(g), Gains.__match_args__)
print(g == Gains(6, 0.5, limit=3, name="x"), g != Gains(1), g == 1, [(f.name, f.init, f.kw_only) for f in fields(g)])
print(asdict(g), astuple(g), replace(g, ki=9), is_dataclass(g), is_dataclass(Gains), is_dataclass(1))
show(
    Gains, lambda: Gains(1, 2, 3, 4, 5, 6), lambda: Gains(1, total=2), lambda: hash(g), lambda: g < g,
    lambda: replace(g, total=1), lambda: replace(g, nothing=1), lambda: asdict(Gains), lambda: fields(1),
    lambda: Gains.history, lambda: field(default=1, default_factory=list),
)


@dataclass(frozen=True, order=True)
class Pose:
    x: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Tilted(Pose):
    angle: float = 0.0
    x: float = 5.0

    def __post_init__(self):
        object.__setattr__(self, "angle", self.angle % 360)


p = Pose(1, 2)
print(sorted([p, Pose(), Pose(1, -1)]), p >= p, {p: 1}[Pose(1, 2)], hash(p) == hash((1, 2)), Tilted(angle=370), p == Tilted(1, 2))
show(lambda: setattr(p, "x", 1), lambda: setattr(p, "z", 1), lambda: delattr(p, "x"), lambda: p < Tilted())
match p:
    case Pose(1, y):
        print(y)


@dataclasses.dataclass(slots=True, kw_only=True)
class Plan:
    poses: dict
    offset: np.ndarray = field(default_factory=lambda: np.zeros(2))
    tries: int = field(default=3, init=False)

    @property
    def size(self):
        return len(self.poses)


plan = Plan(poses={"a": [p, (p,)]})
print(plan, plan.size, asdict(plan), astuple(plan), asdict(plan)["offset"] is plan.offset, Plan.__slots__)
show(lambda: Plan({}), lambda: setattr(plan, "other", 1), Plan)
plan.poses = plan
print(plan)


def define(annotations, bases=(), options={}, **namespace):
    return lambda: dataclass(**options)(type("Made", bases, {"__annotations__": annotations, **namespace}))()


show(
    define({"a": int, "b": int}, a=1), define({"a": list}, a=[]), define({"a": list}, a=np.zeros(1)),
    define({"a": Gains}, a=g), define({"a": Pose}, a=p), define({}, a=field()), define({}, (Pose,)), define({}),
    define({}, (Gains,), {"frozen": True}), define({}, (), {"order": True, "eq": False}),
    define({"a": "ClassVar[int]", "b": "int"}, a=1, b=2), define({"a": int}, a=1, __repr__=lambda self: "own"),
    lambda: hash(define({"a": int}, (), {"unsafe_hash": True}, a=1)()),
)
