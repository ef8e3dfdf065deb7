"""Writing nested dicts, lists and tuples with one item to a line, where one line is too short."""

_BRACKETS = {dict: "{}", list: "[]", tuple: "()"}


def _entries(value: object, sort_dicts: bool) -> list:
    """Each item of a container, after the text that goes before it."""
    if type(value) is not dict:
        return [("", item) for item in value]
    keys = list(value)
    if sort_dicts:
        try:
            keys.sort()
        except TypeError:
            _refuse("pprint does not support sorting keys of mixed types; pass sort_dicts=False")
    return [(_one_line(key, sort_dicts) + ": ", value[key]) for key in keys]


def _closing(value: object) -> str:
    return ",)" if type(value) is tuple and len(value) == 1 else _BRACKETS[type(value)][1]


def _one_line(value: object, sort_dicts: bool) -> str:
    if type(value) not in _BRACKETS:
        return repr(value)
    items = [label + _one_line(item, sort_dicts) for label, item in _entries(value, sort_dicts)]
    return _BRACKETS[type(value)][0] + ", ".join(items) + _closing(value)


def _has_own_layout(value: object) -> bool:
    """Whether CPython may break it into lines in a way of its own."""
    if isinstance(value, str):
        return len(value.split()) > 1 or value != value.strip()
    is_record = hasattr(type(value), "__dataclass_fields__") or type(value).__name__ in ("SimpleNamespace", "deque")
    return is_record or isinstance(value, (dict, list, set, frozenset))


def pformat(object: object, indent: int = 1, width: int = 80, depth: None = None, *, compact: bool = False,
            sort_dicts: bool = True) -> str:
    if depth is not None or compact:
        _refuse("pprint does not support depth or compact; leave them out")

    def lay_out(value: object, column: int, after: int) -> str:
        line = _one_line(value, sort_dicts)
        if column + len(line) + after <= width:
            return line
        if type(value) not in _BRACKETS:
            if _has_own_layout(value):
                _refuse(f"pprint does not support a {type(value).__name__} too long for its line; use print")
            return line
        entries, closing, column = _entries(value, sort_dicts), _closing(value), column + indent
        items = [label + lay_out(item, column + len(label), after + len(closing) if i == len(entries) else 1)
                 for i, (label, item) in enumerate(entries, 1)]
        return line[0] + " " * (indent - 1) + (",\n" + " " * column).join(items) + closing

    return lay_out(object, 0, 0)


def pprint(object: object, stream: object = None, *args: object, **options: object) -> None:
    print(pformat(object, *args, **options), file=stream)


def pp(object: object, *args: object, sort_dicts: bool = False, **options: object) -> None:
    pprint(object, *args, sort_dicts=sort_dicts, **options)
