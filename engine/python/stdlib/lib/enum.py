"""Enumerations. A member is an ordinary instance, so reading and comparing it cost what they do for any other."""

_UNSET = object()


class auto:
    def __init__(self, value: object = _UNSET) -> None:
        self.value = value

    def __add__(self, other: object) -> None:
        _refuse("arithmetic on auto() is not supported; write the values out")

    __radd__ = __sub__ = __mul__ = __lshift__ = __add__

    def __or__(self, other: object) -> object:
        return _Union(self, other)

    __ror__ = __or__


class _Union(auto):
    """A | B in the body of a Flag, where A has no value yet."""

    def __init__(self, *parts: object) -> None:
        self.parts = parts

    @property
    def value(self) -> int:
        left, right = (part.value if isinstance(part, auto) else part for part in self.parts)
        return left | right


class EnumType(type):
    def __call__(cls, value: object, names: object = _UNSET, *values: object, start: int = 1) -> object:
        if not cls._members_:
            if names is _UNSET:
                raise TypeError(f"{cls} has no members; specify `names=()` if you meant to create a new, empty, enum")
            return _from_names(cls, value, names, start)
        if names is not _UNSET:
            value = (value, names, *values)
        if type(value) is cls:
            return value
        for member in cls._members_:
            if member._value_ is value or member._value_ == value:
                return member
        found = cls._missing_(value)
        if found is None:
            raise ValueError(f"{value!r} is not a valid {cls.__qualname__}")
        if not isinstance(found, cls):
            raise TypeError(f"error in {cls.__name__}._missing_: returned {found!r} instead of None or a valid member")
        return found

    def _assigned_twice_(cls, name: str) -> None:
        _refuse(f"{name} is defined twice in the Enum {cls.__name__}; remove or rename one")

    def __getitem__(cls, name: str) -> object:
        return cls._member_map_[name]

    def __iter__(cls) -> object:
        return iter(cls._members_)

    def __reversed__(cls) -> object:
        return reversed(cls._members_)

    def __len__(cls) -> int:
        return len(cls._members_)

    def __bool__(cls) -> bool:
        return True

    def __contains__(cls, value: object) -> bool:
        if issubclass(cls, Flag) and not isinstance(value, cls):
            _refuse(f"testing a plain value against a Flag is not supported; write {cls.__name__}(value)")
        return isinstance(value, cls) or any(member._value_ == value for member in cls._members_)

    def __repr__(cls) -> str:
        return f"<{'flag' if issubclass(cls, Flag) else 'enum'} {cls.__name__!r}>"

    def __setattr__(cls, name: str, value: object) -> None:
        if name in cls.__dict__.get("_member_map_", ()):
            raise AttributeError(f"cannot reassign member {name!r}")
        super().__setattr__(name, value)

    def __delattr__(cls, name: str) -> None:
        if name in cls._member_map_:
            raise AttributeError(f"{cls.__name__!r} cannot delete member {name!r}.")
        super().__delattr__(name)

    @property
    def __members__(cls) -> dict:
        return dict(cls._member_map_)

    @property
    def _member_names_(cls) -> list[str]:
        return [member._name_ for member in cls._members_]

    @property
    def _value2member_map_(cls) -> dict:
        return {member._value_: member for member in cls._members_}


EnumMeta = EnumType


def _from_names(base: type, name: str, names: object, start: int) -> type:
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    if isinstance(names, (list, tuple)) and names and isinstance(names[0], str):
        values = []
        for count, member in enumerate(names):
            values.append(base._generate_next_value_(member, start, count, values[:]))
        names = zip(names, values)
    return type(name, (base,), dict(names))


def _is_member(cls: type, name: str, attribute: object) -> bool:
    if name.startswith("__") and name.endswith("__") or name.startswith(f"_{cls.__name__}__"):
        return False
    if len(name) > 2 and name[0] == name[-1] == "_":
        if name not in ("_missing_", "_generate_next_value_"):
            _refuse(f"{name} in an Enum is not supported; remove it")
        return False
    return not _is_descriptor(attribute)


