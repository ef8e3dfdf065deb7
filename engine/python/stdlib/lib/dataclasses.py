"""Classes made from their annotations. __init__ is in Go."""
import copy as _copy
import operator as _operator

MISSING = object()
KW_ONLY = object()
_FROM_FACTORY = object()
_FIELD, _CLASS_VAR, _INIT_VAR = "field", "ClassVar", "InitVar"
_being_described: list = []


class FrozenInstanceError(AttributeError):
    pass


class InitVar:
    def __class_getitem__(cls, parameter: object) -> type:
        return cls


class Field:
    def __init__(self, **options: object) -> None:
        self.name = self.type = None
        self.__dict__.update(options)


def field(
    *,
    default: object = MISSING,
    default_factory: object = MISSING,
    init: bool = True,
    repr: bool = True,
    hash: bool | None = None,
    compare: bool = True,
    metadata: dict | None = None,
    kw_only: object = MISSING,
) -> Field:
    if default is not MISSING and default_factory is not MISSING:
        raise ValueError("cannot specify both default and default_factory")
    return Field(default=default, default_factory=default_factory, init=init, repr=repr, hash=hash, compare=compare,
                 metadata=metadata or {}, kw_only=kw_only)


def _marker(annotation: object) -> str:
    """Returns the outermost name of an annotation, without its module."""
    if annotation is KW_ONLY:
        return "KW_ONLY"
    text = annotation.__name__ if isinstance(annotation, type) else _annotation_text(annotation)
    return text.partition("[")[0].rpartition(".")[2].strip()


def _declare(cls: type, name: str, annotation: object, kw_only: bool) -> Field:
    """Returns a field of the class's own, and leaves its plain default, if any, as the class attribute."""
    declared = _class_default(cls, name, MISSING)
    f = declared if isinstance(declared, Field) else field(default=declared)
    f.name, f.type = name, annotation
    f._kind = _marker(annotation) if _marker(annotation) in (_CLASS_VAR, _INIT_VAR) else _FIELD
    if f.kw_only is MISSING:
        f.kw_only = kw_only
    if f._kind != _FIELD and f.default_factory is not MISSING:
        raise TypeError(f"field {name} cannot have a default factory")
    if f._kind == _FIELD and _is_unhashable(f.default):
        raise ValueError(f"mutable default {type(f.default)} for field {name} is not allowed: use default_factory")
    if f is declared and f.default is MISSING:
        delattr(cls, name)
    elif f is declared:
        setattr(cls, name, f.default)
    return f


def _collect(cls: type, kw_only: bool, frozen: bool) -> dict[str, Field]:
    found = {}
    bases = [base for base in reversed(cls.__mro__[1:]) if is_dataclass(base)]
    for base in bases:
        found.update(base.__dataclass_fields__)
    for name, annotation in cls.__annotations__.items():
        if _marker(annotation) == "KW_ONLY":
            kw_only = True
        else:
            found[name] = _declare(cls, name, annotation, kw_only)
    for name, attribute in cls.__dict__.items():
        if isinstance(attribute, Field):
            raise TypeError(f"{name!r} is a field but has no type annotation")
    if bases and bool(frozen) != any(base.__dataclass_params__.frozen for base in bases):
        kinds = ("frozen", "non-frozen") if frozen else ("non-frozen", "frozen")
        raise TypeError("cannot inherit %s dataclass from a %s one" % kinds)
    return found


