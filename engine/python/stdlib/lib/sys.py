"""The standard streams, which both add to what the program printed, and a few constants."""

maxsize = 9223372036854775807


class _Stream:
    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        print(text, end="")
        return len(text)

    def flush(self) -> None:
        pass

    def __getattr__(self, name: str) -> None:
        _refuse(f"a stream's {name} is not supported; use write or print")


class _FloatInfo:
    epsilon, max, min, dig, mant_dig = 2.0**-52, 1.7976931348623157e308, 2.0**-1022, 15, 53

    def __getattr__(self, name: str) -> None:
        _refuse(f"sys.float_info.{name} is not supported; use epsilon, max or min")


stdout, stderr, float_info = _Stream(), _Stream(), _FloatInfo()


def exit(status: object = None, /) -> None:
    raise SystemExit() if status is None else SystemExit(status)
