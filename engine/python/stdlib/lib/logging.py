"""Loggers that write to streams. A record has no time, file or line, and an exception no traceback."""
import sys as _sys

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = range(0, 60, 10)
WARN, FATAL = WARNING, CRITICAL
_NAMES = {0: "NOTSET", 10: "DEBUG", 20: "INFO", 30: "WARNING", 40: "ERROR", 50: "CRITICAL"}
_LEVELS = {"WARN": WARN, "FATAL": FATAL} | {name: level for level, name in _NAMES.items()}


def getLevelName(level: int | str) -> int | str:
    return _NAMES.get(level, _LEVELS.get(level, f"Level {level}"))


class _Part:
    def __getattr__(self, name: str) -> None:
        _refuse(f"logging does not support {type(self).__name__}.{name}; use levels, StreamHandler and Formatter")

    def __init_subclass__(cls) -> None:
        if cls.__module__ != _Part.__module__:
            _refuse("deriving from logging's classes is not supported; give a StreamHandler an object with write")


class _Levelled(_Part):
    level = NOTSET

    def setLevel(self, level: int | str) -> None:
        if not isinstance(level, int) and level not in _LEVELS:
            raise ValueError(f"Unknown level: {level!r}")
        self.level = _LEVELS.get(level, level)


class _Record(dict):
    def __missing__(self, field: str) -> None:
        _refuse(f"the log field {field} is not supported; use name, levelname and message, and log sim.time yourself")


class Formatter(_Part):
    def __init__(self, fmt: str | None = None, datefmt: str | None = None, style: str = "%") -> None:
        if style not in ("%", "{"):
            _refuse(f"the log style {style!r} is not supported; use '%' or '{{'")
        self._format, self._style = fmt, style

    def _text(self, record: _Record) -> str:
        if not self._format:
            return record["message"]
        return self._format % record if self._style == "%" else self._format.format_map(record)


class StreamHandler(_Levelled):
    def __init__(self, stream: object = None) -> None:
        self.stream, self.formatter = _sys.stderr if stream is None else stream, None

    def setFormatter(self, fmt: Formatter) -> None:
        self.formatter = fmt

    def _emit(self, record: _Record, trailer: str) -> None:
        self.stream.write((self.formatter or Formatter())._text(record) + trailer + "\n")


class NullHandler(_Levelled):
    def _emit(self, record: _Record, trailer: str) -> None:
        pass


def _at_level(level: int) -> object:
    def method(self: object, msg: object, *args: object, **options: object) -> None:
        if level >= self.getEffectiveLevel():
            self.log(level, msg, *args, **options)

    return method


class Logger(_Levelled):
    def __init__(self, name: str, level: int = NOTSET) -> None:
        self.name, self.parent, self.handlers, self.propagate, self.disabled = name, None, [], True, False
        self.setLevel(level)

    def getEffectiveLevel(self) -> int:
        return self.level or (self.parent.getEffectiveLevel() if self.parent else NOTSET)

    def isEnabledFor(self, level: int) -> bool:
        return not self.disabled and level >= self.getEffectiveLevel()

    def getChild(self, suffix: str) -> object:
        return getLogger(suffix if self is root else f"{self.name}.{suffix}")

    def addHandler(self, hdlr: object) -> None:
        if hdlr not in self.handlers:
            self.handlers.append(hdlr)

    def hasHandlers(self) -> bool:
        return bool(self._reached())

    def _reached(self) -> list:
        return self.handlers + (self.parent._reached() if self.propagate and self.parent else [])

    def log(self, level: int, msg: object, *args: object, exc_info: object = None, extra: dict | None = None) -> None:
        if not self.isEnabledFor(level):
            return
        if len(args) == 1 and isinstance(args[0], dict) and args[0]:
            args = args[0]
        try:
            message = str(msg) % args if args else str(msg)
        except (TypeError, ValueError, KeyError) as problem:  # a bad message must not end the program
            _sys.stderr.write(f"--- Logging error ---\n{type(problem).__name__}: {problem}\n")
            return
        record = _Record(extra or {}, name=self.name, levelno=level, levelname=getLevelName(level), message=message)
        handled = exc_info if isinstance(exc_info, BaseException) else _handled_exception()
        trailer = f"\n{type(handled).__name__}: {handled}" if exc_info else ""
        for handler in self._reached() or [_last_resort]:
            if level >= handler.level:
                handler._emit(record, trailer)

    debug, info, warning, error, critical = map(_at_level, (DEBUG, INFO, WARNING, ERROR, CRITICAL))

    def exception(self, msg: object, *args: object, exc_info: object = True, **options: object) -> None:
        self.log(ERROR, msg, *args, exc_info=exc_info, **options)


root = Logger("root", WARNING)
_loggers = {}
_last_resort = StreamHandler()
_last_resort.setLevel(WARNING)


def getLogger(name: str | None = None) -> Logger:
    if not name or name == "root":
        return root
    if name not in _loggers:
        _loggers[name] = Logger(name)
        _loggers[name].parent = getLogger(name.rpartition(".")[0])
    return _loggers[name]


def basicConfig(*, level: int | str | None = None, format: str | None = None, datefmt: str | None = None,
                style: str = "%", stream: object = None, handlers: list | None = None, force: bool = False,
                **others: object) -> None:
    if others:
        _refuse("logging to a file is not supported; leave the file out, and the log is printed")
    if root.handlers and not force:
        return
    root.handlers = [StreamHandler(stream)] if handlers is None else list(handlers)
    plain = "%(levelname)s:%(name)s:%(message)s" if style == "%" else "{levelname}:{name}:{message}"
    for handler in root.handlers:
        if isinstance(handler, StreamHandler) and handler.formatter is None:
            handler.setFormatter(Formatter(format or plain, datefmt, style))
    if level is not None:
        root.setLevel(level)


def _on_root(method: object) -> object:
    def function(*args: object, **options: object) -> None:
        basicConfig()
        method(*args, **options)

    return function


debug, info, warning, error, critical, exception, log = map(
    _on_root, (root.debug, root.info, root.warning, root.error, root.critical, root.exception, root.log))
