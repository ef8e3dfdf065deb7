"""A behaviour tree patrols waypoints with the toy car, and goes home to charge."""
from enum import Enum, auto
from collections import Counter, defaultdict
from math import atan2, cos, dist, pi, remainder, tau
from types import SimpleNamespace


class Status(Enum):
    SUCCESS = auto()
    FAILURE = auto()
    RUNNING = auto()


class Node:
    __slots__ = ("name", "children")

    def __init__(self, *children, name=None):
        self.children = list(children)
        self.name = name or self.__class__.__name__.lower()

    def __rshift__(self, other):
        return Sequence(self, other)

    def __or__(self, other):
        return Fallback(self, other)

    def __call__(self, bb):
        status = self.tick(bb)
        bb.stats[self.name][status] += 1
        return status

    def walk(self, depth=0):
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


class Sequence(Node):
    def tick(self, bb):
        return next((s for c in self.children if (s := c(bb)) != Status.SUCCESS), Status.SUCCESS)


class Fallback(Node):
    def tick(self, bb):
        for child in self.children:
            match child(bb):
                case Status.FAILURE:
                    continue
                case other:
                    return other
        return Status.FAILURE


class Leaf(Node):
    def __init__(self, fn):
        super().__init__(name=fn.__name__)
        self.fn = fn

    def tick(self, bb):
        match self.fn(bb):
            case Status() as status:
                return status
            case True | None:
                return Status.SUCCESS
            case _:
                return Status.FAILURE


def drive(bb, goal):
    x, y, _, w, *_, z = bb.sim.read("body:car")
    if dist((x, y), goal) < 0.08:
        return Status.SUCCESS
    bearing = remainder(atan2(goal[1] - y, goal[0] - x) - 2 * atan2(z, w), tau)
    bb.ctrl = dict(forward=max(0, cos(bearing)) if abs(bearing) < pi / 4 else 0, turn=max(-1, min(1, 2 * bearing)))
    bb.battery -= 0.002
    return Status.RUNNING


@Leaf
def battery_low(bb):
    return bb.battery < 0.5


@Leaf
def go_home(bb):
    return drive(bb, (0, 0))


@Leaf
def charge(bb):
    bb.sim.mark("charged")
    bb.battery = 2.0


@Leaf
def patrol(bb):
    if drive(bb, bb.todo[0]) is Status.SUCCESS:
        bb.sim.mark("reached %s" % (bb.todo.pop(0),))
    return Status.RUNNING if bb.todo else Status.SUCCESS


def run(sim, params):
    tree = battery_low >> go_home >> charge | patrol
    bb = SimpleNamespace(sim=sim, battery=1.0, ctrl={}, stats=defaultdict(Counter))
    bb.todo = [*map(tuple, params["route"])]
    for _ in range(1200):
        if tree(bb) is Status.SUCCESS and not bb.todo:
            break
        sim.step(10, bb.ctrl)
    for depth, node in tree.walk():
        print("  " * depth + node.name.ljust(14, "."), {s.name: n for s, n in bb.stats[node.name].most_common()})
    sim.metric("battery", bb.battery)
    return not bb.todo