def _make_init(cls: type, declared: list[Field], frozen: bool, slots: bool) -> object:
    positional = [f for f in declared if f.init and not f.kw_only]
    names = ["self", *(f.name for f in positional), *(f.name for f in declared if f.init and f.kw_only)]
    defaults = {f.name: f.default if f.default_factory is MISSING else _FROM_FACTORY for f in declared}
    defaults = {name: default for name, default in defaults.items() if default is not MISSING}
    for before, f in zip(positional, positional[1:]):
        if before.name in defaults and f.name not in defaults:
            raise TypeError(f"non-default argument {f.name!r} follows default argument")
    if "self" in names[1:]:
        _refuse("a field cannot be named self here; rename it")
    stores = []
    for f in declared:
        factory = None if f.default_factory is MISSING else f.default_factory
        if f._kind == _FIELD and (f.init or factory is not None or slots and f.name in defaults):
            stores.append((f.name, names.index(f.name) if f.init else 0, defaults.get(f.name), factory))
    passed = None
    if hasattr(cls, "__post_init__"):
        passed = [names.index(f.name) for f in declared if f._kind == _INIT_VAR]
    return _initializer(cls.__qualname__, names, 1 + len(positional), defaults, stores, frozen, passed)


def _make_repr(names: list[str]) -> object:
    def describe(self: object) -> str:
        if any(self is outer for outer in _being_described):
            return "..."
        _being_described.append(self)
        try:
            return f"{type(self).__qualname__}({', '.join([f'{name}={getattr(self, name)!r}' for name in names])})"
        finally:
            _being_described.pop()

    return describe


def _tuple_getter(names: list[str]) -> object:
    if len(names) > 1:
        return _operator.attrgetter(*names)
    return lambda self: tuple([getattr(self, name) for name in names])


def _comparison(compare: object, key: object) -> object:
    return lambda self, other: compare(key(self), key(other)) if type(other) is type(self) else NotImplemented


def _freeze(cls: type, names: list[str]) -> None:
    def assign(self: object, name: str, value: object) -> None:
        if type(self) is cls or name in names:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        super(cls, self).__setattr__(name, value)

    def delete(self: object, name: str) -> None:
        if type(self) is cls or name in names:
            raise FrozenInstanceError(f"cannot delete field {name!r}")
        super(cls, self).__delattr__(name)

    _add_new(cls, "__setattr__", assign)
    _add_new(cls, "__delattr__", delete)


def _add_new(cls: type, name: str, method: object, advice: str = "") -> None:
    if name in cls.__dict__:
        raise TypeError(f"Cannot overwrite attribute {name} in class {cls.__name__}{advice}")
    setattr(cls, name, method)


def _with_slots(cls: type, names: list[str]) -> type:
    if "__slots__" in cls.__dict__:
        raise TypeError(f"{cls.__name__} already specifies __slots__")
    inherited = getattr(cls, "__slots__", ())
    namespace = {name: attribute for name, attribute in cls.__dict__.items() if name not in names}
    namespace["__slots__"] = tuple(name for name in names if name not in inherited)
    namespace["__qualname__"] = cls.__qualname__
    return type(cls)(cls.__name__, cls.__bases__, namespace)


def _add_hash(cls: type, real: list[Field], own: dict, options: Field) -> None:
    key = _tuple_getter([f.name for f in real if (f.compare if f.hash is None else f.hash)])
    explicit = "__hash__" in own and not (own["__hash__"] is None and "__eq__" in own)
    if options.unsafe_hash and explicit:
        raise TypeError(f"Cannot overwrite attribute __hash__ in class {cls.__name__}")
    if options.unsafe_hash or options.eq and options.frozen and not explicit:
        cls.__hash__ = lambda self: hash(key(self))
    elif options.eq and not explicit:
        cls.__hash__ = None


if not _IN_VERSION_1:
    class _MadeUpDoc:
        """Stands where CPython writes the class's signature."""

        def __get__(self, instance: object, owner: type | None = None) -> None:
            _refuse("the __doc__ of a dataclass without a docstring is not supported; write a docstring")