def _resolve(cls: type, name: str, value: object, earlier: list) -> object:
    if type(value) is tuple and any(isinstance(part, auto) for part in value):
        _refuse("auto() inside a tuple is not supported; write the number")
    if not isinstance(value, auto):
        return value
    if value.value is _UNSET:
        value.value = cls._generate_next_value_(name, 1, len(cls._member_map_), earlier[:])
    return value.value


def _data_type(cls: type) -> type:
    for base in cls.__mro__:
        if base in (int, float, str):
            return base
        if base in (tuple, list, dict, set) or "__dataclass_fields__" in _namespace(base):
            _refuse(f"an Enum cannot derive from {base.__name__} here; keep that in the member's value")
    return object


def _make_member(cls: type, name: str, value: object) -> object:
    args = value if isinstance(value, tuple) else (value,)
    data_type = _data_type(cls)
    if any("__new__" in base.__dict__ for base in cls.__mro__ if isinstance(base, EnumType)):
        member = cls.__new__(cls, *args)
    else:
        member = object.__new__(cls) if data_type is object else data_type.__new__(cls, *args)
    if not hasattr(member, "_value_"):
        member._value_ = value if data_type is object else data_type(*args)
    member._name_ = name
    member.__init__(*args)
    return member


def _check_bases(cls: type) -> None:
    for base in cls.__mro__[1:]:
        if isinstance(base, EnumType) and base._members_:
            raise TypeError(f"{cls!r} cannot extend {base!r}")
    if not isinstance(cls.__bases__[-1], EnumType):
        raise TypeError("new enumerations should be created as `EnumName([mixin_type, ...] [data_type,] enum_type)`")


def _choose_text_methods(cls: type) -> None:
    """Keeps the methods of a data type, which comes first among the bases, from hiding those of the enumeration."""
    for name in ("__repr__", "__str__", "__format__"):
        owner = next(base for base in cls.__mro__ if name in _namespace(base))
        setattr(cls, name, owner.__dict__[name])


class Enum(metaclass=EnumType):
    _members_ = []
    _member_map_ = {}

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        declared = [(name, value) for name, value in cls.__dict__.items() if _is_member(cls, name, value)]
        _check_bases(cls)
        if "__setattr__" in cls.__dict__:
            _refuse("__setattr__ in an Enum is not supported; use a property")
        _choose_text_methods(cls)
        cls._members_, cls._member_map_ = [], {}
        earlier = []
        for name, value in declared:
            earlier.append(_resolve(cls, name, value, earlier))
            member = _make_member(cls, name, earlier[-1])
            if same := [other for other in cls._member_map_.values() if other._value_ == member._value_]:
                member = same[0]
            else:
                cls._members_.append(member)
            setattr(cls, name, member)
            cls._member_map_[name] = member

    def __init__(self, *args: object) -> None:
        pass

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> object:
        if not all(isinstance(value, (int, float)) for value in last_values):
            _refuse("auto() after a value that is not a number is not supported; write the value")
        return max(last_values) + 1 if last_values else start

    @classmethod
    def _missing_(cls, value: object) -> None:
        return None

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("name", "value"):
            raise AttributeError(f"<enum 'Enum'> cannot set attribute {name!r}")
        object.__setattr__(self, name, value)
        if name in ("_name_", "_value_") and not _is_descriptor(getattr(type(self), name[1:-1], None)):
            object.__setattr__(self, name[1:-1], value)  # quicker to read than a property

    def __repr__(self) -> str:
        return f"<{type(self).__name__}.{self._name_}: {self._value_!r}>"

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self._name_}"

    def __format__(self, format_spec: str) -> str:
        return format(str(self), format_spec)

    def __copy__(self) -> object:
        return self

    def __deepcopy__(self, memo: dict) -> object:
        return self


class _ShownAsValue(Enum):
    def __str__(self) -> str:
        return str(self._value_)

    def __format__(self, format_spec: str) -> str:
        return format(self._value_, format_spec) if format_spec else str(self)


