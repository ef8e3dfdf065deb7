"""The parts of typing that do something when a program runs. The rest are placeholders in Go."""
import abc as _abc
import collections as _collections


def TypeVar(name: str, *constraints: type, **options: object) -> object:
    return _variable


class NewType:
    def __init__(self, name: str, tp: type) -> None:
        self.__name__, self.__supertype__ = name, tp

    def __call__(self, value: object) -> object:
        return value

    def __or__(self, other: object) -> object:
        return _variable

    __ror__ = __or__


def cast(typ: object, val: object) -> object:
    return val


def final(f: object) -> object:
    return f


def runtime_checkable(cls: type) -> type:
    if not isinstance(cls, _ProtocolType):
        raise TypeError(f"@runtime_checkable can be only applied to protocol classes, got {cls!r}")
    return cls


override = final


def overload(func: object) -> object:
    def unimplemented(*args: object, **kwargs: object) -> None:
        raise NotImplementedError("You should not call an overloaded function.")

    return unimplemented


def assert_never(arg: object, /) -> None:
    raise AssertionError(f"Expected code to be unreachable, but got: {arg!r}")


class Generic:
    __slots__ = ()

    def __class_getitem__(cls, parameters: object) -> type:
        return cls


class _ProtocolType(_abc.ABCMeta):
    def __call__(cls, /, *args: object, **kwargs: object) -> object:
        if Protocol in cls.__bases__:
            raise TypeError("Protocols cannot be instantiated")
        return super().__call__(*args, **kwargs)

    def __instancecheck__(cls, value: object) -> bool:
        return cls.__subclasscheck__(type(value))

    def __subclasscheck__(cls, subclass: type) -> bool:
        if Protocol in cls.__bases__:
            _refuse("checking against a Protocol is not supported; use hasattr")
        return cls in subclass.__mro__


class Protocol(Generic, metaclass=_ProtocolType):
    __slots__ = ()


class TypedDict:
    def __init_subclass__(cls, total: bool = True) -> None:
        pass

    def __new__(cls, /, *args: object, **kwargs: object) -> dict:
        if cls is TypedDict:
            _refuse("calling TypedDict is not supported; derive a class from it")
        return dict(*args, **kwargs)


def _tuple_defaults(cls: type) -> list:
    own, names = cls.__dict__, list(cls.__annotations__)
    for i, name in enumerate(names):
        if name not in own and (before := [other for other in names[:i] if other in own]):
            listed = f"field{'s' if len(before) > 1 else ''} {', '.join(before)}"
            raise TypeError(f"Non-default namedtuple field {name} cannot follow default {listed}")
    return [own[name] for name in names if name in own]


class NamedTuple(tuple):
    __slots__ = ()

    def __new__(cls, typename: str, fields: object = (), /, **kwargs: type) -> type:
        return _collections.namedtuple(typename, [name for name, _ in fields] or list(kwargs))

    def __init_subclass__(cls) -> None:
        if NamedTuple not in cls.__bases__:
            return
        if any(base not in (NamedTuple, Generic) for base in cls.__bases__):
            raise TypeError("can only inherit from a NamedTuple type and Generic")
        own = cls.__dict__
        for name in ("__new__", "__init__", "__slots__", "_fields", "_field_defaults", "_make", "_replace", "_asdict"):
            if name in own:
                raise AttributeError(f"Cannot overwrite NamedTuple attribute {name}")
        model = _collections.namedtuple(cls.__name__, list(cls.__annotations__), defaults=_tuple_defaults(cls))
        for name, attribute in model.__dict__.items():
            if name not in own or name in model._fields:
                setattr(cls, name, attribute)

        def assign(self: tuple, name: str, value: object) -> None:
            if type(self) is cls and not hasattr(cls, name):
                raise AttributeError(f"{cls.__name__!r} object has no attribute {name!r}")
            object.__setattr__(self, name, value)

        cls.__setattr__ = assign
