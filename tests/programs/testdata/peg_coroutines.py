"""Peg insertion as coroutines: each state yields a command and is sent what the wrist felt."""
import itertools as it
import operator
from collections import namedtuple
from functools import partial, reduce, wraps

import numpy as np

Felt = namedtuple("Felt", "force z", defaults=(0.0,))
RIM, SEATED = -0.008, -0.022


class Jammed(Exception):
    pass


def state(fn):
    @wraps(fn)
    def announced(sim, *args, **kwargs):
        sim.mark(fn.__name__.replace("_", " "))
        return (yield from fn(*args, **kwargs))
    return announced


def spiral(pitch, arc):
    angle = 1.0
    while True:
        yield pitch * angle / (2 * np.pi) * np.array([np.cos(angle), np.sin(angle)])
        angle += arc / max(pitch * angle / (2 * np.pi), 2e-4)


@state
def touch_down(xy):
    for z in it.count(0, -2e-5):
        felt = yield (*xy, z)
        if abs(felt.force[2]) > 2 or felt.z < RIM:
            return z


@state
def spiral_search(z):
    for xy in it.takewhile(lambda p: p @ p < 0.006**2, spiral(1.2e-3, 2e-5)):
        felt = yield (*xy, z - 0.002)
        if felt.z < z + 2e-4:
            return xy
    raise Jammed("no hole within 6 mm")


@state
def press_home(xy, z):
    xy = np.array(xy, copy=True)
    for z in it.chain(np.linspace(z, SEATED - 0.001, 900), it.repeat(SEATED - 0.001, 200)):
        felt = yield (*xy, z)
        xy -= 4e-6 * felt.force[:2]
    return felt.z


def mission(sim):
    z = yield from touch_down(sim, (0.0, 0.0))
    xy = yield from spiral_search(sim, z)
    return (yield from press_home(sim, xy, z))


def run(sim, params):
    push = partial(sim.step_guarded, "peg", params.get("limit", 40.0))
    machine, history = mission(sim), []
    command = next(machine)
    try:
        while True:
            result = push(2, dict(zip(("ax", "ay", "az"), command)))
            if result.tripped:
                sim.acknowledge_stop(f"{result.peak_force_N:.0f} N")
                machine.throw(Jammed("overload"))
            history.append(Felt(sim.read("sensor:force"), sim.read("joint:z")))
            command = machine.send(history[-1])
    except StopIteration as done:
        depth = done.value
    except Jammed as why:
        print("gave up:", why)
        return "jammed"
    finally:
        machine.close()
    heights = list(map(operator.attrgetter("z"), history))
    touching = [len(list(g)) for pressed, g in it.groupby(history, lambda f: abs(f.force[2]) > 1) if pressed]
    sim.metric("travel", reduce(operator.add, (abs(b - a) for a, b in it.pairwise(heights))))
    sim.metric("longest_contact", max(touching, default=0))
    return depth < SEATED