def _build(cls: type, options: Field) -> type:
    if options.order and not options.eq:
        raise ValueError("eq must be true if order is true")
    own = dict(cls.__dict__)
    if not _IN_VERSION_1:
        if not own["__doc__"]:
            cls.__doc__ = _MadeUpDoc()
    cls.__dataclass_fields__ = _collect(cls, options.kw_only, options.frozen)
    cls.__dataclass_params__ = options
    declared = [f for f in cls.__dataclass_fields__.values() if f._kind != _CLASS_VAR]
    real = fields(cls)
    key = _tuple_getter([f.name for f in real if f.compare])
    additions = {
        "__init__": options.init and _make_init(cls, declared, options.frozen, options.slots),
        "__repr__": options.repr and _make_repr([f.name for f in real if f.repr]),
        "__eq__": options.eq and _comparison(_operator.eq, key),
    }
    for name, method in additions.items():
        if method and name not in own:
            setattr(cls, name, method)
    if options.match_args and "__match_args__" not in own:
        cls.__match_args__ = tuple(f.name for f in declared if f.init and not f.kw_only)
    if options.order:
        for name in ("lt", "le", "gt", "ge"):
            method = _comparison(getattr(_operator, name), key)
            _add_new(cls, f"__{name}__", method, ". Consider using functools.total_ordering")
    _add_hash(cls, real, own, options)
    if options.frozen:
        _freeze(cls, [f.name for f in real])
    return _with_slots(cls, [f.name for f in real]) if options.slots else cls


def dataclass(
    cls: type | None = None,
    /,
    *,
    init: bool = True,
    repr: bool = True,
    eq: bool = True,
    order: bool = False,
    unsafe_hash: bool = False,
    frozen: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    slots: bool = False,
    weakref_slot: bool = False,
) -> object:
    options = Field(init=init, repr=repr, eq=eq, order=order, unsafe_hash=unsafe_hash, frozen=frozen,
                    match_args=match_args, kw_only=kw_only, slots=slots)
    return (lambda cls: _build(cls, options)) if cls is None else _build(cls, options)


def is_dataclass(obj: object) -> bool:
    return hasattr(obj if isinstance(obj, type) else type(obj), "__dataclass_fields__")


def fields(class_or_instance: object) -> tuple[Field, ...]:
    if not is_dataclass(class_or_instance):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple(f for f in class_or_instance.__dataclass_fields__.values() if f._kind == _FIELD)


def _need_instance(obj: object, function: str) -> None:
    if not is_dataclass(obj) or isinstance(obj, type):
        raise TypeError(f"{function}() should be called on dataclass instances")


def replace(obj: object, /, **changes: object) -> object:
    _need_instance(obj, "replace")
    for name, f in obj.__dataclass_fields__.items():
        if name in changes and not f.init:
            raise ValueError(f"field {name} is declared with init=False, it cannot be specified with replace()")
        if name in changes or not f.init or f._kind == _CLASS_VAR:
            continue
        if f._kind == _INIT_VAR and f.default is MISSING:
            raise ValueError(f"InitVar {name!r} must be specified with replace()")
        changes[name] = getattr(obj, name)
    return type(obj)(**changes)


def _unpack(value: object, pack: object) -> object:
    """Copies a value deeply. Each dataclass in it becomes what pack makes of its names and values."""
    kind = type(value)
    if hasattr(kind, "__dataclass_fields__"):
        return pack([(f.name, _unpack(getattr(value, f.name), pack)) for f in fields(value)])
    if isinstance(value, (list, tuple)):
        items = [_unpack(item, pack) for item in value]
        return kind(*items) if hasattr(value, "_fields") else kind(items)
    if isinstance(value, dict):
        pairs = [(_unpack(key, pack), _unpack(item, pack)) for key, item in value.items()]
        return kind(value.default_factory, pairs) if hasattr(value, "default_factory") else kind(pairs)
    return _copy.deepcopy(value)


def asdict(obj: object, *, dict_factory: object = dict) -> dict:
    _need_instance(obj, "asdict")
    return _unpack(obj, dict_factory)


def astuple(obj: object, *, tuple_factory: object = tuple) -> tuple:
    _need_instance(obj, "astuple")
    return _unpack(obj, lambda pairs: tuple_factory([value for _, value in pairs]))
