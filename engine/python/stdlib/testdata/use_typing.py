import numbers
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Dict, Final, Generic, List, Literal, NamedTuple, NewType, Optional, Protocol
from typing import Tuple, TypedDict, TypeVar, Union, cast, final

import numpy as np


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


T = TypeVar("T", bound=float)
Vector = List[Tuple[float, ...]]
Policy = Callable[[float], Optional[Dict[str, Any]]] | None
Newtons = NewType("Newtons", float)
LIMIT: Final[Union[int, Literal["none"]]] = cast(int, 3)


class Sample(NamedTuple):
    """A reading."""

    time: float
    force: float = 0.0

    def doubled(self) -> "Sample":
        return self._replace(force=2 * self.force)


class Box(Generic[T]):
    def __init__(self, item: T):
        self.item = item


class Settings(TypedDict, total=False):
    gain: float


class Steps(Protocol):
    def step(self) -> float: ...


class Controller(ABC):
    @abstractmethod
    def step(self): ...

    @property
    @abstractmethod
    def name(self): ...


class Half(Controller):
    name = "half"


@final
class Whole(Half, Steps):
    def step(self):
        return 1


s = Sample(1.0, force=2)
print(s, s.doubled(), Sample(3), tuple(s), Sample._fields, Sample.__doc__, isinstance(s, tuple), s._asdict(), s == (1, 2))
print(Box[int](3).item, Settings(gain=2), Newtons(2.0), LIMIT, TYPE_CHECKING, Whole().step(), isinstance(Whole(), Controller))
show(Controller, Half, Steps, Sample, lambda: setattr(s, "time", 0), lambda: setattr(s, "other", 0))
show(lambda: NamedTuple("Pair", [("a", int), ("b", int)])(1, 2))
for value in (1, 2.5, True, None, "a", [], (), {}, set(), range(2), deque(), s, iter([]), len, np.zeros(1), np.int64(1),
              Whole(), Whole, SimpleNamespace(), (x for x in "a"), {}.keys()):
    kinds = (Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Sized, numbers.Number, numbers.Real, numbers.Integral)
    print([int(isinstance(value, kind)) for kind in kinds])
space = SimpleNamespace(b=1, a=[2])
space.c = 3
del space.b
print(space, vars(space), space == SimpleNamespace(c=3, a=[2]), space != 1, getattr(space, "b", None))
print(hasattr(space, "b"))