class IntEnum(int, _ShownAsValue):
    pass


class StrEnum(str, _ShownAsValue):
    def __new__(cls, value: str) -> str:
        if not isinstance(value, str):
            raise TypeError(f"{value!r} is not a string")
        return str.__new__(cls, value)

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> str:
        return name.lower()


class Flag(Enum):
    """Its _members_ are the single bits. A combination is made once, when it is first needed."""

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        named = cls._members_
        if not all(type(member._value_) is int and member._value_ >= 0 for member in named):
            _refuse("the values of a Flag must be ints that are not negative; write auto()")
        cls._members_ = [member for member in named if member._value_.bit_count() == 1]
        cls._mask_ = sum(member._value_ for member in cls._members_)
        if any(member._value_ & ~cls._mask_ for member in named):
            _refuse("a Flag with a bit that has no name is not supported; give each bit a member")
        cls._combinations_ = {member._value_: member for member in named}
        if not _IN_VERSION_1:
            for name in ("__or__", "__and__", "__xor__", "__ror__", "__rand__", "__rxor__", "__invert__"):
                if name not in cls.__dict__:  # or else int's would come first in class Axis(int, Flag)
                    setattr(cls, name, Flag.__dict__[name])

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> int:
        return 1 << max(last_values).bit_length() if last_values else start

    @classmethod
    def _missing_(cls, value: object) -> object:
        if not isinstance(value, int):
            return None
        if value not in cls._combinations_:
            if value & ~cls._mask_:
                _refuse(f"{value} has bits that {cls.__name__} does not name; mask them off, or use plain ints")
            member = int.__new__(cls, value) if issubclass(cls, int) else object.__new__(cls)
            member._value_ = int(value)
            member._name_ = "|".join(part._name_ for part in member) or None
            cls._combinations_[value] = member
        return cls._combinations_[value]

    def _bits_of(self, other: object) -> int | None:
        if isinstance(other, type(self)):
            return other._value_
        return int(other) if isinstance(self, int) and isinstance(other, int) else None

    def __or__(self, other: object) -> object:
        return NotImplemented if (bits := self._bits_of(other)) is None else self._missing_(self._value_ | bits)

    def __and__(self, other: object) -> object:
        return NotImplemented if (bits := self._bits_of(other)) is None else self._missing_(self._value_ & bits)

    def __xor__(self, other: object) -> object:
        return NotImplemented if (bits := self._bits_of(other)) is None else self._missing_(self._value_ ^ bits)

    __ror__, __rand__, __rxor__ = __or__, __and__, __xor__

    def __invert__(self) -> object:
        if isinstance(self, int) and self._mask_ & (self._mask_ + 1):
            _refuse("~ on an IntFlag with a gap among its bits is not supported; derive from Flag")
        return self._missing_(self._mask_ & ~self._value_)

    def __contains__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            raise TypeError(f"unsupported operand type(s) for 'in': {type(other).__name__!r} and {type(self).__name__!r}")
        return other._value_ & self._value_ == other._value_

    def __iter__(self) -> object:
        return (member for member in self._members_ if member._value_ & self._value_)

    def __len__(self) -> int:
        return self._value_.bit_count()

    def __bool__(self) -> bool:
        return self._value_ != 0

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: 0>" if self._name_ is None else Enum.__repr__(self)

    def __str__(self) -> str:
        return f"{type(self).__name__}(0)" if self._name_ is None else super().__str__()


class IntFlag(int, _ShownAsValue, Flag):
    __repr__ = Flag.__repr__
    __or__, __and__, __xor__, __invert__ = Flag.__or__, Flag.__and__, Flag.__xor__, Flag.__invert__
    __ror__, __rand__, __rxor__ = __or__, __and__, __xor__


def unique(enumeration: type) -> type:
    aliases = [f"{name} -> {member.name}" for name, member in enumeration.__members__.items() if name != member.name]
    if aliases:
        raise ValueError(f"duplicate values found in {enumeration!r}: {', '.join(aliases)}")
    return enumeration
