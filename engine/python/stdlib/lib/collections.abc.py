"""The kinds of container, for annotations and isinstance."""
import collections as _collections


class _Kind(type):
    def __instancecheck__(cls, value: object) -> bool:
        if not cls._methods:
            return isinstance(value, cls._types)
        return all(_implements(value, method) for method in cls._methods)

    def __subclasscheck__(cls, subclass: type) -> bool:
        _refuse(f"issubclass with {cls.__name__} is not supported; use isinstance")

    def __getitem__(cls, parameters: object) -> type:
        return cls


class _Base(metaclass=_Kind):
    def __init_subclass__(cls, types: tuple = (), methods: str = "") -> None:
        if not types and not methods:
            _refuse("a class cannot derive from collections.abc here; define the methods that you need, with no base")
        cls._types, cls._methods = types, methods.split()


class Callable(_Base, methods="__call__"): pass
class Collection(_Base, methods="__len__ __iter__"): pass
class Generator(_Base, methods="__next__ send throw close"): pass
class Hashable(_Base, methods="__hash__"): pass
class Iterable(_Base, methods="__iter__"): pass
class Iterator(_Base, methods="__iter__ __next__"): pass
class Sized(_Base, methods="__len__"): pass
class Mapping(_Base, types=(dict,)): pass
class MutableMapping(_Base, types=(dict,)): pass
class MutableSequence(_Base, types=(list, _collections.deque)): pass
class MutableSet(_Base, types=(set,)): pass
class Sequence(_Base, types=(list, tuple, str, range, _collections.deque)): pass
class Set(_Base, types=(set, frozenset, type({}.keys()), type({}.items()))): pass
