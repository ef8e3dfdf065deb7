"""Calls, closures, scopes and control flow."""


def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)
    else:
        raise AssertionError("did not fail")


def everything(a, b=2, /, c=3, *rest, d, e=5, **more):
    return a, b, c, rest, d, e, more


assert everything(1, d=4) == (1, 2, 3, (), 4, 5, {})
assert everything(1, 2, 3, 4, 5, d=6, a=7) == (1, 2, 3, (4, 5), 6, 5, {"a": 7})
assert everything(*[1, 2], *(3,), **{"d": 4}, z=0) == (1, 2, 3, (), 4, 5, {"z": 0})


def plain(x, y, z=0, *, k=1):
    return x + y + z + k


assert plain(1, 2) == 4 and plain(y=1, x=2, k=0) == 3 and plain(1, 2, 3) == 7
fails(lambda: plain())
fails(lambda: plain(1))
fails(lambda: plain(1, 2, 3, 4))
fails(lambda: plain(1, 2, x=3))
fails(lambda: plain(1, 2, q=3))
fails(lambda: everything(1))
fails(lambda: (lambda: 0)(1))
fails(lambda: (lambda a, /: 0)(a=1))
fails(lambda: (lambda a, b, c: 0)())
fails(lambda: plain(1, 2, k=1, **{"k": 2}))
fails(lambda: plain(**[]))
fails(lambda: 3())


def shared(item, into=[]):
    into.append(item)
    return into


assert shared(1) is shared(2) and shared(3) == [1, 2, 3]

late = [lambda: i for i in range(3)]
early = [lambda i=i: i for i in range(3)]
assert [f() for f in late] == [2, 2, 2] and [f() for f in early] == [0, 1, 2]
assert [[f() for f in fs] for fs in [[lambda: i for i in range(n)] for n in (1, 2)]] == [[0], [1, 1]]


def counter():
    count = 0

    def outer():
        def bump(by=1):
            nonlocal count
            count += by
            return count
        return bump
    return outer()


first, second = counter(), counter()
assert (first(), first(5), second()) == (1, 6, 1)
print(first.__name__, first.__qualname__, fails.__doc__, __doc__, __name__)


def set_global():
    global made_later
    made_later = 7


fails(lambda: made_later)
set_global()
assert made_later == 7


def unbound():
    value = value + 1


def deleted():
    x = 1
    del x
    return x


def unbound_cell():
    def inner():
        return later
    inner()
    later = 1


fails(unbound)
fails(deleted)
fails(unbound_cell)

assert len("ab") == 2
len = lambda _: -1
assert len("ab") == -1
del len
assert len("ab") == 2

order = []


def noted(label):
    order.append(label)

    def decorate(function):
        order.append("applied " + label)
        return lambda *args: (label, function(*args))
    return decorate


@noted("outer")
@noted("inner")
def decorated(x=order.append("default")):
    return x


assert decorated(1) == ("outer", ("inner", 1))
print(order)


def note(value):
    order.append(value)
    return value


order.clear()
table = {}
table[note("key")] = note("value")
{note(1): note(2), note(3): note(4)}
assert not note(5) < note(4) < note(6)
table[note("key")] += note("!")
print(order, table)

assert 1 < 2 <= 2 != 3 and (0 or [] or "x") == "x" and (1 and 0 and 2) == 0 and (None or None) is None
a, (b, *c), [d], *e = 1, "xyz", [2]
assert (a, b, c, d, e) == (1, "x", ["y", "z"], 2, [])
a, b = b, a
items = [0, 1, 2]
i = items[i := 0] = 2
print(a, b, items, [*range(2), *"ab"], (*items,), {**table, "k": 1, **{"k": 2}})
i, items[i] = 0, 9
print(items)


def unpack(value):
    first, second = value


def unpack_star(value):
    first, *middle, last = value


for bad in (1, [1], "abc", iter(range(9))):
    fails(lambda: unpack(bad))
fails(lambda: unpack_star([1]))
fails(lambda: [*1])

for n in range(5):
    if n == 1:
        continue
    for m in ():
        pass
    else:
        if n == 3:
            break
else:
    raise AssertionError
assert n == 3
while n:
    n -= 1
else:
    n = "done"
assert n == "done"
growing = [1]
for item in growing:
    if item < 4:
        growing.append(item + 1)
assert growing == [1, 2, 3, 4]

x = "outer"
assert [x for x in range(2)] == [0, 1] and x == "outer"
assert [(x, y) for x in range(3) if x for y in range(x) if y != 1] == [(1, 0), (2, 0)]
assert {k: v for k, v in zip("ab", (1, 2))} == {"a": 1, "b": 2}
assert [last := v * 2 for v in (1, 2)] == [2, 4] and last == 4


def walrus_in_generator():
    total = 0
    assert any((total := total + v) > 2 for v in (1, 2, 3))
    return total


assert walrus_in_generator() == 3


def fib(n: int) -> "int":
    result: NotEvaluated = n if n < 2 else fib(n - 1) + fib(n - 2)
    return result


assert fib(15) == 610


def annotated_too_early():
    class Node:
        def link(self, other: Node): ...


fails(annotated_too_early)
Vector = list[float]


def hinted(v: Vector, w: dict[str, int] | None = None, raw: bytes = None) -> tuple[int, ...]:
    return isinstance(v, int | None), isinstance(None, int | None)


assert hinted([]) == (False, True)


def describe(subject):
    match subject:
        case 0 | 1 as bit:
            return f"bit {bit}"
        case None:
            return "none"
        case "go" | "stop":
            return "word"
        case [] | [_]:
            return "short"
        case [x, y] if x == y:
            return "pair"
        case (head, *middle, 9):
            return head, middle
        case {"kind": str(kind), **rest}:
            return kind, rest
        case float(x) | int(x) if x < 0:
            return "negative"
    return "other"


print([describe(s) for s in (0, 1.0, True, None, "go", "ab", (), [1, 1], [1, 2], range(10), {"kind": "k", 1: 2},
                             {"kind": 3}, -2.5, 7)])

if __name__ == "__main__":
    import argparse
    import matplotlib.pyplot as plt
    open(argparse.ArgumentParser().parse_args().path)


def annotated():
    import collections.abc
    import typing

    import numpy as np
    from numpy.typing import NDArray

    def f(a: np.ndarray | None, b: NDArray[np.float32], c: typing.Optional[typing.Dict[str, tuple[float, ...]]],
          d: collections.abc.Callable[[int], bytes | None], e: np.random.Generator | int) -> typing.List["Later"]:
        return "annotated"

    return f(1, 2, 3, 4, 5)


print(annotated())
