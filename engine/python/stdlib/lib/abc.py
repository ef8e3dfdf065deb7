"""Abstract base classes."""

_abstract_names: dict = {}  # by class, found when it is first called


def abstractmethod(funcobj: object) -> object:
    funcobj.__isabstractmethod__ = True
    return funcobj


def _find_abstract_names(cls: type) -> list[str]:
    attributes = {}
    for base in reversed(cls.__mro__):
        attributes.update(_namespace(base))
    return sorted(name for name, attribute in attributes.items() if _is_abstract(attribute))


class ABCMeta(type):
    def __call__(cls, /, *args: object, **kwargs: object) -> object:
        if cls not in _abstract_names:
            _abstract_names[cls] = _find_abstract_names(cls)
        if names := _abstract_names[cls]:
            methods = "method" if len(names) == 1 else "methods"
            raise TypeError(
                f"Can't instantiate abstract class {cls.__name__} without an implementation for "
                f"abstract {methods} {', '.join(map(repr, names))}"
            )
        return super().__call__(*args, **kwargs)

    def register(cls, subclass: type) -> None:
        _refuse("register is not supported; derive from the class")


class ABC(metaclass=ABCMeta):
    __slots__ = ()
