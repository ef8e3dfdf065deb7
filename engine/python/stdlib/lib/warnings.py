"""Warnings, which are printed once for each text, and without a file and a line."""
import sys as _sys

_shown = set()
_filters = []  # the newest first


def simplefilter(action: str, category: type = Warning) -> None:
    if action not in ("ignore", "always", "default", "once"):
        _refuse(f"the warning filter {action!r} is not supported; raise an exception, or test with np.isfinite")
    _filters.insert(0, (action, category))


def filterwarnings(action: str, message: str = "", category: type = Warning) -> None:
    if message:
        _refuse("filtering warnings by their message is not supported; give only a category")
    simplefilter(action, category)


def warn(message: object, category: type | None = None, stacklevel: int = 1) -> None:
    category = type(message) if isinstance(message, Warning) else category or UserWarning
    action = next((action for action, kind in _filters if issubclass(category, kind)), "default")
    line = f"{category.__name__}: {message}\n"
    if action == "always" or action != "ignore" and line not in _shown:
        _shown.add(line)
        _sys.stderr.write(line)


class catch_warnings:
    def __init__(self, **options: object) -> None:
        if options:
            _refuse("catch_warnings supports no arguments; call warnings.simplefilter inside it")

    def __enter__(self) -> None:
        self._saved = _filters[:]

    def __exit__(self, *details: object) -> None:
        _filters[:] = self._saved
