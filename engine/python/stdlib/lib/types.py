"""A plain object with attributes."""


class SimpleNamespace:
    def __init__(self, /, **attributes: object) -> None:
        self.__dict__.update(attributes)

    def __repr__(self) -> str:
        name = "namespace" if type(self) is SimpleNamespace else type(self).__name__
        return f"{name}({', '.join(f'{key}={value!r}' for key, value in self.__dict__.items())})"

    def __eq__(self, other: object) -> bool:
        return self.__dict__ == other.__dict__ if isinstance(other, SimpleNamespace) else NotImplemented


NoneType = type(None)
