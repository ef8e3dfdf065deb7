"""Functions of functions."""
import collections as _collections

_ABSENT = object()
_CacheInfo = _collections.namedtuple("CacheInfo", "hits misses maxsize currsize")


def reduce(function: object, iterable: object, initial: object = _ABSENT, /) -> object:
    result = initial
    for item in iterable:
        result = item if result is _ABSENT else function(result, item)
    if result is _ABSENT:
        raise TypeError("reduce() of empty iterable with no initial value")
    return result


class partial:
    def __init__(self, func: object, /, *args: object, **keywords: object) -> None:
        if not callable(func):
            raise TypeError("the first argument must be callable")
        if type(func) is partial:
            func, args, keywords = func.func, func.args + args, func.keywords | keywords
        self.func, self.args, self.keywords = func, args, keywords

    def __call__(self, /, *args: object, **keywords: object) -> object:
        return self.func(*self.args, *args, **(self.keywords | keywords if keywords else self.keywords))

    def __class_getitem__(cls, parameter: object) -> type:
        return cls


def update_wrapper(wrapper: object, wrapped: object, assigned: object = _ABSENT, updated: object = _ABSENT) -> object:
    if assigned is not _ABSENT or updated is not _ABSENT:
        _refuse("choosing the attributes to copy is not supported; set them yourself")
    for name, value in _attributes(wrapped).items():
        setattr(wrapper, name, value)
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped: object, assigned: object = _ABSENT, updated: object = _ABSENT) -> object:
    return lambda wrapper: update_wrapper(wrapper, wrapped, assigned, updated)


def _cache_key(args: tuple, kwargs: dict, typed: bool) -> object:
    if typed:
        return args, tuple(kwargs.items()), tuple(map(type, [*args, *kwargs.values()]))
    if len(args) == 1 and not kwargs and type(args[0]) in (int, str):
        return args[0]  # so that, as in CPython, f(1) is not remembered for f(1.0)
    return args, tuple(kwargs.items())


def _cached(function: object, maxsize: int | None, typed: bool) -> object:
    results = {}  # from the least recently used
    hits = misses = 0

    def cached(*args: object, **kwargs: object) -> object:
        nonlocal hits, misses
        key = _cache_key(args, kwargs, typed) if maxsize != 0 else None
        result = results.get(key, _ABSENT)
        if result is not _ABSENT:
            hits += 1
            if maxsize is not None:
                results[key] = results.pop(key)
            return result
        misses += 1
        results[key] = result = function(*args, **kwargs)
        if maxsize is not None and len(results) > maxsize:
            del results[next(iter(results))]
        return result

    def cache_clear() -> None:
        nonlocal hits, misses
        hits = misses = 0
        results.clear()

    update_wrapper(cached, function)
    cached.cache_clear = cache_clear
    cached.cache_info = lambda: _CacheInfo(hits, misses, maxsize, len(results))
    cached.cache_parameters = lambda: {"maxsize": maxsize, "typed": typed}
    return cached


def lru_cache(maxsize: object = 128, typed: bool = False) -> object:
    if callable(maxsize):
        return _cached(maxsize, 128, typed)
    if maxsize is not None and not isinstance(maxsize, int):
        raise TypeError("Expected first argument to be an integer, a callable, or None")
    return lambda function: _cached(function, maxsize and max(maxsize, 0), typed)


def cache(user_function: object, /) -> object:
    return _cached(user_function, None, False)


class cached_property:
    def __init__(self, func: object) -> None:
        self.func = func

    def __set_name__(self, owner: type, name: str) -> None:
        self.attrname = name

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if instance is None:
            return self
        if not hasattr(instance, "__dict__"):
            raise TypeError(
                f"No '__dict__' attribute on {type(instance).__name__!r} instance to cache {self.attrname!r} property."
            )
        instance.__dict__[self.attrname] = value = self.func(instance)
        return value


def cmp_to_key(mycmp: object) -> type:
    class KeyWrapper:
        def __init__(self, obj: object) -> None:
            self.obj = obj

        def __lt__(self, other: object) -> bool:
            return mycmp(self.obj, other.obj) < 0

        def __le__(self, other: object) -> bool:
            return mycmp(self.obj, other.obj) <= 0

        def __gt__(self, other: object) -> bool:
            return mycmp(self.obj, other.obj) > 0

        def __ge__(self, other: object) -> bool:
            return mycmp(self.obj, other.obj) >= 0

        def __eq__(self, other: object) -> bool:
            return mycmp(self.obj, other.obj) == 0

    return KeyWrapper


def _derived_comparison(root: str, wanted: str) -> object:
    """The names are like __lt__: their third letter is the direction, and their fourth says if equals count."""
    opposite = root[2] != wanted[2]
    root_counts_equals = (root[3] == "e") != opposite
    counts_equals = wanted[3] == "e"

    def comparison(self: object, other: object) -> bool:
        result = getattr(type(self), root)(self, other)
        if result is NotImplemented:
            return result
        if opposite:
            result = not result
        if counts_equals == root_counts_equals:
            return result
        return result or self == other if counts_equals else result and self != other

    return comparison


def total_ordering(cls: type) -> type:
    if not _IN_VERSION_1:
        if issubclass(cls, (int, float, str, tuple, list, dict, set, frozenset)):
            return cls  # it inherits all four
    names = ("__lt__", "__le__", "__gt__", "__ge__")
    defined = [name for name in names if any(name in _namespace(base) for base in cls.__mro__)]
    if not defined:
        raise ValueError("must define at least one ordering operation: < > <= >=")
    for name in names:
        if name not in defined:
            setattr(cls, name, _derived_comparison(defined[0], name))
    return cls
