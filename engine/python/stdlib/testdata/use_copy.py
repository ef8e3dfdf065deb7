from collections import Counter, defaultdict, deque, namedtuple
from copy import copy, deepcopy
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


@dataclass(frozen=True, slots=True)
class Frozen:
    items: list


class Node:
    def __init__(self):
        self.links, self.callback = [self], self.size

    def size(self):
        return len(self.links)


class Own:
    def __init__(self, items):
        self.items = items

    def __copy__(self):
        return "shallow"

    def __deepcopy__(self, memo):
        return ["deep", deepcopy(self.items, memo)]


inner = [1]
for value, part in [
    ([inner], lambda v: v[0]), ((inner,), lambda v: v[0]), ({"a": inner}, lambda v: v["a"]),
    (deque([inner], 3), lambda v: v[0]), (defaultdict(list, a=inner), lambda v: v["a"]),
    (namedtuple("Pair", "a b")(inner, 2), lambda v: v.a), (Frozen(inner), lambda v: v.items),
    (SimpleNamespace(a=inner), lambda v: v.a), (Counter("aab"), len), ({1, 2}, len), ((1, "a"), len), ("text", len),
    (np.eye(2), len), (frozenset([1]), len),
]:
    for copied in (copy(value), deepcopy(value)):
        print(repr(copied), copied is value, part(copied) is part(value))
node = deepcopy(Node())
node.links.append(1)
both = deepcopy([inner, inner, Own(inner)])
print(node.links[0] is node, node.callback(), both, both[0] is both[1] is both[2][1], copy(Own(1)))
print(deepcopy(len) is len, deepcopy(Node) is Node, repr(deepcopy(np.float64(2))))
