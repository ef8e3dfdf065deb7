"""Helpers for the with statement."""
import functools as _functools


class _Managed:
    def __init__(self, start: object) -> None:
        self._start, self._steps = start, start()

    def __call__(self, function: object) -> object:
        @_functools.wraps(function)
        def managed(*args: object, **kwargs: object) -> object:
            with _Managed(self._start):
                return function(*args, **kwargs)

        return managed

    def __enter__(self) -> object:
        for value in self._steps:
            return value
        raise RuntimeError("generator didn't yield")

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: object) -> bool:
        try:
            next(self._steps) if kind is None else self._steps.throw(error)
        except StopIteration:
            return kind is not None
        except BaseException as raised:
            if raised is error or isinstance(error, StopIteration) and raised.__cause__ is error:
                return False
            raise
        self._steps.close()
        raise RuntimeError("generator didn't stop" if kind is None else "generator didn't stop after throw()")


def contextmanager(func: object) -> object:
    @_functools.wraps(func)
    def manager(*args: object, **kwargs: object) -> _Managed:
        return _Managed(lambda: func(*args, **kwargs))

    return manager


class suppress:
    def __init__(self, *exceptions: type) -> None:
        self._exceptions = exceptions

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, self._exceptions)


class nullcontext:
    def __init__(self, enter_result: object = None) -> None:
        self.enter_result = enter_result

    def __enter__(self) -> object:
        return self.enter_result

    def __exit__(self, *details: object) -> None:
        pass
