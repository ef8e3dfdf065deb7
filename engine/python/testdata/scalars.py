"""Where numpy's scalars meet the language."""
from collections import namedtuple
from enum import IntEnum

import numpy as np


class Witness:
    def __rmul__(self, other):
        return type(other).__name__

    __mul__ = __radd__ = __gt__ = __rmul__


class Axis(IntEnum):
    Z = 2


Point = namedtuple("Point", "x y")
x, n, yes = np.float64(1.5), np.int64(2), np.True_
for action in (
    lambda: (x * Witness(), Witness() * x, n + Witness(), x < Witness(), x == Witness(), x == None, None != n, x == "a"),
    lambda: (x + Point(1, 2), Point(1, 2) - x, x == (1.5, 2), [1, 2] * n, n * (0,), "ab" * n, x * Axis.Z, Axis.Z + n),
    lambda: x * [1, 2], lambda: x + None, lambda: x < None, lambda: [1, 2][yes], lambda: range(x), lambda: x[0],
    lambda: (x / 0, n / 0, x // 0, x % 0, 1 / (x - x), (-x) ** 0.5, divmod(x, 1), 2 ** n, -x, abs(-n), ~yes, yes + yes),
    lambda: (x > 1, (x > 1) is True, 0 < x < 2, not yes, yes and n, max(x, 1), min(2.0, x), sum([x, 0.1, n]), sorted([x, 1])),
    lambda: (round(x), round(x, 1), round(n), int(x), float(n), bool(x), [0, 1, 2][n], list(range(n)), {2: "two"}[n]),
    lambda: (str(x), f"{x} {x:.2f} {n:03d} {yes} {yes:d} {x!r}", "%d %s" % (x, yes), hash(x), n in (1, 2), x in {1.5}),
    lambda: [isinstance(v, kind) for v in (x, n, yes) for kind in (float, int, bool)],
):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__)

items = alias = [1.0, 2.0]
items += np.array([1.0, 1.0])
print(items, alias)
alias += x
print(alias)
