"""Writing JSON. Reading it is in Go."""

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def _scalar(value: object, allow_nan: bool) -> str | None:
    """Returns None for a string, a container or anything else that is not a number or a constant."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return repr(int(value))
    if not isinstance(value, float):
        return None
    text = repr(float(value))
    if text in _NOT_FINITE and not allow_nan:
        raise ValueError(f"Out of range float values are not JSON compliant: {value!r}")
    return _NOT_FINITE.get(text, text)


def dumps(
    obj: object,
    *,
    skipkeys: bool = False,
    ensure_ascii: bool = True,
    check_circular: bool = True,
    allow_nan: bool = True,
    cls: None = None,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    default: object = None,
    sort_keys: bool = False,
) -> str:
    if cls is not None or skipkeys:
        _refuse("json.dumps does not support cls or skipkeys; pass default=")
    comma, colon = separators or (", " if indent is None else ",", ": ")
    step = " " * indent if isinstance(indent, int) else indent

    def pair(key: object, value: object, outer: list) -> str:
        name = key if isinstance(key, str) else _scalar(key, allow_nan)
        if name is None:
            raise TypeError(f"keys must be str, int, float, bool or None, not {type(key).__name__}")
        return _quote(name, ensure_ascii) + colon + encode(value, outer)

    def enclose(brackets: str, parts: list[str], depth: int) -> str:
        if step is None or not parts:
            return brackets[0] + comma.join(parts) + brackets[1]
        margin = "\n" + step * depth
        return brackets[0] + margin + step + (comma + margin + step).join(parts) + margin + brackets[1]

    def encode(value: object, outer: list, replaced: tuple = ()) -> str:
        if isinstance(value, str):
            return _quote(value, ensure_ascii)
        if text := _scalar(value, allow_nan):
            return text
        if any(value is container for container in [*outer, *replaced]):
            raise ValueError("Circular reference detected")
        inner = [*outer, value]
        if isinstance(value, (list, tuple)):
            return enclose("[]", [encode(item, inner) for item in value], len(outer))
        if isinstance(value, dict):
            items = sorted(value.items()) if sort_keys else value.items()
            return enclose("{}", [pair(key, item, inner) for key, item in items], len(outer))
        if default is None:
            raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
        return encode(default(value), outer, (*replaced, value))

    return encode(obj, [])
