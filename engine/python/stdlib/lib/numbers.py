"""The kinds of number, for annotations and isinstance."""
import numpy as _np


class _Kind(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls._types)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, cls._types)


class Number(metaclass=_Kind):
    _types = (int, float, _np.int64)

    def __init_subclass__(cls) -> None:
        if cls.__module__ != "numbers":
            _refuse("a class cannot derive from numbers here; define the methods that you need, with no base")


class Real(Number):
    pass


class Integral(Real):
    _types = (int, _np.int64)
