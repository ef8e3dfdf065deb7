import copy
import json
from enum import Enum, IntEnum, StrEnum, auto, unique


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


class Phase(Enum):
    """The phases."""

    APPROACH = auto()
    SEARCH = auto()
    INSERT = 10
    DONE = auto()
    FINISHED = DONE

    @property
    def final(self):
        return self is Phase.DONE

    def following(self):
        members = list(type(self))
        return members[members.index(self) + 1]

    @classmethod
    def _missing_(cls, value):
        return cls.APPROACH if value == "start" else None


class Level(IntEnum):
    LOW = 0
    HIGH = 2


class Side(str, Enum):
    LEFT = "l"
    RIGHT = "r"


class Mode(StrEnum):
    FAST = auto()
    SLOW = "crawl"


class Ratio(float, Enum):
    HALF = 0.5


class Peg(Enum):
    THIN = (0.004, 2)
    THICK = (0.008, 3)

    def __init__(self, radius, chamfers):
        self.radius = radius

    def __str__(self):
        return self.name.lower()


class Labelled(Enum):
    def __new__(cls, value, label):
        member = object.__new__(cls)
        member._value_, member.label = value, label
        return member

    ONE = 1, "one"


def extend():
    class More(Phase):
        pass


for kind in (Phase, Level, Side, Mode, Ratio, Peg, Labelled, Enum("Made", "A B"), IntEnum("Pairs", {"X": 4})):
    print(kind, len(kind), list(kind), list(reversed(kind)), list(kind.__members__), kind.__name__)
    for m in kind:
        print(m, repr(m), f"{m} {m!r} {m:>16}", "%s" % m, m.name, m.value, bool(m), m == m.value, m in kind, m.value in kind)
        print(kind(m.value) is m, kind[m.name] is m, kind(m) is m, {m: 1}[m], isinstance(m, Enum), copy.deepcopy(m) is m)
print(Phase.FINISHED, Phase.SEARCH.following(), Phase.DONE.final, Phase("start"), Peg.THIN.radius, Labelled(1).label)
print(Level.HIGH + 1, Level.HIGH > Level.LOW, "abc"[Level.HIGH], f"{Level.HIGH:03d}", int(Level.HIGH), Level(2.0), max(Level))
print(Side.LEFT + "x", Side.LEFT.upper(), Mode.FAST == "fast", Ratio.HALF * 3, json.dumps([Level.HIGH, Side.LEFT]), Peg(0.004, 2))
show(
    lambda: Phase(99), lambda: Phase["NOPE"], lambda: Phase.NOPE, lambda: Phase.DONE < Phase.DONE, lambda: unique(Phase),
    lambda: setattr(Phase, "DONE", 1), lambda: setattr(Phase.DONE, "value", 1), extend,
    lambda: unique(Level), lambda: Phase.SEARCH.DONE, lambda: int(Phase.DONE), lambda: 7 in Phase,
)
match Phase.INSERT:
    case Phase.APPROACH | Phase.SEARCH:
        print("early")
    case Phase.INSERT:
        print("inserting")


import enum

for base in enum.Flag, enum.IntFlag:
    class Touch(base):
        NONE = 0
        LEFT = enum.auto()
        RIGHT = enum.auto()
        BOTH = LEFT | RIGHT
        PALM = enum.auto()

    Bare = base("Bare", "A B C")
    held = Touch.LEFT | Touch.PALM
    for flag in held, ~held, held & Touch.RIGHT, held ^ Touch.BOTH, Touch(3), Touch(7), Bare(0), ~Bare.B, Bare["C"]:
        print(repr(flag), flag, f"{flag:>3}", flag.name, flag.value, list(flag), len(flag), bool(flag))
    print(list(Touch), len(Touch), list(Touch.__members__), Touch.LEFT in held, Touch.BOTH in held, held in Touch)
    print(held is Touch(5), held == 5, {held: 1}[Touch.PALM | Touch.LEFT], Touch.LEFT | Touch.RIGHT is Touch.BOTH)
    try:
        print(repr(held | 2), repr(4 & held), held + 1)
    except TypeError:
        print("not an int")
