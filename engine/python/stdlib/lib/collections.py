"""Containers. deque is in Go."""

_KEYWORDS = frozenset(
    "False None True and as assert async await break class continue def del elif else except finally for from "
    "global if import in is lambda nonlocal not or pass raise return try while with yield".split()
)


class defaultdict(dict):
    __slots__ = ("default_factory",)

    def __init__(self, default_factory: object = None, /, *args: object, **kwargs: object) -> None:
        if default_factory is not None and not callable(default_factory):
            raise TypeError("first argument must be callable or None")
        self.default_factory = default_factory
        super().__init__(*args, **kwargs)

    def __missing__(self, key: object) -> object:
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.default_factory!r}, {dict(self)!r})"

    def copy(self) -> dict:
        return type(self)(self.default_factory, self)

    def __or__(self, other: dict) -> dict:
        if not isinstance(other, dict):
            return NotImplemented
        return type(self)(self.default_factory, {**self, **other})

    def __ror__(self, other: dict) -> dict:
        if not isinstance(other, dict):
            return NotImplemented
        return type(self)(self.default_factory, {**other, **self})


class OrderedDict(dict):
    def __init__(self, other: object = (), /, **kwargs: object) -> None:
        self.update(other, **kwargs)

    def update(self, other: object = (), /, **kwargs: object) -> None:
        for key, value in dict(other, **kwargs).items():
            self[key] = value

    def keys(self) -> object:
        return _ordered(dict.keys(self))

    def values(self) -> object:
        return _ordered(dict.values(self))

    def items(self) -> object:
        return _ordered(dict.items(self))

    def move_to_end(self, key: object, last: bool = True) -> None:
        moved = {key: dict.pop(self, key)}
        if not last:
            moved.update(self)
            dict.clear(self)
        dict.update(self, moved)

    def popitem(self, last: bool = True) -> tuple:
        if not self:
            raise KeyError("dictionary is empty")
        key = next(reversed(self) if last else iter(self))
        return key, dict.pop(self, key)

    def copy(self) -> dict:
        return type(self)(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({repr(dict(self)) if self else ''})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict):
            return NotImplemented
        return dict(self) == dict(other) and (not isinstance(other, OrderedDict) or list(self) == list(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __or__(self, other: dict) -> dict:
        return type(self)({**self, **other}) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: dict) -> dict:
        return type(self)({**other, **self}) if isinstance(other, dict) else NotImplemented


def _positive(counts: object) -> dict:
    return Counter({key: count for key, count in counts if count > 0})


def _combining(combine: object) -> tuple:
    """Returns an operator of counters and its form in place. Both keep only the positive counts."""

    def operator(self: dict, other: dict) -> dict:
        if not isinstance(other, Counter):
            return NotImplemented
        return _positive((key, combine(self[key], other[key])) for key in {**self, **other})

    def in_place(self: dict, other: dict) -> dict:
        result = operator(self, Counter(dict(other.items())))
        self.clear()
        dict.update(self, result)
        return self

    return operator, in_place


def _comparing(compare: object) -> object:
    def comparison(self: dict, other: dict) -> bool:
        if not isinstance(other, Counter):
            return NotImplemented
        return compare([(self[key], other[key]) for key in {**self, **other}])

    return comparison


class Counter(dict):
    def __init__(self, iterable: object = None, /, **kwargs: int) -> None:
        self.update(iterable, **kwargs)

    def __missing__(self, key: object) -> int:
        return 0

    def __delitem__(self, key: object) -> None:
        self.pop(key, None)

    def update(self, iterable: object = None, /, **kwargs: int) -> None:
        if isinstance(iterable, dict) and not self:
            dict.update(self, iterable)
        else:
            for key, count in _counts(iterable):
                self[key] = count + self.get(key, 0)
        if kwargs:
            self.update(kwargs)

    def subtract(self, iterable: object = None, /, **kwargs: int) -> None:
        for key, count in [*_counts(iterable), *kwargs.items()]:
            self[key] = self.get(key, 0) - count

    def total(self) -> int:
        return sum(self.values())

    def most_common(self, n: int | None = None) -> list[tuple]:
        ranked = sorted(self.items(), key=lambda item: item[1], reverse=True)
        return ranked if n is None else ranked[:max(n, 0)]

    def elements(self) -> object:
        return (key for key, count in self.items() for _ in range(count))

    def copy(self) -> dict:
        return type(self)(self)

    @classmethod
    def fromkeys(cls, iterable: object, v: object = None) -> None:
        raise NotImplementedError("Counter.fromkeys() is undefined.  Use Counter(iterable) instead.")

    def __repr__(self) -> str:
        try:
            counts = dict(self.most_common())
        except TypeError:
            counts = dict(self)
        return f"{type(self).__name__}({repr(counts) if counts else ''})"

    def __pos__(self) -> dict:
        return _positive(self.items())

    def __neg__(self) -> dict:
        return _positive((key, -count) for key, count in self.items())

    __add__, __iadd__ = _combining(lambda a, b: a + b)
    __sub__, __isub__ = _combining(lambda a, b: a - b)
    __or__, __ior__ = _combining(max)
    __and__, __iand__ = _combining(lambda a, b: min(b, a))
    __eq__ = _comparing(lambda pairs: all(a == b for a, b in pairs))
    __ne__ = _comparing(lambda pairs: any(a != b for a, b in pairs))
    __le__ = _comparing(lambda pairs: all(a <= b for a, b in pairs))
    __ge__ = _comparing(lambda pairs: all(a >= b for a, b in pairs))
    __lt__ = _comparing(lambda pairs: all(a <= b for a, b in pairs) and any(a != b for a, b in pairs))
    __gt__ = _comparing(lambda pairs: all(a >= b for a, b in pairs) and any(a != b for a, b in pairs))


def _counts(iterable: object) -> object:
    if isinstance(iterable, dict):
        return iterable.items()
    return () if iterable is None else ((key, 1) for key in iterable)


def _checked_fields(typename: str, names: list[str], rename: bool) -> tuple[str, ...]:
    for i, name in enumerate([typename, *names], -1):
        if not name.isidentifier():
            fault = "Type names and field names must be valid identifiers"
        elif name in _KEYWORDS:
            fault = "Type names and field names cannot be a keyword"
        elif i >= 0 and name.startswith("_"):
            fault = "Field names cannot start with an underscore"
        elif i >= 0 and name in names[:i]:
            fault = "Encountered duplicate field name"
        else:
            continue
        if not rename or i < 0:
            raise ValueError(f"{fault}: {name!r}")
        names[i] = f"_{i}"
    return tuple(names)


def _read_only(self: tuple, value: object) -> None:
    raise AttributeError("can't set attribute")


def namedtuple(
    typename: str, field_names: object, *, rename: bool = False, defaults: object = None, module: str | None = None
) -> type:
    if isinstance(field_names, str):
        field_names = field_names.replace(",", " ").split()
    typename = str(typename)
    fields = _checked_fields(typename, [str(name) for name in field_names], rename)
    defaults = () if defaults is None else tuple(defaults)
    if len(defaults) > len(fields):
        raise TypeError("Got more default values than field names")
    field_defaults = dict(zip(fields[len(fields) - len(defaults):], defaults))

    def make(cls: type, iterable: object) -> tuple:
        made = tuple.__new__(cls, iterable)
        if len(made) != len(fields):
            raise TypeError(f"Expected {len(fields)} arguments, got {len(made)}")
        return made

    def replace(self: tuple, /, **changes: object) -> tuple:
        if unknown := [name for name in changes if name not in fields]:
            raise ValueError(f"Got unexpected field names: {unknown!r}")
        return self._make([changes.get(name, value) for name, value in zip(fields, self)])

    def describe(self: tuple) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in zip(fields, self))})"

    namespace = {
        "__doc__": f"{typename}({', '.join(fields)}{',' if len(fields) == 1 else ''})",
        "__slots__": (),
        "__match_args__": fields,
        "__new__": staticmethod(_tuple_constructor(typename, ("_cls", *fields), field_defaults)),
        "__repr__": describe,
        "_fields": fields,
        "_field_defaults": field_defaults,
        "_make": classmethod(make),
        "_replace": replace,
        "_asdict": lambda self: dict(zip(fields, self)),
    }
    if module is not None:
        namespace["__module__"] = module
    for index, name in enumerate(fields):
        namespace[name] = property(_field_getter(index), _read_only)
    return type(typename, (tuple,), namespace)
