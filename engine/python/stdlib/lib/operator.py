"""The operators that are not in Go."""


def not_(a: object, /) -> bool:
    return not a


def truth(a: object, /) -> bool:
    return bool(a)


def is_(a: object, b: object, /) -> bool:
    return a is b


def is_not(a: object, b: object, /) -> bool:
    return a is not b


def contains(a: object, b: object, /) -> bool:
    return b in a


def countOf(a: object, b: object, /) -> int:
    return list(a).count(b)


def concat(a: object, b: object, /) -> object:
    if not isinstance(a, (str, list, tuple)):
        _refuse("operator.concat supports strings, lists and tuples; use operator.add")
    return a + b


def getitem(a: object, b: object, /) -> object:
    return a[b]


def setitem(a: object, b: object, c: object, /) -> None:
    a[b] = c


def delitem(a: object, b: object, /) -> None:
    del a[b]


def call(obj: object, /, *args: object, **kwargs: object) -> object:
    return obj(*args, **kwargs)


class methodcaller:
    def __init__(self, name: str, /, *args: object, **kwargs: object) -> None:
        self._name, self._args, self._kwargs = name, args, kwargs

    def __call__(self, obj: object, /) -> object:
        return getattr(obj, self._name)(*self._args, **self._kwargs)
