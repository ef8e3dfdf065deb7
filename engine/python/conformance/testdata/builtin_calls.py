"""Every builtin and method on arguments of every kind. run(name, i) gives the outcome of the i-th call of one."""


class Index:
    def __index__(self):
        return 1

    def __repr__(self):
        return "Index()"


class Pair(tuple):
    pass


def pool():
    return [0, 2, -1, True, 1.5, None, "", "a", [], [2, 1], (1, 2), [(1, 2)], {1: 2}, {1, 9}, range(3), slice(1, None),
            Index(), Pair((3, 4)), iter([1]), int, abs]


SELVES = {"int": lambda: 5, "float": lambda: 2.5, "str": lambda: "a b{}", "list": lambda: [1, 2, 0], "tuple": lambda: (1, 2),
          "dict": lambda: {2: 3, "a": 1}, "set": lambda: {1, 2}, "frozenset": lambda: frozenset({1, 2}),
          "range": lambda: range(3), "slice": lambda: slice(2)}
BUILTINS = [abs, all, any, ascii, bin, bool, callable, chr, dict, divmod, enumerate, filter, float, format, frozenset,
            getattr, hasattr, hex, int, isinstance, issubclass, iter, len, list, map, max, min, next, oct, ord, pow, range,
            repr, reversed, round, set, setattr, delattr, slice, sorted, str, sum, tuple, type, zip]
SIZE = len(pool())
CALLS = 1 + SIZE + SIZE ** 2 + 200


def arguments(i):
    if i <= SIZE:
        return pool()[i - 1:i]
    i -= SIZE + 1
    if i < SIZE ** 2:
        return [pool()[i // SIZE], pool()[i % SIZE]]
    return [pool()[i * 7 % 11], pool()[i * 5 % SIZE], pool()[i * 3 % 13]]


def text(value):
    return repr([item for _, item in zip(range(5), value)]) if hasattr(value, "__next__") else repr(value)


def run(name, i):
    owner, _, method = name.rpartition(".")
    subject = SELVES[owner]() if owner else None
    function = getattr(subject, method) if owner else {f.__name__: f for f in BUILTINS}[name]
    args = arguments(i)
    try:
        return f"{text(function(*args))} leaving {subject!r}"
    except Exception as error:
        return type(error).__name__
