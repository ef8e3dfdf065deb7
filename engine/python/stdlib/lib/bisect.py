"""Searching and extending sorted lists."""


def _search(a: list, x: object, lo: int, hi: int | None, key: object, after_equals: bool) -> int:
    if lo < 0:
        raise ValueError("lo must be non-negative")
    if hi is None or hi == -1:
        hi = len(a)
    while lo < hi:
        middle = (lo + hi) // 2
        item = a[middle] if key is None else key(a[middle])
        if (not x < item) if after_equals else item < x:
            lo = middle + 1
        else:
            hi = middle
    return int(lo)


def bisect_left(a: list, x: object, lo: int = 0, hi: int | None = None, *, key: object = None) -> int:
    return _search(a, x, lo, hi, key, False)


def bisect_right(a: list, x: object, lo: int = 0, hi: int | None = None, *, key: object = None) -> int:
    return _search(a, x, lo, hi, key, True)


def insort_left(a: list, x: object, lo: int = 0, hi: int | None = None, *, key: object = None) -> None:
    a.insert(_search(a, x if key is None else key(x), lo, hi, key, False), x)


def insort_right(a: list, x: object, lo: int = 0, hi: int | None = None, *, key: object = None) -> None:
    a.insert(_search(a, x if key is None else key(x), lo, hi, key, True), x)


bisect = bisect_right
insort = insort_right
